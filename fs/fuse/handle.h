/* fs/fuse/handle.h: an open file or directory. */
#pragma once

#include "fs/buffer.h"
#include "fs/fuse/inode.h"
#include "fs/fuse/parsing.h"

struct handle {
    struct inode *inode;
    struct handle *prev, *next; /* Of that inode. */
    enum handle_kind {
        HANDLE_DIRECTORY,
        HANDLE_SNAPSHOT,
        HANDLE_STREAM,
        HANDLE_SCRATCH,
        HANDLE_CONTROL, /* Open for writing. */
        HANDLE_CTL,
    } kind;
    struct arena arena;
    bool is_writer;

    /* Who opened it: a write through an inherited descriptor carries another uid. A reader has no
     * name here. */
    struct caller caller;
    struct file_attrs opened_attrs; /* Of a private file, as the kernel judged them. */

    struct listed *listing; /* In the arena. */
    size_t n_listed;
    struct snapshot *snapshot;
    int64_t n_skipped; /* Of a stream: bytes that were dropped before this reader got to them. */
    struct text ahead; /* Of a log on another node: what was last fetched, */
    int64_t ahead_offset; /* and from where in it. */
    struct scratch *scratch;

    /* For polling.h. */
    bool is_followed;
    bool has_met_end;
    bool reads_in_bulk; /* Unlike a shell, which polls before each byte, also at the end. */
    off_t read_until;
    struct poller *poller;

    struct buffer buffer;
    struct parsing parsing; /* From the write that made a spec whole, for the flush. */
    int refused; /* The errno that every further write and flush gets, or 0. */
    int incomplete; /* The errno of the last flush, if nothing was written since; else 0. */
    unsigned n_flushes;
    uint64_t holder; /* The lock owner of the first process that wrote or flushed it, else 0. */
    uint64_t last_writer; /* That of the latest to write. */
    bool has_created; /* It made the file, which has not been altered since. */
    bool has_committed;
    bool has_mtime; /* One was set between a write and its commit. */
    int64_t mtime_ns;
    int64_t guard; /* Moves on with this handle's own commits. */
    struct call *calls; /* Writes and flushes, in turn; the first is under way. */
};

static inline struct handle *handle_of(const struct fuse_file_info *info)
{
    return (struct handle *)(uintptr_t)info->fh; /* NOLINT(performance-no-int-to-ptr) */
}

/* Also fills in `info`, for the reply. */
struct handle *handle_new(struct inode *inode, enum handle_kind kind, struct fuse_file_info *info);

/* Opens any file but a wait, for what `info` asks. A writer has been found to be allowed.
 * Takes over `snapshot`, if a reader has one already. */
struct handle *handle_open(fuse_req_t req, struct inode *inode, const struct place *place,
                           struct snapshot *snapshot, struct fuse_file_info *info);

/* Logs grow and a polled text is renewed, so whoever has a private file open gets more of it only
 * while they could open it again. */
bool handle_may_read_on(const struct handle *handle, const struct place *place);

/* Answers an open, and closes the handle if the caller has gone. */
void reply_open(fuse_req_t req, const struct fuse_file_info *info);

/* The scratch file that it has open was renamed onto a control file. */
void handle_leave_scratch(struct mount *mount, struct handle *handle);

/* A new control file lasts only while one of its writers may still commit it. */
void inode_review_writers(struct inode *inode);

/* The size of what it reads, or `otherwise` if that is the file's. */
off_t handle_size(const struct handle *handle, off_t otherwise);

void handle_close(struct mount *mount, struct handle *handle);
void handles_close_all(struct mount *mount);
