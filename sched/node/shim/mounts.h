/* sched/node/shim/mounts.h: mounts as descriptors, so that no path is looked up twice.
 *
 * Needs Linux 5.12. Each function returns -1 with errno on failure. */
#pragma once

#include <stdbool.h>
#include <sys/mount.h>

#include <linux/mount.h>

/* Both give a mount that is attached nowhere, and on which no set-user-id bit counts. A copy has
 * the mounts beneath `path` too. `key` names one option, or is NULL. */
int mount_copy(const char *path, unsigned attributes);
int mount_new(const char *type, const char *key, const char *value, unsigned attributes);

/* Opens `path` beneath `root`, and makes what is missing of it. Follows no symbolic link (ELOOP),
 * and refuses ".." and `root` itself (EINVAL). A link can itself be the place of a file. */
int mount_point_open(int root, const char *path, bool is_folder);

/* Attaches it at such a point. */
int mount_attach(int mount, int root, const char *path);

/* Makes an attached mount the root and the working folder, and drops all that are outside it. */
int mount_pivot(int mount);
