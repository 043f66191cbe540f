#include "fs/fuse/inode.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "fs/fuse/grace/leaving.h"
#include "fs/fuse/handle.h"
#include "fs/fuse/wake/listeners.h"

#define CONSTANT_SECONDS 3600.0
#define NS_PER_SECOND (SECOND_MS * NS_PER_MS)
#define STAT_BLOCK_BYTES 512

/* sendfile(), which busybox's cat uses, goes by the size from before the wait. It copes with a text
 * that is shorter, but not with one that is longer. */
#define PENDING_WAIT_BYTES 65536

/* ---- The table ---- */

static void inode_locate(struct inode *inode, const struct place *place)
{
    free(inode->path);
    free(inode->job_id);
    inode->path = heap_strdup(place->path);
    inode->job_id = place->view.job ? heap_strdup(place->view.job->id) : NULL;
    inode->scratch_serial = place->scratch ? place->scratch->serial : 0;
    inode->is_plan = place_is_plan(place);
}

void inodes_open(struct mount *mount)
{
    SCOPED_ARENA arena = {0};
    struct place top;

    tree_find(&mount->tree, &arena, "", NULL, &top);
    inode_look_up(mount, &top);
    assert(mount->last_inode_id == FUSE_ROOT_ID);
}

static void inode_free(struct mount *mount, struct inode *inode)
{
    listeners_forget(mount, inode);
    inode_detach(mount, inode);
    inode_show(inode, NULL);
    HASH_DELETE(hh, mount->inodes, inode);
    free(inode->path);
    free(inode->job_id);
    free(inode);
}

void inodes_close(struct mount *mount)
{
    struct inode *inode, *next;

    HASH_ITER (hh, mount->inodes, inode, next)
        inode_free(mount, inode);
}

struct inode *inode_by_id(const struct mount *mount, fuse_ino_t id)
{
    struct inode *inode = NULL;

    HASH_FIND(hh, mount->inodes, &id, sizeof id, inode);
    assert(inode);
    return inode;
}

struct inode *inode_at(const struct mount *mount, const struct place *place)
{
    const char *key = place_key(place);
    struct inode *inode = NULL;

    HASH_FIND(key_hh, mount->inodes_by_key, key, strlen(key), inode);
    return inode;
}

static struct inode *inode_new(struct mount *mount, const struct place *place)
{
    struct inode *inode = heap_alloc(1, sizeof *inode);

    inode->id = ++mount->last_inode_id;
    inode_locate(inode, place);
    HASH_ADD(hh, mount->inodes, id, sizeof inode->id, inode);
    return inode;
}

struct inode *inode_look_up(struct mount *mount, const struct place *place)
{
    struct inode *inode = inode_at(mount, place);
    int64_t base = place->row->kind == ROW_STREAM ? place_extent(place).begin : 0;

    if (!inode || inode->base != base) {
        inode_detach(mount, inode);
        inode = inode_new(mount, place);
        inode->key = heap_strdup(place_key(place));
        inode->base = base;
        HASH_ADD_KEYPTR(key_hh, mount->inodes_by_key, inode->key, strlen(inode->key), inode);
    }
    inode->n_lookups++;
    return inode;
}

struct inode *inode_look_up_aside(struct mount *mount, const struct place *place)
{
    const struct inode *usual = inode_at(mount, place);
    struct inode *inode = inode_new(mount, place);

    if (usual && usual->is_new) {
        inode->is_new = true;
        inode->new_attrs = usual->new_attrs;
    }
    inode->n_lookups = 1;
    inode_stat(mount, inode, place); /* Renews the rendering that the snapshot is. */
    inode->shown = inode_snapshot(mount, inode, place);
    return inode;
}

void inode_show(struct inode *inode, struct snapshot *snapshot)
{
    struct snapshot *before = inode->shown;

    inode->shown = snapshot ? snapshot_hold(snapshot) : NULL;
    if (before)
        snapshot_drop(before);
}

void inode_forget(struct mount *mount, struct inode *inode, uint64_t n_lookups)
{
    inode->n_lookups -= MIN(n_lookups, inode->n_lookups);
    if (inode->n_lookups == 0 && !inode->handles && inode->id != FUSE_ROOT_ID)
        inode_free(mount, inode);
}

