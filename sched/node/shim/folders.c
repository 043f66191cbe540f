#include "sched/node/shim/folders.h"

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

#include "sched/node/descriptor.h"
#include "sched/node/layout.h"

#define ACL_ATTRIBUTE "system.posix_acl_access"
#define ACL_MAX_ENTRIES 64
#define ACL_ALL (ACL_READ | ACL_WRITE | ACL_EXECUTE)
#define MODE_OPEN 0777 /* Within alloc/, which is what keeps strangers out. */

static bool folder_make(int parent, const char *name, mode_t mode)
{
    return mkdirat(parent, name, mode) == 0 || errno == EEXIST;
}

static int folder_make_open(int parent, const char *name, mode_t mode)
{
    if (!folder_make(parent, name, mode))
        return -1;
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static struct posix_acl_xattr_entry acl_entry(uint16_t tag, uint16_t rights, uint32_t id)
{
    return (struct posix_acl_xattr_entry){htole16(tag), htole16(rights), htole32(id)};
}

static bool acl_admit(int folder, uid_t uid)
{
    struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[ACL_MAX_ENTRIES + 5];
    } old = {0}, new = {.header = {htole32(POSIX_ACL_XATTR_VERSION)}};
    const uint32_t nobody = (uint32_t)ACL_UNDEFINED_ID;
    size_t count = 0;

    fgetxattr(folder, ACL_ATTRIBUTE, &old, sizeof old);
    new.entries[count++] = acl_entry(ACL_USER_OBJ, ACL_ALL, nobody);
    for (size_t i = 0; i < ACL_MAX_ENTRIES; i++)
        if (le16toh(old.entries[i].e_tag) == ACL_USER && le32toh(old.entries[i].e_id) != uid)
            new.entries[count++] = old.entries[i];
    new.entries[count++] = acl_entry(ACL_USER, ACL_ALL, uid);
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
    return found.st_uid == account->uid || acl_admit(folder, account->uid);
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
        !folder_make(shared, "tmp", MODE_OPEN) || !folder_admit(shared, account))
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
    if (access(layout_work(&arena, launch->alloc_folder, launch->task), X_OK) < 0)
        dprintf(STDERR_FILENO, "jobfs: a folder above the state folder is closed to this task's "
                               "user, so TMPDIR and the NOMAD_*_DIR paths will not work\n");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!folder_make(AT_FDCWD, names[i], MODE_PRIVATE))
            return error_from_errno(err, "cannot make its folder %s", names[i]);
    return 0;
}
