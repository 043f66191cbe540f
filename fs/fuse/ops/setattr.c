/* truncate, chmod, chown and utimes. The kernel has checked who may. */
#include <errno.h>

#include "fs/fuse/call.h"
#include "fs/fuse/grace/copiers.h"
#include "fs/fuse/handle.h"
#include "fs/fuse/ops/operations.h"
#include "fs/fuse/wake/bell.h"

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
    attrs_overlay(attrs, command->attrs, command->attrs_mask);
}

static void on_set(struct call *call, int code)
{
    if (code != 0) {
        call_reply(call, code);
        return;
    }
    copier_release_starts(call);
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
        command->owner = users_name(&call->mount->users, engine_model(call->mount->engine),
                                    &call->arena, command->attrs.uid, steady_now_ms());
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

/* Which of the attributes that the request sets are not the place's already. */
static unsigned altered_attrs(const struct command *command, const struct place *place)
{
    struct file_attrs attrs = place_attrs(place);
    const struct file_attrs *wanted = &command->attrs;

    return command->attrs_mask & ((wanted->mode != attrs.mode ? ATTRS_MODE : 0U) |
                                  (wanted->uid != attrs.uid ? ATTRS_UID : 0U) |
                                  (wanted->gid != attrs.gid ? ATTRS_GID : 0U) |
                                  (wanted->mtime_ns != attrs.mtime_ns ? ATTRS_MTIME : 0U));
}

/* What is set to the value that it has goes on following the job's directory. Not so the mode:
 * `cp -a` and tar keep that directory private until the end, and then open it up. */
static void set_folder(struct call *call, const struct place *place)
{
    call->command.file = place->row->folder;
    call->command.attrs_mask &= altered_attrs(&call->command, place) | ATTRS_MODE;
    copier_keep_mode(call, place);
    submit_attrs(call);
}

/* `rsync -a` gives jobs/ the attributes of its source. Without a group nobody else gets as far, so
 * they mean nothing; with one, they would shut its members out. */
static void set_jobs_folder(struct call *call, const struct place *place)
{
    struct tree *tree = &call->mount->tree;

    if (tree->is_shared && (altered_attrs(&call->command, place) & ~(unsigned)ATTRS_MTIME)) {
        call_refuse(call, call_reply, EPERM,
                    "its mode and owner follow from --group; for rsync, use -rt in place of -a");
        return;
    }
    apply_attrs(&call->command, &tree->jobs_folder.own);
    tree->jobs_folder.own_mask |= call->command.attrs_mask;
    on_set(call, 0);
}

static bool has_owner(const struct command *command, const struct file_attrs *attrs)
{
    return (!(command->attrs_mask & ATTRS_UID) || command->attrs.uid == attrs->uid) &&
           (!(command->attrs_mask & ATTRS_GID) || command->attrs.gid == attrs->gid);
}

/* A recursive chown has passed the job's directory or `spec` when it comes to a generated file, and
 * ends with both, which the file then follows. An empty job gives no such sign. */
static bool is_part_of_recursion(const struct command *command, const struct place *place)
{
    const struct intent *intent = place->job_path ? place->view.job->intent : NULL;

    return intent && (!intent->text_key || has_owner(command, &intent->directory) ||
                      has_owner(command, &intent->spec_attrs));
}

static void set_generated(struct call *call, const struct place *place, const off_t *size)
{
    unsigned altered = altered_attrs(&call->command, place);
    bool is_lenient = place->row->kind == ROW_CTL || place->row->kind == ROW_DIRECTORY;

    if ((altered & ATTRS_MODE) ||
        ((altered & (ATTRS_UID | ATTRS_GID)) && !is_part_of_recursion(&call->command, place)))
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
    else if (place.row->folder)
        set_folder(call, &place);
    else if (place.row->flags & ROW_SHARED)
        set_jobs_folder(call, &place);
    else
        set_generated(call, &place, size);
}
