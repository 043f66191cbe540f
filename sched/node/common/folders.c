#include "sched/node/common/folders.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>

#include "sched/node/common/descriptor.h"
#include "sched/node/common/layout.h"

#define ACL_ATTRIBUTE "system.posix_acl_access"
#define ACL_MAX_ENTRIES 64
#define ACL_ALL (ACL_READ | ACL_WRITE | ACL_EXECUTE)
#define MODE_OPEN 0777 /* Within a folder that keeps strangers out. */

struct acl {
    struct posix_acl_xattr_header header;
    struct posix_acl_xattr_entry entries[ACL_MAX_ENTRIES + 5];
};

static bool folder_make(int parent, const char *name, mode_t mode)
{
    return mkdirat(parent, name, mode) == 0 || errno == EEXIST;
}

static int folder_make_open(int parent, const char *name, mode_t mode)
{
    if (!folder_make(parent, name, mode))
        return -1;
    return openat(parent, name, OPEN_FOLDER);
}

static struct posix_acl_xattr_entry acl_entry(uint16_t tag, uint16_t rights, uint32_t id)
{
    return (struct posix_acl_xattr_entry){htole16(tag), htole16(rights), htole32(id)};
}

static bool acl_admit(int folder, uid_t uid, uint16_t rights)
{
    struct acl old = {0}, new = {.header = {htole32(POSIX_ACL_XATTR_VERSION)}};
    const uint32_t nobody = (uint32_t)ACL_UNDEFINED_ID;
    size_t count = 0;

    fgetxattr(folder, ACL_ATTRIBUTE, &old, sizeof old);
    new.entries[count++] = acl_entry(ACL_USER_OBJ, ACL_ALL, nobody);
    for (size_t i = 0; i < ACL_MAX_ENTRIES; i++)
        if (le16toh(old.entries[i].e_tag) == ACL_USER && le32toh(old.entries[i].e_id) != uid)
            new.entries[count++] = old.entries[i];
    new.entries[count++] = acl_entry(ACL_USER, rights, uid);
    new.entries[count++] = acl_entry(ACL_GROUP_OBJ, 0, nobody);
    new.entries[count++] = acl_entry(ACL_MASK, ACL_ALL, nobody);
    new.entries[count++] = acl_entry(ACL_OTHER, 0, nobody);
    return fsetxattr(folder, ACL_ATTRIBUTE, &new, sizeof new.header + count * sizeof *new.entries,
                     0) == 0;
}

/* The first user other than root becomes the owner; any further one needs an access list. */
static bool folder_admit(int folder, const struct account *account)
{
    struct stat found;

    if (account->uid == geteuid())
        return true;
    if (fstat(folder, &found) < 0)
        return false;
    if (found.st_uid == 0)
        return fchown(folder, account->uid, account->gid) == 0;
    return found.st_uid == account->uid || acl_admit(folder, account->uid, ACL_ALL);
}

/* Once a container has been there, work/ is the gate instead of alloc/. */
static bool alloc_admit(int work, int shared, const struct account *account)
{
    struct stat found;

    if (fstat(work, &found) < 0)
        return false;
    if (found.st_mode & S_IXOTH)
        return folder_admit(shared, account);
    return account->uid == geteuid() || acl_admit(work, account->uid, ACL_EXECUTE);
}

/* Closes work/ to all but those who may enter alloc/. Only once: a container may change those. */
static bool gate_move(int work, int shared)
{
    struct acl admitted = {0};
    struct stat found;

    if (fstat(work, &found) < 0)
        return false;
    if (!(found.st_mode & S_IXOTH))
        return true;
    fgetxattr(shared, ACL_ATTRIBUTE, &admitted, sizeof admitted);
    for (size_t i = 0; i < ACL_MAX_ENTRIES; i++)
        if (le16toh(admitted.entries[i].e_tag) == ACL_USER &&
            !acl_admit(work, le32toh(admitted.entries[i].e_id), ACL_EXECUTE))
            return false;
    if (fstat(shared, &found) < 0 ||
        (found.st_uid != geteuid() && !acl_admit(work, found.st_uid, ACL_EXECUTE)))
        return false;
    return fstat(work, &found) == 0 && fchmod(work, found.st_mode & (S_IRWXU | S_IRWXG)) == 0;
}

/* One that a container has given to a user of its own may not be ours to change. */
static bool folder_open_up(int folder)
{
    return folder >= 0 && (fchmod(folder, MODE_OPEN) == 0 || errno == EPERM);
}

int folders_grant(const struct launch *launch, const struct account *account, struct error *err)
{
    SCOPED_FD alloc = open(launch->alloc_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (alloc < 0 || fchmod(alloc, MODE_PASSABLE) < 0)
        return error_from_errno(err, "cannot open its alloc's folder");

    /* The lock keeps the alloc's other shims from admitting their users at the same moment. */
    SCOPED_FD work = folder_make_open(alloc, LAYOUT_WORK, MODE_PASSABLE);
    if (work < 0 || flock(work, LOCK_EX) < 0)
        return error_from_errno(err, "cannot make its folders");

    SCOPED_FD shared = folder_make_open(work, LAYOUT_SHARED, MODE_PRIVATE);
    if (shared < 0 || !folder_make(shared, "data", MODE_OPEN) ||
        !folder_make(shared, "tmp", MODE_OPEN) || !alloc_admit(work, shared, account))
        return error_from_errno(err, "cannot make the folder that its alloc shares");

    SCOPED_FD own = folder_make_open(work, launch->task, MODE_PRIVATE);
    if (own < 0 || !folder_admit(own, account) || fchdir(own) < 0)
        return error_from_errno(err, "cannot make its own folder");
    return 0;
}

int folders_enter(const struct launch *launch, struct error *err)
{
    static const char *const names[] = {"local", "secrets", "tmp"};
    SCOPED_ARENA arena = {0};

    /* Many tasks never use those paths, so this is no reason to fail. */
    if (!launch_is_isolated(launch) &&
        access(layout_work(&arena, launch->alloc_folder, launch->task), X_OK) < 0)
        dprintf(STDERR_FILENO, "jobfs: a folder above the state folder is closed to this task's "
                               "user, so TMPDIR and the NOMAD_*_DIR paths will not work\n");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!folder_make(AT_FDCWD, names[i], MODE_PRIVATE))
            return error_from_errno(err, "cannot make its folder %s", names[i]);
    return 0;
}

int folders_grant_container(const struct launch *launch, struct error *err)
{
    static const char *const names[] = {"local", "secrets"};
    SCOPED_FD before = open(".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    int rc = folders_grant(launch, &(struct account){.uid = geteuid(), .gid = getegid()}, err);

    if (rc < 0)
        return rc;

    SCOPED_FD work = open("..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    SCOPED_FD shared = folder_make_open(work, LAYOUT_SHARED, MODE_PRIVATE);
    if (shared < 0 || flock(work, LOCK_EX) < 0 || !gate_move(work, shared) ||
        !folder_open_up(shared))
        return error_from_errno(err, "cannot open up the folder that its alloc shares");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        SCOPED_FD folder = folder_make_open(AT_FDCWD, names[i], MODE_OPEN);

        if (!folder_open_up(folder))
            return error_from_errno(err, "cannot make its folder %s", names[i]);
    }
    return fchdir(before) < 0 ? error_from_errno(err, "cannot return to its attempt's folder") : 0;
}
