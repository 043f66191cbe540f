/* fs/fuse/wake/census.h: what /proc tells of other processes' inotify watches.
 *
 * A look at a process may have to wait for that process, which may be waiting for the mount. So
 * these are not for the loop's thread. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "sched/base/arena.h"

/* Inodes that are watched, on any filesystem. Zeroed means none. */
struct watched_inodes {
    unsigned long *numbers;
    size_t count;
};

struct thread_census {
    bool is_hidden; /* The daemon may not look at it. One that has ended is not. */
    bool may_be_adding; /* It has an inotify descriptor, and was running. */
    struct watched_inodes watched;
};

struct thread_census census_of_thread(struct arena *arena, pid_t pid);

/* Of all processes that the daemon may look at. */
struct watched_inodes census_take(struct arena *arena);

bool watched_inodes_have(const struct watched_inodes *watched, ino_t ino);
