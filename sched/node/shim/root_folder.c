#include "sched/node/shim/root_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sched/node/common/descriptor.h"
#include "sched/node/common/folders.h"
#include "sched/node/common/layout.h"
#include "sched/node/common/path.h"
#include "sched/node/shim/mounts.h"

#define WRITABLE MOUNT_ATTR_NODEV
#define READ_ONLY (MOUNT_ATTR_NODEV | MOUNT_ATTR_RDONLY)
#define RESOLVER "/etc/resolv.conf"
#define JOBFS_MOUNT_TYPE "fuse.jobfs"

static const char *const system_folders[] = {"/usr", "/etc",   "/bin",   "/sbin",
                                             "/lib", "/lib32", "/lib64", "/libx32"};
static const char *const devices[] = {"/dev/null",   "/dev/zero",    "/dev/full",
                                      "/dev/random", "/dev/urandom", "/dev/tty"};
static const struct pair device_links[] = {
    {"fd", "/proc/self/fd"},       {"stdin", "/proc/self/fd/0"}, {"stdout", "/proc/self/fd/1"},
    {"stderr", "/proc/self/fd/2"}, {"ptmx", "pts/ptmx"},
};

/* A mount that waits to be attached. */
struct piece {
    int mount;
    const char *path;
    bool is_volume; /* Then the path is a spec value. */
};

struct volume {
    const char *path;
    const char *source;
    unsigned attributes;
};

struct builder {
    struct arena *arena;
    const struct account *account;
    struct child_fault *fault;
    int root;
    const char **host_mounts;
    size_t n_host_mounts;
    struct piece *pieces; /* In the order of attaching. */
    size_t n_pieces;
};

/* Of files alone: the right to mount stays. */
static void rights_take(uid_t uid, gid_t gid)
{
    setfsgid(gid);
    setfsuid(uid);
}

static bool is_beneath(const char *folder, const char *path)
{
    const char *rest = path_within(path, folder);

    return rest && *rest;
}

static int piece_fail(struct builder *builder, const struct piece *piece)
{
    struct error *err = &builder->fault->error;
    const char *what = piece->is_volume ? "its volume" : piece->path;
    int code = errno;

    if (piece->is_volume)
        child_fault_concerns(builder->fault, piece->path);
    if (code == ELOOP)
        return error_set(err, code, "cannot mount %s: a symbolic link is in the way", what);
    if (code == EINVAL && piece->is_volume)
        return error_set(err, code,
                         "cannot mount %s: the destination must be beneath /, without ..", what);
    return error_set(err, code, "cannot mount %s: %s", what, strerror(code));
}

static int piece_add(struct builder *builder, struct piece piece)
{
    if (piece.mount < 0)
        return piece_fail(builder, &piece);
    *ARENA_PUSH(builder->arena, builder->pieces, builder->n_pieces) = piece;
    return 0;
}

static int mount_add(struct builder *builder, const char *path, int mount)
{
    return piece_add(builder, (struct piece){mount, path, false});
}

/* ---- The host ---- */

/* A system folder or a volume may hold a mount of jobfs, which a copy would keep from ending, or
 * the folders of other tasks. In this namespace neither is there any more. */
static int host_prepare(struct builder *builder, const struct launch *launch)
{
    const char *allocs_folder = arena_printf(builder->arena, "%s/..", launch->alloc_folder);
    FILE *table = setmntent("/proc/self/mounts", "re");
    const char **doomed = NULL;
    size_t n_doomed = 0;

    if (!table)
        return error_from_errno(&builder->fault->error, "cannot read the table of mounts");
    for (const struct mntent *entry = NULL; (entry = getmntent(table));) {
        const char *path = arena_strdup(builder->arena, entry->mnt_dir);

        if (string_equal(entry->mnt_type, JOBFS_MOUNT_TYPE))
            *ARENA_PUSH(builder->arena, doomed, n_doomed) = path;
        else
            *ARENA_PUSH(builder->arena, builder->host_mounts, builder->n_host_mounts) = path;
    }
    endmntent(table);
    while (n_doomed-- > 0)
        umount2(doomed[n_doomed], MNT_DETACH | UMOUNT_NOFOLLOW);
    if (mount("tmpfs", allocs_folder, "tmpfs", MS_RDONLY, "mode=0") < 0)
        return error_from_errno(&builder->fault->error, "cannot hide the state folder");
    return 0;
}

/* ---- System folders ---- */

/* The host's entries come first, or a folder of the task's would open up a closed one of the host.
 * An overlay leaves out the mounts beneath it, so those are added. */
