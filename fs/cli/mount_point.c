#include "fs/cli/mount_point.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <mntent.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#define FUSE_DEVICE "/dev/fuse"
#define OWN_FOLDER_REMEDY "choose a folder of your own, as in `jobfs mount ~/jobfs`"

/* For an error that is set. The remedy is for an ordinary user who lacks a permission. */
static int remedy_add(struct error *err, const char *remedy)
{
    if (err->code != EACCES || geteuid() == 0)
        return -err->code;
    return error_set(err, EACCES, "%s; %s", err->message, remedy);
}

int fuse_device_check(struct error *err)
{
    struct stat device;

    if (stat(FUSE_DEVICE, &device) != 0 || !S_ISCHR(device.st_mode))
        return error_set(err, ENODEV,
                         "there is no " FUSE_DEVICE ", so nothing can be mounted; run `modprobe "
                         "fuse`, or start the container with `--device " FUSE_DEVICE "`");

    int fd = open(FUSE_DEVICE, O_RDWR | O_CLOEXEC);

    if (fd < 0) {
        error_from_errno(err, "cannot open " FUSE_DEVICE ", which a mount needs");
        return remedy_add(err, "run this as root, or give the device its usual mode, 0666");
    }
    close(fd);
    return 0;
}

bool fuse_allows_others(void)
{
    char line[256];
    bool allows = geteuid() == 0;
    FILE *settings = allows ? NULL : fopen("/etc/fuse.conf", "re");

    if (!settings)
        return allows;
    while (!allows && fgets(line, sizeof line, settings))
        allows = bytes_equal(bytes_trim((struct bytes){line, strcspn(line, "#")}),
                             bytes_of("user_allow_other"));
    fclose(settings);
    return allows;
}

bool mount_point_is_mounted(const char *path)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    bool is_ours = false;

    if (!mounts)
        return false;
    for (const struct mntent *mount; (mount = getmntent(mounts));)
        if (strcmp(mount->mnt_dir, path) == 0)
            is_ours = strcmp(mount->mnt_type, MOUNT_TYPE) == 0;
    endmntent(mounts);
    return is_ours;
}

static int detach(const char *path, struct error *err)
{
    char *arguments[] = {"fusermount3", "-uzq", "--", (char *)path, NULL};
    int status = 0;
    pid_t pid;

    if (geteuid() == 0)
        return umount2(path, MNT_DETACH) == 0
                   ? 0
                   : error_from_errno(err, "cannot clear the dead mount on %s", path);
    if (posix_spawnp(&pid, arguments[0], NULL, NULL, arguments, environ) == 0 &&
        waitpid(pid, &status, 0) == pid && status == 0)
        return 0;
    return error_set(err, EIO, "cannot clear the dead mount on %s; try `fusermount3 -uz %s`", path,
                     path);
}

/* 1 if it is there, 0 if it is missing. */
static int find_directory(const char *path, struct error *err)
{
    struct stat found;

    if (stat(path, &found) == 0)
        return S_ISDIR(found.st_mode)
                   ? 1
                   : error_set(err, ENOTDIR, "cannot mount on %s: it is not a directory", path);
    return errno == ENOENT && *path == '/' ? 0 : error_from_errno(err, "cannot mount on %s", path);
}

static int check_can_make(const char *path, struct error *err)
{
    SCOPED_ARENA arena = {0};
    const char *parent = dirname(arena_strdup(&arena, path));
    int rc = find_directory(parent, err);

    if (rc <= 0)
        return rc < 0 ? rc : check_can_make(parent, err);
    if (access(parent, W_OK | X_OK) != 0)
        return error_from_errno(err, "cannot make the directory %s", path);
    return 0;
}

static int make_directories(const char *path, struct error *err)
{
    SCOPED_ARENA arena = {0};
    int rc = find_directory(path, err);

    if (rc != 0)
        return rc < 0 ? rc : 0;
    rc = make_directories(dirname(arena_strdup(&arena, path)), err);
    if (rc == 0 && mkdir(path, 0755) != 0)
        return error_from_errno(err, "cannot make the directory %s", path);
    return rc;
}

static int check_mount_is_dead(const char *path, struct error *err)
{
    struct statfs unused;

    /* Unlike stat, statfs is never answered from the kernel's cache. */
    if (statfs(path, &unused) != 0 && (errno == ENOTCONN || errno == ECONNABORTED))
        return 0;
    return error_set(err, EBUSY,
                     "%s is in use: another jobfs has it mounted; stop that one, or choose another "
                     "directory",
                     path);
}

static bool is_own(const char *path)
{
    struct stat found;

    return stat(path, &found) == 0 && found.st_uid == geteuid();
}

static int check_can_mount(const char *path, struct error *err)
{
    int rc = find_directory(path, err);

    if (rc <= 0)
        return rc < 0 ? rc : check_can_make(path, err);
    /* fusermount3 insists on it. An owner gets it back for that moment. */
    if (geteuid() != 0 && !is_own(path) && access(path, W_OK) != 0)
        return error_from_errno(err, "cannot mount on %s", path);
    return 0;
}

int mount_point_check(const char *path, struct error *err)
{
    if (mount_point_is_mounted(path))
        return check_mount_is_dead(path, err);
    return check_can_mount(path, err) < 0 ? remedy_add(err, OWN_FOLDER_REMEDY) : 0;
}

int mount_point_prepare(const char *path, bool *was_made, struct error *err)
{
    int rc = 0;

    while (rc == 0 && mount_point_is_mounted(path)) {
        rc = check_mount_is_dead(path, err);
        rc = rc < 0 ? rc : detach(path, err);
    }
    *was_made = rc == 0 && access(path, F_OK) != 0;
    return rc < 0 ? rc : make_directories(path, err);
}
