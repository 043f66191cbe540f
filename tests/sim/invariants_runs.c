/* What must hold of periodic and parameterized jobs. A run's record is followed from commit to
 * commit, and its processes must lie within the time that it counts as begun. So what is checked of
 * the runs that have begun also holds of what executes. */
#include <inttypes.h>
#include <string.h>

#include "sched/calendar/schedule.h"
#include "sched/calendar/tzdata.h"
#include "tests/sim/world.h"

#define HISTORY_MAX 62 /* The newest, recent failures, the last success and the telling run. */

static const char *key_of(struct arena *arena, const char *topic, const char *id)
{
    return arena_printf(arena, "%s %s", topic, id);
}

static bool has_free_lane(const struct job *job, const struct job_spec *spec)
{
    int limit =
        spec->periodic ? spec->periodic->prohibits_overlap : spec->parameterized->max_concurrent;

    return limit == 0 || job_runs(job, RUNS_BEGUN).count < (size_t)limit;
}

static int64_t tick_after(const struct job_spec *spec, int64_t after_ms)
{
    const struct periodic_spec *periodic = spec->periodic;

    if (!periodic || !periodic->is_enabled)
        return TIME_NEVER;
    return schedule_next_ms(periodic->crons, periodic->n_crons, tzdata_find(periodic->time_zone),
                            after_ms);
}

/* ---- When a process starts ---- */

void check_run_start(struct world *world, const struct alloc *alloc)
{
    SCOPED_ARENA arena = {0};
    const struct run_record *record = alloc->job->run ? alloc->job->run->record : NULL;

    if (!record)
        return;
    if (record->state != RUN_BEGUN || alloc->want->version != record->version)
        world_fail(world, "the run %s starts a task after its end, or of another version",
                   record->name);
    if (record->payload_bytes != (int64_t)model_text(world->model, record->payload_key).length)
        world_fail(world, "the run %s has lost its payload", record->name);
    fact_set(world, key_of(&arena, "started", record->id), true);
}

/* ---- When a record is committed ---- */

static void check_creation(struct world *world, const struct job *job,
                           const struct run_record *record)
{
    SCOPED_ARENA arena = {0};
    const char *tick = arena_printf(&arena, "tick %s %" PRId64, job->id, record->tick_at_ms);

    if (record->tick_at_ms && fact_get(world, tick))
        world_fail(world, "the tick %s launches twice", record->name);
    fact_set(world, tick, true);
    fact_set(world, key_of(&arena, "committed", record->id), (int)world->revision);
}

static void check_end(struct world *world, const struct run *run, const struct run_record *record)
{
    SCOPED_ARENA arena = {0};
    const struct job *job = run->job;
    const char *telling = key_of(&arena, "telling", job->id);

    for (const struct process *process = world->processes; process; process = process->hh.next)
        if (process->exists && strcmp(process->want->job_id, record->id) == 0 &&
            !process_is_given_up(world, process))
            world_fail(world, "the run %s ends while it still executes", record->name);
    if (record->state == RUN_CANCELED) {
        if (!record->is_canceled && !job->intent->removed_at_ms)
            world_fail(world, "the run %s is canceled, and nobody asked for that", record->name);
        return;
    }
    if (!fact_get(world, key_of(&arena, "started", record->id)))
        world_fail(world, "the run %s ends without having run", record->name);
    if (record->exit_code != (record->state == RUN_FAILED))
        world_fail(world, "the run %s has the exit code %d", record->name, record->exit_code);
    if (record->state == RUN_COMPLETE) {
        check_slots_complete(world, run->work);
        fact_set(world, key_of(&arena, "successes", job->id), true);
    }
    if (job_spec(job)->periodic && record->serial <= fact_get(world, telling))
        return;
    fact_set(world, telling, (int)record->serial);
    fact_set(world, key_of(&arena, "failing", job->id), record->state == RUN_FAILED);
}

