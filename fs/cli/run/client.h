/* fs/cli/run/client.h: a mount as its users see it: files, behind a daemon that may come and go.
 *
 * Paths are relative to the top of the mount. They go through a descriptor of the mount, so once
 * its daemon has ended they fail with ENOTCONN, and never reach the bare directory. */
#pragma once

#include "sched/base/error.h"
#include "sched/base/text.h"

struct client {
    const char *path; /* Absolute. */
    int fd;
};

/* `path` may be NULL, for JOBFS_MOUNT or else the only mount that is open to the caller. */
int client_open(struct arena *arena, const char *path, struct client *client, struct error *err);

/* Turns to whichever daemon has the path mounted now, if any. */
void client_reopen(struct client *client);
void client_close(struct client *client);

/* Whether a result of the functions below means that the daemon has ended. */
bool client_has_lost(int rc);

/* These return zero or a negative errno. What is read ends in a NUL; an empty number is -1. */
int client_read(const struct client *client, struct arena *arena, const char *path,
                struct bytes *bytes);
int client_read_number(const struct client *client, const char *path, int64_t *number);
int client_write(const struct client *client, const char *path, struct bytes bytes);

/* All of an open file, from its start. */
int descriptor_read(int fd, struct arena *arena, struct bytes *bytes);

/* Of a text that was read here. */
bool first_line_is(struct bytes text, const char *line);