void inode_detach(struct mount *mount, struct inode *inode)
{
    if (!inode || !inode->key)
        return;
    HASH_DELETE(key_hh, mount->inodes_by_key, inode);
    free(inode->key);
    inode->key = NULL;
}

void inode_move(struct mount *mount, struct inode *inode, const struct place *place)
{
    inode_detach(mount, inode);
    inode_locate(inode, place);
}

/* ---- Places ---- */

bool inode_place(struct mount *mount, const struct inode *inode, struct arena *arena,
                 struct place *place)
{
    if (!inode->scratch_serial)
        return tree_find(&mount->tree, arena, inode->path, inode->job_id, place) &&
               place->row->kind != ROW_SCRATCH;

    struct scratch *scratch = scratch_by_serial(&mount->tree.scratch, inode->scratch_serial);

    if (!scratch)
        return false;
    /* A file may still be open after its group or node has gone. */
    if (!tree_find(&mount->tree, arena, scratch->path, inode->job_id, place) &&
        scratch->is_directory)
        return false;
    place_become_scratch(place, scratch);
    return true;
}

bool inode_child(struct mount *mount, fuse_ino_t parent, const char *name, struct arena *arena,
                 struct place *child)
{
    struct place directory;

    if (!inode_place(mount, inode_by_id(mount, parent), arena, &directory))
        return false;
    *child = place_child(&directory, name);
    return true;
}

bool key_is_hidden(const struct mount *mount, const char *key, pid_t viewer)
{
    return hidden_has(&mount->hidden, key, viewer, steady_now_ms()) || leaving_has(mount, key);
}

bool place_is_visible(const struct mount *mount, const struct place *place, pid_t viewer)
{
    if (place->row && place->row->kind == ROW_CONTROL) {
        const struct inode *inode = inode_at(mount, place);

        if (inode && inode->is_new)
            return true;
    }
    return place_exists(place) && !key_is_hidden(mount, place_key(place), viewer);
}

/* ---- Attributes ---- */

/* What a new file replaces may have been more private than it is, so it reads as empty. */
static struct bytes control_text(const struct inode *inode, const struct place *place)
{
    return inode->is_new ? (struct bytes){0} : place->row->control->read(&place->view).text;
}

static struct snapshot *rendering_of(struct mount *mount, const struct place *place)
{
    const char *key = place_key(place);
    uint64_t stamp = place_stamp(place);
    struct snapshot *snapshot =
        snapshot_cache_get(&mount->snapshots, key, stamp, place->view.now_ms);
    struct text text = {0};

    if (snapshot)
        return snapshot;
    place_render(place, &text);
    return snapshot_cache_put(&mount->snapshots, key, stamp, &text, place->view.now_ms);
}

struct snapshot *inode_snapshot(struct mount *mount, const struct inode *inode,
                                const struct place *place)
{
    if (place->row->kind != ROW_CONTROL) {
        /* The kernel asked for the attributes within this same open(), so that rendering is fresh
         * enough; and sendfile() stops at the size that it was told then. */
        struct snapshot *shown = snapshot_cache_peek(&mount->snapshots, place_key(place));

        return snapshot_hold(shown ? shown : rendering_of(mount, place));
    }

    struct bytes bytes = control_text(inode, place);
    struct text text = {0};

    text_append(&text, bytes.data, bytes.length);
    return snapshot_new(&text, place->view.now_ms);
}

ino_t key_to_ino(const char *key)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a */

    for (; *key; key++)
        hash = (hash ^ (unsigned char)*key) * UINT64_C(0x100000001b3);
    return hash >> 1;
}

/* Also gives the time of its last change, where the text has one. */
static int64_t inode_size(struct mount *mount, const struct inode *inode, const struct place *place,
                          int64_t *mtime_ns)
{
    const struct snapshot *snapshot;
    struct log_extent extent;

    switch (place->row->kind) {
    case ROW_DIRECTORY:
        return 0;
    case ROW_SCRATCH:
        return (int64_t)place->scratch->text.length;
    case ROW_CONTROL:
        return (int64_t)control_text(inode, place).length;
    case ROW_STREAM:
        extent = place_extent(place);
        *mtime_ns = extent.mtime_ns;
        return MAX(extent.end - inode->base, 0);
    case ROW_LINK:
    case ROW_TEXT:
    case ROW_WAIT:
    case ROW_CTL:
        break;
    }
    snapshot = rendering_of(mount, place);
    if (*mtime_ns == 0)
        *mtime_ns = snapshot->changed_at_ms * NS_PER_MS;
    if (place->row->kind == ROW_WAIT && snapshot->text.length == 0)
        return PENDING_WAIT_BYTES;
    return (int64_t)snapshot->text.length;
}

