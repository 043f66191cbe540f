/* Opening and reading. */
#include <errno.h>
#include <sys/param.h>

#include "fs/fuse/afar.h"
#include "fs/fuse/grace/hold.h"
#include "fs/fuse/handle.h"
#include "fs/fuse/ops/control.h"
#include "fs/fuse/ops/operations.h"
#include "fs/fuse/sharing.h"
#include "fs/fuse/waiters.h"
#include "fs/fuse/wake/polling.h"

/* If not, the request has been taken care of. */
static bool writer_is_admitted(fuse_req_t req, const struct place *place)
{
    if (place->row->kind == ROW_SCRATCH || place->row->kind == ROW_CTL)
        return true;

    struct call *call = call_new(req);

    call_aim(call, place);
    if (!control_admit(call, place, call_reply))
        return false;
    /* `touch paused` writes nothing, and still means that the job is to stay paused. */
    if (place->row->control->file == JOB_FILE_PAUSED)
        hold_forget(call->mount, call->job_id);
    call_free(call);
    return true;
}

static void open_resume(const struct afar_request *request);

static void open_file(const struct afar_request *request, bool may_defer)
{
    SCOPED_ARENA arena = {0};
    fuse_req_t req = request->req;
    struct fuse_file_info *info = request->info;
    struct mount *mount = mount_of(req);
    struct inode *inode = inode_by_id(mount, request->id);
    pid_t pid = fuse_req_ctx(req)->pid;
    bool is_writer = (info->flags & O_ACCMODE) != O_RDONLY;
    struct snapshot *snapshot = NULL;
    struct place place;

    /* It went after its lookup. On ESTALE the kernel looks the name up once more. */
    if (!inode_place(mount, inode, &arena, &place) || !(inode->is_new || place_exists(&place))) {
        sharing_send_back(req, inode, is_writer);
        return;
    }
    if (is_writer && !writer_is_admitted(req, &place)) {
        sharing_forget(mount, pid);
        return;
    }
    if (control_keeps_secret(req, &place)) {
        sharing_forget(mount, pid);
        fuse_reply_err(req, EACCES);
        return;
    }
    if (!sharing_admit(req, inode, &place, is_writer ? NULL : &snapshot))
        return;
    if (place.row->kind == ROW_WAIT) {
        waiters_add(req, inode, info);
        return;
    }
    if (may_defer && afar_defer_open(request, &place, open_resume))
        return;
    handle_open(req, inode, &place, snapshot, info);
    reply_open(req, info);
}

static void open_resume(const struct afar_request *request)
{
    open_file(request, false);
}

void on_open(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
    open_file(&(struct afar_request){.req = req, .id = id, .info = info}, true);
}

static void reply_slice(fuse_req_t req, const struct text *text, size_t size, off_t offset)
{
    size_t start = MIN((size_t)offset, text->length);

    fuse_reply_buf(req, text_string(text) + start, MIN(size, text->length - start));
}

/* A reader that has fallen behind what is retained goes on with the oldest line there is. */
static ssize_t stream_read(struct handle *handle, const struct place *place, off_t offset,
                           char *buffer, size_t size)
{
    const int n_tries = 4;
    ssize_t length = -ERANGE;

    if (offset > INT64_MAX / 2)
        return 0;
    for (int i = 0; i < n_tries && length == -ERANGE; i++) {
        int64_t position = handle->inode->base + offset;

        if (i > 0)
            handle->n_skipped = place_extent(place).begin - position;
        length = place_read(place, position + handle->n_skipped, buffer, size);
    }
    return length == -ERANGE ? -EIO : length;
}

static void reply_stream(fuse_req_t req, struct handle *handle, size_t size, off_t offset)
{
    SCOPED_ARENA arena = {0};
    struct place place;
    char *buffer = arena_alloc(&arena, size, 1);
    ssize_t length = 0;

    if (inode_place(mount_of(req), handle->inode, &arena, &place)) {
        if (!handle_may_read_on(handle, &place))
            length = -EACCES;
        else if (afar_read(req, handle, &place, size, offset))
            return;
        else
            length = stream_read(handle, &place, offset, buffer, size);
    }
    if (length < 0) {
        fuse_reply_err(req, (int)-length);
        return;
    }
    polling_note_read(handle, offset, size, (size_t)length);
    fuse_reply_buf(req, buffer, (size_t)length);
}

static void reply_snapshot(fuse_req_t req, const struct fuse_file_info *info, size_t size,
                           off_t offset)
{
    const struct text *text = polling_text(mount_of(req), handle_of(info), offset, info);
    size_t n_left = text->length - MIN((size_t)offset, text->length);

    polling_note_read(handle_of(info), offset, size, MIN(size, n_left));
    reply_slice(req, text, size, offset);
}

void on_read(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset, struct fuse_file_info *info)
{
    struct handle *handle = handle_of(info);

    (void)id;
    switch (handle->kind) {
    case HANDLE_SNAPSHOT:
    case HANDLE_CTL:
        reply_snapshot(req, info, size, offset);
        break;
    case HANDLE_SCRATCH:
        reply_slice(req, &handle->scratch->text, size, offset);
        break;
    case HANDLE_CONTROL:
        reply_slice(req, &handle->buffer.text, size, offset);
        break;
    case HANDLE_STREAM:
        reply_stream(req, handle, size, offset);
        break;
    case HANDLE_DIRECTORY:
        fuse_reply_err(req, EISDIR);
        break;
    }
}
