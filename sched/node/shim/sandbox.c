#include "sched/node/shim/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/capability.h>

#include "sched/node/common/account.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/process.h"
#include "sched/node/shim/root_folder.h"

/* Every signal is blocked, as in the shim. Had that died already, the leash would be closed. */
static _Noreturn void keeper_main(int leash)
{
    char nothing = 0;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "jobfs-keeper");
    dup2(leash, STDIN_FILENO);
    descriptors_close_from(STDERR_FILENO + 1);
    (void)signal(SIGCHLD, SIG_IGN); /* From here on the kernel reaps. */
    while (waitpid(-1, NULL, WNOHANG | __WALL) > 0)
        continue;
    while (read(STDIN_FILENO, &nothing, 1) < 0 && errno == EINTR)
        continue;
    while (waitpid(-1, NULL, __WALL) > 0 || errno == EINTR)
        continue;
    _exit(EXIT_SUCCESS);
}

int sandbox_start_keeper(int *leash, struct error *err)
{
    int ends[2];

    if (unshare(CLONE_NEWPID) < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return error_from_errno(err, "cannot make its pid namespace");

    SCOPED_FD far_end = ends[0];
    pid_t pid = fork();
    if (pid == 0)
        keeper_main(far_end);
    *leash = ends[1];
    return pid < 0 ? error_from_errno(err, "cannot create its process") : pid;
}

int sandbox_create(struct arena *arena, const struct launch *launch, const struct account *account,
                   struct child_fault *fault)
{
    if (unshare(CLONE_NEWNS | (launch->shares_ipc ? 0 : CLONE_NEWIPC)) < 0 ||
        mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
        return error_from_errno(&fault->error, "cannot make its namespaces");
    return root_folder_enter(arena, launch, account, fault);
}

int sandbox_approach(const struct attempt_status *attempt, int *main_process, struct error *err)
{
    struct process found;

    *main_process = (int)syscall(SYS_pidfd_open, attempt->pid, 0);
    if (!process_read(attempt->pid, &found) || found.start_ticks != attempt->pid_start_ticks)
        return error_set(err, ESRCH, "its task is not running");
    if (*main_process < 0 || setns(*main_process, CLONE_NEWPID) < 0)
        return error_from_errno(err, "cannot enter the namespaces of its task");
    return 0;
}

int sandbox_enter(int main_process, struct error *err)
{
    if (setns(main_process, CLONE_NEWNS | CLONE_NEWIPC) < 0)
        return error_from_errno(err, "cannot enter the namespaces of its task");
    return 0;
}

/* The uid 0 keeps its capabilities through setuid, and exec gives it those of the bounding set. */
int sandbox_seal(const struct account *account, struct error *err)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};

    for (unsigned long capability = 0; prctl(PR_CAPBSET_DROP, capability) == 0; capability++)
        continue;
    if (errno != EINVAL)
        return error_from_errno(err, "cannot give up its privileges");

    int rc = account_assume_ids(account, err);
    if (rc == 0 &&
        (syscall(SYS_capset, &header, none) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0))
        return error_from_errno(err, "cannot give up its privileges");
    return rc;
}
