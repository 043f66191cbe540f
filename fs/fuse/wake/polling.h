/* fs/fuse/wake/polling.h: poll(), select() and epoll on generated files.
 *
 * As in sysfs, POLLPRI says that a text has changed since it was read, and a read from offset 0
 * then gives the new one. On a stream it says that there is more.
 *
 * POLLIN lasts until a read has met the end, so that whoever polls before each read gets to see the
 * end; then it is off until there is news. It is never off for those who read a byte at a time,
 * which is how a shell's `read` works: busybox polls before each, and would hang. */
#pragma once

#include "fs/fuse/handle.h"

void on_poll(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info,
             struct fuse_pollhandle *waker);

/* The text that a read of a snapshot is to be served from. */
const struct text *polling_text(struct mount *mount, struct handle *handle, off_t offset,
                                const struct fuse_file_info *info);

/* A read that asked for `size` bytes was given `length`. */
void polling_note_read(struct handle *handle, off_t offset, size_t size, size_t length);

/* Wakes those for whom there is news. */
void polling_sweep(struct mount *mount);

void polling_forget(struct mount *mount, struct handle *handle);
