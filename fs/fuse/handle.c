#include "fs/fuse/handle.h"

#include <stdlib.h>
#include <utlist.h>

#include "fs/fuse/call.h"
#include "fs/fuse/ops/locks.h"
#include "fs/fuse/wake/notify.h"
#include "fs/fuse/wake/polling.h"

struct handle *handle_new(struct inode *inode, enum handle_kind kind, struct fuse_file_info *info)
{
    struct handle *handle = heap_alloc(1, sizeof *handle);

    handle->inode = inode;
    handle->kind = kind;
    handle->guard = GUARD_NONE;
    handle->is_writer = (info->flags & O_ACCMODE) != O_RDONLY;
    handle->buffer.appends = info->flags & O_APPEND;
    DL_APPEND(inode->handles, handle);
    info->fh = (uintptr_t)handle;
    /* The page cache is shared by all who have a file open, and each must see its own text. */
    info->direct_io = kind != HANDLE_DIRECTORY;
    info->noflush = !handle->is_writer;
    return handle;
}

static enum handle_kind kind_for(const struct place *place, const struct fuse_file_info *info)
{
    if (place->row->kind == ROW_SCRATCH)
        return HANDLE_SCRATCH;
    if (place->row->kind == ROW_STREAM)
        return HANDLE_STREAM;
    if ((info->flags & O_ACCMODE) == O_RDONLY)
        return HANDLE_SNAPSHOT;
    return place->row->kind == ROW_CTL ? HANDLE_CTL : HANDLE_CONTROL;
}

static void open_scratch(struct mount *mount, struct handle *handle, struct scratch *scratch,
                         bool truncates)
{
    struct error cannot_happen;

    handle->scratch = scratch;
    scratch_open(&mount->tree.scratch, scratch);
    if (handle->is_writer && truncates) {
        scratch_resize(&mount->tree.scratch, scratch, 0, &cannot_happen);
        scratch_sign(scratch, handle->caller.uid, engine_now_ms());
    }
}

struct handle *handle_open(fuse_req_t req, struct inode *inode, const struct place *place,
                           struct snapshot *snapshot, struct fuse_file_info *info)
{
    struct mount *mount = mount_of(req);
    struct handle *handle = handle_new(inode, kind_for(place, info), info);
    bool truncates = info->flags & O_TRUNC;

    if (handle->is_writer)
        handle->caller = caller_of(req, &handle->arena);
    else
        handle->caller = (struct caller){fuse_req_ctx(req)->uid, fuse_req_ctx(req)->gid, NULL};
    if (place->row->flags & ROW_PRIVATE)
        handle->opened_attrs = place_attrs(place);
    handle->guard = place->guard;
    handle->is_followed = place_is_followed(place) && !handle->is_writer;
    if (handle->kind == HANDLE_SCRATCH) {
        open_scratch(mount, handle, place->scratch, truncates);
    } else if (handle->kind == HANDLE_SNAPSHOT || handle->kind == HANDLE_CTL) {
        handle->snapshot = snapshot ? snapshot : inode_snapshot(mount, inode, place);
    } else if (handle->kind == HANDLE_CONTROL && !truncates && !inode->is_new) {
        struct bytes text = place->row->control->read(&place->view).text;

        text_append(&handle->buffer.text, text.data, text.length);
    }
    return handle;
}

/* The kernel tells of no supplementary group, but it may have shown one by letting the reader in.
 */
static bool reader_is_in_group(const struct handle *handle, uint32_t gid)
{
    const struct file_attrs *then = &handle->opened_attrs;

    return handle->caller.gid == gid ||
           (then->gid == gid && then->uid != handle->caller.uid && !(then->mode & S_IROTH));
}

bool handle_may_read_on(const struct handle *handle, const struct place *place)
{
    if (!(place->row->flags & ROW_PRIVATE) || handle->caller.uid == 0)
        return true;

    struct file_attrs now = place_attrs(place);
    const struct file_attrs *then = &handle->opened_attrs;

    if (now.mode == then->mode && now.uid == then->uid && now.gid == then->gid)
        return true;
    if (now.uid == handle->caller.uid)
        return now.mode & S_IRUSR;
    return now.mode & (reader_is_in_group(handle, now.gid) ? S_IRGRP : S_IROTH);
}

void reply_open(fuse_req_t req, const struct fuse_file_info *info)
{
    struct mount *mount = mount_of(req);

    if (fuse_reply_open(req, info) != 0)
        handle_close(mount, handle_of(info));
}

void handle_leave_scratch(struct mount *mount, struct handle *handle)
{
    struct text text = {0};

    text_append(&text, handle->scratch->text.data, handle->scratch->text.length);
    scratch_close(&mount->tree.scratch, handle->scratch, engine_now_ms());
    handle->scratch = NULL;
    handle->kind = handle->is_writer ? HANDLE_CONTROL : HANDLE_SNAPSHOT;
    if (handle->is_writer)
        handle->buffer.text = text;
    else
        handle->snapshot = snapshot_new(&text, engine_now_ms());
}

void inode_review_writers(struct inode *inode)
{
    for (const struct handle *handle = inode->handles; handle; handle = handle->next)
        if (handle->kind == HANDLE_CONTROL && !handle->refused)
            return;
    inode->is_new = false;
}

off_t handle_size(const struct handle *handle, off_t otherwise)
{
    if (handle->snapshot)
        return (off_t)handle->snapshot->text.length;
    return handle->kind == HANDLE_CONTROL ? (off_t)handle->buffer.text.length : otherwise;
}

static void handle_free(struct mount *mount, struct handle *handle)
{
    DL_DELETE(handle->inode->handles, handle);
    polling_forget(mount, handle);
    if (handle->snapshot)
        snapshot_drop(handle->snapshot);
    if (handle->scratch)
        scratch_close(&mount->tree.scratch, handle->scratch, engine_now_ms());
    text_release(&handle->ahead);
    buffer_release(&handle->buffer);
    arena_release(&handle->parsing.arena);
    arena_release(&handle->arena);
    free(handle);
}

void handle_close(struct mount *mount, struct handle *handle)
{
    struct inode *inode = handle->inode;

    locks_drop(mount, handle);
    handle_free(mount, handle);
    if (!inode->handles)
        inode_show(inode, NULL);
    inode_review_writers(inode);
    inode_forget(mount, inode, 0);
}

void handles_close_all(struct mount *mount)
{
    struct handle *handle, *next;

    for (struct inode *inode = mount->inodes; inode; inode = inode->hh.next)
        DL_FOREACH_SAFE (inode->handles, handle, next)
            handle_free(mount, handle);
}
