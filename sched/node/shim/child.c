#include "sched/node/shim/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sched/node/common/account.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/environment.h"
#include "sched/node/common/folders.h"
#include "sched/node/common/layout.h"
#include "sched/node/common/process.h"
#include "sched/node/shim/sandbox.h"

#define TASK_UMASK 022
#define EXIT_NOT_EXECUTED 127

enum { PIPE_STDOUT, PIPE_STDERR, PIPE_VERDICT, N_PIPES };

void child_fault_concerns(struct child_fault *fault, const char *subject)
{
    snprintf(fault->subject, sizeof fault->subject, "%s", subject ? subject : "");
}

static bool is_file(const char *path)
{
    struct stat found;

    return stat(path, &found) == 0 && S_ISREG(found.st_mode);
}

/* As in Nomad, the task's local/ and its own folder come before PATH. NULL if there is none. */
static const char *command_find(struct arena *arena, const char *command, const char *folder,
                                const char *path)
{
    const char *own[] = {arena_printf(arena, "%s/local/%s", folder, command),
                         arena_printf(arena, "%s/%s", folder, command)};

    for (size_t i = 0; command[0] != '/' && i < COUNT_OF(own); i++)
        if (is_file(own[i]) && access(own[i], X_OK) == 0)
            return own[i];
    if (strchr(command, '/'))
        return command;
    for (char *rest = arena_strdup(arena, path); rest;) {
        const char *entry = strsep(&rest, ":");
        const char *candidate = arena_printf(arena, "%s/%s", *entry ? entry : ".", command);

        if (is_file(candidate) && access(candidate, X_OK) == 0)
            return candidate;
    }
    return NULL;
}

static int exec_explain(const char *program, int code, struct error *err)
{
    if (code == ENOENT && program && is_file(program))
        return error_set(err, code, "the interpreter or loader that its command names is missing");
    if (code == ENOENT || code == ENOTDIR)
        return error_set(err, code, "command not found");
    if (code == ENOEXEC)
        return error_set(err, code, "its command is not a program; a script needs a #! line");
    return error_set(err, code, "cannot execute its command: %s", strerror(code));
}

