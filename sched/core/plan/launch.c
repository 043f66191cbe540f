/* What a launcher does: makes a run for each tick, lets runs begin in their order, and bounds their
 * history. It places nothing; each run is planned by itself, in run.c. */
#include <string.h>
#include <sys/param.h>

#include "sched/core/dependency.h"
#include "sched/core/plan/planner.h"
#include "sched/core/run_edit.h"

#define HISTORY_RUNS 50
#define HISTORY_FAILED_RUNS 10

#define LATE_MS MINUTE_MS /* A tick that is noticed later than this was missed. */

/* After the clock was set back, the ticks that have launched are waited out. If it was set back by
 * more than this, it had been wrong, and the schedule goes on from now. */
#define SETBACK_MAX_MS (7 * DAY_MS)

struct launcher {
    struct planner *planner;
    const struct job *job;
    const struct job_spec *spec;
    struct deployment *deployment;
    struct run_record *fresh; /* The run of a tick in this plan, or NULL. */
};

/* ---- Ticks ---- */

static int64_t tick_after(const struct launcher *launcher, int64_t after_ms)
{
    return launcher_next_tick_ms(launcher->planner->model, launcher->spec, after_ms);
}

/* The last of the ticks from `first_ms` until now. They may be millions, so it bisects. */
static int64_t tick_latest(const struct launcher *launcher, int64_t first_ms)
{
    int64_t latest_ms = first_ms;

    for (int64_t end_ms = launcher->planner->now_ms; tick_after(launcher, latest_ms) <= end_ms;) {
        int64_t middle_ms = latest_ms + (end_ms - latest_ms) / 2;
        int64_t next_ms = tick_after(launcher, middle_ms);

        if (next_ms <= end_ms)
            latest_ms = next_ms;
        else
            end_ms = middle_ms;
    }
    return latest_ms;
}

/* Why the tick makes no run, or NULL. */
static const char *tick_obstacle(const struct launcher *launcher, bool is_missed)
{
    struct arena *arena = launcher->planner->arena;
    const struct run *queued = job_runs(launcher->job, RUNS_QUEUED).first;
    const struct run *begun = job_runs(launcher->job, RUNS_BEGUN).first;

    if (is_missed && !launcher->spec->periodic->catches_up)
        return "it was missed, and catch_up is \"skip\"";
    if (queued)
        return arena_printf(arena, "the run %s has not begun yet", queued->record->name);
    if (begun && launcher->spec->periodic->prohibits_overlap)
        return arena_printf(arena, "the run %s had not ended, and prohibit_overlap is set",
                            begun->record->name);
    return NULL;
}

/* Of the ticks that are due, from `first_ms` on, only the last can make a run. */
static void ticks_take(struct launcher *launcher, int64_t first_ms)
{
    struct planner *planner = launcher->planner;
    struct deployment *deployment = launcher->deployment;
    int64_t tick_ms = tick_latest(launcher, first_ms);
    bool is_missed = deployment->was_paused || tick_ms < planner->leader_since_ms ||
                     tick_ms < planner->now_ms - LATE_MS;
    const char *name = run_name_at(planner->arena, tick_ms);
    const char *obstacle = tick_obstacle(launcher, is_missed);

    if (first_ms < tick_ms)
        changes_event(planner->changes, launcher->job,
                      "the launches from %s until before %s were missed",
                      run_name_at(planner->arena, first_ms), name);
    if (job_run(launcher->job, name)) {
        changes_event(planner->changes, launcher->job,
                      "the launch %s is skipped: there is a run of that name", name);
        return;
    }
    if (obstacle) {
        changes_event(planner->changes, launcher->job, "the launch %s is skipped: %s", name,
                      obstacle);
        /* Whoever paused a job that does not catch up has asked for this. */
        if (deployment->was_paused && !launcher->spec->periodic->catches_up)
            return;
        deployment->skip_serial = run_next_serial(planner->model, launcher->job);
        deployment->skip_reason =
            arena_printf(planner->arena, "the launch %s was skipped: %s", name, obstacle);
        return;
    }
    launcher->fresh = run_record_new(planner->changes, planner->model, launcher->job, name);
    launcher->fresh->tick_at_ms = tick_ms;
    changes_event(planner->changes, launcher->job, "the schedule launches the run %s%s", name,
                  is_missed ? ", late" : "");
}

