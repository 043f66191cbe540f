/* deployment/cause: the last output of what has failed, on this node or another. */
#include <string.h>

#include "fs/render/parts.h"

#define CAUSE_LINES 10

/* Its task is NULL if the alloc has none. */
static struct log_query query_of(const struct problem *problem)
{
    const char *task = problem->task ? problem->task : alloc_task_name(problem->alloc, 0);
    struct log_query query = remote_query(problem->alloc, task, LOG_STDERR);

    query.kind = QUERY_LINES;
    query.count = CAUSE_LINES;
    return query;
}

const struct log_query *cause_queries(const struct view *view, size_t *n_queries)
{
    struct health health = job_health(view->arena, view->model, view->job, view->now_ms);
    struct log_query *queries = NULL;

    *n_queries = 0;
    for (size_t i = 0; i < health.n_problems; i++) {
        struct log_query query = query_of(&health.problems[i]);

        if (query.log.task && alloc_is_remote(view->engine, health.problems[i].alloc))
            *ARENA_PUSH(view->arena, queries, *n_queries) = query;
    }
    return queries;
}

static const char *lines_heading(struct bytes lines)
{
    return lines.length > 0 ? "ends with:" : "is empty";
}

/* Returns what to say of them. */
static const char *remote_last_lines(const struct view *view, const struct alloc *alloc,
                                     const struct log_query *query, struct bytes *lines)
{
    bool is_known = remote_lines(view->remote, query, view->job->stamp, lines);
    const char *fault = alloc_log_fault(view, alloc);

    if (!fault)
        return is_known ? lines_heading(*lines)
                        : arena_printf(view->arena, "has not come from node %s yet", query->node);
    return arena_printf(view->arena, "could not be fetched: %s%s", fault,
                        lines->length > 0 ? "\nwhen it last was, it ended with:" : "");
}

static void print_last_lines(const struct view *view, const struct problem *problem,
                             struct text *out)
{
    struct log_query query = query_of(problem);
    struct bytes rest;
    const char *heading;

    if (!query.log.task)
        return;
    if (alloc_is_remote(view->engine, problem->alloc)) {
        heading = remote_last_lines(view, problem->alloc, &query, &rest);
    } else {
        query.log.state_dir = engine_state_dir(view->engine);
        rest = log_last_lines(view->arena, &query.log, CAUSE_LINES);
        heading = lines_heading(rest);
    }
    text_printf(out, "../../allocs/%s/tasks/%s/stderr %s\n", problem->alloc->short_id,
                query.log.task, heading);
    while (rest.length > 0) {
        const char *end = memchr(rest.data, '\n', rest.length);
        struct bytes line = {rest.data, end ? (size_t)(end - rest.data) : rest.length};
        size_t n_taken = line.length + (end != NULL);

        text_printf(out, "  %s\n", printable(view->arena, line, line.length * 4));
        rest = (struct bytes){rest.data + n_taken, rest.length - n_taken};
    }
}

static void print_check_output(const struct alloc *alloc, struct text *out)
{
    for (size_t i = 0; alloc && i < alloc->seen->n_services; i++) {
        const struct service_report *service = &alloc->seen->services[i];

        for (size_t j = 0; j < service->n_checks; j++)
            if (service->checks[j].output)
                text_printf(out, "  a check's script said: %s\n", service->checks[j].output);
    }
}

void render_cause(const struct view *view, struct text *out)
{
    struct health health = job_health(view->arena, view->model, view->job, view->now_ms);

    for (size_t i = 0; i < health.n_problems; i++) {
        text_printf(out, "%s%s\n", i > 0 ? "\n" : "", health.problems[i].line);
        print_check_output(health.problems[i].alloc, out);
        print_last_lines(view, &health.problems[i], out);
    }
}
