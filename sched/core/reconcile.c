#include "sched/core/reconcile.h"

#include <sys/param.h>

#include "sched/core/plan/planner.h"
#include "sched/core/record.h"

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
    const struct intent *intent = planner->job->intent;

    return !intent->paused.exists && plan_is_due(planner, intent->held_until_ms) &&
           !planner->is_behind_namesake && !roster_has_older_run(&planner->roster);
}

static void deployment_save(struct planner *planner)
{
    const struct job *job = planner->job;
    struct deployment *deployment = planner->rollout.deployment;

    if (!planner->is_cut)
        deployment->last_request = job->intent->last_request;
    if (!record_equal(RECORD_DEPLOYMENT, deployment, job->deployment))
        changes_put(planner->changes, RECORD_DEPLOYMENT, job->id, deployment);
}

static void plan_live_job(struct planner *planner)
{
    for (const struct alloc *alloc = planner->job->allocs; alloc; alloc = alloc->job_next)
        planner->last_serial = MAX(planner->last_serial, alloc->want->serial);
    planner->rollout = rollout_open(planner->arena, planner->job, planner->changes);
    planner->roster =
        roster_build(planner->arena, planner->model, planner->job, planner->rollout.deployment);
    planner->is_behind_namesake = job_predecessor(planner->model, planner->job) != NULL;
    planner->reminder.on_room = planner->is_behind_namesake;
    planner->may_start = planner_may_start(planner);

    plan_judge(planner);
    plan_tend(planner);
    plan_converge(planner);
    plan_collect(planner);
    deployment_save(planner);
}

struct reminder job_reconcile(const struct model *model, const struct job *job,
                              const struct reconcile_options *options, struct changes *changes)
{
    size_t n_before = changes->n_items;
    struct planner planner = {
        .model = model,
        .job = job_with_changes(job, changes),
        .options = options,
        .changes = changes,
        .arena = changes->arena,
        .now_ms = changes->now_ms,
        .reminder = {.wake_at_ms = TIME_NEVER},
    };

    if (planner.job->intent->removed_at_ms)
        plan_retire(&planner);
    else if (job_spec(planner.job))
        plan_live_job(&planner);
    if (changes->n_items > n_before)
        changes_guard(changes, RECORD_INTENT, job->id, job->intent_revision);
    /* A plan that only deletes events marks no job. */
    if (planner.is_cut)
        planner.reminder.wake_at_ms = planner.now_ms;
    return planner.reminder;
}
