/* Names, attributes and listings. */
#include <errno.h>
#include <string.h>

#include "fs/fuse/afar.h"
#include "fs/fuse/draft.h"
#include "fs/fuse/handle.h"
#include "fs/fuse/ops/operations.h"
#include "fs/fuse/prune.h"
#include "fs/fuse/sharing.h"
#include "fs/fuse/wake/bell.h"
#include "fs/fuse/wake/listeners.h"

static void lookup_resume(const struct afar_request *request);
static void getattr_answer(const struct afar_request *request);

static void on_draft_evaluated(struct call *call, int code)
{
    struct afar_request request = {call->req, call->inode->id, call->other_path, NULL};

    (void)code;
    if (request.name)
        lookup_resume(&request);
    else
        getattr_answer(&request);
    call_free(call);
}

/* Whether the size of a `plan` takes an evaluation first. An open one has its snapshot's. */
static bool draft_defer_stat(const struct afar_request *request, const struct place *place)
{
    struct mount *mount = mount_of(request->req);
    struct call *call =
        request->info ? NULL : draft_evaluate(mount, request->req, place, on_draft_evaluated);

    if (call) {
        call->inode = inode_by_id(mount, request->id);
        call->other_path = arena_strdup(&call->arena, request->name);
    }
    return call != NULL;
}

static void look_up(const struct afar_request *request, bool may_defer)
{
    SCOPED_ARENA arena = {0};
    fuse_req_t req = request->req;
    struct mount *mount = mount_of(req);
    pid_t pid = fuse_req_ctx(req)->pid;
    struct place place;

    if (!inode_child(mount, request->id, request->name, &arena, &place) ||
        !place_is_visible(mount, &place, pid) || prune_claims(req, &place)) {
        sharing_forget(mount, pid);
        fuse_reply_err(req, ENOENT);
    } else if (!may_defer || !(draft_defer_stat(request, &place) ||
                               afar_defer_stat(request, &place, lookup_resume))) {
        reply_entry(req, sharing_look_up(mount, &place, pid), &place);
    }
}

static void lookup_resume(const struct afar_request *request)
{
    look_up(request, false);
}

void on_lookup(fuse_req_t req, fuse_ino_t parent, const char *name)
{
    struct mount *mount = mount_of(req);

    if (!bell_answer_lookup(req, parent, name))
        look_up(&(struct afar_request){.req = req, .id = parent, .name = name}, true);
    prune_consider(mount);
}

void on_forget(fuse_req_t req, fuse_ino_t id, uint64_t n_lookups)
{
    struct mount *mount = mount_of(req);

    inode_forget(mount, inode_by_id(mount, id), n_lookups);
    fuse_reply_none(req);
}

static void getattr_answer(const struct afar_request *request)
{
    struct mount *mount = mount_of(request->req);
    struct fuse_ctx caller = *fuse_req_ctx(request->req);
    bool is_visit = !request->info && !bell_is_caller(request->req);

    reply_attrs(request->req, inode_by_id(mount, request->id), request->info);
    if (is_visit)
        listeners_note_visit(mount, inode_by_id(mount, request->id), caller.pid, caller.uid);
}

/* The size of `cause` stays what its lookup made it, for the open that follows. */
static bool getattr_is_deferred(const struct afar_request *request)
{
    SCOPED_ARENA arena = {0};
    struct mount *mount = mount_of(request->req);
    const struct inode *inode = inode_by_id(mount, request->id);
    struct place place;

    /* Most requests are these, so on one host only a `plan` is worth finding twice. */
    if ((!mount->tree.remote && !inode->is_plan) || bell_is_caller(request->req) ||
        !inode_place(mount, inode, &arena, &place))
        return false;
    return place.row->kind == ROW_STREAM ? afar_defer_stat(request, &place, getattr_answer)
                                         : draft_defer_stat(request, &place);
}

void on_getattr(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
    struct afar_request request = {.req = req, .id = id, .info = info};

    if (!getattr_is_deferred(&request))
        getattr_answer(&request);
}

void on_readlink(fuse_req_t req, fuse_ino_t id)
{
    SCOPED_ARENA arena = {0};
    SCOPED_TEXT target = {0};
    struct mount *mount = mount_of(req);
    struct place place;

    if (!inode_place(mount, inode_by_id(mount, id), &arena, &place)) {
        fuse_reply_err(req, ENOENT);
        return;
    }
    place_render(&place, &target);
    fuse_reply_readlink(req, text_string(&target));
}

void on_opendir(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
    handle_new(inode_by_id(mount_of(req), id), HANDLE_DIRECTORY, info);
    reply_open(req, info);
}

static void listing_add(struct handle *handle, struct listed listed)
{
    listed.name = arena_strdup(&handle->arena, listed.name);
    listed.key = arena_strdup(&handle->arena, listed.key);
    *ARENA_PUSH(&handle->arena, handle->listing, handle->n_listed) = listed;
}

/* Taken once, so that names which come and go meanwhile do not shift the others. */
static void listing_take(struct mount *mount, struct handle *handle, pid_t viewer)
{
    SCOPED_ARENA arena = {0};
    struct place place, parent;
    size_t n_listed;

    arena_release(&handle->arena);
    handle->listing = NULL;
    handle->n_listed = 0;
    if (!inode_place(mount, handle->inode, &arena, &place))
        return;

    const struct listed *listed = place_list(&place, &n_listed);
    size_t parent_length = place.name > place.path ? (size_t)(place.name - place.path) - 1 : 0;

    tree_find(&mount->tree, &arena, arena_strndup(&arena, place.path, parent_length),
              place.pinned_job, &parent);
    listing_add(handle, (struct listed){".", true, false, place_key(&place)});
    listing_add(handle, (struct listed){"..", true, false, place_key(&parent)});
    for (size_t i = 0; i < n_listed; i++)
        if (!key_is_hidden(mount, listed[i].key, viewer))
            listing_add(handle, listed[i]);
}

void on_readdir(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
                struct fuse_file_info *info)
{
    SCOPED_ARENA arena = {0};
    struct handle *handle = handle_of(info);
    char *reply = arena_alloc(&arena, size, 1);
    size_t used = 0;

    (void)id;
    if (offset == 0 || !handle->listing)
        listing_take(mount_of(req), handle, fuse_req_ctx(req)->pid);
    for (size_t i = (size_t)offset; i < handle->n_listed; i++) {
        const struct listed *listed = &handle->listing[i];
        struct stat stat = {
            .st_ino = key_to_ino(listed->key),
            .st_mode = listed->is_directory ? S_IFDIR : (listed->is_link ? S_IFLNK : S_IFREG),
        };
        size_t needed =
            fuse_add_direntry(req, reply + used, size - used, listed->name, &stat, (off_t)i + 1);

        if (needed > size - used)
            break;
        used += needed;
    }
    fuse_reply_buf(req, reply, used);
}
