/* fs/fuse/prune.h: makes the kernel let go of the inodes of what has gone.
 *
 * It keeps every name that was ever looked up until memory is short, and the daemon must keep an
 * inode for each. A lookup that fails drops the name with all below it, so once the inodes have
 * grown by a quarter, a child looks up those that are spent. The daemon cannot tell the kernel
 * itself: that takes the directory's lock, whose holder may be waiting for the daemon. */
#pragma once

#include "fs/fuse/inode.h"

/* For after each lookup. */
void prune_consider(struct mount *mount);
void prune_close(struct mount *mount);

/* Whether the lookup is the child's, and must fail though there is such a place. */
bool prune_claims(fuse_req_t req, const struct place *place);
