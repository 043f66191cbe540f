/* The end of a run. Until then its work is planned as any batch job is. */
#include "sched/core/plan/planner.h"
#include "sched/core/run_edit.h"

#define EXIT_SIGNAL_BASE 128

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
    struct run_record *record = run_edit(planner->changes, work->run);

    run_record_end(planner->changes, record, state);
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

/* A run that did its work before the stop reached it is complete all the same. */
void plan_run_cancel(struct planner *planner)
{
    const struct job *work = planner->job;
    const char *note = work->intent->removed_at_ms ? "the job is removed" : "the run is canceled";

    for (const struct alloc *alloc = work->allocs; alloc; alloc = alloc->job_next)
        if (!alloc_is_gone(alloc))
            plan_retire_alloc(planner, alloc, note);
    if (job_has_present_allocs(work))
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
