/* sched/node/task_launch.h: from an alloc in the model to the launch of one of its tasks. Pure. */
#pragma once

#include "sched/core/model.h"
#include "sched/node/launch.h"

/* The result points into `arena` and the model. The caller fills in `max_open_files` and `order`.
 */
struct launch task_launch(struct arena *arena, const struct alloc *alloc,
                          const struct task_spec *task, const char *alloc_folder);
