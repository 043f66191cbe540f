/* One run, and what a periodic or parameterized job shows of its runs. Nothing here walks a queue.
 */
#include <sys/param.h>

#include "fs/render/parts.h"
#include "fs/table.h"
#include "sched/core/dependency.h"

#define QUEUED_SHOWN_MAX 5

static const char *exit_code_text(struct arena *arena, const struct run_record *record)
{
    return record->exit_code == EXIT_CODE_NONE ? "-" : arena_printf(arena, "%d", record->exit_code);
}

const struct alloc *run_telling_alloc(const struct run *run)
{
    const struct alloc *newest = NULL;
    const struct alloc *failed = NULL;

    for (const struct alloc *alloc = run->work ? run->work->allocs : NULL; alloc;
         alloc = alloc->job_next) {
        if (!newest || alloc->want->serial > newest->want->serial)
            newest = alloc;
        if (alloc->seen->state == ALLOC_FAILED &&
            (!failed || alloc->want->serial > failed->want->serial))
            failed = alloc;
    }
    return failed && run->record->state == RUN_FAILED ? failed : newest;
}

const struct job *view_work(const struct view *view)
{
    const struct run *latest = NULL;

    if (view->run)
        return view->run->work;
    for (enum run_stage stage = RUNS_BEGUN; stage <= RUNS_ENDED; stage++)
        for (const struct run *run = job_runs(view->job, stage).first; run; run = run->next)
            if (run->work && run->work->allocs &&
                (!latest || run->record->serial > latest->record->serial))
                latest = run;
    return latest ? latest->work : view->job;
}

/* Why it has not begun, or what is amiss; or NULL. */
static const char *run_note(struct arena *arena, const struct run *run)
{
    const struct job *job = run->job;

    if (run_has_ended(run->record))
        return run->record->failure;
    if (run->record->is_canceled)
        return "it is being canceled";
    if (run->record->state == RUN_BEGUN)
        return run_blocked_reason(run);
    if (job->intent->paused.exists)
        return "queued; the job is paused";
    if (!launcher_has_work(job->intent, job_aimed_spec(job)))
        return "queued; the job's count is 0";
    if (job->deployment->awaited)
        return arena_printf(arena, "queued; it waits for %s", job->deployment->awaited);
    return run->prev ? arena_printf(arena, "queued behind the run %s", run->prev->record->name)
                     : "queued, and the next to begin";
}

static json_t *json_of_run(struct arena *arena, const struct run *run)
{
    const struct run_record *record = run->record;
    json_t *object = json_object();

    json_put(object, "status", json_string(run_word(run)));
    json_put(object, "name", json_string(record->name));
    json_put(object, "job", json_string(run->job->intent->name));
    json_put(object, "author", json_of_string(arena, record->author));
    json_put(object, "version", json_of_version(record->version));
    json_put(object, "scheduled_at", json_of_instant(arena, record->tick_at_ms));
    json_put(object, "created_at", json_of_instant(arena, record->created_at_ms));
    json_put(object, "began_at", json_of_instant(arena, record->began_at_ms));
    json_put(object, "ended_at", json_of_instant(arena, record->ended_at_ms));
    json_put(object, "exit_code",
             record->exit_code == EXIT_CODE_NONE ? json_null() : json_integer(record->exit_code));
    json_put(object, "failure", json_of_string(arena, record->failure));
    json_put(object, "note", json_of_string(arena, run_note(arena, run)));
    json_put(object, "archived", json_boolean(record->is_archived));
    return object;
}

/* ---- One run ---- */

static void print_origin(const struct view *view, struct text *out)
{
    const struct run_record *record = view->run->record;

    text_printf(out, "run %s of job %s", record->name, view->job->intent->name);
    if (record->version != VERSION_NONE)
        text_printf(out, ", version %d", record->version);
    text_printf(out, "\n%s by %s at %s",
                record->author && job_spec(view->job)->parameterized ? "dispatched" : "launched",
                record->author ? user_text(view->arena, bytes_of(record->author)) : "the schedule",
                time_text(view->arena, record->created_at_ms));
    if (record->tick_at_ms)
        text_printf(out, ", for %s", time_text(view->arena, record->tick_at_ms));
    text_puts(out, "\n");
}

static void print_course(const struct view *view, struct text *out)
{
    const struct run_record *record = view->run->record;

    if (record->began_at_ms)
        text_printf(out, "began %s%s", time_text(view->arena, record->began_at_ms),
                    record->ended_at_ms ? ", " : "\n");
    if (record->ended_at_ms)
        text_printf(out, "ended %s\n", time_text(view->arena, record->ended_at_ms));
    if (record->exit_code != EXIT_CODE_NONE)
        text_printf(out, "exit code %d\n", record->exit_code);
}

static void print_health(const struct view *view, struct text *out)
{
    struct health health = job_health(view->arena, view->model, view->run->work, view->now_ms);

    text_printf(out, "%s: %s\n", health_word_name(health.word), health.headline);
    for (size_t i = 0; i < health.n_problems; i++)
        text_printf(out, "  %s\n", health.problems[i].line);
}

