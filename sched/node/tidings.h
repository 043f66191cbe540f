/* sched/node/tidings.h: tells a running task that its files have changed, as each template's
 * change_mode says. Part of a supply.
 *
 * Signals and scripts are the node's own business. For a restart it only marks the task as stale,
 * and the leader orders that within max_parallel. */
#pragma once

#include "sched/node/rendering.h"
#include "sched/node/run_parts.h"

struct tidings {
    struct task_run *task;
    struct ledger *ledger;
    int64_t due_at_ms; /* After the splay; 0 while there is nothing to tell. */
    struct errand *script;
    size_t script_index; /* The template whose script runs, */
    struct digest script_digest; /* and what it is being told of. */
};

/* While the task runs. Returns when to call it again, or TIME_NEVER. */
int64_t tidings_step(struct tidings *tidings, const struct rendering *rendering, int64_t now_ms);

/* While it does not. What has not been told stays to be told. */
void tidings_rest(struct tidings *tidings);
