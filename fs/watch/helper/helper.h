/* fs/watch/helper/helper.h: jobfs-watch, the daemon's hands in paths that may lead into its mount.
 *
 * Its standard input is a socket to the daemon, and it ends when that does. Each verb returns the
 * status to exit with.
 *
 *   jobfs-watch ring                          raises IN_MODIFY on the path in each packet
 *   jobfs-watch visit                         looks up paths, each of which ends in a zero byte
 *   jobfs-watch folder DIR MOUNT [GID]        sends a listing (listing.h) at first, whenever DIR
 * may have changed, and when it is sent a byte
 */
#pragma once

#define WATCH_PROGRAM "jobfs-watch"

int ring_main(void);
int visit_main(void);

/* `group` is the number of the group that may use the mount, or NULL. */
int folder_main(const char *folder, const char *mount, const char *group);
