#include "sched/core/reconcile.h"

#include <sys/param.h>

#include "sched/core/dependency.h"
#include "sched/core/plan/planner.h"
#include "sched/core/record.h"
#include "sched/core/runs.h"

/* The job as it will be once the command in `changes`, if there is one, is committed. */
static const struct job *job_with_changes(const struct job *job, struct changes *changes)
{
    const struct intent *intent = changes_find(changes, RECORD_INTENT, job->id);

    if (!intent)
        return job;

    struct job *view = arena_copy(changes->arena, job, 1, sizeof *view);
    view->intent = intent;
    return view;
}

static bool planner_may_start(struct planner *planner)
{
    return !plan_is_held(planner) && !planner->is_behind_dependency &&
           !planner->is_behind_namesake && !roster_has_older_run(&planner->roster);
}

static void deployment_save(struct planner *planner)
{
    struct deployment *deployment = planner->rollout.deployment;

    if (!record_equal(RECORD_DEPLOYMENT, deployment, planner->stored))
        changes_put(planner->changes, RECORD_DEPLOYMENT, planner->job->id, deployment);
}

/* Lets the goal pass if its dependencies hold. The rest of the plan sees the job with that noted.
 */
static void gate_judge(struct planner *planner)
{
    const struct job_spec *spec = job_aimed_spec(planner->job);
    const struct intent *intent = planner->job->intent;
    const struct version *running = intent_version(intent, planner->stored->version);
    struct job *view = arena_copy(planner->arena, planner->job, 1, sizeof *view);
    struct deployment *deployment =
        arena_copy(planner->arena, view->deployment, 1, sizeof *deployment);

    view->deployment = deployment;
    planner->job = view;
    deployment->awaited = NULL;
    if (intent->paused.exists && running && running->spec->on_pause == PAUSE_STOP &&
        running->spec->n_dependencies > 0)
        deployment->cleared_goal = 0;
    if (job_is_gated(view) && intent->paused.exists)
        return;
    if (job_is_gated(view))
        deployment->awaited =
            dependencies_unmet(planner->arena, planner->model, spec, planner->now_ms);
    if (deployment->awaited && !planner->stored->awaited)
        changes_event(planner->changes, view, "version %d waits for %s", intent->goal.version,
                      deployment->awaited);
    if (!deployment->awaited)
        deployment->cleared_goal = intent->goal.number;
    planner->is_behind_dependency = deployment->cleared_goal == 0;
}

static void namesake_judge(struct planner *planner)
{
    planner->is_behind_namesake = job_predecessor(planner->model, planner->job) != NULL;
    planner->reminder.on_room = planner->is_behind_namesake;
}

/* If the first node to answer could be placed on, it would get every alloc. */
static void answers_judge(struct planner *planner)
{
    if (!nodes_owe_answer(planner->model, planner->job->intent, planner->roster.spec))
        return;
    planner->may_start = false;
    planner->reminder.on_room = true;
}

static void plan_launcher(struct planner *planner)
{
    planner->rollout = rollout_open(planner->arena, planner->job, planner->changes);
    namesake_judge(planner);
    plan_launches(planner);
    deployment_save(planner);
}

static void plan_live_job(struct planner *planner)
{
    for (size_t i = 0; i < planner->job->n_allocs; i++)
        planner->last_serial = MAX(planner->last_serial, planner->job->briefs[i].serial);
    gate_judge(planner);
    planner->rollout = rollout_open(planner->arena, planner->job, planner->changes);
    planner->roster =
        roster_build(planner->arena, planner->model, planner->job, planner->rollout.deployment);
    namesake_judge(planner);
    planner->may_start = planner_may_start(planner);
    answers_judge(planner);

    if (planner->roster.is_batch)
        plan_judge_batch(planner);
    else
        plan_judge_rollout(planner);
    plan_tend(planner);
    plan_converge(planner);
    plan_collect(planner);
    if (!planner->is_cut)
        planner->rollout.deployment->last_request = planner->job->intent->last_request;
    deployment_save(planner);
}

static void plan_run(struct planner *planner)
{
    const struct run_record *record = planner->job->run->record;

    if (record->state != RUN_BEGUN || plan_run_requeue(planner))
        return;
    if (record->is_canceled || planner->job->intent->removed_at_ms) {
        plan_run_cancel(planner);
        return;
    }
    plan_live_job(planner);
    plan_run_verdict(planner);
}

struct reminder job_reconcile(const struct model *model, const struct job *job,
                              const struct reconcile_options *options, struct changes *changes)
{
    size_t n_before = changes->n_items;
    struct planner planner = {
        .model = model,
        .job = job_with_changes(job, changes),
        .stored = job->deployment,
        .options = options,
        .changes = changes,
        .arena = changes->arena,
        .now_ms = changes->now_ms,
        .leader_since_ms =
            options->leader_since_ms <= changes->now_ms ? options->leader_since_ms : 0,
        .reminder = {.wake_at_ms = TIME_NEVER},
    };

    if (job->run)
        plan_run(&planner);
    else if (planner.job->intent->removed_at_ms)
        plan_retire(&planner);
    else if (job_is_launcher(planner.job))
        plan_launcher(&planner);
    else if (job_spec(planner.job))
        plan_live_job(&planner);
    if (changes->n_items > n_before)
        changes_guard(changes, RECORD_INTENT, job_root(job)->id, job_root(job)->intent_revision);
    if (changes->n_items > n_before && job->run)
        changes_guard(changes, RECORD_RUN, job->run->key, job->run->revision);
    /* A plan that only deletes events marks no job. */
    if (planner.is_cut)
        planner.reminder.wake_at_ms = planner.now_ms;
    return planner.reminder;
}