bool inode_is_outgrown(struct mount *mount, const struct inode *inode, const struct place *place)
{
    int64_t mtime_ns = 0;

    return inode->shown &&
           (int64_t)inode->shown->text.length != inode_size(mount, inode, place, &mtime_ns);
}

static struct timespec timespec_of(int64_t instant_ns)
{
    int64_t ns = (instant_ns % NS_PER_SECOND + NS_PER_SECOND) % NS_PER_SECOND;

    return (struct timespec){(instant_ns - ns) / NS_PER_SECOND, ns};
}

struct stat inode_stat(struct mount *mount, struct inode *inode, const struct place *place)
{
    struct file_attrs attrs = inode->is_new ? inode->new_attrs : place_attrs(place);
    int64_t size = inode_size(mount, inode, place, &attrs.mtime_ns);
    mode_t type = place_is_directory(place)      ? S_IFDIR
                  : place->row->kind == ROW_LINK ? S_IFLNK
                                                 : S_IFREG;

    if (inode->shown)
        size = (int64_t)inode->shown->text.length;
    /* Replies may reach the kernel in any order, and it drops those that it takes for late. */
    if (inode->last_stat.st_ino && inode->last_stat.st_size != size)
        inode->is_unsteady = true;
    if (place->row->kind == ROW_STREAM && attrs.mtime_ns == 0)
        attrs.mtime_ns = size == inode->last_stat.st_size && inode->last_stat.st_ino
                             ? timespec_to_ns(inode->last_stat.st_mtim)
                             : place->view.now_ms * NS_PER_MS;
    inode->last_stat = (struct stat){
        .st_ino = key_to_ino(place_key(place)),
        .st_mode = type | attrs.mode,
        .st_nlink = 1, /* Which tells `find` not to count on it for directories. */
        .st_uid = attrs.uid,
        .st_gid = attrs.gid,
        .st_size = size,
        .st_blocks = (size + STAT_BLOCK_BYTES - 1) / STAT_BLOCK_BYTES,
        .st_atim = timespec_of(attrs.mtime_ns),
        .st_mtim = timespec_of(attrs.mtime_ns),
        .st_ctim = timespec_of(attrs.mtime_ns),
    };
    return inode->last_stat;
}

int64_t timespec_to_ns(struct timespec time)
{
    const int64_t seconds_max = INT64_MAX / NS_PER_SECOND - 1;

    return MAX(-seconds_max, MIN(seconds_max, time.tv_sec)) * NS_PER_SECOND + time.tv_nsec;
}

static double cache_seconds(const struct place *place)
{
    return place->row->flags & ROW_CONSTANT ? CONSTANT_SECONDS : 0;
}

struct fuse_entry_param inode_entry(struct mount *mount, struct inode *inode,
                                    const struct place *place)
{
    return (struct fuse_entry_param){
        .ino = inode->id,
        .attr = inode_stat(mount, inode, place),
        .attr_timeout = cache_seconds(place),
        .entry_timeout = cache_seconds(place),
    };
}

void reply_entry(fuse_req_t req, struct inode *inode, const struct place *place)
{
    struct mount *mount = mount_of(req);
    struct fuse_entry_param entry = inode_entry(mount, inode, place);

    if (fuse_reply_entry(req, &entry) != 0)
        inode_forget(mount, inode, 1);
}

void reply_attrs(fuse_req_t req, struct inode *inode, const struct fuse_file_info *info)
{
    SCOPED_ARENA arena = {0};
    struct mount *mount = mount_of(req);
    struct place place;
    bool is_there = inode_place(mount, inode, &arena, &place);
    struct stat stat = is_there ? inode_stat(mount, inode, &place) : inode->last_stat;

    if (info)
        stat.st_size = handle_size(handle_of(info), stat.st_size);
    fuse_reply_attr(req, &stat, is_there ? cache_seconds(&place) : 0);
}
