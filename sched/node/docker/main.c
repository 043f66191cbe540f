/* sched/node/docker/main.c: jobfs-docker, which stands between the daemon and a container engine.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sched/node/common/errand_side.h"
#include "sched/node/docker/commands.h"
#include "sched/node/docker/container.h"
#include "sched/node/shim/channel.h"
#include "sched/node/shim/commands.h"

#define EXIT_USAGE 2

int main(int argc, char **argv)
{
    SCOPED_ARENA arena = {0};
    struct launch launch;

    if (argc == 3 && strcmp(argv[1], "run") == 0 && channel_inherit(argv[2], SHIM_FD_END))
        return command_run();
    if (argc == 3 && strcmp(argv[1], "sweep") == 0 && chdir(argv[2]) == 0) {
        container_discard(NULL);
        return EXIT_SUCCESS;
    }
    if (argc == 3 && strcmp(argv[1], "exec") == 0 && errand_receive(&arena, &launch))
        return command_script(&launch, argv[2]);
    if (argc == 2 && strcmp(argv[1], "probe") == 0 && errand_receive(&arena, &launch))
        return command_probe(&launch);
    fprintf(stderr, "jobfs-docker " JOBFS_VERSION ": `jobfs mount` starts one for each container. "
                    "It is not run by hand.\n");
    return EXIT_USAGE;
}
