/* sched/node/machine/task_launch.h: from an alloc in the model to the launch of one of its tasks.
 * Pure. */
#pragma once

#include "sched/core/model.h"
#include "sched/node/common/launch.h"

/* The result points into `arena` and the model. The caller fills in what the model does not know.
 */
struct launch task_launch(struct arena *arena, const struct alloc *alloc,
                          const struct task_spec *task, const char *alloc_folder);

/* The alloc's port of that label, as `task` or with NULL the group names it; 0 if there is none. */
int alloc_port(const struct alloc *alloc, const char *task, const char *label);
