#include "sched/node/shim/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sched/base/text.h"
#include "sched/node/common/descriptor.h"

/* The C library has functions for these calls only from glibc 2.36 on. */
int mount_copy(const char *path, unsigned attributes)
{
    struct mount_attr change = {.attr_set = attributes | MOUNT_ATTR_NOSUID};
    int fd = (int)syscall(SYS_open_tree, AT_FDCWD, path,
                          OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);

    if (fd >= 0 && syscall(SYS_mount_setattr, fd, "", AT_EMPTY_PATH | AT_RECURSIVE, &change,
                           sizeof change) < 0)
        descriptor_close(&fd);
    return fd;
}

int mount_new(const char *type, const char *key, const char *value, unsigned attributes)
{
    SCOPED_FD context = (int)syscall(SYS_fsopen, type, FSOPEN_CLOEXEC);

    if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_SET_STRING, "source", type, 0) < 0 ||
        (key && syscall(SYS_fsconfig, context, FSCONFIG_SET_STRING, key, value, 0) < 0) ||
        syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
        return -1;
    return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, attributes | MOUNT_ATTR_NOSUID);
}

static int entry_open(int parent, const char *name, bool is_folder)
{
    const int flags = O_PATH | O_NOFOLLOW | O_CLOEXEC;
    int fd = openat(parent, name, flags);
    struct stat found;

    if (fd < 0 && errno == ENOENT &&
        ((is_folder ? mkdirat(parent, name, 0755) : mknodat(parent, name, S_IFREG | 0644, 0)) ==
             0 ||
         errno == EEXIST))
        fd = openat(parent, name, flags);
    if (fd < 0 || fstat(fd, &found) < 0) {
        descriptor_close(&fd);
    } else if (S_ISDIR(found.st_mode) != is_folder) {
        errno = S_ISLNK(found.st_mode) ? ELOOP : is_folder ? ENOTDIR : EISDIR;
        descriptor_close(&fd);
    }
    return fd;
}

int mount_point_open(int root, const char *path, bool is_folder)
{
    SCOPED_ARENA arena = {0};
    int fd = -1;

    errno = EINVAL;
    for (char *rest = arena_strdup(&arena, path); rest;) {
        const char *name = strsep(&rest, "/");

        if (*name == '\0' || string_equal(name, "."))
            continue;

        SCOPED_FD parent = fd;
        if (string_equal(name, "..")) {
            errno = EINVAL;
            return -1;
        }
        fd = entry_open(parent < 0 ? root : parent, name, is_folder || rest);
        if (fd < 0)
            break;
    }
    return fd;
}

int mount_attach(int mount, int root, const char *path)
{
    struct stat found;
    SCOPED_FD point =
        fstat(mount, &found) < 0 ? -1 : mount_point_open(root, path, S_ISDIR(found.st_mode));

    if (point < 0)
        return -1;
    return (int)syscall(SYS_move_mount, mount, "", point, "",
                        MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

/* The old root ends up on top of the new one, as pivot_root(2) describes. */
int mount_pivot(int mount)
{
    if (fchdir(mount) < 0 || syscall(SYS_pivot_root, ".", ".") < 0 || umount2(".", MNT_DETACH) < 0)
        return -1;
    return chdir("/");
}
