/* fs/watch/helper/trail.h: follows a path one name at a time.
 *
 * Each name is watched before it is looked up, so whatever could make the path lead elsewhere, or
 * anywhere at all, is heard of. Nothing is opened for reading, and the mount is not entered. */
#pragma once

#include <sys/stat.h>

#include "fs/watch/helper/lookout.h"
#include "sched/base/arena.h"
#include "sched/base/error.h"

#define TRAIL_MAX_LINKS 40

/* Fill in the first three fields and leave the rest zero. A copy with a descriptor of its own can
 * go on from where this one is. */
struct trail {
    struct arena *arena;
    struct lookout *lookout;
    const char *mount;

    int fd; /* Where it is, as O_PATH; for the caller to close. */
    struct stat stat;
    struct stat parent; /* Where it was a step before. */
    const char *path; /* Without links; "" for the root. NULL before the first step. */
    bool is_private; /* Some directory on the way is not open to all. */
    uid_t link_owners[TRAIL_MAX_LINKS]; /* Of the links that were followed. */
    size_t n_links;
};

int trail_follow(struct trail *trail, const char *path, struct error *err);
