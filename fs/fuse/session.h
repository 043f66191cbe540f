/* fs/fuse/session.h: the state of one mount, which the files of this folder share. */
#pragma once

#define FUSE_USE_VERSION 35
#include <fuse_lowlevel.h>

#include "fs/fuse/linger.h"
#include "fs/hidden.h"
#include "fs/mount.h"
#include "fs/snapshot.h"
#include "fs/tree/tree.h"
#include "fs/users.h"

struct mount {
    struct mount_config config;
    uv_loop_t *loop;
    struct engine *engine;
    struct fuse_session *session;
    struct fuse_buf request;
    uv_poll_t poll;
    struct lingering linger;
    uv_timer_t scratch_timer;
    uv_timer_t signal_timer; /* Runs only while a waiter has been interrupted. */
    unsigned n_uv_handles;
    enum mount_phase { MOUNT_OPENED, MOUNT_SERVING, MOUNT_STOPPING, MOUNT_CLOSING } phase;
    size_t n_calls;
    size_t n_barriers;

    struct tree tree;
    struct inode *inodes; /* By node id. */
    struct inode *inodes_by_key;
    uint64_t last_inode_id;
    struct snapshot_cache snapshots;
    struct hidden hidden;
    struct users users;
    struct waiter *waiters;
    uint64_t waiters_stamp;
    struct deferred *deferred;
    struct complaint *complaints;
    struct hold *holds;
    struct leaving *leaving;
    struct retry *retries; /* Oldest first. */
    struct lock *locks;
    struct notify *notify;
    struct poller *pollers;
    struct listeners *listeners;
    struct child *bell; /* Or NULL. */
    int64_t bell_restart_at_ms;
    struct child *pruner; /* Or NULL. */
    size_t prune_above_inodes;
};

static inline struct mount *mount_of(fuse_req_t req)
{
    return fuse_req_userdata(req);
}

/* Milliseconds on a clock that does not jump. */
static inline int64_t steady_now_ms(void)
{
    return (int64_t)(uv_hrtime() / NS_PER_MS);
}

/* While a barrier stands, no further request is read. */
void mount_raise_barrier(struct mount *mount);
void mount_lower_barrier(struct mount *mount);

void mount_call_ended(struct mount *mount);

/* Makes sure that the scratch files there are will expire. */
void mount_watch_scratch(struct mount *mount);
