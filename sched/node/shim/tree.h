/* sched/node/shim/tree.h: acts on every process of the task.
 *
 * The shim is a subreaper, so these are its descendants, whatever they do, and any script that has
 * joined them in their cgroup. A tree can grow while it is walked: killing and freezing are single
 * rounds, for the caller to repeat. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "sched/node/common/cgroup.h"

/* Both send the signal, and let stopped processes go on so that they can act on it. The first is
 * cheap, and takes the process group of a child that has not been reaped; false if there is none.
 * The second, like everything below, reads all of /proc unless there is a cgroup. It leaves out
 * the process group `asked_group`, unless 0. */
bool group_ask_to_stop(pid_t main_pid, int number);
void tree_ask_to_stop(const struct cgroup *group, pid_t asked_group, int number);

/* Sends SIGTERM to those that ignore the signal, as a shell's background jobs do SIGINT. */
void tree_terminate_ignoring(const struct cgroup *group, int number);

void tree_kill(const struct cgroup *group);

/* Kills those that have the mark, whoever their parent is. True if any was still alive. */
bool tree_kill_marked(const struct cgroup *group, int64_t mark);

/* True if this round found that nothing executes. */
bool tree_freeze(const struct cgroup *group);
void tree_thaw(const struct cgroup *group);
