/* fs/cli/run/run.h: what the parts of `jobfs run` share. It knows a job only by the mount's files.
 */
#pragma once

#include <sys/types.h>

#include "fs/cli/run/client.h"
#include "fs/cli/run/progress.h"
#include "fs/cli/run/vigil.h"

enum run_exit {
    RUN_EXIT_DONE,
    RUN_EXIT_REFUSED,
    RUN_EXIT_FAILED,
    RUN_EXIT_OVERTAKEN, /* Or paused, or removed. */
    RUN_EXIT_AWAITS_PROMOTION,
    RUN_EXIT_TIMED_OUT,
};

enum spec_stage { SPEC_UNSENT, SPEC_IN_DOUBT, SPEC_REGISTERED };

struct run_client {
    struct arena *arena;
    struct client client;
    struct progress progress;
    const char *job;
    struct bytes spec;
    mode_t mode; /* For the directory of a job that is new. */

    /* These two are also read when a signal or the timeout ends it. */
    _Atomic enum spec_stage stage;
    _Atomic int64_t version; /* Once it is registered. */
    bool is_new_version;
    const char *obstacle; /* What it has last said that it waits for, or NULL. */
};

/* "jobs/JOB/FILE", and "jobs/JOB/versions/N/FILE" of its own version. */
const char *run_path(const struct run_client *run, struct arena *arena, const char *file);
const char *run_version_path(const struct run_client *run, struct arena *arena, const char *file);

/* After a failure that may pass: says so once, sleeps a moment, and looks for the daemon anew. */
void run_bide(struct run_client *run, int rc);

/* registration.c: writes the spec, and finds out which version that is. Has the version tried again
 * if it is not new and has failed. Says why, if it returns false. */
bool run_register(struct run_client *run);

/* following.c: shows the version's progress until it has an outcome, and says that. */
enum run_exit run_follow(struct run_client *run);
