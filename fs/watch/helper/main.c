#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/watch/helper/helper.h"
#include "sched/node/common/descriptor.h"

#define EXIT_USAGE 2

int main(int argc, char **argv)
{
    struct stat input;

    if (argc > 1 && fstat(STDIN_FILENO, &input) == 0 && S_ISSOCK(input.st_mode)) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        descriptors_close_from(STDERR_FILENO + 1);
        if (argc == 2 && strcmp(argv[1], "ring") == 0)
            return ring_main();
        if (argc == 2 && strcmp(argv[1], "visit") == 0)
            return visit_main();
        if ((argc == 4 || argc == 5) && strcmp(argv[1], "folder") == 0)
            return folder_main(argv[2], argv[3], argv[4]);
    }
    fprintf(stderr, "jobfs-watch " JOBFS_VERSION ": `jobfs mount` starts it to read the folder of "
                    "--watch and to raise inotify events. It is not run by hand.\n");
    return EXIT_USAGE;
}
