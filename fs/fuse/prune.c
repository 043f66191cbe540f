#include "fs/fuse/prune.h"

#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "fs/child.h"
#include "fs/watch/helper/helper.h"

#define GROWTH_MIN_INODES 256
#define ROUND_MAX_BYTES ((size_t)128 * 1024) /* What a socket takes without a reader. */

static void prune_postpone(struct mount *mount)
{
    size_t count = HASH_COUNT(mount->inodes);

    mount->prune_above_inodes = count + MAX(count / 4, GROWTH_MIN_INODES);
}

static void on_child_exit(void *context)
{
    struct mount *mount = context;

    child_end(&mount->pruner);
    prune_postpone(mount);
}

/* There is a guard for every number, so none ever goes by itself. */
static bool place_is_spent(const struct place *place)
{
    return place->guard != GUARD_NONE || !place_exists(place);
}

/* Not so for what goes with a directory above it. */
static bool inode_needs_visit(struct mount *mount, const struct inode *inode)
{
    SCOPED_ARENA arena = {0};
    const char *slash = strrchr(inode->path, '/');
    struct place place;

    if (inode->handles || !slash)
        return false;
    if (inode_place(mount, inode, &arena, &place))
        return place_is_spent(&place);
    return tree_find(&mount->tree, &arena,
                     arena_strndup(&arena, inode->path, (size_t)(slash - inode->path)),
                     inode->job_id, &place);
}

/* Each ends in a zero byte. */
static void spent_paths_list(struct mount *mount, struct text *paths)
{
    for (const struct inode *inode = mount->inodes; inode && paths->length < ROUND_MAX_BYTES;
         inode = inode->hh.next) {
        if (inode_needs_visit(mount, inode)) {
            text_printf(paths, "%s/%s", mount->config.path, inode->path);
            text_append(paths, "", 1);
        }
    }
}

void prune_consider(struct mount *mount)
{
    if (mount->pruner ||
        HASH_COUNT(mount->inodes) <= MAX(mount->prune_above_inodes, GROWTH_MIN_INODES))
        return;

    SCOPED_TEXT paths = {0};
    struct child_config config = {mount->loop, WATCH_PROGRAM, (const char *[]){"visit", NULL},
                                  SOCK_STREAM, on_child_exit, mount};
    struct error err;

    prune_postpone(mount);
    spent_paths_list(mount, &paths);
    /* Whatever fails here is made up for by the next round. */
    if (paths.length == 0 || child_start(&config, &mount->pruner, &err) < 0)
        return;
    (void)send(mount->pruner->socket, paths.data, paths.length, MSG_NOSIGNAL);
    shutdown(mount->pruner->socket, SHUT_WR);
}

void prune_close(struct mount *mount)
{
    child_end(&mount->pruner);
}

bool prune_claims(fuse_req_t req, const struct place *place)
{
    const struct child *pruner = mount_of(req)->pruner;

    return pruner && fuse_req_ctx(req)->pid == pruner->pid && place->guard != GUARD_NONE;
}
