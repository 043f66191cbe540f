/* fs/mount.h: serves an engine's tree through FUSE, on the engine's loop. */
#pragma once

#include "http/tls.h"
#include "sched/engine/engine.h"

struct mount;

struct mount_config {
    const char *path; /* Absolute, and an existing directory. */
    bool allows_others; /* Whether the kernel lets other users reach it at all. */
    bool has_group;
    uint32_t gid; /* Of the group that may use it. */
    struct tls_files tls; /* With which it asks other nodes for their logs. */
    /* Called once the mount is gone, by mount_stop() or from outside, and is released. All commands
     * have been answered by then. */
    void (*on_stopped)(void *context);
    void *context;
};

/* Mounts. Requests wait until mount_serve(). */
int mount_open(uv_loop_t *loop, struct engine *engine, const struct mount_config *config,
               struct mount **opened, struct error *err);
void mount_serve(struct mount *mount);

/* What `error` shows from memory. It lasts until `on_stopped`. */
struct unsaved *mount_unsaved(struct mount *mount);

/* Answers the writes under way, releases those who wait, and unmounts. Calling it again before
 * `on_stopped` does nothing. */
void mount_stop(struct mount *mount);
