#include "sched/node/machine/lifecycle.h"

size_t lifecycle_main_task(const struct group_spec *group)
{
    for (size_t i = 0; i < group->n_tasks; i++)
        if (group->tasks[i].is_leader)
            return i;
    for (size_t i = 0; i < group->n_tasks; i++)
        if (group->tasks[i].hook == HOOK_NONE)
            return i;
    return 0;
}

/* The first task that the test holds for, or NULL. */
static const struct task_machine *troupe_find(const struct troupe *troupe,
                                              bool (*test)(const struct task_machine *))
{
    for (size_t i = 0; i < troupe->n_tasks; i++)
        if (test(&troupe->tasks[i]))
            return &troupe->tasks[i];
    return NULL;
}

static bool is_completed_leader(const struct task_machine *task)
{
    return task->is_leader && task->report.completed;
}

static bool is_incomplete_main(const struct task_machine *task)
{
    return task->hook == HOOK_NONE && !task->report.completed;
}

static bool is_unfinished_poststart(const struct task_machine *task)
{
    return task->hook == HOOK_POSTSTART && !task->is_sidecar && task->report.state != TASK_DEAD;
}

bool lifecycle_work_is_done(const struct troupe *troupe)
{
    return troupe->n_tasks > 0 &&
           (troupe_find(troupe, is_completed_leader) || !troupe_find(troupe, is_incomplete_main));
}

bool lifecycle_winds_down(const struct troupe *troupe)
{
    return troupe_find(troupe, is_completed_leader) ||
           (lifecycle_work_is_done(troupe) && !troupe_find(troupe, is_unfinished_poststart));
}

/* ---- Starting ---- */

static bool is_up_or_done(const struct task_machine *task)
{
    return task->report.completed || task->report.state == TASK_RUNNING;
}

static bool holds_main_tasks_back(const struct task_machine *task)
{
    return task->hook == HOOK_PRESTART &&
           !(task->is_sidecar ? is_up_or_done(task) : task->report.completed);
}

static bool holds_poststart_back(const struct task_machine *task)
{
    return task->hook == HOOK_NONE && !is_up_or_done(task);
}

/* What its first start has to wait for, or NULL. */
static const struct task_machine *start_obstacle(const struct troupe *troupe,
                                                 const struct task_machine *task)
{
    if (task->report.state != TASK_PENDING || task_has_shim(task) || task->hook == HOOK_PRESTART)
        return NULL;
    return troupe_find(troupe,
                       task->hook == HOOK_NONE ? holds_main_tasks_back : holds_poststart_back);
}

/* ---- Stopping ---- */

static int stop_rank(const struct task_machine *task)
{
    return task->hook == HOOK_POSTSTOP ? 3 : task->is_sidecar ? 2 : task->is_leader ? 0 : 1;
}

static bool has_earlier(const struct troupe *troupe, const struct task_machine *task,
                        bool (*test)(const struct task_machine *))
{
    for (size_t i = 0; i < troupe->n_tasks; i++)
        if (stop_rank(&troupe->tasks[i]) < stop_rank(task) && test(&troupe->tasks[i]))
            return true;
    return false;
}

static bool has_begun(const struct task_machine *task)
{
    return task->report.attempt > 0;
}

/* A poststop task cleans up after the others, so it runs only if one of them has been tried. */
static struct task_goal poststop_goal(const struct troupe *troupe, const struct task_machine *task,
                                      struct task_goal goal)
{
    if (!troupe->is_ending || has_earlier(troupe, task, task_has_shim)) {
        goal.desire = DESIRE_FINISH;
        goal.obstacle = "waiting for the other tasks to end";
    } else if (!has_earlier(troupe, task, has_begun)) {
        goal.desire = DESIRE_STOP;
    } else if (goal.desire == DESIRE_STOP) {
        goal.desire = DESIRE_RUN;
    }
    return goal;
}

struct task_goal lifecycle_goal(struct arena *arena, const struct troupe *troupe,
                                const struct task_machine *task, struct task_goal goal)
{
    if (task->hook == HOOK_POSTSTOP)
        return poststop_goal(troupe, task, goal);
    if (troupe->is_ending) {
        goal.desire = DESIRE_STOP;
        goal.defers_stop = has_earlier(troupe, task, task_has_shim);
        /* The group's delay has passed while the first of them stopped. */
        if (goal.group_delay_ms > 0 && has_earlier(troupe, task, has_begun))
            goal.group_delay_ms = 0;
        return goal;
    }

    const struct task_machine *obstacle = start_obstacle(troupe, task);
    if (obstacle && goal.desire == DESIRE_RUN) {
        goal.desire = DESIRE_FINISH;
        goal.obstacle = arena_printf(arena, "waiting for the task %s", obstacle->report.name);
    }
    return goal;
}
