/* sched/node/shim/main.c: jobfs-shim, the process that stands between the daemon and a task. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sched/node/descriptor.h"
#include "sched/node/shim/commands.h"

#define EXIT_USAGE 2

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
