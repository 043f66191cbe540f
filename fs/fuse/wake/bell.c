#include "fs/fuse/wake/bell.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "fs/child.h"
#include "fs/fuse/sharing.h"
#include "fs/watch/helper/helper.h"

#define RESTART_GAP_MS SECOND_MS

/* ---- The child ---- */

static void on_child_exit(void *context)
{
    bell_close(context);
}

void bell_prepare(struct mount *mount)
{
    struct child_config config = {mount->loop,    WATCH_PROGRAM, (const char *[]){"ring", NULL},
                                  SOCK_SEQPACKET, on_child_exit, mount};
    struct error err;

    if (mount->bell || steady_now_ms() < mount->bell_restart_at_ms)
        return;
    mount->bell_restart_at_ms = steady_now_ms() + RESTART_GAP_MS;
    if (child_start(&config, &mount->bell, &err) < 0)
        fprintf(stderr, "jobfs: %s; inotify hears of no changes meanwhile\n", err.message);
}

void bell_dismiss(struct mount *mount)
{
    mount->bell_restart_at_ms = 0;
    if (mount->bell)
        shutdown(mount->bell->socket, SHUT_WR);
}

void bell_close(struct mount *mount)
{
    child_end(&mount->bell);
}

/* Every path goes through the folder, so that none leads anywhere once the mount is gone. */
static bool ring(struct mount *mount, struct arena *arena, const char *path)
{
    const char *message = arena_printf(arena, "%s/" BELL_FOLDER "/%s", mount->config.path, path);

    bell_prepare(mount);
    return mount->bell && send(mount->bell->socket, message, strlen(message), MSG_NOSIGNAL) >= 0;
}

bool bell_ring_inode(struct mount *mount, struct inode *inode)
{
    SCOPED_ARENA arena = {0};

    inode->awaits_ring = true;
    inode->n_rings++;
    return ring(mount, &arena, arena_printf(&arena, "%" PRIu64 ".%u", inode->id, inode->n_rings));
}

bool bell_ring_name(struct mount *mount, const struct inode *directory, const char *name)
{
    SCOPED_ARENA arena = {0};

    return ring(mount, &arena, arena_printf(&arena, "../%s/%s", directory->path, name));
}

/* ---- Its requests ---- */

bool bell_is_caller(fuse_req_t req)
{
    const struct child *bell = mount_of(req)->bell;

    return bell && fuse_req_ctx(req)->pid == bell->pid;
}

/* Takes over a lookup of the inode. Only root and the owner may set an mtime, so a daemon that is
 * not root passes for the owner until the next reply, where that changes nobody's right to read. */
static void reply_file(fuse_req_t req, struct inode *inode)
{
    struct mount *mount = mount_of(req);
    struct fuse_entry_param entry = {.ino = inode->id, .attr = inode->last_stat};

    if (mount->tree.uid != 0 && (entry.attr.st_mode & S_IROTH))
        entry.attr.st_uid = mount->tree.uid;
    if (fuse_reply_entry(req, &entry) != 0)
        inode_forget(mount, inode, 1);
}

/* The name is ID.N, and only the latest N counts. The child looks each up again afterwards, and
 * that failure makes the kernel drop the name, which would otherwise keep the inode alive after its
 * watch. */
static void look_up_by_id(fuse_req_t req, const char *name)
{
    char *rest = NULL;
    uint64_t id = strtoull(name, &rest, 10);
    struct inode *inode = NULL;

    HASH_FIND(hh, mount_of(req)->inodes, &id, sizeof id, inode);
    if (!inode || !inode->awaits_ring || *rest != '.' ||
        strtoul(rest + 1, NULL, 10) != inode->n_rings) {
        fuse_reply_err(req, ENOENT);
        return;
    }
    inode->n_lookups++;
    reply_file(req, inode);
}

bool bell_answer_lookup(fuse_req_t req, fuse_ino_t parent, const char *name)
{
    SCOPED_ARENA arena = {0};
    struct mount *mount = mount_of(req);
    struct place place;

    if (!bell_is_caller(req))
        return false;
    if (strcmp(inode_by_id(mount, parent)->path, BELL_FOLDER) == 0) {
        look_up_by_id(req, name);
        return true;
    }
    if (!inode_child(mount, parent, name, &arena, &place))
        return false;
    /* A service that has just gone still needs something to be rung on. */
    if (!place.row && strcmp(inode_by_id(mount, parent)->path, "services") == 0)
        tree_find(&mount->tree, &arena, BELL_FOLDER "/" BELL_BLANK, NULL, &place);
    if (!place.row || (place.row->kind != ROW_TEXT && place.row->kind != ROW_STREAM))
        return false;

    struct inode *inode = sharing_look_up(mount, &place, fuse_req_ctx(req)->pid);

    inode_stat(mount, inode, &place);
    reply_file(req, inode);
    return true;
}

bool bell_answer_setattr(fuse_req_t req, fuse_ino_t id)
{
    if (!bell_is_caller(req))
        return false;

    struct inode *inode = inode_by_id(mount_of(req), id);

    inode->awaits_ring = false;
    fuse_reply_attr(req, &inode->last_stat, 0);
    return true;
}
