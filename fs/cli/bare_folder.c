#include "fs/cli/bare_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/cli/path.h"
#include "sched/node/common/descriptor.h"

#define WRITE_BITS ((mode_t)(S_IWUSR | S_IWGRP | S_IWOTH))

static void count_strays(struct arena *arena, struct bare_folder *folder)
{
    const char **names = folder_names(arena, AT_FDCWD, folder->path, &folder->n_strays);

    if (folder->n_strays > 0)
        folder->stray = printable(arena, bytes_of(names[0]), NAME_MAX);
}

static bool is_temporary(struct arena *arena, const char *path)
{
    const char *places[] = {"/tmp", "/var/tmp", "/dev/shm", getenv("TMPDIR")};

    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (places[i] && *places[i] == '/' && path_is_within(path, path_resolve(arena, places[i])))
            return true;
    return false;
}

static bool is_immutable(int fd)
{
    int flags = 0;

    return ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0 && (flags & FS_IMMUTABLE_FL);
}

static int set_immutable(int fd, bool is_on)
{
    int flags = 0;

    if (ioctl(fd, FS_IOC_GETFLAGS, &flags) != 0)
        return -1;
    flags = is_on ? flags | FS_IMMUTABLE_FL : flags & ~FS_IMMUTABLE_FL;
    return ioctl(fd, FS_IOC_SETFLAGS, &flags);
}

static enum protection protect(struct arena *arena, const struct bare_folder *folder)
{
    if (folder->n_strays > 0)
        return PROTECTION_NONE_STRAYS;
    if (folder->fd < 0)
        return PROTECTION_NONE_REFUSED;
    if (folder->was_immutable)
        return PROTECTION_IMMUTABLE;
    if (geteuid() != 0)
        return PROTECTION_READ_ONLY; /* Once it is mounted. */
    if (is_temporary(arena, folder->path))
        return PROTECTION_NONE_TEMPORARY;
    return set_immutable(folder->fd, true) == 0 ? PROTECTION_IMMUTABLE : PROTECTION_NONE_REFUSED;
}

struct bare_folder bare_folder_open(struct arena *arena, const char *path, bool was_made)
{
    struct bare_folder folder = {.path = path, .was_made = was_made};
    struct stat found;

    count_strays(arena, &folder);
    folder.fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder.fd >= 0 && fstat(folder.fd, &found) == 0) {
        folder.mode = found.st_mode & 07777;
        folder.was_immutable = is_immutable(folder.fd);
        /* fusermount3 insists on it. */
        if (geteuid() != 0 && !(folder.mode & S_IWUSR))
            fchmod(folder.fd, folder.mode | S_IWUSR);
    }
    folder.protection = protect(arena, &folder);
    folder.refusal = errno;
    return folder;
}

static void describe(const struct bare_folder *folder)
{
    const char *path = folder->path;

    switch (folder->protection) {
    case PROTECTION_IMMUTABLE:
    case PROTECTION_READ_ONLY:
        fprintf(stderr,
                "jobfs: while jobfs is down, %s is locked, so that a write there fails instead of "
                "being lost; to unlock it then, run `%s %s`\n",
                path, folder->protection == PROTECTION_IMMUTABLE ? "chattr -i" : "chmod u+w", path);
        break;
    case PROTECTION_NONE_STRAYS:
        fprintf(stderr,
                "jobfs: warning: the mount hides files in %s, such as `%s` (%zu in all); what was "
                "written there while jobfs was down had no effect. Only an empty folder is closed "
                "to such writes: stop jobfs and move them away\n",
                path, folder->stray, folder->n_strays);
        break;
    case PROTECTION_NONE_TEMPORARY:
        fprintf(stderr,
                "jobfs: while jobfs is down, %s is an ordinary folder, and a write there reaches "
                "no job; it is not locked against that, because it is in a temporary place\n",
                path);
        break;
    case PROTECTION_NONE_REFUSED:
        fprintf(stderr,
                "jobfs: while jobfs is down, %s is an ordinary folder, and a write there reaches "
                "no job; it cannot be locked against that: %s\n",
                path, strerror(folder->refusal));
        break;
    }
}

void bare_folder_settle(struct bare_folder *folder, bool is_mounted)
{
    if (is_mounted && folder->protection == PROTECTION_READ_ONLY &&
        fchmod(folder->fd, folder->mode & ~WRITE_BITS) != 0) {
        folder->protection = PROTECTION_NONE_REFUSED;
        folder->refusal = errno;
    }
    if (is_mounted)
        describe(folder);
    else if (folder->protection == PROTECTION_READ_ONLY)
        fchmod(folder->fd, folder->mode);
    else if (folder->protection == PROTECTION_IMMUTABLE && !folder->was_immutable)
        set_immutable(folder->fd, false);
    descriptor_close(&folder->fd);
}

void bare_folder_leave(const struct bare_folder *folder)
{
    if (folder->protection == PROTECTION_IMMUTABLE || folder->protection == PROTECTION_READ_ONLY)
        describe(folder);
    else if (folder->was_made)
        rmdir(folder->path);
}
