/* sched/node/common/protocol.h: what the daemon and a shim tell each other. A released format.
 *
 * Neither side sends steps, only its whole state: the daemon a wish, the shim a status. So a
 * message can be repeated or missed, and a new daemon needs no history. The status is also kept in
 * the attempt's `status` file, where its last value is the exit record.
 *
 * Both are lines of "KEY VALUE" after a line with the version. A later version may add keys but
 * changes the meaning of none; readers skip the keys that they do not know. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sched/node/common/host.h"

#define PROTOCOL_VERSION 1
#define MESSAGE_BYTES 512 /* One sector, so that a record is replaced whole. */
#define MESSAGE_MAX_BYTES 4096 /* What a reader allows a later version. */
#define NOTE_BYTES 120
#define IP_BYTES 46

/* Has a shim stop its task with REASON_HALT. */
#define SHIM_HALT_SIGNAL SIGPWR

/* What `jobfs-shim run` inherits; `jobfs-shim sweep` gets the first two. */
enum { SHIM_FD_STATUS = 3, SHIM_FD_LISTENER, SHIM_FD_LAUNCH, SHIM_FD_END };

enum stop_reason {
    REASON_NONE,
    REASON_FINAL, /* The alloc is ending. Overrides the others. */
    REASON_RESTART, /* An order. */
    REASON_HALT, /* The daemon stops its tasks as it exits, or the host shuts down. */
    REASON_TERMINATED, /* Someone sent SIGTERM to the shim. */
    REASON_UNHEALTHY, /* check_restart, or a change_script that failed. It counts as a failure. */
};

struct wish {
    int kill_signal;
    int64_t kill_timeout_ms;
    int log_max_files;
    int64_t log_max_file_bytes;
    int64_t frozen_at_ms; /* Asks for a freeze unless 0, and tells it from earlier ones. */
    enum stop_reason stop; /* Cannot be taken back, */
    int64_t stop_delay_ms; /* and a repetition never postpones the signal. Also of restarts. */
    int64_t order; /* Carried out if it is above the status's. */
    int order_signal; /* For the main process; 0 orders a restart. */
    int64_t nudge; /* Whenever this is new to the shim, the main process gets each signal N */
    int64_t nudge_signals; /* whose bit, 1 << (N - 1), is set here. */
};

enum attempt_phase {
    PHASE_STARTING, /* From here on the command may have run. */
    PHASE_RUNNING,
    PHASE_FROZEN,
    PHASE_STOPPING,
    PHASE_ENDED, /* Every process is gone, and all output is in the logs. */
};

/* What became of the main process. */
enum attempt_outcome {
    OUTCOME_NONE,
    OUTCOME_EXITED, /* Before the shim had sent the kill signal. */
    OUTCOME_STOPPED, /* After it. */
    OUTCOME_KILLED, /* It outlasted kill_timeout. */
    OUTCOME_UNSTARTABLE, /* It did not start, and never would. */
    OUTCOME_UNSTARTED, /* It did not start, for want of something that may come back. */
    OUTCOME_LOST, /* Its shim died. */
    OUTCOME_INTERRUPTED, /* Its host went down. */
    OUTCOME_OUT_OF_MEMORY, /* As EXITED, but it failed after a kill for exceeding its limit. */
    OUTCOME_VANISHED, /* Its engine no longer knows its container, nor how that ended. */
    OUTCOME_NO_SPACE, /* As UNSTARTED, for want of space or quota on its node. */
};

struct attempt_status {
    enum attempt_phase phase;
    char boot_id[BOOT_ID_BYTES];
    int64_t mark; /* Every process of the task inherits it; see process.h. */
    int shim_pid;
    int64_t shim_start_ticks;
    int pid;
    int64_t pid_start_ticks;
    int64_t started_at_ms; /* When exec succeeded. */
    int64_t frozen_at_ms; /* While frozen: as in the wish. */
    int64_t order; /* The latest one that this attempt or an earlier one has carried out. */
    enum stop_reason stop;
    enum attempt_outcome outcome;
    int exit_code;
    int exit_signal;
    int64_t ended_at_ms;
    char note[NOTE_BYTES]; /* Why it did not start, or what takes so long. Quotes no spec value. */
    char ip[IP_BYTES]; /* Of a container that has started, unless it is in the node's network. */

    /* Not stored: the daemon works these out. */
    bool is_of_past_boot;
    bool is_abandoned; /* An earlier daemon claimed it, and nothing ran. No fault of the task. */
};

struct message {
    char bytes[MESSAGE_BYTES];
};

bool wish_equal(const struct wish *a, const struct wish *b);

struct message wish_encode(const struct wish *wish);
struct message status_encode(const struct attempt_status *status);

/* False, with the result untouched, unless the bytes are a whole message of that kind. */
bool wish_decode(const char *bytes, size_t length, struct wish *wish);
bool status_decode(const char *bytes, size_t length, struct attempt_status *status);

/* Never blocks and raises no SIGPIPE. */
int message_send(int connection, const struct message *message);

/* Of the `status` file. Storing overwrites in place, so only the first time needs room on the disk.
 * Loading gives -ENODATA if the command never ran, and -EBADMSG for a damaged record. */
int status_store(int fd, const struct attempt_status *status);
int status_load(int fd, struct attempt_status *status);

/* Whether its shim is still at work. If the file's lock is free all the same, the file is a copy.
 */
bool status_has_shim(const struct attempt_status *status);

/* Ends the attempt. An outcome that it already has stands. */
void status_end(struct attempt_status *status, enum attempt_outcome outcome);

/* Of an attempt that has ended for want of a shim. */
struct attempt_status status_unstarted(enum attempt_outcome outcome, const char *note);

bool error_is_lack_of_space(int code);

/* The outcome of a start that failed with this errno. */
enum attempt_outcome outcome_of_start_error(int code);
