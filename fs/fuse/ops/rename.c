/* rename: how editors and atomic writers replace a control file. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "fs/fuse/grace/hold.h"
#include "fs/fuse/grace/leaving.h"
#include "fs/fuse/handle.h"
#include "fs/fuse/ops/control.h"
#include "fs/fuse/ops/create.h"
#include "fs/fuse/ops/operations.h"
#include "fs/fuse/ops/remove.h"

#define ATTRS_ALL (ATTRS_MODE | ATTRS_UID | ATTRS_GID | ATTRS_MTIME)

static struct scratch_space *space_of(const struct call *call)
{
    return &call->mount->tree.scratch;
}

/* ---- Onto a scratch name ---- */

static void rename_scratch(struct call *call, const struct place *from, const struct place *to)
{
    if (to->scratch && scratch_has_children(to->scratch)) {
        call_reply(call, ENOTEMPTY);
        return;
    }
    if (to->scratch)
        scratch_unlink(space_of(call), to->scratch);
    scratch_rename(space_of(call), from->scratch, to->path);
    call_reply(call, 0);
}

static void on_renamed_away(struct call *call, int code)
{
    struct scratch *backup = scratch_by_serial(space_of(call), call->scratch_serial);

    if (code != 0 && backup)
        scratch_unlink(space_of(call), backup);
    call_reply(call, code);
}

/* The new name gets a copy, and the old one goes as by unlink. */
static void rename_away(struct call *call, const struct place *from, const struct place *to)
{
    call_aim(call, from);
    if (!control_admit(call, from, call_reply))
        return;

    struct control_file file = from->row->control->read(&from->view);
    struct scratch *backup = scratch_make(call, to, false, 0);
    struct error err;

    if (!backup)
        return;
    call->scratch_serial = backup->serial;
    if (scratch_write(space_of(call), backup, 0, file.text, &err) < 0) {
        call_refuse(call, on_renamed_away, err.code, "%s", err.message);
        return;
    }
    if (to->scratch)
        scratch_unlink(space_of(call), to->scratch);
    backup->attrs = place_attrs(from);
    backup->is_backup = true;
    backup->is_secret |= place_is_secret(from);
    if (from->job_path)
        hold_note_removal(call->mount, from);
    control_unlink(call, from, on_renamed_away);
}

/* ---- Onto a control file ---- */

/* Those who still have the scratch file open now have the control file. */
static void on_replaced(struct call *call, int code)
{
    struct scratch *scratch = scratch_by_serial(space_of(call), call->scratch_serial);
    struct place place;

    if (code == 0 && scratch && call_place(call, &place)) {
        inode_detach(call->mount, inode_at(call->mount, &place));
        inode_move(call->mount, call->inode, &place);
        for (struct handle *handle = call->inode->handles; handle; handle = handle->next) {
            handle_leave_scratch(call->mount, handle);
            handle->guard = place.guard;
        }
        scratch = scratch_by_serial(space_of(call), call->scratch_serial);
    }
    if (code == 0 && scratch)
        scratch_unlink(space_of(call), scratch);
    call_reply(call, code);
}

static void on_spec_parsed(struct call *call, int code)
{
    struct place to;

    (void)code;
    if (!call->command.spec)
        call_refuse_spec(call, call->run, &call->parsing.result);
    else if (call_place(call, &to))
        control_commit(call, &to, call->run);
    else
        call->run(call, ENOENT);
}

static void replace_with(struct call *call, const struct place *to, struct control_file file,
                         call_step *next)
{
    call->command.attrs = file.attrs;
    call->command.attrs_mask = ATTRS_ALL;
    call->run = next;
    control_prepare(call, to, file.text);
    if (call->command.kind == COMMAND_REGISTER)
        call_parse(call, &call->parsing, on_spec_parsed);
    else
        control_commit(call, to, next);
}

/* vim puts its backup back after a refused write. Taking that for a write would clear `error`. */
static bool is_putting_back(const struct scratch *scratch, const struct place *to)
{
    struct control_file file = to->row->control->read(&to->view);

    /* A `paused` that is still there has a resume waiting, which only a real write calls off. */
    return scratch->is_backup && to->guard == GUARD_NONE && file.exists &&
           to->row->control->file != JOB_FILE_PAUSED &&
           bytes_equal(file.text, text_bytes(&scratch->text)) &&
           file.attrs.mode == scratch->attrs.mode && file.attrs.uid == scratch->attrs.uid &&
           file.attrs.gid == scratch->attrs.gid;
}

