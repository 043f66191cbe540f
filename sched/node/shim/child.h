/* sched/node/shim/child.h: the way from fork to the task's command.
 *
 * All that can block or take memory happens in the child, so the shim stays small and responsive.
 */
#pragma once

#include <sys/types.h>

#include "sched/base/error.h"
#include "sched/node/common/cgroup.h"
#include "sched/node/common/launch.h"
#include "sched/node/common/protocol.h"

/* Why the command was not executed. Small enough to cross a pipe in one piece. */
struct child_fault {
    struct error error; /* Quotes no spec value. */
    char subject[1024]; /* The value in question, for the task's own log; or empty. */
};

void child_fault_concerns(struct child_fault *fault, const char *subject);

struct child_config {
    const struct launch *launch;
    int64_t mark;
    const struct cgroup *cgroup;
    /* Set for a script, which starts where this attempt's main process is. All its output goes to
     * outputs[0]. */
    const struct attempt_status *beside;
};

struct child {
    pid_t pid;
    int verdict; /* Gives a child_fault, or just ends once exec has succeeded. */
    int outputs[2]; /* Its stdout and stderr, not blocking; -1 where they are discarded. */
};

/* Whether it runs in a pid namespace that is not the shim's. */
bool child_has_own_pids(const struct launch *launch);

int child_start(const struct child_config *config, struct child *child, struct error *err);