static void check_transition(struct world *world, const struct run *run,
                             const struct run_record *record)
{
    SCOPED_ARENA arena = {0};
    const struct run_record *before = run->record;

    if (strcmp(before->id, record->id) != 0)
        world_fail(world, "the run %s is replaced by another of its name", before->name);
    else if (run_has_ended(before) && record->state != before->state)
        world_fail(world, "the run %s has ended, and does not stay so", before->name);
    else if (before->is_canceled && !record->is_canceled && !record->is_archived)
        world_fail(world, "the cancel of the run %s is lost", before->name);
    else if (before->version != record->version &&
             fact_get(world, key_of(&arena, "started", record->id)))
        world_fail(world, "the run %s does not keep its version", before->name);
    else if (!run_has_ended(before) && run_has_ended(record))
        check_end(world, run, record);
}

void check_run_change(struct world *world, const struct change *change)
{
    SCOPED_ARENA arena = {0};
    const char *dot = strchr(change->key, '.');
    const struct job *job = model_job_by_id(
        world->model, arena_strndup(&arena, change->key, (size_t)(dot - change->key)));
    const struct run *run = job ? job_run(job, dot + 1) : NULL;
    const struct run_record *record = change->record;

    if (!job)
        world_fail(world, "the run %s has no job", dot + 1);
    else if (run && record)
        check_transition(world, run, record);
    else if (record && !run_has_ended(record))
        check_creation(world, job, record);
    else if (run && !run_has_ended(run->record) && !job->intent->removed_at_ms)
        world_fail(world, "the run %s is lost", dot + 1);
}

/* ---- When a plan is made ---- */

void note_runs_sent(struct world *world, const struct changes *changes)
{
    SCOPED_ARENA arena = {0};

    for (const struct change *c = changes->items; c < changes->items + changes->n_items; c++) {
        const struct run_record *record = c->kind == RECORD_RUN ? c->record : NULL;

        if (record && !fact_get(world, key_of(&arena, "sent", record->id)))
            fact_set(world, key_of(&arena, "sent", record->id), (int)world->revision);
    }
}

/* A run that has no alloc yet must not get one of an outdated version. */
void check_run_placement(struct world *world, const struct job *work)
{
    if (!work->allocs && work->run->record->version != work->run->job->intent->goal.version)
        world_fail(world, "the run %s is first placed with an old version",
                   work->run->record->name);
}

/* Of two dispatches that overlap in time, either may count as the first. */
static void check_begin(struct world *world, const struct job *job, const struct intent *intent,
                        const struct run_record *record)
{
    SCOPED_ARENA arena = {0};
    const struct job_spec *spec = goal_spec(intent);
    int sent_at = fact_get(world, key_of(&arena, "sent", record->id));

    if (!has_free_lane(job, spec))
        world_fail(world, "%s has too many runs at once", intent->name);
    if (intent->paused.exists || record->version != intent->goal.version)
        world_fail(world, "the run %s begins in a pause, or with an old version", record->name);
    if (!dependencies_hold(world, spec))
        world_fail(world, "the run %s begins before its dependencies have held", record->name);

    for (const struct run *run = job_runs(job, RUNS_QUEUED).first; run; run = run->next)
        if (fact_get(world, key_of(&arena, "committed", run->record->id)) <= sent_at)
            world_fail(world, "the run %s overtakes %s", record->name, run->record->name);
}

static bool plan_tells(const struct changes *changes, const char *text)
{
    for (size_t i = 0; i < changes->n_items; i++) {
        const struct event_batch *batch = changes->items[i].record;

        if (changes->items[i].kind == RECORD_EVENTS && batch && strstr(batch->lines, text))
            return true;
    }
    return false;
}

/* Of the ticks that a plan passes, the last makes a run or is skipped for a reason, and an event
 * tells of the others. `launched_ms` is the tick of the run that it makes, or 0. */
