#include "sched/node/common/account.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/capability.h>

#include "sched/spec/job.h"

#define NOBODY "nobody"
#define UID_NOBODY 65534
#define GID_NOBODY 65534

static struct account account_of(struct arena *arena, const struct passwd *entry)
{
    return (struct account){entry->pw_uid, entry->pw_gid, arena_strdup(arena, entry->pw_name),
                            arena_strdup(arena, entry->pw_dir)};
}

static struct account account_by_uid(struct arena *arena, uid_t uid, gid_t gid, const char *name)
{
    const struct passwd *entry = getpwuid(uid);

    if (entry)
        return account_of(arena, entry);
    return (struct account){uid, gid == 0 && uid != 0 ? GID_NOBODY : gid, name, NULL};
}

static const struct passwd *user_find(const char *user)
{
    const struct passwd *entry = getpwnam(user);
    char *end = NULL;
    unsigned long long uid = strtoull(user, &end, 10);

    return entry || end == user || *end != '\0' || uid != (uid_t)uid ? entry : getpwuid((uid_t)uid);
}

/* The daemon's idea of the uid may be out of date, or a stand-in. */
static int owner_check(struct arena *arena, const struct launch *launch, uid_t self,
                       struct error *err)
{
    uid_t uid = (uid_t)launch->uid;

    if (self != 0 && self != uid)
        return error_set(err, EPERM, "the daemon of this node runs only its own user's jobs");
    if (uid == 0)
        return 0;

    struct account found = account_by_uid(arena, uid, 0, arena_printf(arena, "%u", uid));
    if (!string_equal(found.name, launch->owner))
        return error_set(err, ENOENT, "the job's owner does not exist on this node");
    return 0;
}

int account_choose(struct arena *arena, const struct launch *launch, uid_t self,
                   struct account *account, struct error *err)
{
    int rc = launch->is_by_name ? owner_check(arena, launch, self, err) : 0;

    if (rc < 0)
        return rc;
    if (self != 0) {
        *account = account_by_uid(arena, self, getegid(), arena_printf(arena, "%u", self));
        return 0;
    }
    if (launch->uid == 0 && !launch->user && string_equal(launch->driver, DRIVER_EXEC)) {
        const struct passwd *nobody = getpwnam(NOBODY);

        *account = nobody ? account_of(arena, nobody)
                          : (struct account){UID_NOBODY, GID_NOBODY, NOBODY, NULL};
        return 0;
    }
    *account = account_by_uid(arena, (uid_t)launch->uid, (gid_t)launch->gid, launch->owner);
    if (!launch->user || string_equal(launch->user, account->name))
        return 0;

    const struct passwd *entry = user_find(launch->user);
    if (!entry)
        return error_set(err, ENOENT, "its user does not exist on this node");
    if (launch->uid != 0 && entry->pw_uid != account->uid)
        return error_set(err, EPERM, "only a job that root owns may run as another user");
    *account = account_of(arena, entry);
    return 0;
}

int account_assume_groups(const struct account *account, struct error *err)
{
    if (geteuid() != 0)
        return 0;

    int rc = account->home ? initgroups(account->name, account->gid) : setgroups(0, NULL);
    /* The root of a user namespace may be denied its groups; as root it gains nothing by that. */
    return rc < 0 && account->uid != 0 ? error_from_errno(err, "cannot become its user") : 0;
}

int account_assume_ids(const struct account *account, struct error *err)
{
    if (geteuid() == 0 && (setgid(account->gid) < 0 || setuid(account->uid) < 0))
        return error_from_errno(err, "cannot become its user");
    return 0;
}

int account_assume(const struct account *account, struct error *err)
{
    int rc = account_assume_groups(account, err);

    return rc < 0 ? rc : account_assume_ids(account, err);
}

int account_assume_as_giver(const struct account *account, struct error *err)
{
    const uint32_t rights = CAP_TO_MASK(CAP_CHOWN) | CAP_TO_MASK(CAP_FOWNER);
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct kept[_LINUX_CAPABILITY_U32S_3] = {{rights, rights, 0}};

    if (geteuid() != 0 || account->uid == 0)
        return account_assume(account, err);
    prctl(PR_SET_KEEPCAPS, 1L, 0L, 0L, 0L);

    int rc = account_assume(account, err);
    if (rc == 0 && syscall(SYS_capset, &header, kept) < 0)
        return error_from_errno(err, "cannot keep the right to give files away");
    return rc;
}
