/* fs/fuse/wake/topics.h: the files that a watch on one inode hears of, and which of them have
 * changed.
 *
 * That is the file itself, or the generated files of a directory. Of each, only a digest is kept.
 */
#pragma once

#include "fs/fuse/inode.h"

/* How things stood when the watch may have been added. */
struct visit {
    uint64_t stamp; /* notify_stamp() */
    int64_t at_ms;
    off_t size;
};

/* Zeroed means none. */
struct topics {
    struct topic *table;
    uint64_t stamp;
    bool has_logs;
};

/* Takes stock. What has changed since the visit, as far as can be told, is owed an event. */
void topics_begin(struct topics *topics, struct mount *mount, const struct inode *inode,
                  const struct visit *visit);

/* Rings for what has changed, or is still owed. False if some of it must be tried again. */
bool topics_tell(struct topics *topics, struct mount *mount, struct inode *inode);

void topics_release(struct topics *topics);
