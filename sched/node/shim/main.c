/* sched/node/shim/main.c: jobfs-shim, the process that stands between the daemon and a task. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sched/node/layout.h"
#include "sched/node/shim/commands.h"

#define EXIT_USAGE 2

/* Whatever the daemon or its parent left open must not outlive them here. */
static void descriptors_close_from(int first)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
#endif
    SCOPED_ARENA arena = {0};
    size_t n_open = 0;
    const int64_t *open_fds = folder_numbers(&arena, "/proc/self/fd", "", &n_open);

    for (size_t i = 0; i < n_open; i++)
        if (open_fds[i] >= first)
            close((int)open_fds[i]);
}

/* Keeps the descriptors below `end`, and gives the task none of them. */
static bool process_prepare(const char *folder, int end)
{
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    descriptors_close_from(end);
    for (int fd = SHIM_FD_STATUS; fd < end; fd++)
        if (fcntl(fd, F_SETFD, FD_CLOEXEC) < 0)
            return false;
    return chdir(folder) == 0;
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "run") == 0 && process_prepare(argv[2], SHIM_FD_END))
        return command_run();
    if (argc == 3 && strcmp(argv[1], "sweep") == 0 && process_prepare(argv[2], SHIM_FD_LAUNCH))
        return command_sweep();
    if (argc > 3 && strcmp(argv[1], "remove") == 0 && process_prepare(argv[2], SHIM_FD_STATUS))
        return command_remove(argv + 3, (size_t)argc - 3);
    fprintf(stderr,
            "jobfs-shim " JOBFS_VERSION ", protocol %d: `jobfs mount` starts one for each task. "
            "It is not run by hand.\n",
            PROTOCOL_VERSION);
    return EXIT_USAGE;
}
