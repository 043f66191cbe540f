#include "sched/engine/state_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <uv.h>

#include "sched/node/common/descriptor.h"

#define ROOM_MIN_BYTES 131072
#define LOCK_RETRY_MS 5
#define LOCK_PATIENCE_MS 1000

static int folders_make(struct arena *arena, const char *path, struct error *err)
{
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/'))
        if (slash[strspn(slash, "/")] != '\0')
            mkdir(arena_strndup(arena, path, (size_t)(slash - path)), 0755);
    if (mkdir(path, 0700) < 0 && errno != EEXIST)
        return error_from_errno(err, "cannot create the state folder %s", path);
    return 0;
}

/* kill -9 returns before its victim has closed its files, so the next daemon waits a moment. */
static int lock_take(int fd)
{
    for (int waited_ms = 0;; waited_ms += LOCK_RETRY_MS) {
        int rc = flock(fd, LOCK_EX | LOCK_NB);

        if (rc == 0 || errno != EWOULDBLOCK || waited_ms >= LOCK_PATIENCE_MS)
            return rc;
        uv_sleep(LOCK_RETRY_MS);
    }
}

/* Whoever can put a database there can have any task run as the daemon's user. The group of another
 * user is commonly that user's own. */
static int folder_check(int fd, const char *path, struct error *err)
{
    struct stat found;

    if (fstat(fd, &found) < 0)
        return error_from_errno(err, "cannot use the state folder %s", path);
    if (found.st_uid != geteuid() && found.st_uid != 0)
        return error_set(err, EPERM,
                         "the state folder %s belongs to user %u, who could take over this daemon; "
                         "start it as that user, or give it another --state-dir",
                         path, found.st_uid);
    if (found.st_mode & S_IWOTH || (found.st_mode & S_IWGRP && geteuid() == 0 && found.st_gid != 0))
        return error_set(err, EPERM,
                         "others can write the state folder %s, and so take over this daemon; "
                         "`chmod go-w` it, or give another --state-dir",
                         path);
    return 0;
}

/* An empty state folder may be new, like any folder above it, whoever has made them. A power loss
 * would take it away with all that was synced inside. Not every folder can be opened or synced. */
static void folders_sync_if_new(int state_fd, const char *absolute)
{
    SCOPED_ARENA arena = {0};
    size_t n_names = 0;

    folder_names(&arena, state_fd, ".", &n_names);
    for (const char *slash = absolute; slash && n_names == 0; slash = strchr(slash + 1, '/')) {
        SCOPED_FD above = open(arena_strndup(&arena, absolute, (size_t)(slash - absolute) + 1),
                               O_RDONLY | O_DIRECTORY | O_CLOEXEC);

        if (above >= 0)
            (void)fsync(above);
    }
}

/* The folder itself is locked, so a start that is refused leaves nothing behind in it. */
int state_dir_open(struct arena *arena, const char *path, const char **absolute, int *lock_fd,
                   struct error *err)
{
    char resolved[PATH_MAX];

    if (*path == '\0')
        return error_set(err, EINVAL, "the state folder's path is empty");

    int rc = folders_make(arena, path, err);
    if (rc < 0)
        return rc;
    if (!realpath(path, resolved))
        return error_from_errno(err, "cannot use the state folder %s", path);
    *absolute = arena_strdup(arena, resolved);
    *lock_fd = open(resolved, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*lock_fd < 0)
        return error_from_errno(err, "cannot use the state folder %s", path);
    folders_sync_if_new(*lock_fd, resolved);
    rc = folder_check(*lock_fd, path, err);
    if (rc < 0 || lock_take(*lock_fd) == 0)
        return rc;
    if (errno != EWOULDBLOCK)
        return error_from_errno(err, "cannot lock the state folder %s", path);
    return error_set(err, EBUSY,
                     "the state folder %s is in use by another jobfs; stop that one, or give this "
                     "one another --state-dir",
                     path);
}

void state_dir_admit_tasks(int lock_fd)
{
    struct stat found;

    if (geteuid() == 0 && fstat(lock_fd, &found) == 0)
        fchmod(lock_fd, (found.st_mode & 07777) | S_IXGRP | S_IXOTH);
}

bool state_dir_has_room(int lock_fd)
{
    struct statvfs disk;

    if (fstatvfs(lock_fd, &disk) < 0 || disk.f_blocks == 0)
        return true;
    return (geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize >= ROOM_MIN_BYTES;
}
