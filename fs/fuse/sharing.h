/* fs/fuse/sharing.h: who may have one kernel inode open together.
 *
 * sendfile(), splice() and mmap() ignore direct_io: they go by the inode's size and cached pages,
 * which every stat and every writer changes. So an inode that readers have open stays with their
 * text, and whoever needs another text gets another inode, with the same st_ino.
 *
 * Only the open tells a reader from a writer. One that does not fit gets ESTALE, on which the
 * kernel looks the name up and opens it once more; that lookup gives an inode that does. Nothing
 * is split without such a conflict, and the writers of a file stay together, because the kernel
 * keeps fcntl locks and inotify watches by inode. */
#pragma once

#include "fs/fuse/inode.h"

/* As inode_look_up(), for the thread `pid`. */
struct inode *sharing_look_up(struct mount *mount, const struct place *place, pid_t pid);

/* If not, the open has been answered. A writer passes no `snapshot`. A reader of a file that has
 * snapshots gets the one to read, and holds it. */
bool sharing_admit(fuse_req_t req, struct inode *inode, const struct place *place,
                   struct snapshot **snapshot);

/* Answers an open with ESTALE. The kernel tries again only once, so the next one is admitted. */
void sharing_send_back(fuse_req_t req, const struct inode *inode, bool is_writer);

/* The thread's open, if it was sent back, has ended without a second try. */
void sharing_forget(struct mount *mount, pid_t pid);

void sharing_release(struct mount *mount);