void render_run_status(const struct view *view, struct text *out)
{
    const struct run *run = view->run;
    const struct alloc *alloc = run_telling_alloc(run);
    const char *note = run_note(view->arena, run);

    text_printf(out, "%s\n", run_word(run));
    if (note)
        text_printf(out, "%s\n", note);
    print_origin(view, out);
    print_course(view, out);
    if (run->record->state == RUN_BEGUN)
        print_health(view, out);
    print_outage(view, out);
    if (alloc)
        text_printf(out, "stdout and stderr are those of allocs/%s\n",
                    alloc_slot_name(view->arena, alloc));
    if (run->record->is_archived)
        text_puts(out, "its allocs and logs are no longer kept\n");
    print_allocs(view, out);
}

void render_run_json(const struct view *view, struct text *out)
{
    json_t *object = json_of_run(view->arena, view->run);
    json_t *deployment = json_null();

    if (view->run->record->state == RUN_BEGUN) {
        struct health health = job_health(view->arena, view->model, view->run->work, view->now_ms);

        health.n_hints = 0; /* They are verbs for a job without runs. */
        deployment = json_of_health(view, &health);
    }
    json_put(object, "deployment", deployment);
    json_put(object, "allocs", json_of_allocs(view));
    json_print(out, object);
}

/* ---- The runs of a job ---- */

struct run_list {
    const struct run **items;
    size_t count;
};

/* The newest first: the head of the queue, and at most `n_each` that are under way and ended. */
static struct run_list list_runs(const struct view *view, size_t n_each)
{
    struct run_list list = {0};

    for (enum run_stage stage = RUNS_QUEUED; stage <= RUNS_ENDED; stage++) {
        struct run_line line = job_runs(view->job, stage);
        size_t n_shown = MIN(line.count, stage == RUNS_QUEUED ? QUEUED_SHOWN_MAX : n_each);
        const struct run *run = stage == RUNS_QUEUED ? line.first : line.last;

        for (size_t i = 1; stage == RUNS_QUEUED && i < n_shown; i++)
            run = run->next;
        for (; n_shown > 0; n_shown--, run = run->prev)
            *ARENA_PUSH(view->arena, list.items, list.count) = run;
    }
    return list;
}

void print_runs(const struct view *view, struct text *out, size_t n_each)
{
    struct arena *arena = view->arena;
    struct run_list list = list_runs(view, n_each);
    struct table table = table_with_headings(arena, "RUN STATUS VERSION BEGAN ENDED EXIT NOTE");

    if (list.count == 0)
        return;
    for (size_t i = 0; i < list.count; i++) {
        const struct run_record *record = list.items[i]->record;
        const char *note = run_note(arena, list.items[i]);

        table_add(&table, record->name);
        table_add(&table, run_word(list.items[i]));
        table_add(&table, record->began_at_ms ? arena_printf(arena, "%d", record->version) : "-");
        table_add(&table, time_text(arena, record->began_at_ms));
        table_add(&table, time_text(arena, record->ended_at_ms));
        table_add(&table, exit_code_text(arena, record));
        table_add(&table, note ? note : "");
    }
    text_puts(out, "\n");
    table_print(&table, out);

    size_t n_runs = HASH_COUNT(view->job->runs->by_key);

    if (list.count < n_runs)
        text_printf(out, "and %zu more; runs/ has all\n", n_runs - list.count);
}

json_t *json_of_runs(const struct view *view)
{
    struct run_list list = list_runs(view, SIZE_MAX);
    json_t *array = json_array();

    for (size_t i = 0; i < list.count; i++)
        json_array_append_new(array, json_of_run(view->arena, list.items[i]));
    return array;
}

const char *launches_line(const struct view *view, const struct launch_tally *launches)
{
    struct arena *arena = view->arena;
    const struct run *last = job_telling_run(view->job);
    SCOPED_TEXT out = {0};

    if (last && last->record->state == RUN_FAILED) {
        text_printf(&out, "the run %s failed", last->record->name);
        if (last->record->exit_code != EXIT_CODE_NONE)
            text_printf(&out, " with exit code %d", last->record->exit_code);
        text_puts(&out, "; ");
    }
    if (launches->has_skipped)
        text_puts(&out, "a launch was skipped; ");
    if (launches->last_success_at_ms)
        text_printf(&out, "last success %s", time_text(arena, launches->last_success_at_ms));
    else
        text_puts(&out, "no success yet");
    if (launches->next_launch_at_ms)
        text_printf(&out, "; next launch %s", time_text(arena, launches->next_launch_at_ms));
    return arena_strdup(arena, text_string(&out));
}

json_t *json_of_launches(const struct view *view, const struct launch_tally *launches)
{
    if (!launches)
        return json_null();

    struct arena *arena = view->arena;
    const struct run *last = job_telling_run(view->job);
    json_t *object = json_object();

    json_put(object, "queued", json_integer((json_int_t)launches->n_queued));
    json_put(object, "under_way", json_integer((json_int_t)launches->n_begun));
    json_put(object, "last_success_at", json_of_instant(arena, launches->last_success_at_ms));
    json_put(object, "next_launch_at", json_of_instant(arena, launches->next_launch_at_ms));
    json_put(object, "last_run", last ? json_of_run(arena, last) : json_null());
    return object;
}