/* The note that a tick has been dealt with shares its commit with the run, so it launches once. */
static void ticks_follow(struct launcher *launcher)
{
    struct planner *planner = launcher->planner;
    struct deployment *deployment = launcher->deployment;

    if (deployment->ticked_until_ms > planner->now_ms + SETBACK_MAX_MS)
        deployment->ticked_until_ms = planner->now_ms;

    int64_t tick_ms = tick_after(launcher, deployment->ticked_until_ms);
    if (tick_ms != TIME_NEVER && plan_is_due(planner, tick_ms)) {
        if (launcher_has_work(launcher->job->intent, launcher->spec))
            ticks_take(launcher, tick_ms);
        deployment->ticked_until_ms = planner->now_ms;
        plan_is_due(planner, tick_after(launcher, planner->now_ms));
    }
}

/* A new schedule counts from now, unless the old one has missed a tick that is still owed. */
static void schedule_take_up(const struct launcher *launcher)
{
    const struct deployment *before = launcher->job->deployment;
    const struct version *old = intent_version(launcher->job->intent, before->version);
    int64_t now_ms = launcher->planner->now_ms;

    if (before->goal == launcher->deployment->goal ||
        (old && launcher_next_tick_ms(launcher->planner->model, old->spec,
                                      before->ticked_until_ms) <= now_ms))
        return;
    launcher->deployment->ticked_until_ms = MAX(before->ticked_until_ms, now_ms);
}

/* ---- Beginning ---- */

static void run_aim(const struct launcher *launcher, struct run_record *record)
{
    const struct job_spec *spec = launcher->spec;

    record->version = launcher->deployment->version;
    record->n_counts = spec->n_groups;
    record->counts = arena_alloc(launcher->planner->arena, spec->n_groups, sizeof *record->counts);
    for (size_t i = 0; i < spec->n_groups; i++)
        record->counts[i] = (struct run_count){
            spec->groups[i].name, intent_group(launcher->job->intent, spec->groups[i].name)->count};
    /* So that a command which drops the version finds its guard broken. */
    launcher->deployment->n_begun++;
}

/* Runs begin one a plan, each once the one before has its room: that keeps them in order, and a
 * long queue out of the reconciler's way. */
static bool run_is_placed(const struct run *run)
{
    return run->work->allocs && !run_blocked_reason(run);
}

static bool launcher_is_full(const struct launcher *launcher)
{
    const struct job_spec *spec = launcher->spec;
    struct run_line begun = job_runs(launcher->job, RUNS_BEGUN);
    int limit = spec->parameterized ? spec->parameterized->max_concurrent
                                    : spec->periodic->prohibits_overlap;

    return (limit > 0 && begun.count >= (size_t)limit) ||
           (begun.last && !run_is_placed(begun.last));
}

static void runs_begin(const struct launcher *launcher)
{
    struct planner *planner = launcher->planner;
    const struct run *next = job_runs(launcher->job, RUNS_QUEUED).first;

    if (!launcher_has_work(launcher->job->intent, launcher->spec))
        return;
    if ((!next && !launcher->fresh) || launcher_is_full(launcher) || planner->is_behind_namesake)
        return;
    launcher->deployment->awaited =
        dependencies_unmet(planner->arena, planner->model, launcher->spec, planner->now_ms);
    if (launcher->deployment->awaited)
        return;

    struct run_record *record = next ? run_edit(planner->changes, next) : launcher->fresh;
    record->state = RUN_BEGUN;
    record->began_at_ms = planner->now_ms;
    run_aim(launcher, record);
}

/* ---- History ---- */

