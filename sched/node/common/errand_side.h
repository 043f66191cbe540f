/* sched/node/common/errand_side.h: the child's half of an errand. Needs libc alone.
 *
 * SIGTERM means that the answer is no longer wanted, or that the daemon has died. It ends the
 * process, so an errand that starts others must catch it and kill them. */
#pragma once

#include "sched/node/common/launch.h"

enum { ERRAND_FD_LAUNCH = 3, ERRAND_FD_ANSWER, ERRAND_FD_END };

/* The first thing to call. False if no daemon has started this process, or that one is gone. */
bool errand_receive(struct arena *arena, struct launch *launch);

/* Call it after each change of user, which undoes what ties the process to the daemon. */
void errand_tie(void);

/* Returns the status to exit with. */
int errand_answer(const struct answer *answer);