static void check_ticks(struct world *world, const struct job *job, const struct intent *intent,
                        const struct changes *changes, int64_t launched_ms)
{
    SCOPED_ARENA arena = {0};
    const struct deployment *after = changes_find(changes, RECORD_DEPLOYMENT, job->id);
    const struct job_spec *spec = goal_spec(intent);
    int64_t first_ms = tick_after(spec, job->deployment->ticked_until_ms);

    if (plan_tells(changes, "is skipped"))
        fact_set(world, key_of(&arena, "skips", job->id), true);
    if (launched_ms &&
        (launched_ms > world->now_ms || tick_after(spec, launched_ms - 1) != launched_ms ||
         tick_after(spec, launched_ms) <= world->now_ms || intent->paused.exists))
        world_fail(world, "%s launches a tick that is not due", intent->name);
    if (!after || after->goal != job->deployment->goal || first_ms > after->ticked_until_ms ||
        !launcher_has_work(intent, spec))
        return;
    if (!launched_ms && !plan_tells(changes, "is skipped"))
        world_fail(world, "%s drops a tick", intent->name);
    if (tick_after(spec, first_ms) <= after->ticked_until_ms && !plan_tells(changes, "were missed"))
        world_fail(world, "%s drops the ticks before its last", intent->name);
    if (!launched_ms && spec->periodic->catches_up && has_free_lane(job, spec) &&
        job_runs(job, RUNS_QUEUED).count == 0 && !plan_tells(changes, "a run of that name"))
        world_fail(world, "%s skips a tick for no reason", intent->name);
}

void check_launcher_plan(struct world *world, const struct job *job, const struct intent *intent,
                         const struct changes *changes)
{
    int64_t launched_ms = 0;

    for (const struct change *c = changes->items; c < changes->items + changes->n_items; c++) {
        const struct run_record *record = c->record;
        const struct run *run =
            c->kind == RECORD_RUN ? job_run(job, strchr(c->key, '.') + 1) : NULL;

        if (run && !record && run->record->is_named &&
            run->record->ended_at_ms + 7 * DAY_MS > world->now_ms)
            world_fail(world, "the name %s is forgotten too soon", run->record->name);
        if (c->kind != RECORD_RUN || !record)
            continue;
        if (record->state == RUN_BEGUN)
            check_begin(world, job, intent, record);
        if (!run && !run_has_ended(record))
            launched_ms = record->tick_at_ms;
    }
    check_ticks(world, job, intent, changes, launched_ms);
}

/* ---- After every step, and at rest ---- */

void check_launcher_word(struct world *world, const struct job *job, enum health_word word)
{
    SCOPED_ARENA arena = {0};
    bool is_on = launcher_has_work(job->intent, goal_spec(job->intent));
    bool is_failing = is_on && fact_get(world, key_of(&arena, "failing", job->id));
    bool is_busy =
        job_runs(job, RUNS_BEGUN).count > 0 || (job_runs(job, RUNS_QUEUED).count > 0 && is_on);

    if ((word == HEALTH_HEALTHY && (is_busy || is_failing)) ||
        (word == HEALTH_PROGRESSING && (!is_busy || is_failing)) ||
        (word == HEALTH_DEGRADED && !is_failing &&
         !fact_get(world, key_of(&arena, "skips", job->id))) ||
        ((word == HEALTH_WAITING || word == HEALTH_BLOCKED) && !is_busy))
        world_fail(world, "%s is called %s, and its runs say otherwise", job->intent->name,
                   health_word_name(word));
}

static size_t count_collectable(const struct job *job)
{
    size_t count = 0;

    for (const struct run *run = job_runs(job, RUNS_ENDED).first; run; run = run->next) {
        const struct alloc *alloc = run->work ? run->work->allocs : NULL;

        while (alloc && alloc_is_gone(alloc))
            alloc = alloc->job_next;
        count += !alloc;
    }
    return count;
}

void check_launcher_rest(struct world *world, const struct job *job)
{
    const struct intent *intent = job->intent;
    const struct job_spec *spec = goal_spec(intent);
    const struct run *last = job_runs(job, RUNS_BEGUN).last;

    if (count_collectable(job) > HISTORY_MAX)
        world_fail(world, "the history of %s is not bounded", intent->name);
    if (job->deployment->last_request != intent->last_request)
        world_fail(world, "a verb of %s is never done with", intent->name);
    if (intent->paused.exists || intent_is_held(intent, world->now_ms))
        return;
    if (tick_after(spec, job->deployment->ticked_until_ms) <= world->now_ms)
        world_fail(world, "%s overlooks a tick", intent->name);
    if (job_runs(job, RUNS_QUEUED).count > 0 && launcher_has_work(intent, spec) &&
        has_free_lane(job, spec) && !(last && run_blocked_reason(last)) &&
        !job_predecessor(world->model, job) && dependencies_hold(world, spec))
        world_fail(world, "the queue of %s stands still", intent->name);
}
