/* fs/fuse/waiters.h: opens of a `wait`, parked until there is a verdict.
 *
 * It is open() that blocks: if read() did, `head` and `$(<file)` would exit 0 on a failure. */
#pragma once

#include "fs/fuse/inode.h"

/* Answers the open, now or later. */
void waiters_add(fuse_req_t req, struct inode *inode, const struct fuse_file_info *info);

/* Call it after every commit, so that no state is missed. */
void waiters_judge(struct mount *mount);

/* Fails them all, as a mount that has gone would. */
void waiters_release(struct mount *mount);
