#include "sched/node/shim/container_sweep.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sched/node/common/layout.h"

#define PROGRAM "jobfs-docker"

bool alloc_has_container(const char *alloc_folder)
{
    SCOPED_ARENA arena = {0};
    size_t n_attempts = 0;
    const char **attempts = layout_list_attempts(&arena, alloc_folder, &n_attempts);

    for (size_t i = 0; i < n_attempts; i++)
        if (access(arena_printf(&arena, "%s/" LAYOUT_CONTAINER, attempts[i]), F_OK) == 0)
            return true;
    return false;
}

static bool sweeper_run(int folder)
{
    SCOPED_ARENA arena = {0};
    int wait_status = -1;
    pid_t pid = fork();

    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (folder == AT_FDCWD || fchdir(folder) == 0)
            execl(layout_program(&arena, PROGRAM), PROGRAM, "sweep", ".", (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    return pid > 0 && waitpid(pid, &wait_status, 0) == pid && wait_status == 0;
}

void container_sweep(int folder)
{
    while (layout_has_container(folder) && !sweeper_run(folder))
        sleep(1);
}