/* In two plans, since a node learns from the deletion of each alloc that its files can go. */
bool run_put_away(struct planner *planner, const struct run *run, bool keeps_name)
{
    const struct job *work = run->work;

    for (const struct alloc *alloc = work ? work->allocs : NULL; alloc; alloc = alloc->job_next)
        if (alloc_is_gone(alloc) && plan_has_room(planner))
            plan_delete(planner, alloc);
    if ((work && work->allocs) || !plan_has_room(planner))
        return false;
    if (work)
        changes_put(planner->changes, RECORD_DEPLOYMENT, work->id, NULL);
    if (run->record->payload_key)
        changes_put(planner->changes, RECORD_TEXT, run->record->payload_key, NULL);

    struct run_record *record = run_edit(planner->changes, run);
    *record = (struct run_record){.id = record->id,
                                  .name = record->name,
                                  .serial = record->serial,
                                  .created_at_ms = record->created_at_ms,
                                  .author = record->author,
                                  .is_named = record->is_named,
                                  .state = record->state,
                                  .version = record->version,
                                  .began_at_ms = record->began_at_ms,
                                  .ended_at_ms = record->ended_at_ms,
                                  .failure = record->failure,
                                  .exit_code = record->exit_code,
                                  .is_archived = true};
    if (!keeps_name)
        changes_put(planner->changes, RECORD_RUN, run->key, NULL);
    return true;
}

/* A run may stay in the history for longer than its name is taken, and then goes by another. */
static void run_free_name(struct planner *planner, const struct run *run)
{
    const char *suffix = arena_printf(planner->arena, ".%s",
                                      run_name_at(planner->arena, run->record->created_at_ms));
    const char *name = arena_printf(planner->arena, "%.*s%s", NAME_MAX_BYTES - (int)strlen(suffix),
                                    run->record->name, suffix);
    const char *key = run_key(planner->arena, run->job->id, name);

    if (job_run(run->job, name) || changes_find(planner->changes, RECORD_RUN, key))
        return;

    struct run_record *record = run_edit(planner->changes, run);
    record->name = name;
    record->is_named = false;
    changes_put(planner->changes, RECORD_RUN, run->key, NULL);
    changes_guard(planner->changes, RECORD_RUN, key, 0);
    changes_put(planner->changes, RECORD_RUN, key, record);
    changes_event(planner->changes, run->job, "the name %s is free again, and its run is now %s",
                  run->record->name, name);
}

static void runs_collect(const struct launcher *launcher)
{
    struct planner *planner = launcher->planner;
    const struct job *job = launcher->job;
    const struct run *success = job_last_success(job);
    const struct run *telling = job_telling_run(job);
    int n_newer = 0;
    int n_failed = 0;

    for (const struct run *run = job_runs(job, RUNS_ENDED).last; run; run = run->prev) {
        bool is_recent_failure =
            run->record->state == RUN_FAILED && ++n_failed <= HISTORY_FAILED_RUNS;

        if (++n_newer > HISTORY_RUNS && !is_recent_failure && run != success && run != telling)
            run_put_away(planner, run, run->record->is_named);
        else if (run->record->is_named &&
                 plan_is_due(planner, run->record->ended_at_ms + RUN_NAME_LIFE_MS) &&
                 plan_has_room(planner))
            run_free_name(planner, run);
    }
    for (const struct run *run = job_runs(job, RUNS_ARCHIVED).first;
         run && plan_is_due(planner, run->record->ended_at_ms + RUN_NAME_LIFE_MS) &&
         run_put_away(planner, run, false);)
        run = run->next;
}

/* A verb is done once every run that it was meant for has seen it. */
static void requests_settle(const struct launcher *launcher)
{
    int64_t last_request = launcher->job->intent->last_request;

    if (launcher->deployment->last_request == last_request)
        return;
    for (const struct run *run = job_runs(launcher->job, RUNS_BEGUN).first; run; run = run->next)
        if (run->work->allocs)
            last_request = MIN(last_request, run->work->deployment->last_request);
    launcher->deployment->last_request = MAX(launcher->deployment->last_request, last_request);
}

void plan_launches(struct planner *planner)
{
    const struct intent *intent = planner->job->intent;
    struct deployment *deployment = planner->rollout.deployment;
    struct launcher launcher = {planner, planner->job, job_aimed_spec(planner->job), deployment,
                                NULL};

    deployment->state = DEPLOYMENT_SUCCEEDED;
    deployment->awaited = NULL;
    rollout_record_outcome(&planner->rollout, NULL, false);
    schedule_take_up(&launcher);
    if (!plan_is_held(planner)) {
        ticks_follow(&launcher);
        runs_begin(&launcher);
        deployment->was_paused = false;
    }
    deployment->was_paused |= intent->paused.exists;
    runs_collect(&launcher);
    requests_settle(&launcher);
}
