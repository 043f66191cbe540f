#include "sched/core/trouble.h"

#include "sched/core/hindrance.h"
#include "sched/core/query.h"

bool task_is_stale(const struct task_report *task)
{
    return (task->is_stale || task->has_old_address) && task->state == TASK_RUNNING;
}

bool alloc_has_old_address(const struct alloc *alloc)
{
    for (size_t i = 0; i < alloc->seen->n_tasks; i++)
        if (alloc->seen->tasks[i].has_old_address)
            return true;
    return false;
}

/* A report from before the last restart says nothing about the task that runs now. */
bool alloc_is_stale(const struct alloc *alloc)
{
    if (alloc->want->desire != DESIRE_RUN || alloc_is_gone(alloc) || alloc_is_unknown(alloc) ||
        alloc->seen->failure || alloc->seen->edition < alloc->want->restart_edition)
        return false;
    for (size_t i = 0; i < alloc->seen->n_tasks; i++)
        if (task_is_stale(&alloc->seen->tasks[i]))
            return true;
    return false;
}

int alloc_count_failures(const struct alloc *alloc)
{
    int n_failures = 0;

    for (size_t i = 0; i < alloc->seen->n_tasks; i++)
        n_failures += alloc->seen->tasks[i].n_failures;
    return n_failures;
}

bool alloc_is_stuck(const struct alloc *alloc)
{
    return alloc->seen->overdue && !alloc->seen->first_healthy_at_ms;
}

/* Checks may fail while an alloc comes up, at first and after a restart. */
static bool alloc_has_fallen_ill(const struct alloc *alloc)
{
    return alloc->seen->first_healthy_at_ms && !alloc->want->restarted_at_ms &&
           hindrance_is_failure(alloc_hindrance(alloc));
}

bool alloc_is_troubled(const struct alloc *alloc)
{
    if (alloc_is_healthy(alloc))
        return false;
    return alloc_is_unknown(alloc) || alloc->seen->failure || alloc_is_stuck(alloc) ||
           alloc_count_failures(alloc) > alloc->want->failures_excused || alloc->want->is_late ||
           alloc_has_fallen_ill(alloc);
}
