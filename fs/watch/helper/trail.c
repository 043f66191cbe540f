#include "fs/watch/helper/trail.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "sched/node/common/descriptor.h"

static int trail_fail(int code, struct error *err)
{
    return error_set(err, code, "%s", strerror(code));
}

/* Takes over the descriptor. */
static void trail_move(struct trail *trail, int *fd, const struct stat *stat, const char *path)
{
    if (trail->path)
        descriptor_close(&trail->fd);
    trail->fd = *fd;
    *fd = -1;
    trail->parent = trail->stat;
    trail->stat = *stat;
    trail->path = path;
}

static int trail_go_to_root(struct trail *trail, struct error *err)
{
    SCOPED_FD fd = open("/", O_PATH | O_CLOEXEC);
    struct stat stat;

    if (fd < 0 || fstat(fd, &stat) < 0)
        return trail_fail(errno, err);
    trail_move(trail, &fd, &stat, "");
    return 0;
}

static const char *path_after(const struct trail *trail, const char *name)
{
    assert(trail->path);

    const char *slash = strrchr(trail->path, '/');

    if (strcmp(name, "..") != 0)
        return arena_printf(trail->arena, "%s/%s", trail->path, name);
    return arena_strndup(trail->arena, trail->path, slash ? (size_t)(slash - trail->path) : 0);
}

/* Reads the very link whose owner it notes. */
static int trail_follow_link(struct trail *trail, int link, uid_t owner, struct error *err)
{
    char *target = arena_alloc(trail->arena, PATH_MAX, 1);

    if (trail->n_links == TRAIL_MAX_LINKS)
        return trail_fail(ELOOP, err);
    trail->link_owners[trail->n_links++] = owner;
    if (readlinkat(link, "", target, PATH_MAX - 1) < 0)
        return trail_fail(errno, err);
    return trail_follow(trail, target, err);
}

static int trail_step(struct trail *trail, const char *name, struct error *err)
{
    const char *path = path_after(trail, name);
    struct stat stat;

    if (!S_ISDIR(trail->stat.st_mode))
        return trail_fail(ENOTDIR, err);
    if (strcmp(path, trail->mount) == 0)
        return error_set(err, EXDEV, "it leads into the mount; use an ordinary folder");
    trail->is_private |= !(trail->stat.st_mode & S_IXOTH);
    lookout_watch_name(trail->lookout, trail->fd, name);

    SCOPED_FD fd = openat(trail->fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

    if (fd < 0 || fstat(fd, &stat) < 0)
        return trail_fail(errno, err);
    if (S_ISLNK(stat.st_mode))
        return trail_follow_link(trail, fd, stat.st_uid, err);
    trail_move(trail, &fd, &stat, path);
    return 0;
}

int trail_follow(struct trail *trail, const char *path, struct error *err)
{
    int rc = *path == '/' || !trail->path ? trail_go_to_root(trail, err) : 0;

    for (char *rest = arena_strdup(trail->arena, path); rest && rc == 0;) {
        const char *name = strsep(&rest, "/");

        if (*name && strcmp(name, ".") != 0)
            rc = trail_step(trail, name, err);
    }
    return rc;
}