static int overlay_add(struct builder *builder, const char *path, int own)
{
    const char *layers = arena_printf(builder->arena, "%s:/proc/self/fd/%d", path, own);
    int rc = mount_add(builder, path, mount_new("overlay", "lowerdir", layers, READ_ONLY));

    for (size_t i = 0; rc == 0 && i < builder->n_host_mounts; i++) {
        const char *inner = builder->host_mounts[i];

        if (is_beneath(path, inner) && access(inner, F_OK) == 0)
            rc = mount_add(builder, inner, mount_copy(inner, READ_ONLY));
    }
    return rc;
}

/* Where the host has a link, such as /bin to usr/bin, so has the task. True if that is done. */
static bool link_renew(const struct builder *builder, const char *path)
{
    char target[256] = "";
    bool is_link = readlink(path, target, sizeof target - 1) > 0;
    struct stat old;

    rights_take(builder->account->uid, builder->account->gid);
    if (fstatat(builder->root, path + 1, &old, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(old.st_mode))
        unlinkat(builder->root, path + 1, 0);
    is_link = is_link && symlinkat(target, builder->root, path + 1) == 0;
    rights_take(0, 0);
    return is_link;
}

static int system_folder_add(struct builder *builder, const char *path)
{
    if (access(path, F_OK) < 0 || link_renew(builder, path))
        return 0;

    SCOPED_FD own = open(path + 1, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    size_t n_own_entries = 0;
    folder_names(builder->arena, own, ".", &n_own_entries);
    if (n_own_entries > 0)
        return overlay_add(builder, path, own);
    return mount_add(builder, path, mount_copy(path, READ_ONLY));
}

static int system_add(struct builder *builder)
{
    struct stat resolver;
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < COUNT_OF(system_folders); i++)
        rc = system_folder_add(builder, system_folders[i]);
    /* Often a link into /run. The file is put in the place of the link. */
    if (rc == 0 && lstat(RESOLVER, &resolver) == 0 && S_ISLNK(resolver.st_mode) &&
        access(RESOLVER, F_OK) == 0)
        rc = mount_add(builder, RESOLVER, mount_copy(RESOLVER, READ_ONLY));
    return rc;
}

/* ---- /dev and /proc ---- */

static int dev_make(void)
{
    int dev = mount_new("tmpfs", "mode", "755", WRITABLE);
    bool is_made = dev >= 0 && mkdirat(dev, "shm", 0755) == 0 && mkdirat(dev, "pts", 0755) == 0;

    for (size_t i = 0; is_made && i < COUNT_OF(devices); i++)
        is_made = mknodat(dev, devices[i] + strlen("/dev/"), S_IFREG, 0) == 0;
    for (size_t i = 0; is_made && i < COUNT_OF(device_links); i++)
        is_made = symlinkat(device_links[i].value, dev, device_links[i].key) == 0;
    if (!is_made)
        descriptor_close(&dev);
    return dev;
}

static int kernel_add(struct builder *builder)
{
    /* Much of /proc/sys asks for no capability, only for the uid 0. */
    unsigned proc = builder->account->uid == 0 ? READ_ONLY : WRITABLE;
    int rc = mount_add(builder, "/proc", mount_new("proc", NULL, NULL, proc | MOUNT_ATTR_NOEXEC));

    rc = rc < 0 ? rc : mount_add(builder, "/dev", dev_make());
    rc = rc < 0 ? rc : mount_add(builder, "/dev/shm", mount_new("tmpfs", "mode", "1777", WRITABLE));
    rc = rc < 0 ? rc : mount_add(builder, "/dev/pts", mount_new("devpts", "ptmxmode", "666", 0));
    for (size_t i = 0; rc == 0 && i < COUNT_OF(devices); i++)
        if (access(devices[i], F_OK) == 0)
            rc = mount_add(builder, devices[i], mount_copy(devices[i], MOUNT_ATTR_RDONLY));
    return rc;
}

/* ---- Volumes ---- */

static int volume_compare(const void *a, const void *b)
{
    return strcmp(((const struct volume *)a)->path, ((const struct volume *)b)->path);
}

/* From the root, and without empty steps or ".". */
static const char *path_tidy(struct arena *arena, char *path)
{
    SCOPED_TEXT tidy = {0};

    while (path) {
        const char *name = strsep(&path, "/");

        if (*name != '\0' && !string_equal(name, "."))
            text_printf(&tidy, "/%s", name);
    }
    return arena_strdup(arena, tidy.length > 0 ? text_string(&tidy) : "/");
}

/* Each comes after any that it is in. */
static struct volume *volumes_list(struct arena *arena, const struct launch *launch,
                                   const struct account *account, size_t *n_volumes)
{
    SCOPED_ENVIRONMENT environment = environment_open(arena, launch, account);
    size_t n_writable = launch->mounts.count;
    size_t count = n_writable + launch->read_only_mounts.count;
    struct volume *volumes = arena_alloc(arena, count, sizeof *volumes);

    for (size_t i = 0; i < count; i++) {
        struct pair mount = i < n_writable ? launch->mounts.items[i]
                                           : launch->read_only_mounts.items[i - n_writable];

        volumes[i] =
            (struct volume){path_tidy(arena, environment_substitute(environment, mount.key)),
                            mount.value, i < n_writable ? WRITABLE : READ_ONLY};
    }
    qsort(volumes, count, sizeof *volumes, volume_compare);
    *n_volumes = count;
    return volumes;
}

/* Nothing can be made in a system folder later, but what the task's folder has shows through. And
 * that must not become a link. A failure here comes to light when the volume is attached. */
static void volume_prepare(const struct builder *builder, const struct volume *volume)
{
    struct stat source;

    for (size_t i = 0; i < COUNT_OF(system_folders); i++)
        if (is_beneath(system_folders[i], volume->path) && stat(volume->source, &source) == 0) {
            bool is_there = access(volume->path, F_OK) == 0;

            rights_take(builder->account->uid, builder->account->gid);
            SCOPED_FD point =
                mount_point_open(builder->root, is_there ? system_folders[i] : volume->path,
                                 is_there || S_ISDIR(source.st_mode));
            rights_take(0, 0);
        }
}

static int volume_add(struct builder *builder, const struct volume *volume)
{
    struct piece piece = {mount_copy(volume->source, volume->attributes), volume->path, true};

    if (piece.mount >= 0)
        return piece_add(builder, piece);

    int rc = error_from_errno(&builder->fault->error, "cannot open its host volume");
    child_fault_concerns(builder->fault, volume->source);
    return rc;
}

/* ---- All together ---- */

static int pieces_gather(struct builder *builder, const struct launch *launch)
{
    size_t n_volumes = 0;
    const struct volume *volumes =
        volumes_list(builder->arena, launch, builder->account, &n_volumes);
    int rc = mount_add(builder, "/" LAYOUT_SHARED, mount_copy("../" LAYOUT_SHARED, WRITABLE));

    rc = rc < 0 ? rc : host_prepare(builder, launch);
    for (size_t i = 0; rc == 0 && i < n_volumes; i++)
        volume_prepare(builder, &volumes[i]);
    rc = rc < 0 ? rc : system_add(builder);
    rc = rc < 0 ? rc : kernel_add(builder);
    for (size_t i = 0; rc == 0 && i < n_volumes; i++)
        rc = volume_add(builder, &volumes[i]);
    return rc;
}

static int pieces_attach(struct builder *builder, const struct launch *launch)
{
    rights_take(builder->account->uid, builder->account->gid);

    int rc = folders_enter(launch, &builder->fault->error); /* A volume may be in one of them. */
    for (size_t i = 0; rc == 0 && i < builder->n_pieces; i++)
        if (mount_attach(builder->pieces[i].mount, builder->root, builder->pieces[i].path) < 0)
            rc = piece_fail(builder, &builder->pieces[i]);
    rights_take(0, 0);
    return rc;
}

int root_folder_enter(struct arena *arena, const struct launch *launch,
                      const struct account *account, struct child_fault *fault)
{
    SCOPED_FD alloc = open(launch->alloc_folder, O_PATH | O_CLOEXEC);
    struct builder builder = {
        .arena = arena, .account = account, .fault = fault, .root = mount_copy(".", WRITABLE)};

    if (builder.root < 0)
        return error_from_errno(&fault->error, "cannot make its root folder");

    int rc = pieces_gather(&builder, launch);
    /* Any place will do for now, but only an attached mount can take others. */
    if (rc == 0 && mount_attach(builder.root, alloc, LAYOUT_WORK) < 0)
        rc = error_from_errno(&fault->error, "cannot make its root folder");
    rc = rc < 0 ? rc : pieces_attach(&builder, launch);
    if (rc == 0 && mount_pivot(builder.root) < 0)
        rc = error_from_errno(&fault->error, "cannot enter its root folder");
    return rc;
}
