/* unlink and rmdir.
 *
 * Only the rmdir of a job's directory removes the job. On its way there, `rm -r` must succeed in
 * removing every generated name, which is hidden from that caller alone: EPERM would stop it, doing
 * nothing makes `tar -x` loop, and hiding the name from all would fail other readers. */
#include "fs/fuse/ops/remove.h"

#include <errno.h>

#include "fs/fuse/grace/hold.h"
#include "fs/fuse/grace/leaving.h"
#include "fs/fuse/ops/control.h"
#include "fs/fuse/ops/operations.h"

static void hide(struct call *call, const struct place *place, pid_t viewer)
{
    hidden_add(&call->mount->hidden, place_key(place), viewer, steady_now_ms());
}

void control_unlink(struct call *call, const struct place *place, call_step *next)
{
    enum control_name file = place->row->control->file;

    if (control_is_owners(place->row->control) && !control_admit(call, place, next))
        return;
    if (file == JOB_FILE_SECRET && call_refuse_store_fault(call, next))
        return;
    inode_detach(call->mount, inode_at(call->mount, place));
    if (!place_exists(place)) {
        next(call, 0);
    } else if (place->guard != GUARD_NONE || file == JOB_FILE_COUNT) {
        hide(call, place, place->guard != GUARD_NONE ? call->pid : HIDDEN_FROM_ALL);
        next(call, 0);
    } else if (file == JOB_FILE_SPEC) {
        hold_hide_spec(call, place, next);
    } else if (file == JOB_FILE_PAUSED) {
        hold_resume(call, place, next);
    } else if (file == JOB_FILE_SECRET) {
        leaving_add(call, place);
        next(call, 0);
    } else {
        call->command.kind = COMMAND_NODE_UNLINK;
        call_submit(call, next);
    }
}

static void remove_generated(struct call *call, const struct place *place)
{
    const struct node *node = place->view.node;

    if (!place->job_path && !(node && node_state(node) == NODE_DOWN)) {
        call_refuse(call, call_reply, EPERM, "jobfs generates it, so it cannot be removed");
        return;
    }
    hide(call, place, call->pid);
    /* The kernel takes a directory that it has removed for dead. */
    if (place->row->kind == ROW_DIRECTORY)
        inode_detach(call->mount, inode_at(call->mount, place));
    call_reply(call, 0);
}

static void remove_scratch(struct call *call, struct scratch *scratch)
{
    bool is_full = scratch_has_children(scratch);

    if (!is_full)
        scratch_unlink(&call->mount->tree.scratch, scratch);
    call_reply(call, is_full ? ENOTEMPTY : 0);
}

static void on_directory_removed(struct call *call, int code)
{
    if (code == 0)
        inode_detach(call->mount, call->inode);
    /* A job that is restored has its old id. */
    if (code == 0 && call->job_id)
        hidden_remove_prefix(&call->mount->hidden, call->job_id);
    call_reply(call, code);
}

static void remove_directory(struct call *call, const struct place *place)
{
    if (place->job_path)
        hold_forget(call->mount, call->job_id);
    call->inode = inode_at(call->mount, place);
    place->row->rmdir(&call->command);
    call_submit(call, on_directory_removed);
}

/* The kernel has made sure that unlink is for a file and rmdir for a directory. */
void on_remove(fuse_req_t req, fuse_ino_t parent, const char *name)
{
    struct call *call = call_new(req);
    struct place place;

    if (!inode_child(call->mount, parent, name, &call->arena, &place) ||
        !place_is_visible(call->mount, &place, call->pid)) {
        call_reply(call, ENOENT);
        return;
    }
    call_aim(call, &place);
    if (place.job_path)
        hold_note_removal(call->mount, &place);
    if (place.scratch)
        remove_scratch(call, place.scratch);
    else if (place.row->kind == ROW_CONTROL)
        control_unlink(call, &place, call_reply);
    else if (place.row->rmdir)
        remove_directory(call, &place);
    else
        remove_generated(call, &place);
}
