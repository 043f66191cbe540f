/* Making files and directories. */
#include "fs/fuse/ops/create.h"

#include <errno.h>
#include <string.h>

#include "fs/fuse/grace/copiers.h"
#include "fs/fuse/grace/leaving.h"
#include "fs/fuse/handle.h"
#include "fs/fuse/ops/control.h"
#include "fs/fuse/ops/operations.h"

#define ATTRS_OF_CREATOR (ATTRS_MODE | ATTRS_UID | ATTRS_GID)

/* An editor that only shows a file tries to make its swap file, which is no news for `error`. */
static void refuse_name(struct call *call, const struct place *place, const char *reason)
{
    if (name_is_temporary(place->name) && !place->parent_row->no_files)
        call_reply(call, EPERM);
    else
        call_refuse(call, call_reply, EPERM, "%s", reason);
}

bool name_admit(struct call *call, const struct place *place)
{
    const char *no_files = place->parent_row->no_files;
    const char *slip = place->row ? place_slip(place) : NULL;

    if (!place->row)
        refuse_name(call, place, no_files ? no_files : "nothing can be made in this directory");
    else if (strlen(place->name) > NAME_MAX_BYTES)
        call_refuse(call, call_reply, EPERM, "a name has at most %d bytes", NAME_MAX_BYTES);
    else if (slip)
        call_refuse(call, call_reply, EPERM, "that name would have no effect; %s", slip);
    else
        return true;
    return false;
}

/* A secret is private whatever the umask, and one that root makes is for the job's owner too. */
static struct file_attrs creator_attrs(const struct call *call, const struct place *place,
                                       mode_t mode)
{
    struct file_attrs attrs = {mode & 07777, call->caller.uid, call->caller.gid,
                               engine_now_ms() * NS_PER_MS};

    if (!place_is_secret(place))
        return attrs;
    attrs.mode &= S_ISDIR(mode) ? S_IRWXU : S_IRUSR | S_IWUSR;
    if (attrs.uid == 0)
        attrs.uid = place->view.job->intent->directory.uid;
    return attrs;
}

struct scratch *scratch_make(struct call *call, const struct place *place, bool is_directory,
                             mode_t mode)
{
    struct scratch like = {.path = arena_strdup(&call->arena, place->path),
                           .is_directory = is_directory,
                           .attrs =
                               creator_attrs(call, place, is_directory ? mode | S_IFDIR : mode)};
    struct scratch *scratch = NULL;
    struct error err;

    /* Whoever made it could keep it open, and read what the owner later writes under that name. */
    if (control_keeps_secret(call->req, place)) {
        call_refuse(call, call_reply, EACCES, "only root and the job's owner may make files here");
        return NULL;
    }
    if (scratch_create(&call->mount->tree.scratch, place_area(place), &like, &scratch, &err) < 0) {
        call_refuse(call, call_reply, err.code, "%s", err.message);
        return NULL;
    }
    scratch->is_secret = place_is_secret(place);
    scratch_sign(scratch, call->caller.uid, engine_now_ms());
    mount_watch_scratch(call->mount);
    return scratch;
}

/* The call for a new name, aimed at its place; NULL if the request has been answered. */
static struct call *call_for_name(fuse_req_t req, fuse_ino_t parent, const char *name,
                                  struct place *place)
{
    struct call *call = call_new(req);

    if (!inode_child(call->mount, parent, name, &call->arena, place)) {
        call_reply(call, ENOENT);
        return NULL;
    }
    call_aim(call, place);
    return call;
}

/* ---- Files ---- */

static void reply_created(struct call *call, const struct place *place, bool is_new)
{
    struct mount *mount = call->mount;
    struct inode *inode = inode_at(mount, place);

    if (inode && inode->shown)
        inode_detach(mount, inode);
    inode = inode_look_up(mount, place);
    inode->is_unsteady = true;
    if (is_new) {
        inode->is_new = true;
        inode->new_attrs = call->command.attrs;
        inode->new_attrs_mask = call->command.attrs_mask;
    }

    struct handle *handle = handle_open(call->req, inode, place, NULL, &call->info);
    struct fuse_entry_param entry = inode_entry(mount, inode, place);

    handle->has_created = !is_new;
    if (fuse_reply_create(call->req, &entry, &call->info) != 0) {
        handle_close(mount, handle);
        inode_forget(mount, inode, 1);
    }
    call_free(call);
}

static void on_mark_committed(struct call *call, int code)
{
    struct place place;

    if (code == 0 && call_place(call, &place))
        reply_created(call, &place, false);
    else
        call_reply(call, code ? code : ENOENT);
}

