#include "fs/cli/run/client.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "fs/cli/mount_point.h"
#include "fs/cli/path.h"
#include "sched/node/common/descriptor.h"

#define READ_BYTES 65536
#define ACCESS_RULE "a mount is open to its daemon's user and --group"

static bool paths_have(const char *const *paths, size_t n_paths, const char *path)
{
    for (size_t i = 0; i < n_paths; i++)
        if (strcmp(paths[i], path) == 0)
            return true;
    return false;
}

/* Returns a descriptor or a negative errno. */
static int top_open(const char *path)
{
    struct statfs system;
    int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (fd < 0)
        return -errno;

    int rc = fstatfs(fd, &system) < 0 ? -errno : 0;
    if (rc == 0 && (system.f_type != FUSE_SUPER_MAGIC || !mount_point_is_mounted(path)))
        rc = -ENOENT;
    if (rc == 0 && faccessat(fd, "jobs", F_OK, 0) < 0)
        rc = -errno;
    if (rc < 0)
        close(fd);
    return rc < 0 ? rc : fd;
}

/* Returns how many are left. A dead one stays: it may be the one that is meant. */
static size_t closed_mounts_drop(const char **paths, size_t n_paths)
{
    size_t n_left = 0;

    for (size_t i = 0; i < n_paths; i++) {
        int fd = top_open(paths[i]);

        if (fd != -EACCES)
            paths[n_left++] = paths[i];
        if (fd >= 0)
            close(fd);
    }
    return n_left;
}

static int only_mount_find(struct arena *arena, const char **path, struct error *err)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    const char **paths = NULL;
    size_t n_paths = 0;

    for (const struct mntent *mount; mounts && (mount = getmntent(mounts));)
        if (strcmp(mount->mnt_type, MOUNT_TYPE) == 0 && !paths_have(paths, n_paths, mount->mnt_dir))
            *ARENA_PUSH(arena, paths, n_paths) = arena_strdup(arena, mount->mnt_dir);
    if (mounts)
        endmntent(mounts);
    if (n_paths == 0)
        return error_set(err, ENOENT, "jobfs is not mounted anywhere; start `jobfs mount DIR`");

    size_t n_open = n_paths > 1 ? closed_mounts_drop(paths, n_paths) : 1;
    if (n_open == 0)
        return error_set(err, EACCES, "none of the %zu mounts is open to you; " ACCESS_RULE,
                         n_paths);
    if (n_open > 1)
        return error_set(err, EINVAL,
                         "there are %zu mounts, such as %s and %s; choose one with --mount or "
                         "JOBFS_MOUNT",
                         n_open, paths[0], paths[1]);
    *path = paths[0];
    return 0;
}

/* The mount that a resolved path lies below, or NULL. */
static const char *mount_above(struct arena *arena, const char *path)
{
    char *above = arena_strdup(arena, path);

    for (char *slash; (slash = strrchr(above, '/')) && slash > above;) {
        *slash = '\0';
        if (mount_point_is_mounted(above))
            return above;
    }
    return NULL;
}

int client_open(struct arena *arena, const char *path, struct client *client, struct error *err)
{
    const char *named = getenv("JOBFS_MOUNT");

    if (!path && named && *named)
        path = named;
    if (!path && only_mount_find(arena, &path, err) < 0)
        return -err->code;
    client->path = path_resolve(arena, path);
    client->fd = top_open(client->path);
    if (client->fd >= 0)
        return 0;

    const char *top = mount_above(arena, client->path);
    if (top)
        return error_set(err, EINVAL, "%s is inside a mount; name its top, %s", path, top);
    if (client->fd == -ENOENT || client_has_lost(client->fd))
        return error_set(err, ENOENT, "no daemon has %s mounted; start `jobfs mount %s`", path,
                         path);
    return error_set(err, -client->fd, "cannot use %s: %s%s", path, strerror(-client->fd),
                     client->fd == -EACCES ? "; " ACCESS_RULE : "");
}

void client_reopen(struct client *client)
{
    client_close(client);
    client->fd = top_open(client->path);
}

void client_close(struct client *client)
{
    descriptor_close(&client->fd);
}

/* EBADF is from a reopening that found no daemon. */
bool client_has_lost(int rc)
{
    return rc == -ENOTCONN || rc == -ECONNABORTED || rc == -EBADF;
}

int descriptor_read(int fd, struct arena *arena, struct bytes *bytes)
{
    SCOPED_TEXT text = {0};
    char piece[READ_BYTES];
    ssize_t length;

    while ((length = pread(fd, piece, sizeof piece, (off_t)text.length)) > 0)
        text_append(&text, piece, (size_t)length);

    int rc = length < 0 ? -errno : 0;
    *bytes = (struct bytes){arena_strndup(arena, text_string(&text), text.length), text.length};
    return rc;
}

int client_read(const struct client *client, struct arena *arena, const char *path,
                struct bytes *bytes)
{
    int fd = openat(client->fd, path, O_RDONLY | O_CLOEXEC);

    *bytes = bytes_of("");
    if (fd < 0)
        return -errno;

    int rc = descriptor_read(fd, arena, bytes);
    close(fd);
    return rc;
}

int client_read_number(const struct client *client, const char *path, int64_t *number)
{
    SCOPED_ARENA arena = {0};
    struct bytes text;
    int rc = client_read(client, &arena, path, &text);

    *number = text.length > 0 ? strtoll(text.data, NULL, 10) : -1;
    return rc;
}

int client_write(const struct client *client, const char *path, struct bytes bytes)
{
    int fd = openat(client->fd, path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    int rc = fd < 0 || file_write_all(fd, bytes.data, bytes.length) < 0 ? -errno : 0;

    if (fd >= 0 && close(fd) < 0 && rc == 0)
        rc = -errno;
    return rc;
}

bool first_line_is(struct bytes text, const char *line)
{
    return bytes_equal((struct bytes){text.data, strcspn(text.data, "\n")}, bytes_of(line));
}
