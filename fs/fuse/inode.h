/* fs/fuse/inode.h: the node ids that the kernel holds, and the attributes of what they stand for.
 *
 * An inode remembers only a path and a job's id, or a scratch file's serial; each request finds its
 * place afresh. Its st_ino is a hash of the place's key, so it outlasts the node id. */
#pragma once

#include "fs/fuse/session.h"

struct inode {
    uint64_t id;
    uint64_t n_lookups;
    char *key; /* NULL once a lookup of its place must give another inode. */
    char *path;
    char *job_id; /* Or NULL. */
    uint64_t scratch_serial; /* Or 0. */
    /* Of a stream: where its offset 0 is. fstat() names no handle, so a stream whose beginning has
     * moved gets a new inode, while those who follow the old one see it go on growing. */
    int64_t base;
    bool is_plan;
    bool is_new; /* A control file that is created but not committed, */
    struct file_attrs new_attrs; /* and what it is to have. */
    unsigned new_attrs_mask;
    struct stat last_stat; /* For those who still have it open when its place has gone. */
    struct snapshot *shown; /* The text that its size and pages must stay with, or NULL. */
    bool is_unsteady; /* It has had a writer or two sizes, so the kernel may believe any. */
    bool awaits_ring; /* Its watchers are owed an event; see bell.h. */
    unsigned n_rings;
    struct handle *handles;
    UT_hash_handle hh, key_hh;
};

void inodes_open(struct mount *mount);
void inodes_close(struct mount *mount);

struct inode *inode_by_id(const struct mount *mount, fuse_ino_t id);
struct inode *inode_at(const struct mount *mount, const struct place *place); /* Or NULL. */

/* Finds or makes the place's inode, and counts a lookup of it. */
struct inode *inode_look_up(struct mount *mount, const struct place *place);

/* Makes one that no other lookup gives, and that shows the text as it is now. */
struct inode *inode_look_up_aside(struct mount *mount, const struct place *place);

/* Sets `shown`, which it then holds too. Takes NULL. */
void inode_show(struct inode *inode, struct snapshot *snapshot);

/* Whether it shows a text of another size than the place has now. */
bool inode_is_outgrown(struct mount *mount, const struct inode *inode, const struct place *place);

/* Takes back lookups; frees it once it has none and no handles. */
void inode_forget(struct mount *mount, struct inode *inode, uint64_t n_lookups);

/* The name was removed or replaced: the next lookup gives a new inode. Takes NULL too. */
void inode_detach(struct mount *mount, struct inode *inode);

/* Makes it stand for `place`, as after a rename. */
void inode_move(struct mount *mount, struct inode *inode, const struct place *place);

/* False if it has gone. The place of a control file may not exist at present. */
bool inode_place(struct mount *mount, const struct inode *inode, struct arena *arena,
                 struct place *place);

/* The place of `name` in a directory; false if that directory has gone. */
bool inode_child(struct mount *mount, fuse_ino_t parent, const char *name, struct arena *arena,
                 struct place *child);

/* Whether the name with that place_key() was removed, as the thread `viewer` sees it. */
bool key_is_hidden(const struct mount *mount, const char *key, pid_t viewer);

/* Whether the thread `viewer` finds something there. */
bool place_is_visible(const struct mount *mount, const struct place *place, pid_t viewer);

/* What a reader of the inode gets now, for all but directories, streams and scratch files. The
 * caller holds the result. */
struct snapshot *inode_snapshot(struct mount *mount, const struct inode *inode,
                                const struct place *place);

struct stat inode_stat(struct mount *mount, struct inode *inode, const struct place *place);
struct fuse_entry_param inode_entry(struct mount *mount, struct inode *inode,
                                    const struct place *place);

/* Takes over the lookup that was counted for `inode`. */
void reply_entry(fuse_req_t req, struct inode *inode, const struct place *place);

/* For getattr and setattr. `info` may be NULL. */
void reply_attrs(fuse_req_t req, struct inode *inode, const struct fuse_file_info *info);

ino_t key_to_ino(const char *key);
int64_t timespec_to_ns(struct timespec time); /* Clamps what is centuries away. */
