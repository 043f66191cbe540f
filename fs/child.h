/* fs/child.h: a running program that does for the daemon what might hang it.
 *
 * It has a socket to the daemon as its standard input, works in /, and does not outlive the daemon.
 * Nothing here waits for it. */
#pragma once

#include <stdbool.h>
#include <uv.h>

#include "sched/base/error.h"

struct child {
    pid_t pid;
    bool has_exited;
    uv_signal_t sigchld;
    int socket; /* It does not block. */
    void (*on_exit)(void *context);
    void *context;
};

struct child_config {
    uv_loop_t *loop;
    const char *program; /* One that is installed beside jobfs. */
    const char *const *args; /* Ends in NULL. */
    int socket_type;
    void (*on_exit)(void *context); /* Must call child_end(). */
    void *context;
};

int child_start(const struct child_config *config, struct child **started, struct error *err);

/* Kills it if it still runs, and sets `*child` to NULL; `on_exit` is not called. Takes NULL too.
 * One that still runs is not reaped, so that is for when the daemon ends. */
void child_end(struct child **child);
