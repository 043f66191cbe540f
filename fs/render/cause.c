/* deployment/cause: how what has failed ended, and its last output, on this node or another. */
#include <string.h>

#include "fs/render/parts.h"
#include "sched/node/machine/task_machine.h"

#define CAUSE_LINES 10
#define EMPTY_HEADING "is empty"

/* ---- Output ---- */

/* Its task is NULL if the alloc has none. */
static struct log_query query_of(const struct problem *problem, enum log_stream stream)
{
    const char *task = problem->task ? problem->task : alloc_task_name(problem->alloc, 0);
    struct log_query query = remote_query(problem->alloc, task, stream);

    query.kind = QUERY_LINES;
    query.count = CAUSE_LINES;
    return query;
}

/* stdout is asked for whether it will be needed or not, which saves a second round. */
const struct log_query *cause_queries(const struct view *view, size_t *n_queries)
{
    struct health health = job_health(view->arena, view->model, view->job, view->now_ms);
    struct log_query *queries = NULL;

    *n_queries = 0;
    for (size_t i = 0; i < health.n_problems; i++) {
        const struct problem *problem = &health.problems[i];
        struct log_query query = query_of(problem, LOG_STDERR);

        if (!query.log.task || !alloc_is_remote(view->engine, problem->alloc))
            continue;
        *ARENA_PUSH(view->arena, queries, *n_queries) = query;
        *ARENA_PUSH(view->arena, queries, *n_queries) = query_of(problem, LOG_STDOUT);
    }
    return queries;
}

static const char *lines_heading(struct bytes lines)
{
    return lines.length > 0 ? "ends with:" : EMPTY_HEADING;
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

/* Returns whether the log is known to be empty. */
static bool print_last_lines(const struct view *view, const struct problem *problem,
                             enum log_stream stream, struct text *out)
{
    struct log_query query = query_of(problem, stream);
    struct bytes rest;
    const char *heading;

    if (!query.log.task)
        return false;
    if (alloc_is_remote(view->engine, problem->alloc)) {
        heading = remote_last_lines(view, problem->alloc, &query, &rest);
    } else {
        query.log.state_dir = engine_state_dir(view->engine);
        rest = log_last_lines(view->arena, &query.log, CAUSE_LINES);
        heading = lines_heading(rest);
    }
    text_printf(out, "../../allocs/%s/tasks/%s/%s %s\n", problem->alloc->short_id, query.log.task,
                stream == LOG_STDERR ? "stderr" : "stdout", heading);
    while (rest.length > 0) {
        const char *end = memchr(rest.data, '\n', rest.length);
        struct bytes line = {rest.data, end ? (size_t)(end - rest.data) : rest.length};
        size_t n_taken = line.length + (end != NULL);

        text_printf(out, "  %s\n", printable(view->arena, line, line.length * 4));
        rest = (struct bytes){rest.data + n_taken, rest.length - n_taken};
    }
    return strcmp(heading, EMPTY_HEADING) == 0;
}

/* ---- How a task ended ---- */

static void print_memory_limit(const struct task_spec *spec, struct text *out)
{
    if (spec->memory_max_mb < 0)
        text_puts(out, "  it has no limit of its own, so its host or a parent cgroup ran out\n");
    else if (spec->memory_max_mb > spec->resources.memory_mb)
        text_printf(out, "  it may use %lld MB; to allow more, raise memory_max in its resources\n",
                    (long long)spec->memory_max_mb);
    else
        text_printf(out,
                    "  it may use %lld MB; to allow more, raise memory in its resources, or set "
                    "memory_max\n",
                    (long long)spec->memory_max_mb);
}

static void print_end(const struct problem *problem, struct text *out)
{
    if (!problem->task)
        return;

    const struct alloc *alloc = problem->alloc;
    struct task_report task = alloc_task_report(alloc, problem->task);
    const struct task_spec *spec = alloc->group ? group_spec_task(alloc->group, task.name) : NULL;

    if (task.n_failures == 0 || !task.exit_note)
        return;
    if (!strstr(problem->line, task.exit_note))
        text_printf(out, "  task %s %s\n", task.name, task.exit_note);
    if (task_has_quit(&task))
        text_puts(out, "  a service must stay in the foreground, so turn its daemon mode off; work "
                       "that ends belongs in a batch job\n");
    if (spec && task_ran_out_of_memory(&task))
        print_memory_limit(spec, out);
}

void render_cause(const struct view *view, struct text *out)
{
    struct health health = job_health(view->arena, view->model, view->job, view->now_ms);
    size_t start = out->length;

    if (health.n_problems > 0)
        print_unserved(view, out);
    print_reverted_check(view, out);
    for (size_t i = 0; i < health.n_problems; i++) {
        const struct problem *problem = &health.problems[i];

        text_printf(out, "%s%s\n", out->length > start ? "\n" : "", problem_line(view, problem));
        print_end(problem, out);
        print_failing_checks(view, problem->alloc, out);
        if (print_last_lines(view, problem, LOG_STDERR, out))
            print_last_lines(view, problem, LOG_STDOUT, out);
    }
}
