/* sched/node/shim/child.h: the way from fork to the task's command.
 *
 * All that can block or take memory happens in the child, so the shim stays small and responsive.
 */
#pragma once

#include <sys/types.h>

#include "sched/base/error.h"
#include "sched/node/launch.h"
#include "sched/node/protocol.h"

/* Why the command was not executed. Small enough to cross a pipe in one piece. */
struct child_fault {
    struct error error; /* Quotes no spec value. */
    char subject[1024]; /* The value in question, for the task's own log; or empty. */
};

struct child {
    pid_t pid;
    int verdict; /* Gives a child_fault, or just ends once exec has succeeded. */
    int outputs[2]; /* Its stdout and stderr, not blocking; -1 where they are discarded. */
};

int child_start(const struct launch *launch, int64_t mark, struct child *child, struct error *err);

/* Starts a script where the running attempt's main process is. All its output is in outputs[0]. */
int child_start_beside(const struct launch *launch, const struct attempt_status *attempt,
                       int64_t mark, struct child *child, struct error *err);
