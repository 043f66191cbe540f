/* fs/fuse/wake/bell.h: raises IN_MODIFY.
 *
 * The kernel raises it only for a system call, so a child sets the file's mtime through the mount,
 * and the daemon answers that child without changing anything. A thread could not do it: one that
 * waits for the mount would keep its own daemon from ever ending.
 *
 * A name leads only to its newest inode, and a watch stays on the one that it was put on. So in the
 * unlisted BELL_FOLDER the child, and nobody else, finds each inode by its id. */
#pragma once

#include "fs/fuse/inode.h"

/* Starts the child ahead of need; lets it end once it has done what it was asked. */
void bell_prepare(struct mount *mount);
void bell_dismiss(struct mount *mount);
void bell_close(struct mount *mount);

/* For those who watch the inode, and for those who watch the directory with that name in it. False
 * if the child cannot take it now. Ring names first: an inode that one reaches is not rung twice.
 */
bool bell_ring_inode(struct mount *mount, struct inode *inode);
bool bell_ring_name(struct mount *mount, const struct inode *directory, const char *name);

bool bell_is_caller(fuse_req_t req);

/* True if it was the child's, and has been answered. */
bool bell_answer_lookup(fuse_req_t req, fuse_ino_t parent, const char *name);
bool bell_answer_setattr(fuse_req_t req, fuse_ino_t id);
