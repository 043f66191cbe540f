/* How a run leaves the line of those that have begun. Until then its work is planned as any batch
 * job is. */
#include "sched/core/plan/planner.h"
#include "sched/core/run_edit.h"

#define EXIT_SIGNAL_BASE 128

static bool run_is_outdated(const struct run *run)
{
    const struct run_record *record = run->record;
    const struct intent *intent = run->job->intent;

    for (size_t i = 0; i < record->n_counts; i++)
        if (record->counts[i].count != intent_group(intent, record->counts[i].group)->count)
            return true;
    return record->version != intent->goal.version || intent->removed_at_ms;
}

/* A run without an alloc has done nothing yet. It keeps its place, and begins again by the new
 * spec's version, counts, limit and dependencies. */
bool plan_run_requeue(struct planner *planner)
{
    const struct job *work = planner->job;

    if (work->allocs || work->run->record->is_canceled || !run_is_outdated(work->run))
        return false;

    struct run_record *record = run_edit(planner->changes, work->run);
    record->state = RUN_QUEUED;
    record->version = VERSION_NONE;
    record->n_counts = 0;
    record->began_at_ms = 0;
    changes_put(planner->changes, RECORD_DEPLOYMENT, work->id, NULL);
    return true;
}

static const struct task_report *alloc_failed_task(const struct alloc *alloc)
{
    for (size_t i = 0; i < alloc->seen->n_tasks; i++)
        if (alloc->seen->tasks[i].failed)
            return &alloc->seen->tasks[i];
    return NULL;
}

/* Of the task that failed last, as a shell would give it. */
static int work_exit_code(const struct job *work)
{
    const struct task_report *last = NULL;

    for (const struct alloc *alloc = work->allocs; alloc; alloc = alloc->job_next) {
        const struct task_report *task = alloc_failed_task(alloc);

        if (task && (!last || task->exited_at_ms > last->exited_at_ms))
            last = task;
    }
    if (!last || (last->exit_code == 0 && last->exit_signal == 0))
        return EXIT_CODE_NONE;
    return last->exit_signal ? EXIT_SIGNAL_BASE + last->exit_signal : last->exit_code;
}

static void run_finish(struct planner *planner, enum run_state state, const char *failure)
{
    const struct job *work = planner->job;
    struct run_record *record = run_edit_end(planner->changes, work->run, state);

    record->failure = failure;
    if (state != RUN_CANCELED)
        record->exit_code = state == RUN_COMPLETE ? 0 : work_exit_code(work);
    if (state == RUN_CANCELED)
        changes_event(planner->changes, work, "%s", failure);
}

void plan_run_verdict(struct planner *planner)
{
    const struct deployment *deployment = planner->rollout.deployment;

    if (deployment->state == DEPLOYMENT_RUNNING || planner->is_cut ||
        job_has_present_allocs(planner->job))
        return;
    run_finish(planner, deployment->failure ? RUN_FAILED : RUN_COMPLETE, deployment->failure);
}

/* Its node was removed, or is silent and the verb stop says to go on without it. */
static bool alloc_is_given_up(const struct job *work, const struct alloc *alloc)
{
    const struct intent *intent = work->intent;

    for (size_t i = 0; i < intent->n_requests && alloc_is_unknown(alloc); i++)
        if (intent->requests[i].kind == REQUEST_STOP &&
            intent->requests[i].serial > work->deployment->last_request &&
            string_equal(intent->requests[i].alloc_id, alloc->want->id))
            return true;
    return !alloc->node;
}

/* One on a removed node is stopped too, in case a node of that name joins. */
static void work_stop(struct planner *planner, const char *note)
{
    const struct job *work = planner->job;

    for (const struct alloc *alloc = work->allocs; alloc; alloc = alloc->job_next) {
        if (alloc->seen->state >= ALLOC_COMPLETE || alloc->want->stop_cause == STOP_LOST)
            continue;
        if (!alloc_is_given_up(work, alloc))
            plan_retire_alloc(planner, alloc, note);
        else if (plan_has_room(planner))
            plan_stop(planner, NULL, arena_copy(planner->arena, alloc, 1, sizeof *alloc), STOP_LOST,
                      "it was given up with its node");
    }
    if (planner->is_cut || work->deployment->last_request == work->intent->last_request)
        return;

    struct deployment *deployment =
        arena_copy(planner->arena, work->deployment, 1, sizeof *deployment);
    deployment->last_request = work->intent->last_request;
    changes_put(planner->changes, RECORD_DEPLOYMENT, work->id, deployment);
}

/* A run that did its work before the stop reached it is complete all the same. */
void plan_run_cancel(struct planner *planner)
{
    const struct job *work = planner->job;

    work_stop(planner, work->intent->removed_at_ms ? "the job is removed" : "the run is canceled");
    if (planner->is_cut || job_has_present_allocs(work))
        return;

    struct roster roster = roster_build(planner->arena, planner->model, work,
                                        rollout_open(planner->arena, work, NULL).deployment);
    struct tally tally = roster_tally(&roster);
    if (tally.complete > 0 && tally.complete == tally.wanted)
        run_finish(planner, RUN_COMPLETE, NULL);
    else
        run_finish(planner, RUN_CANCELED,
                   work->intent->removed_at_ms ? "it was stopped when the job was removed"
                                               : "it was canceled");
}
