/* fs/cli/mount_point.h: what must be in order before a mount. Blocks, so it runs before the loop.
 */
#pragma once

#include "sched/base/error.h"
#include "sched/base/text.h"

#define MOUNT_TYPE "fuse.jobfs" /* As the system's table of mounts has it. */

int fuse_device_check(struct error *err);

/* Whether the system lets this user open a mount to others. */
bool fuse_allows_others(void);

/* Whether the topmost mount on the path is one of jobfs, alive or dead. */
bool mount_point_is_mounted(const char *path);

/* Changes nothing. Fails if a daemon that is alive has it mounted, or if it is no directory and
 * cannot become one. */
int mount_point_check(const char *path, struct error *err);

/* Clears what a dead daemon left mounted, refuses a live mount, and makes the directory. */
int mount_point_prepare(const char *path, bool *was_made, struct error *err);
