/* sched/node/attempt.h: the daemon's hold on one attempt of a task.
 *
 * The lock on the attempt's `status` file is its claim. It is taken before the shim is started and
 * handed down to it, and the shim writes the file before it forks. So a file that is locked has a
 * shim, and one that is unlocked and empty has provably run nothing. An attempt whose shim has died
 * is swept before it counts as ended. */
#pragma once

#include <uv.h>

#include "sched/node/common/launch.h"
#include "sched/node/common/protocol.h"
#include "sched/node/spawner.h"

struct attempt;

struct attempt_config {
    uv_loop_t *loop;
    struct spawner *spawner;
    const char *folder; /* Copied. */
    /* Called from the loop alone. It may close the attempt, and must at PHASE_ENDED. */
    void (*on_status)(void *context, const struct attempt_status *status);
    void *context;
};

/* Both give the attempt's status, and return NULL if there is nothing to hold on to. For a start
 * that means that it has ended. For an adoption it may also be PHASE_STARTING: it never ran. */
struct attempt *attempt_start(const struct attempt_config *config, const struct launch *launch,
                              const struct wish *wish, struct attempt_status *status);
struct attempt *attempt_adopt(const struct attempt_config *config, struct attempt_status *status);

/* Tells the shim, unless it knows. */
void attempt_wish(struct attempt *attempt, const struct wish *wish);

/* Lets go; the shim carries on. */
void attempt_close(struct attempt *attempt);

/* Each attempt takes a descriptor, but none of this many, so that the daemon can go on. */
#define SPARE_DESCRIPTORS 32
#define LIMIT_ADVICE "raise `ulimit -Hn`, or LimitNOFILE= in its unit"

struct attempt_survey {
    int64_t n_living;
    pid_t foreign_shim; /* If a folder is a copy, and the shim of the original is alive. Else 0. */
};

/* Adds what the folder shows, and changes nothing. */
void attempt_survey(const char *folder, struct attempt_survey *survey);

/* Deletes the folder of an attempt that has ended. */
void attempt_delete(const char *folder);
