/* sched/node/shim/workload.h: what a shim supervises.
 *
 * run.c decides what is to happen and when; a workload knows how. Each shim program links one:
 * jobfs-shim a tree of processes, jobfs-docker a container. Only workload_wait() may block. Times
 * are on the monotonic clock, and TIME_NEVER where nothing is planned. */
#pragma once

#include <poll.h>

#include "sched/node/common/launch.h"
#include "sched/node/common/protocol.h"
#include "sched/node/shim/log_writer.h"

/* After an exit, for a filter that is passing on the last output. */
#define LEFTOVER_GRACE_MS 100
#define WORKLOAD_OTHERS 3 /* The shim's own descriptors. SIGCHLD makes one of them readable. */

enum { STREAM_STDOUT, STREAM_STDERR, N_STREAMS };

struct workload;

/* All that is known so far. Its strings last until workload_close(). */
struct workload_report {
    bool is_preparing; /* Nothing runs yet, so a stop needs no delay. */
    const char *note; /* What takes so long, or NULL. */
    struct mishap fault; /* Why it did not start. */
    int pid; /* Of the main process, once there is one. */
    int64_t pid_start_ticks;
    bool has_started;
    char ip[IP_BYTES]; /* Its own, if it has one, as it starts. */

    bool has_exited; /* The main process. It need not have started. */
    int exit_code;
    int exit_signal;
    bool is_out_of_memory; /* It failed after a kill for exceeding its limit. */
    bool is_lost; /* It is gone, and nobody can tell how it ended. */

    bool is_gone; /* Nothing is left of it. */
};

/* The attempt has been claimed, and its folder is the working one. `launch` lasts only for this
 * call; output goes to `logs`, which has N_STREAMS. A failure shows in the report. */
struct workload *workload_start(const struct launch *launch, int64_t mark, struct log_writer *logs);

/* Takes in what has happened. */
const struct workload_report *workload_observe(struct workload *workload);

/* Copies output until it has news, one of `others` is ready, or the time has come. */
void workload_wait(struct workload *workload, const struct pollfd others[WORKLOAD_OTHERS],
                   int64_t wake_at_ms);

/* To the main process, if there is one. */
void workload_signal(struct workload *workload, int number);

/* Thaws it and sends the wish's kill signal. Called in every turn from then until kill_timeout is
 * over, and returns when it wants the next call. */
int64_t workload_ask_to_stop(struct workload *workload, const struct wish *wish, int64_t now_ms);

/* These two are rounds, which are repeated until it is gone, or until nothing executes: true. */
void workload_kill(struct workload *workload);
bool workload_freeze(struct workload *workload);
void workload_thaw(struct workload *workload);

/* Once it is gone: copies the last output, and frees it. */
void workload_close(struct workload *workload);
