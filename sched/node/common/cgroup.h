/* sched/node/common/cgroup.h: the control group of one attempt, which holds its limits. Needs libc
 * alone.
 *
 * The attempt's folder names the group before it is made and until it is gone, so whoever ends the
 * attempt can remove it. Every function also takes the zeroed value, which is no group. */
#pragma once

#include <sys/types.h>

#include "sched/base/error.h"
#include "sched/node/common/launch.h"
#include "sched/node/common/process.h"

/* Version 2 has one folder. Version 1 has one for memory and one for CPU, which may be the same. As
 * a string, in launch.cgroup_parent and in the attempt's folder, each of them is a line. */
struct cgroup {
    const char *folders[2];
    size_t n_folders;
};

/* Beneath launch->cgroup_parent, if that is set. After a failure, too, it is to be removed. */
int cgroup_create(struct arena *arena, int attempt_folder, const struct launch *launch,
                  struct cgroup *group, struct error *err);
struct cgroup cgroup_load(struct arena *arena, int attempt_folder);

/* A share for each MHz, within what the kernel takes. */
int64_t cgroup_shares(int64_t cpu_mhz);

/* Moves this process to launch->cgroup_shims, if that is set. */
int cgroup_join_shims(const struct launch *launch, struct error *err);

/* fork(), for a process with one thread. The child is in the group unless `*fault` is set there, to
 * an errno. Takes none of the milliseconds that moving a process can. */
pid_t cgroup_fork(const struct cgroup *group, int *fault);

/* Adds its processes, and those of any groups that they have made in it. */
void cgroup_list(struct arena *arena, const struct cgroup *group, struct pids *pids);

/* Whether the kernel has killed a process of it for want of memory. */
bool cgroup_has_oom_kill(const struct cgroup *group);

/* Kills what is in it, and removes it and its record. Both stay if that takes many seconds. */
void cgroup_remove(const struct cgroup *group, int attempt_folder);

/* Writes to a file of a group; -1 with errno. */
int cgroup_write(const char *folder, const char *file, const char *value);
