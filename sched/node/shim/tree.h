/* sched/node/shim/tree.h: acts on every process of the task.
 *
 * The shim is a subreaper, so these are exactly its descendants, whatever they do. A tree can grow
 * while it is walked: tree_kill() and tree_freeze() are single rounds, for the caller to repeat. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Both send the signal, and let stopped processes go on so that they can act on it. The first is
 * cheap, and takes the process group of a child that has not been reaped; false if there is none.
 * The second, like everything below, reads all of /proc. It leaves out `asked_group`, unless 0. */
bool group_ask_to_stop(pid_t main_pid, int number);
void tree_ask_to_stop(pid_t asked_group, int number);

/* Sends SIGTERM to those that ignore the signal, as a shell's background jobs do SIGINT. */
void tree_terminate_ignoring(int number);

void tree_kill(void);

/* True if this round found that nothing executes. */
bool tree_freeze(void);
void tree_thaw(void);
