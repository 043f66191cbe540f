/* sched/node/unit/main.c: jobfs-tasks, the main process of the systemd unit in which tasks live.
 *
 * A unit's cgroup lasts as long as its main process, so this one sleeps, and outlasts every daemon.
 * Told to end, it has each shim stop its task, and waits for them. systemd cannot do that itself:
 * it would signal the tasks too, and knows neither their signals nor their timeouts. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sched/base/text.h"
#include "sched/node/common/cgroup_parent.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/process.h"
#include "sched/node/common/protocol.h"
#include "sched/node/common/readiness.h"

#define EXIT_USAGE 2
#define ROUND_MS 100

/* Tasks are in the same group where they have none of their own. */
static bool is_shim(struct arena *arena, pid_t pid)
{
    char name[32];

    file_read_start(AT_FDCWD, arena_printf(arena, "/proc/%d/comm", pid), name, sizeof name);
    return string_equal(name, "jobfs-shim\n") || string_equal(name, "jobfs-docker\n");
}

/* Returns how many there were. To a shim that is stopping, the signal means nothing more. */
static size_t shims_halt(const char *folder)
{
    SCOPED_ARENA arena = {0};
    struct pids members = {0};
    size_t n_shims = 0;

    pids_read(&arena, arena_printf(&arena, "%s/cgroup.procs", folder), &members);
    for (size_t i = 0; i < members.count; i++)
        if (is_shim(&arena, members.items[i]) && kill(members.items[i], SHIM_HALT_SIGNAL) == 0)
            n_shims++;
    return n_shims;
}

int main(int argc, char **argv)
{
    SCOPED_ARENA arena = {0};
    const char *folder = NULL;
    struct error err;
    sigset_t signals;
    int received = 0;

    if (argc != 2 || argv[1][0] == '-') {
        fprintf(stderr,
                "jobfs-tasks " JOBFS_VERSION ": jobfs-tasks.service starts it, with the name "
                "of its cgroup. It is not run by hand.\n");
        return EXIT_USAGE;
    }
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    if (cgroup_parent_set_up(&arena, argv[1], &folder, &err) < 0 ||
        readiness_notify("holding the tasks of jobfs", &err) < 0) {
        fprintf(stderr, "jobfs-tasks: %s\n", err.message);
        return EXIT_FAILURE;
    }
    sigwait(&signals, &received);

    size_t n_tasks = shims_halt(folder);
    while (shims_halt(folder) > 0)
        poll(NULL, 0, ROUND_MS);
    fprintf(stderr, "jobfs-tasks: stopped %zu task%s\n", n_tasks, plural((long long)n_tasks));
    return EXIT_SUCCESS;
}
