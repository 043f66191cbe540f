/* sched/node/machine/lifecycle.h: the order in which the tasks of an alloc start and stop. Pure.
 *
 * Prestart tasks start first, then the main ones, then the poststart ones. The leader stops first,
 * then the others, then the sidecars, and last the poststop tasks run. All of it follows from the
 * tasks' reports, so there is nothing to remember across a crash. */
#pragma once

#include "sched/node/machine/task_machine.h"

struct troupe {
    const struct task_machine *tasks;
    size_t n_tasks;
    bool is_ending; /* The alloc is to stop, is failing, or winds down. */
};

/* Which task of the group comes first in reports, and lends the alloc its logs. */
size_t lifecycle_main_task(const struct group_spec *group);

/* Whether a batch alloc has done what it is for: its leader, or else every main task, completed. */
bool lifecycle_work_is_done(const struct troupe *troupe);

/* Whether, besides, no task is left that the sidecars should wait for. */
bool lifecycle_winds_down(const struct troupe *troupe);

/* Narrows the alloc's goal down to that of one task. */
struct task_goal lifecycle_goal(struct arena *arena, const struct troupe *troupe,
                                const struct task_machine *task, struct task_goal goal);
