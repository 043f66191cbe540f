#include "fs/watch/helper/scan.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/magic.h>
#include <pwd.h>
#include <sha2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "fs/watch/helper/trail.h"
#include "sched/node/common/descriptor.h"
#include "sched/spec/spec.h"

/* For each user, so that none can crowd out another. */
#define OWNER_MAX_MIB 32
#define GROUPS_MAX 65536
#define NAME_SHOWN_BYTES ((size_t)4 * NAME_MAX)
#define SMB2_MAGIC 0xfe534d42

struct owner {
    uid_t uid;
    const char *name;
    gid_t gid;
    bool may_use_mount;
    size_t n_bytes;
};

struct scan {
    struct scanner *scanner;
    struct arena *arena;
    struct trail folder;
    int folder_number;
    struct owner *owners;
    size_t n_owners;
};

/* ---- Who ---- */

static bool is_trusted(uid_t uid)
{
    return uid == 0 || uid == geteuid();
}

static bool is_member(const struct passwd *user, gid_t gid)
{
    SCOPED_ARENA arena = {0};
    gid_t *groups = arena_alloc(&arena, GROUPS_MAX, sizeof *groups);
    int count = GROUPS_MAX;

    if (getgrouplist(user->pw_name, user->pw_gid, groups, &count) < 0)
        return false;
    while (count > 0 && groups[count - 1] != gid)
        count--;
    return count > 0;
}

static struct owner *owner_of(struct scan *scan, uid_t uid)
{
    for (size_t i = 0; i < scan->n_owners; i++)
        if (scan->owners[i].uid == uid)
            return &scan->owners[i];

    const struct scanner *scanner = scan->scanner;
    const struct passwd *user = getpwuid(uid);
    struct owner *owner = ARENA_PUSH(scan->arena, scan->owners, scan->n_owners);

    *owner = (struct owner){
        .uid = uid,
        .name =
            user ? arena_strdup(scan->arena, user->pw_name) : arena_printf(scan->arena, "%u", uid),
        .gid = user ? user->pw_gid : getegid(),
    };
    owner->may_use_mount =
        is_trusted(uid) || (user && scanner->has_group && is_member(user, scanner->gid));
    return owner;
}

static void file_set_owner(struct scan *scan, struct listed_file *file, uid_t uid)
{
    const struct owner *owner = owner_of(scan, uid);

    file->owner = owner->name;
    file->facts.uid = uid;
    file->facts.primary_gid = owner->gid;
}

/* The first user on the trail, other than root and the daemon's, to have made a link; else -1. */
static uid_t link_maker(const struct trail *trail, uid_t excepted)
{
    for (size_t i = 0; i < trail->n_links; i++)
        if (!is_trusted(trail->link_owners[i]) && trail->link_owners[i] != excepted)
            return trail->link_owners[i];
    return (uid_t)-1;
}

/* Whatever is wrong at the end of a user's link gets one answer, which tells nothing of a place
 * where that user may not look. */
static int links_check(struct scan *scan, struct listed_file *file, const struct trail *trail,
                       int rc, struct error *err)
{
    uid_t maker = link_maker(trail, rc < 0 ? (uid_t)-1 : trail->stat.st_uid);

    if (maker == (uid_t)-1)
        return rc;
    file_set_owner(scan, file, maker);
    return error_set(err, EACCES, "a link that %s made must lead to a file that %s owns",
                     file->owner, file->owner);
}

static int rights_check(struct scan *scan, const struct trail *trail, struct error *err)
{
    const struct stat *stat = &trail->stat;
    const struct stat *folder = &trail->parent;
    const struct owner *owner = owner_of(scan, stat->st_uid);
    bool others_add = (folder->st_mode & (S_IWGRP | S_IWOTH)) ||
                      (!is_trusted(folder->st_uid) && folder->st_uid != stat->st_uid);

    if (!S_ISREG(stat->st_mode))
        return error_set(err, EINVAL, "it is not a regular file");
    if (stat->st_mode & (S_IWGRP | S_IWOTH))
        return error_set(err, EACCES, "others can write it, and it acts as %s; use `chmod go-w`",
                         owner->name);
    if (stat->st_nlink > 1 && others_add)
        return error_set(err, EACCES,
                         "it is a hard link, which another user could have made; copy the file");
    if (!owner->may_use_mount)
        return error_set(err, EACCES, "its owner, %s, may not use the mount; see --group",
                         owner->name);
    if (stat->st_size > (off_t)SPEC_MAX_BYTES)
        return error_set(err, EFBIG, "a job file has at most 1 MiB");
    if (owner->n_bytes + (size_t)stat->st_size > (size_t)OWNER_MAX_MIB << 20)
        return error_set(err, EFBIG, "the watched files of one user have at most %d MiB",
                         OWNER_MAX_MIB);
    return 0;
}

/* ---- Reading ---- */

/* The kernel refuses a lease while any process has the file open for writing. Where leases are not
 * to be had, the events have to tell. */
static bool has_writer(const struct scan *scan, int fd, const char *name)
{
    struct statfs filesystem;

    if (fcntl(fd, F_SETLEASE, F_RDLCK) == 0) {
        fcntl(fd, F_SETLEASE, F_UNLCK);
        return false;
    }
    /* These say the same whenever the server has not delegated the file. */
    if (errno == EAGAIN && fstatfs(fd, &filesystem) == 0 && filesystem.f_type != NFS_SUPER_MAGIC &&
        (uint32_t)filesystem.f_type != SMB2_MAGIC)
        return true;
    return lookout_sees_writer(&scan->scanner->lookout, scan->folder_number, name);
}

