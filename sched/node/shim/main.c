/* sched/node/shim/main.c: jobfs-shim, the process that stands between the daemon and a task. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sched/node/shim/channel.h"
#include "sched/node/shim/commands.h"

#define EXIT_USAGE 2

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "run") == 0 && channel_inherit(argv[2], SHIM_FD_END))
        return command_run();
    if (argc == 3 && strcmp(argv[1], "nursery") == 0 && channel_inherit("/", SHIM_FD_LISTENER))
        return command_nursery(argv[1], argv[2]);
    if (argc == 3 && strcmp(argv[1], "sweep") == 0 && channel_inherit(argv[2], SHIM_FD_LAUNCH))
        return command_sweep();
    if (argc > 3 && strcmp(argv[1], "remove") == 0 && channel_inherit(argv[2], SHIM_FD_STATUS))
        return command_remove(argv + 3, (size_t)argc - 3);
    if (argc > 3 && strcmp(argv[1], "scrub") == 0 && channel_inherit(argv[2], SHIM_FD_STATUS))
        return command_scrub(argv + 3, (size_t)argc - 3);
    if (argc == 3 && strcmp(argv[1], "exec") == 0)
        return command_exec(argv[2]);
    fprintf(stderr,
            "jobfs-shim " JOBFS_VERSION ", protocol %d: `jobfs mount` starts one for each task. "
            "It is not run by hand.\n",
            PROTOCOL_VERSION);
    return EXIT_USAGE;
}
