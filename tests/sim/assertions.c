/* The script lines that check a world. The table at the end lists them. */
#include <stdlib.h>
#include <string.h>

#include "sched/core/services.h"
#include "sched/core/verdict.h"
#include "tests/sim/script.h"

static int expect(struct line *line, const char *actual, const char *expected)
{
    if (strcmp(actual, expected) != 0)
        world_fail(line->world, "%s %s: expected \"%s\", found \"%s\"", line->verb, line->subject,
                   expected, actual);
    return 0;
}

static int do_is(struct line *line)
{
    const struct model *model = line->world->model;
    const struct job *job = model_job(model, line->subject);
    const struct node *node = model_node(model, line->subject);

    if (node)
        return expect(line, node_state_word(node_state(node)), line->text);
    if (!job)
        return expect(line, model_removed_job(model, line->subject) ? "removed" : "gone",
                      line->text);
    return expect(line,
                  health_word_name(job_health(line->arena, model, job, line->world->now_ms).word),
                  line->text);
}

static int do_says(struct line *line)
{
    const struct model *model = line->world->model;
    struct health health =
        job_health(line->arena, model, model_job(model, line->subject), line->world->now_ms);
    SCOPED_TEXT all = {0};

    text_printf(&all, "%s\n", health.headline);
    for (size_t i = 0; i < health.n_notes; i++)
        text_printf(&all, "%s\n", health.notes[i]);
    for (size_t i = 0; i < health.n_problems; i++)
        text_printf(&all, "%s\n", health.problems[i].line);
    for (size_t i = 0; i < health.n_hints; i++)
        text_printf(&all, "%s\n", health.hints[i]);
    return expect(line, strstr(all.data, line->text) ? line->text : all.data, line->text);
}

static int do_logged(struct line *line)
{
    const char *events = text_string(&model_job(line->world->model, line->subject)->events.text);
    bool is_there = strstr(events, line->text) != NULL;

    if (strcmp(line->verb, "unlogged") == 0)
        return expect(line, is_there ? events : "no such event", "no such event");
    return expect(line, is_there ? line->text : events, line->text);
}

static int do_serves(struct line *line)
{
    size_t count = 0;
    const struct service_instance *instances =
        service_instances(line->world->model, line->arena, line->subject, &count);
    struct words found = {0};

    for (size_t i = 0; i < count; i++)
        *ARENA_PUSH(line->arena, found.items, found.count) =
            arena_printf(line->arena, "%s@%s%s", instances[i].alloc->job->intent->name,
                         instances[i].service->address, instances[i].is_healthy ? "" : "(ill)");
    if (count > 0)
        return expect(line, words_join(line->arena, found), line->text);
    return expect(line,
                  service_stamp(line->world->model, line->subject) != 0 ? "nothing" : "absent",
                  line->text);
}

/* What `runs`, `hosts` or `reads` says of a process. */
static const char *process_fact(const struct line *line, const struct process *process)
{
    if (strcmp(line->verb, "hosts") == 0)
        return process->want->node;
    if (strcmp(line->verb, "reads") == 0)
        return process->task.state == TASK_STOPPING ? "down"
               : process->task.is_stale             ? "old"
                                                    : "new";
    return arena_printf(line->arena, "v%d%s", process->want->version,
                        process->is_frozen ? "(frozen)" : "");
}

/* `runs` gives each process's version, `hosts` its node, `reads` its files; all in the order of
 * slots. */
static int do_runs(struct line *line)
{
    struct words found = {0};

    for (struct process *p = line->world->processes; p; p = p->hh.next) {
        const char *fact = process_fact(line, p);

        if (p->exists && strcmp(p->job, line->subject) == 0)
            *ARENA_PUSH(line->arena, found.items, found.count) = arena_printf(
                line->arena, "%s.%05d.%s %s", p->want->group, p->want->index,
                job_type_is_system(job_spec(model_alloc(line->world->model, p->id)->job)->type)
                    ? p->want->node
                    : "",
                fact);
    }
    strings_sort(found.items, found.count);
    for (size_t i = 0; i < found.count; i++)
        found.items[i] = strchr(found.items[i], ' ') + 1;
    return expect(line, found.count > 0 ? words_join(line->arena, found) : "nothing", line->text);
}

static int do_started(struct line *line)
{
    int n_starts = fact_get(line->world, arena_printf(line->arena, "starts %s", line->subject));

    return expect(line, arena_printf(line->arena, "%d", n_starts), line->text);
}

static int do_keeps(struct line *line)
{
    const struct job *job = model_job(line->world->model, line->subject);

    return expect(line,
                  arena_printf(line->arena, "%zu allocs %zu versions", job->n_allocs,
                               job->intent->n_versions),
                  line->text);
}

static int do_lists(struct line *line)
{
    const struct job *job = model_job(line->world->model, line->subject);
    struct words found = {0};

    for (int stage = RUNS_ENDED; stage >= RUNS_QUEUED; stage--)
        for (const struct run *run = job_runs(job, (enum run_stage)stage).first; run;
             run = run->next)
            *ARENA_PUSH(line->arena, found.items, found.count) =
                arena_printf(line->arena, "%s=%s", run->record->name, run_word(run));
    return expect(line, found.count > 0 ? words_join(line->arena, found) : "nothing", line->text);
}

static int do_holds(struct line *line)
{
    const struct job *job = model_job(line->world->model, line->subject);

    return expect(line,
                  arena_printf(line->arena, "%zu %zu %zu %zu", job_runs(job, RUNS_QUEUED).count,
                               job_runs(job, RUNS_BEGUN).count, job_runs(job, RUNS_ENDED).count,
                               job_runs(job, RUNS_ARCHIVED).count),
                  line->text);
}

static int do_refused(struct line *line)
{
    const struct refusal *refusal = model_job(line->world->model, line->subject)->refusal;
    const char *message = refusal ? refusal->message : "";

    return expect(line, strstr(message, line->text) ? line->text : message, line->text);
}

static int do_plans(struct line *line)
{
    if (strcmp(line->subject, "any") != 0 && line->world->n_plans > number_of(line->subject))
        world_fail(line->world, "there were %d plans", line->world->n_plans);
    line->world->n_plans = 0;
    return 0;
}

static int do_outcome(struct line *line)
{
    static const char *const words[] = {"pending", "success", "canceled"};
    const char *detail = NULL;
    enum verdict verdict =
        version_wait_verdict(line->arena, model_job(line->world->model, line->subject),
                             (int)number_of(line->rest.items[0]), &detail);

    return expect(line, words[verdict], line->rest.items[1]);
}

const struct script_verb script_assertions[] = {
    {"is", "JOB|NODE WORD", do_is},
    {"says", "JOB TEXT", do_says},
    {"runs", "JOB VERSIONS", do_runs},
    {"hosts", "JOB NODES", do_runs},
    {"reads", "JOB old|down|new...", do_runs},
    {"serves", "NAME JOB@NODE...|nothing|absent", do_serves},
    {"logged", "JOB TEXT", do_logged},
    {"unlogged", "JOB TEXT", do_logged},
    {"started", "JOB N", do_started},
    {"keeps", "JOB N allocs N versions", do_keeps},
    {"lists", "JOB RUN=WORD...|nothing", do_lists}, /* Ended, begun, then queued. */
    {"holds", "JOB QUEUED BEGUN ENDED ARCHIVED", do_holds},
    {"refused", "JOB TEXT", do_refused},
    {"plans", "AT_MOST|any", do_plans}, /* Since the last such line. */
    {"outcome", "JOB VERSION pending|success|canceled", do_outcome},
    {0},
};
