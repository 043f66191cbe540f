/* truncate, chmod, chown and utimes. The kernel has checked who may. */
#include <errno.h>

#include "fs/fuse/bell.h"
#include "fs/fuse/call.h"
#include "fs/fuse/handle.h"
#include "fs/fuse/operations.h"

/* Puts what the request sets into the command. */
static void take_attrs(struct call *call, const struct stat *wanted, int fields)
{
    struct command *command = &call->command;
    bool is_now = fields & FUSE_SET_ATTR_MTIME_NOW;

    command->attrs =
        (struct file_attrs){wanted->st_mode & 07777, wanted->st_uid, wanted->st_gid,
                            is_now ? engine_now_ms() * NS_PER_MS : timespec_to_ns(wanted->st_mtim)};
    command->attrs_mask = (fields & FUSE_SET_ATTR_MODE ? ATTRS_MODE : 0U) |
                          (fields & FUSE_SET_ATTR_UID ? ATTRS_UID : 0U) |
                          (fields & FUSE_SET_ATTR_GID ? ATTRS_GID : 0U) |
                          (fields & FUSE_SET_ATTR_MTIME ? ATTRS_MTIME : 0U);
    /* A truncation brings a time along, and must change nothing by itself. */
    if (fields & FUSE_SET_ATTR_SIZE)
        command->attrs_mask &= ~(unsigned)ATTRS_MTIME;
}

static void apply_attrs(const struct command *command, struct file_attrs *attrs)
{
    if (command->attrs_mask & ATTRS_MODE)
        attrs->mode = command->attrs.mode;
    if (command->attrs_mask & ATTRS_UID)
        attrs->uid = command->attrs.uid;
    if (command->attrs_mask & ATTRS_GID)
        attrs->gid = command->attrs.gid;
    if (command->attrs_mask & ATTRS_MTIME)
        attrs->mtime_ns = command->attrs.mtime_ns;
}

static void on_set(struct call *call, int code)
{
    if (code != 0) {
        call_reply(call, code);
        return;
    }
    reply_attrs(call->req, call->inode, call->handle ? &call->info : NULL);
    call_free(call);
}

static void submit_attrs(struct call *call)
{
    struct command *command = &call->command;

    if (command->attrs_mask == 0) {
        on_set(call, 0);
        return;
    }
    command->kind = COMMAND_SET_ATTRS;
    command->is_guarded = false;
    if (command->attrs_mask & ATTRS_UID)
        command->owner =
            users_name(&call->mount->users, &call->arena, command->attrs.uid, steady_now_ms());
    call_submit(call, on_set);
}

static void set_scratch(struct call *call, struct scratch *scratch, const off_t *size)
{
    struct error err;

    if (size && scratch_resize(&call->mount->tree.scratch, scratch, (size_t)*size, &err) < 0) {
        call_refuse(call, call_reply, err.code, "%s", err.message);
        return;
    }
    if (size)
        scratch_sign(scratch, call->handle ? call->handle->caller.uid : call->caller.uid,
                     engine_now_ms());
    apply_attrs(&call->command, &scratch->attrs);
    on_set(call, 0);
}

/* `cp -p` sets the time before the close that commits its text, which must not then renew it; and
 * if the text is refused, the old one must not look up to date. `touch` sets the time of a file
 * that it has just made, which is not worth a second commit. */
static void leave_mtime_to_writers(struct call *call, bool is_now)
{
    struct command *command = &call->command;
    bool is_left = false;

    for (struct handle *handle = call->inode->handles; handle; handle = handle->next) {
        if (handle->kind != HANDLE_CONTROL || handle->caller.uid != call->caller.uid)
            continue;
        if (handle->buffer.is_dirty) {
            handle->has_mtime = true;
            handle->mtime_ns = command->attrs.mtime_ns;
        }
        is_left |= handle->buffer.is_dirty || (is_now && handle->has_created);
        handle->has_created = false;
    }
    if (is_left)
        command->attrs_mask &= ~(unsigned)ATTRS_MTIME;
}

static void set_control(struct call *call, const off_t *size, bool is_now)
{
    struct inode *inode = call->inode;

    if (size && call->handle && buffer_truncate(&call->handle->buffer, (size_t)*size) < 0) {
        call_refuse(call, call_reply, EFBIG, "no control file is that long");
        return;
    }
    if (inode->is_new) {
        apply_attrs(&call->command, &inode->new_attrs);
        inode->new_attrs_mask |= call->command.attrs_mask;
        on_set(call, 0);
        return;
    }
    if (call->command.attrs_mask & ATTRS_MTIME)
        leave_mtime_to_writers(call, is_now);
    submit_attrs(call);
}

/* `rsync -a` and `cp -a` set the times of groups/ and its directories, and modes that they have. */
static void set_generated(struct call *call, const struct place *place, const off_t *size)
{
    struct file_attrs attrs = place_attrs(place);
    struct file_attrs wanted = attrs;
    bool is_lenient = place->row->kind == ROW_CTL || place->row->kind == ROW_DIRECTORY;

    apply_attrs(&call->command, &wanted);
    if (wanted.mode != attrs.mode || wanted.uid != attrs.uid || wanted.gid != attrs.gid)
        call_refuse(call, call_reply, EPERM, "its mode and owner follow from %s",
                    place->view.job ? "those of the job's directory and spec"
                                    : "the daemon's user and --group");
    else if (!is_lenient && (size || (call->command.attrs_mask & ATTRS_MTIME)))
        call_reply(call, EPERM);
    else
        on_set(call, 0);
}

void on_setattr(fuse_req_t req, fuse_ino_t id, struct stat *wanted, int fields,
                struct fuse_file_info *info)
{
    if (bell_answer_setattr(req, id))
        return;

    struct call *call = call_new(req);
    const off_t *size = fields & FUSE_SET_ATTR_SIZE ? &wanted->st_size : NULL;
    struct place place;

    call->inode = inode_by_id(call->mount, id);
    if (info) {
        call->info = *info;
        call->handle = handle_of(info);
    }
    if (!inode_place(call->mount, call->inode, &call->arena, &place)) {
        call_reply(call, ENOENT);
        return;
    }
    call_aim(call, &place);
    take_attrs(call, wanted, fields);
    if (place.scratch)
        set_scratch(call, place.scratch, size);
    else if (place.row->kind == ROW_CONTROL)
        set_control(call, size, fields & FUSE_SET_ATTR_MTIME_NOW);
    else if (place.row->flags & ROW_JOB)
        submit_attrs(call);
    else
        set_generated(call, &place, size);
}