static void create_control(struct call *call, const struct place *place, mode_t mode)
{
    enum commit_rule rule = place->row->control->rule;
    /* flock(1) creates a file without opening it for writing. */
    bool stays_empty = (call->info.flags & O_ACCMODE) == O_RDONLY;

    call->command.attrs = creator_attrs(call, place, mode);
    call->command.attrs_mask = ATTRS_OF_CREATOR;
    if (rule == COMMIT_MARK || (rule == COMMIT_SETTING && stays_empty)) {
        control_prepare(call, place, (struct bytes){0});
        control_commit(call, place, on_mark_committed);
        return;
    }
    /* `: > drain` commits at its close, where a shell would not notice the refusal. */
    if (rule == COMMIT_SETTING && call_refuse_store_fault(call, call_reply))
        return;
    if (!stays_empty)
        leaving_cancel(call->mount, place);
    inode_detach(call->mount, inode_at(call->mount, place));
    reply_created(call, place, true);
}

static bool is_meta(const struct place *place)
{
    return place->row->control && place->row->control->file == NODE_FILE_META;
}

/* A key may have almost any name, and so may a temporary file. But mkstemp() and its kin ask for
 * a new file to read and write, while those who copy to a final name only write. */
static bool is_temporary_key(const struct place *place, int flags)
{
    return (place_is_secret(place) || is_meta(place)) && !place_exists(place) && (flags & O_EXCL) &&
           (flags & O_ACCMODE) == O_RDWR;
}

void on_create(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode,
               struct fuse_file_info *info)
{
    struct place place;
    struct call *call = call_for_name(req, parent, name, &place);

    if (!call || !name_admit(call, &place))
        return;
    call->info = *info;
    if (place.row->kind == ROW_SCRATCH || is_temporary_key(&place, info->flags)) {
        struct scratch *scratch = scratch_make(call, &place, false, mode);

        if (!scratch)
            return;
        place_become_scratch(&place, scratch);
        reply_created(call, &place, false);
    } else if (place.row->kind == ROW_CTL) {
        hidden_remove(&call->mount->hidden, place_key(&place), call->pid);
        reply_created(call, &place, false);
    } else if (control_admit(call, &place, call_reply)) {
        create_control(call, &place, mode);
    }
}

/* ---- Directories ---- */

static void reply_made(struct call *call, const struct place *place)
{
    copier_hide_names(call, place);
    reply_entry(call->req, inode_look_up(call->mount, place), place);
    call_free(call);
}

static void on_directory_committed(struct call *call, int code)
{
    struct place place;

    if (code == 0 && call_place(call, &place))
        reply_made(call, &place);
    else
        call_reply(call, code ? code : ENOENT);
}

/* In meta/ any name could be a key, but a key is never a folder. In secrets/ a folder other than
 * Puppet's lock is more likely meant to hold secrets, which would silently reach no task. */
static bool may_be_scratch(const struct place *place)
{
    if (place->row->control && place_is_secret(place))
        return name_ends_in(place->name, ".lock") && !place_exists(place);
    return place->row->kind == ROW_SCRATCH || is_meta(place);
}

void on_mkdir(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode)
{
    struct place place;
    struct call *call = call_for_name(req, parent, name, &place);

    if (!call)
        return;
    if (place.row && place.row->kind == ROW_DIRECTORY && !place.row->rmdir) {
        /* This caller has just removed it, or the kernel would not ask. */
        hidden_remove(&call->mount->hidden, place_key(&place), call->pid);
        reply_made(call, &place);
    } else if (place.parent_row->mkdir) {
        place.parent_row->mkdir(&call->command, arena_strdup(&call->arena, name));
        call->command.attrs.mode = mode;
        call->command.attrs_mask = ATTRS_MODE;
        if (call->command.kind == COMMAND_CREATE)
            copier_hold_starts(call);
        call_submit(call, on_directory_committed);
    } else if (place.row && !may_be_scratch(&place)) {
        call_refuse(call, call_reply, EPERM, "%s",
                    place_is_secret(&place)
                        ? "secrets/ has no folders; each secret is a file directly in it"
                        : "that is the name of a file");
    } else if (name_admit(call, &place)) {
        struct scratch *scratch = scratch_make(call, &place, true, mode);

        if (!scratch)
            return;
        place_become_scratch(&place, scratch);
        reply_made(call, &place);
    }
}

/* ---- What the tree cannot hold ---- */

static void refuse_kind(fuse_req_t req, fuse_ino_t parent, const char *name)
{
    struct place place;
    struct call *call = call_for_name(req, parent, name, &place);

    if (call)
        refuse_name(call, &place, "links and special files cannot be made here; copy the file");
}

void on_mknod(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode, dev_t device)
{
    (void)mode;
    (void)device;
    refuse_kind(req, parent, name);
}

void on_symlink(fuse_req_t req, const char *target, fuse_ino_t parent, const char *name)
{
    (void)target;
    refuse_kind(req, parent, name);
}

void on_link(fuse_req_t req, fuse_ino_t id, fuse_ino_t parent, const char *name)
{
    (void)id;
    refuse_kind(req, parent, name);
}