static void open_files_limit(int64_t max_open_files)
{
    struct rlimit limit;

    if (max_open_files > 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = (rlim_t)max_open_files;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* posix_spawn has reset all but libc's own signals, which it leaves ignored and which sigaction()
 * refuses to touch. Zeroes mean the default action on every architecture. */
static void signals_reset(void)
{
    const long by_default[8] = {0};
    sigset_t none;

    for (int number = SIGSYS + 1; number < SIGRTMIN; number++)
        syscall(SYS_rt_sigaction, number, by_default, NULL, NSIG / 8);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* The pipes become the user's, or it could not open /dev/stdout. */
static int outputs_attach(int pipes[N_PIPES][2], const struct account *account, struct error *err)
{
    for (int i = PIPE_STDOUT; i <= PIPE_STDERR; i++)
        if (pipes[i][1] >= 0 && (dup2(pipes[i][1], STDOUT_FILENO + i) < 0 ||
                                 fchown(pipes[i][1], account->uid, (gid_t)-1) < 0))
            return error_from_errno(err, "cannot connect its output");
    return 0;
}

/* Returns only on failure. */
static void command_execute(struct arena *arena, const struct launch *launch,
                            const struct invocation *invocation, struct child_fault *fault)
{
    if (invocation->work_dir && chdir(invocation->work_dir) < 0) {
        error_from_errno(&fault->error, "cannot enter its work_dir");
        child_fault_concerns(fault, invocation->work_dir);
        return;
    }

    const char *folder =
        launch_is_isolated(launch) ? "" : layout_work(arena, launch->alloc_folder, launch->task);
    const char *program = command_find(arena, invocation->argv[0], folder, invocation->path);
    umask(TASK_UMASK);
    open_files_limit(launch->max_open_files);
    signals_reset();
    if (program)
        execve(program, invocation->argv, invocation->envp);
    exec_explain(program, program ? errno : ENOENT, &fault->error);
    child_fault_concerns(fault, invocation->argv[0]);
}

/* Into the task's folder, as its user. `neighbour` is the main process, for a script in a sandbox.
 */
static int child_settle(struct arena *arena, const struct launch *launch,
                        const struct account *account, int neighbour, struct child_fault *fault)
{
    struct error *err = &fault->error;
    int rc = neighbour >= 0 ? 0 : folders_grant(launch, account, err);

    if (!launch_is_isolated(launch)) {
        rc = rc < 0 ? rc : account_assume(account, err);
        return rc < 0 ? rc : folders_enter(launch, err);
    }
    rc = rc < 0 ? rc : account_assume_groups(account, err);
    if (rc == 0)
        rc = neighbour >= 0 ? sandbox_enter(neighbour, err)
                            : sandbox_create(arena, launch, account, fault);
    return rc < 0 ? rc : sandbox_seal(account, err);
}

/* A change of user would clear the signal, so this comes after. The parent may have died before,
 * which only the pipe can tell within a pid namespace. */
static void parent_follow(int verdict)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (poll(&(struct pollfd){.fd = verdict}, 1, 0) > 0)
        _exit(EXIT_NOT_EXECUTED);
}

/* Returns only on failure. */
static void child_run(const struct launch *launch, int neighbour, int pipes[N_PIPES][2],
                      struct child_fault *fault)
{
    SCOPED_ARENA arena = {0};
    struct error *err = &fault->error;
    struct account account;
    struct invocation invocation;

    if (account_choose(&arena, launch, geteuid(), &account, err) < 0) {
        child_fault_concerns(fault, launch->user);
        return;
    }
    umask(0);
    if (outputs_attach(pipes, &account, err) < 0 ||
        child_settle(&arena, launch, &account, neighbour, fault) < 0)
        return;
    parent_follow(pipes[PIPE_VERDICT][1]);
    if (invocation_build(&arena, launch, &account, &invocation, err) == 0)
        command_execute(&arena, launch, &invocation, fault);
}

static _Noreturn void child_main(const struct child_config *config, int cgroup_fault, int neighbour,
                                 int pipes[N_PIPES][2])
{
    struct child_fault fault = {0};

    mark_self(config->mark);
    setsid(); /* So that `kill 0` in the task cannot reach the shim. */
    descriptor_close(&pipes[PIPE_VERDICT][0]);
    if (config->beside)
        pipes[PIPE_STDERR][1] = pipes[PIPE_STDOUT][1];
    if (cgroup_fault != 0)
        error_set(&fault.error, EIO, "cannot enter its cgroup: %s", strerror(cgroup_fault));
    else
        child_run(config->launch, neighbour, pipes, &fault);
    _exit(write(pipes[PIPE_VERDICT][1], &fault, sizeof fault) < 0 ? EXIT_FAILURE
                                                                  : EXIT_NOT_EXECUTED);
}

static bool pipes_open(int pipes[N_PIPES][2], bool discards_output)
{
    for (int i = discards_output ? PIPE_VERDICT : 0; i < N_PIPES; i++)
        if (pipe2(pipes[i], O_CLOEXEC) < 0 || fcntl(pipes[i][0], F_SETFL, O_NONBLOCK) < 0)
            return false;
    return true;
}

bool child_has_own_pids(const struct launch *launch)
{
    return launch_is_isolated(launch) && !launch->shares_pids;
}

int child_start(const struct child_config *config, struct child *child, struct error *err)
{
    int pipes[N_PIPES][2] = {{-1, -1}, {-1, -1}, {-1, -1}};
    SCOPED_FD neighbour = -1;
    int cgroup_fault = 0;

    if (config->beside && launch_is_isolated(config->launch) &&
        sandbox_approach(config->beside, &neighbour, err) < 0)
        return -err->code;

    pid_t pid = pipes_open(pipes, config->launch->discards_output && !config->beside)
                    ? cgroup_fork(config->cgroup, &cgroup_fault)
                    : -1;
    if (pid == 0)
        child_main(config, cgroup_fault, neighbour, pipes);
    for (int i = 0; i < N_PIPES; i++) {
        descriptor_close(&pipes[i][1]);
        if (pid < 0)
            descriptor_close(&pipes[i][0]);
    }
    if (pid < 0)
        return error_from_errno(err, "cannot create its process");
    *child = (struct child){
        .pid = pid,
        .verdict = pipes[PIPE_VERDICT][0],
        .outputs = {pipes[PIPE_STDOUT][0], pipes[PIPE_STDERR][0]},
    };
    return 0;
}
