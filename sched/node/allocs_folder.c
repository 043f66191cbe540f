#include "sched/node/allocs_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <linux/fs.h>

#include "sched/node/attempt.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/layout.h"

/* As `chattr +T`. Otherwise ext4 puts all allocs in one block group, where without a journal each
 * new file steps over every inode that was deleted lately. Other file systems refuse it. */
static void folder_spread(const char *path)
{
    SCOPED_FD folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int flags = 0;

    if (ioctl(folder, FS_IOC_GETFLAGS, &flags) == 0 && !(flags & FS_TOPDIR_FL))
        ioctl(folder, FS_IOC_SETFLAGS, &(int){flags | FS_TOPDIR_FL});
}

int allocs_folder_make(const char *state_dir, struct error *err)
{
    SCOPED_ARENA arena = {0};
    const char *folder = layout_allocs(&arena, state_dir);
    bool is_new = mkdir(folder, MODE_PASSABLE) == 0;

    if (!is_new && errno != EEXIST)
        return error_from_errno(err, "cannot create %s", folder);
    folder_spread(folder);

    /* The claims of batch tasks, which must survive a power loss, hang from this entry. The daemon
     * that made it may have been killed before it got here. */
    SCOPED_FD parent = open(state_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if ((chmod(folder, MODE_PASSABLE) < 0 || parent < 0 || fsync(parent) < 0) && is_new)
        return error_from_errno(err, "cannot create %s", folder);
    return 0;
}

static void alloc_survey(const char *state_dir, const char *alloc_id, struct attempt_survey *survey)
{
    SCOPED_ARENA arena = {0};
    size_t n_attempts = 0;
    const char **attempts =
        layout_list_attempts(&arena, layout_alloc(&arena, state_dir, alloc_id), &n_attempts);

    for (size_t i = 0; i < n_attempts; i++)
        attempt_survey(attempts[i], survey);
}

int allocs_folder_check(const char *state_dir, struct error *err)
{
    SCOPED_ARENA arena = {0};
    size_t n_ids = 0;
    const char **ids = folder_names(&arena, AT_FDCWD, layout_allocs(&arena, state_dir), &n_ids);
    struct attempt_survey survey = {0};

    for (size_t i = 0; i < n_ids; i++)
        alloc_survey(state_dir, ids[i], &survey);
    if (survey.foreign_shim > 0)
        return error_set(err, EBUSY,
                         "the state folder %s is a copy of one whose tasks still run, such as "
                         "that of the jobfs-shim with pid %d, and was left as it is; use the "
                         "original, or stop its tasks first (SIGTERM to a shim stops its task)",
                         state_dir, survey.foreign_shim);
    if (survey.n_living > 0 && survey.n_living + SPARE_DESCRIPTORS > descriptor_hard_limit())
        return error_set(err, EMFILE,
                         "%" PRId64 " tasks run, which is too many to adopt with a hard limit of "
                         "%" PRId64 " open files; " LIMIT_ADVICE,
                         survey.n_living, descriptor_hard_limit());
    return 0;
}