static bool stat_is_same(const struct stat *a, const struct stat *b)
{
    return a->st_size == b->st_size && a->st_uid == b->st_uid && a->st_mode == b->st_mode &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static int file_read(struct scan *scan, struct listed_file *file, const struct trail *trail,
                     const char *name, struct error *err)
{
    SCOPED_FD fd = open(descriptor_path(trail->fd).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    size_t size = (size_t)trail->stat.st_size;
    char *text = arena_alloc(scan->arena, size + 1, 1);
    size_t filled = 0;
    ssize_t length = fd < 0 ? -1 : 1;
    struct stat after;

    file->facts.is_busy = fd >= 0 && has_writer(scan, fd, name);
    while (length > 0 && filled < size && (length = read(fd, text + filled, size - filled)) > 0)
        filled += (size_t)length;
    if (length < 0 || fstat(fd, &after) < 0)
        return error_from_errno(err, "cannot read it");
    file->facts.is_busy |= has_writer(scan, fd, name) || !stat_is_same(&trail->stat, &after);
    file->text = (struct bytes){text, filled};
    file->digest = SHA256Data((const uint8_t *)text, filled,
                              arena_alloc(scan->arena, SHA256_DIGEST_STRING_LENGTH, 1));
    owner_of(scan, after.st_uid)->n_bytes += size;
    return 0;
}

/* The number alone may be given to the next file that is made. */
static int64_t identity_of(const struct trail *trail)
{
    struct statx extra;
    uint64_t identity = trail->stat.st_ino;

    if (statx(trail->fd, "", AT_EMPTY_PATH, STATX_BTIME, &extra) == 0 &&
        (extra.stx_mask & STATX_BTIME))
        identity ^= ((uint64_t)extra.stx_btime.tv_sec << 30 | extra.stx_btime.tv_nsec) << 20;
    return (int64_t)(identity & INT64_MAX);
}

static int file_examine(struct scan *scan, struct listed_file *file, struct trail *trail,
                        const char *name, struct error *err)
{
    int rc = links_check(scan, file, trail, trail_follow(trail, name, err), err);

    if (rc < 0)
        return rc;
    if (S_ISREG(trail->stat.st_mode))
        lookout_watch_file(trail->lookout, trail->fd);
    file->facts.identity = identity_of(trail);
    file->facts.is_public = !trail->is_private && (trail->stat.st_mode & S_IROTH);
    file_set_owner(scan, file, trail->stat.st_uid);
    rc = rights_check(scan, trail, err);
    return rc < 0 ? rc : file_read(scan, file, trail, name, err);
}

static void file_add(struct scan *scan, struct listing *listing, const char *name)
{
    SCOPED_ARENA arena = {0};
    struct trail trail = scan->folder;
    struct listed_file file = {.name = printable(scan->arena, bytes_of(name), NAME_SHOWN_BYTES),
                               .fault = "",
                               .digest = ""};
    struct error err;

    trail.arena = &arena;
    trail.fd = fcntl(scan->folder.fd, F_DUPFD_CLOEXEC, 0);
    file_set_owner(scan, &file, geteuid());

    int rc = file_examine(scan, &file, &trail, name, &err);

    descriptor_close(&trail.fd);
    /* Notes know a file by its printable name, which must not be another's too. */
    if (strcmp(file.name, name) != 0) {
        file.name = arena_printf(scan->arena, "%s (escaped)", file.name);
        file.text = (struct bytes){0};
        rc = error_set(&err, EINVAL, "its name is not printable UTF-8; rename it");
    }
    /* It went since the folder was listed. */
    if (rc == -ENOENT && trail.n_links == scan->folder.n_links)
        return;
    if (rc < 0) {
        file.facts.code = -rc;
        file.fault =
            rc == -ENOENT ? "it is a link to nothing" : arena_strdup(scan->arena, err.message);
    }
    *ARENA_PUSH(scan->arena, listing->files, listing->n_files) = file;
}

/* ---- The folder ---- */

static int entry_is_wanted(const struct dirent *entry)
{
    return is_job_file_name(entry->d_name);
}

static int folder_list(struct scan *scan, struct listing *listing, struct error *err)
{
    struct scanner *scanner = scan->scanner;
    struct dirent **entries = NULL;
    int rc = trail_follow(&scan->folder, scanner->folder, err);

    if (rc < 0)
        return rc;
    scan->folder_number = lookout_watch_folder(&scanner->lookout, scan->folder.fd);

    int count = scandirat(scan->folder.fd, ".", &entries, entry_is_wanted, alphasort);

    if (count < 0)
        return error_set(err, errno, "%s", strerror(errno));
    for (int i = 0; i < count; i++) {
        file_add(scan, listing, entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
    listing->identity = identity_of(&scan->folder);
    if (scanner->lookout.fault)
        listing->warning = scanner->lookout.inotify < 0
                               ? "cannot use inotify; see fs.inotify.max_user_instances"
                               : "cannot add an inotify watch; see fs.inotify.max_user_watches";
    return 0;
}

struct listing scanner_scan(struct scanner *scanner, struct arena *arena)
{
    struct scan scan = {
        scanner, arena,
        .folder = {.arena = arena, .lookout = &scanner->lookout, .mount = scanner->mount}};
    struct listing listing = {.fault = ""};
    struct error err;

    lookout_begin_scan(&scanner->lookout);
    if (folder_list(&scan, &listing, &err) < 0)
        listing = (struct listing){.fault = arena_strdup(arena, err.message)};
    lookout_end_scan(&scanner->lookout);
    if (scan.folder.path)
        descriptor_close(&scan.folder.fd);
    return listing;
}