static void rename_onto(struct call *call, const struct place *from, const struct place *to)
{
    const struct scratch *scratch = from->scratch;
    bool is_owners = control_is_owners(to->row->control);

    call->scratch_serial = scratch->serial;
    call->inode = inode_at(call->mount, from);
    if (scratch->is_directory) {
        call_refuse(call, call_reply, EPERM, "that is the name of a file");
    } else if (is_owners && !scratch_is_only_by(scratch, to->view.job->intent->directory.uid)) {
        call_refuse(call, call_reply, EACCES,
                    "the file to be renamed was written by a user other than root and the job's "
                    "owner");
    } else if (is_putting_back(scratch, to)) {
        hidden_remove(&call->mount->hidden, place_key(to), call->pid);
        leaving_cancel(call->mount, to);
        if (to->row->control->file == JOB_FILE_SPEC)
            leaving_spec_returned(call->mount, call->job_id);
        on_replaced(call, 0);
    } else {
        replace_with(call, to,
                     (struct control_file){true, text_bytes(&scratch->text), scratch->attrs},
                     on_replaced);
    }
}

/* ---- From one key of meta/ or secrets/ to another, which a temporary name may be ---- */

static void on_key_copied(struct call *call, int code)
{
    struct place from, to;

    if (code != 0 || !call_place(call, &to) ||
        !tree_find(&call->mount->tree, &call->arena, call->other_path, NULL, &from)) {
        call_reply(call, code);
        return;
    }
    inode_detach(call->mount, inode_at(call->mount, &to));
    inode_move(call->mount, call->inode, &to);
    call_aim(call, &from);
    control_unlink(call, &from, call_reply);
}

static void rename_key(struct call *call, const struct place *from, const struct place *to)
{
    struct control_file file = from->row->control->read(&from->view);

    call->inode = inode_at(call->mount, from);
    call->other_path = from->path;
    if (!file.exists)
        file.attrs = call->inode->new_attrs;
    /* Some rename before they close. */
    for (const struct handle *handle = call->inode->handles; handle; handle = handle->next)
        if (handle->buffer.is_dirty && !handle->refused)
            file.text = buffer_result(&handle->buffer);
    replace_with(call, to, file, on_key_copied);
}

static bool are_keys(const struct control *from, const struct control *to)
{
    return from == to && (from->file == NODE_FILE_META || from->file == JOB_FILE_SECRET);
}

/* A reason, a refusal and `plan` each quote the text that a name with an effect is given. */
static bool would_disclose(const struct call *call, const struct place *from,
                           const struct place *to)
{
    return from->scratch && to->row->name && !scratch_is_open_to(from->scratch, call->caller.uid) &&
           !(to->row->control && is_putting_back(from->scratch, to));
}

static void rename_between(struct call *call, const struct place *from, const struct place *to)
{
    if (would_disclose(call, from, to))
        call_refuse(call, call_reply, EACCES,
                    "the file to be renamed is another user's, and not everyone may read it; copy "
                    "it instead");
    else if (to->row->kind == ROW_SCRATCH && from->scratch)
        rename_scratch(call, from, to);
    else if (to->row->kind == ROW_SCRATCH)
        rename_away(call, from, to);
    else if (!control_admit(call, to, call_reply))
        return;
    else if (from->scratch)
        rename_onto(call, from, to);
    else if (are_keys(from->row->control, to->row->control))
        rename_key(call, from, to);
    else
        call_refuse(call, call_reply, EPERM, "one control file cannot be renamed to another");
}

void on_rename(fuse_req_t req, fuse_ino_t parent, const char *name, fuse_ino_t new_parent,
               const char *new_name, unsigned flags)
{
    struct call *call = call_new(req);
    struct place from, to;

    if (flags & ~(unsigned)RENAME_NOREPLACE) {
        call_reply(call, EINVAL);
        return;
    }
    if (!inode_child(call->mount, parent, name, &call->arena, &from) ||
        !inode_child(call->mount, new_parent, new_name, &call->arena, &to) ||
        !place_is_visible(call->mount, &from, call->pid) || !inode_at(call->mount, &from)) {
        call_reply(call, ENOENT);
        return;
    }
    if (!from.scratch && from.row->kind != ROW_CONTROL) {
        call_aim(call, &from);
        call_refuse(call, call_reply, EPERM, "%s",
                    from.row->flags & ROW_JOB
                        ? "a job cannot be renamed; make one under the new name and remove this one"
                        : "jobfs generates it, so it cannot be renamed");
        return;
    }
    if ((from.scratch && control_keeps_secret(req, &from)) ||
        (to.row && to.row->kind == ROW_SCRATCH && control_keeps_secret(req, &to))) {
        call_reply(call, EACCES);
        return;
    }
    call_aim(call, &to);
    if (!name_admit(call, &to))
        return;
    /* `mv` then copies, which checks and bounds the text like any other write. */
    if (!string_equal(place_area(&from), place_area(&to)))
        call_reply(call, EXDEV);
    else
        rename_between(call, &from, &to);
}
