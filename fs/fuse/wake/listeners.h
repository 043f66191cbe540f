/* fs/fuse/wake/listeners.h: which inodes have an inotify watch, of which FUSE tells nothing.
 *
 * Adding a watch takes the right to read, so the kernel asks for the inode's attributes, in the
 * name of that thread. (That is why no attributes of a followed file or its directory are cached.)
 * Some milliseconds after such a visit, /proc is asked whether the thread has a watch on it.
 * Only then is the inode armed: its texts are compared after each change.
 *
 * When something has changed, and about once a second at most, a census of all watches disarms what
 * has none, and arms what was watched by a thread that had ended before it could be asked. What a
 * thread visits that the daemon cannot look at stays armed until the kernel forgets the inode. */
#pragma once

#include "fs/fuse/inode.h"

void listeners_open(struct mount *mount);
void listeners_close(struct mount *mount);

/* The thread `pid` of the user `uid` has been given the inode's attributes. */
void listeners_note_visit(struct mount *mount, const struct inode *inode, pid_t pid, uid_t uid);

/* Something may have changed. Returns whether anything is armed. */
bool listeners_note_change(struct mount *mount);

/* Raises the events that are due. */
void listeners_sweep(struct mount *mount);

/* The kernel has forgotten the inode, which a watch would have prevented. */
void listeners_forget(struct mount *mount, const struct inode *inode);
