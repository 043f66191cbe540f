/* fs/fuse/ops/locks.h: flock() on files.
 *
 * The kernel would keep such locks by inode, and one file may have several; see sharing.h. */
#pragma once

#include "fs/fuse/handle.h"

/* Gives up what the handle holds, and lets those in who waited for it. */
void locks_drop(struct mount *mount, const struct handle *handle);

/* Fails all who wait, as a mount that has gone would. */
void locks_release(struct mount *mount);
