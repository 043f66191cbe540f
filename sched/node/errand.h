/* sched/node/errand.h: has a child do what the loop must not, and takes its answer.
 *
 * An errand is `PROGRAM VERB [FOLDER]`. It is given a launch, gives one answer, and ends; see
 * errand_side.h for its half. Unlike an attempt it does not outlive the daemon.
 *
 *   jobfs-aide fetch                 puts the task's artifacts into its folder
 *   jobfs-aide render                likewise its secrets and templates
 *   jobfs-shim exec ATTEMPT_FOLDER   runs a script beside the running task, as that runs
 *   jobfs-docker exec ATTEMPT_FOLDER likewise in its container
 *   jobfs-docker probe               asks whether the engine works; the facts are attributes
 */
#pragma once

#include <uv.h>

#include "sched/node/common/launch.h"
#include "sched/node/spawner.h"

struct errand;

typedef void answer_fn(void *context, const struct answer *answer);

struct errand_config {
    uv_loop_t *loop;
    struct spawner *spawner;
    enum program program;
    const char *verb;
    const char *folder; /* Or NULL. */
    int64_t limit_ms; /* After this it is cancelled, and the answer is ETIMEDOUT. */
    /* Called once, from the loop alone, also if the child could not be started. The errand is gone
     * by then, and the answer lasts until this returns. */
    answer_fn *done;
    void *context;
};

struct errand *errand_start(const struct errand_config *config, const struct launch *launch);

/* Sends it SIGTERM, and sets `*errand` to NULL; `done` is not called. Takes NULL too. */
void errand_cancel(struct errand **errand);
