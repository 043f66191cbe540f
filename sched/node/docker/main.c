/* sched/node/docker/main.c: jobfs-docker, which stands between the daemon and a container engine.
 */
#include <stdio.h>
#include <string.h>

#include "sched/node/docker/commands.h"
#include "sched/node/errand_side.h"

#define EXIT_USAGE 2

int main(int argc, char **argv)
{
    SCOPED_ARENA arena = {0};
    struct launch launch;

    if (argc == 2 && strcmp(argv[1], "probe") == 0 && errand_receive(&arena, &launch))
        return command_probe(&launch);
    fprintf(stderr, "jobfs-docker " JOBFS_VERSION ": `jobfs mount` starts one for each container. "
                    "It is not run by hand.\n");
    return EXIT_USAGE;
}
