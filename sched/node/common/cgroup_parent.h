/* sched/node/common/cgroup_parent.h: finds the control group beneath which tasks get theirs.
 *
 * Reads and writes files, so call it before the loop runs. */
#pragma once

#include "sched/base/arena.h"
#include "sched/base/error.h"

struct cgroup_parent {
    const char *folders; /* For launch.cgroup_parent. NULL if limits cannot be enforced, */
    const char *fault; /* and then this says why. */
    const char *version; /* "1" or "2"; NULL if neither has the controllers for memory and CPU. */
    const char *shims; /* For launch.cgroup_shims. NULL if they stay in the daemon's group. */
};

/* `wanted` is a group as /proc/self/cgroup would name it, or a path from this process's own; only
 * such a one can make this fail. NULL means its own. There, version 2 allows processes or limited
 * subgroups but not both, so a process that is alone moves into a subgroup, which stays. */
int cgroup_parent_find(struct arena *arena, const char *wanted, struct cgroup_parent *parent,
                       struct error *err);

/* Makes this process's own group, which is called `name`, a parent that houses the shims too: moves
 * into a new subgroup, `*folder`, which they will join. Such a parent is of use without limits, so
 * cgroup_parent_find() never fails for it. */
int cgroup_parent_set_up(struct arena *arena, const char *name, const char **folder,
                         struct error *err);
