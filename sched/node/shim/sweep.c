/* sched/node/shim/sweep.c: ends what a dead shim left running. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "sched/base/fault_point.h"
#include "sched/node/common/cgroup.h"
#include "sched/node/common/layout.h"
#include "sched/node/common/process.h"
#include "sched/node/shim/channel.h"
#include "sched/node/shim/commands.h"
#include "sched/node/shim/container_sweep.h"

#define EMPTY_ROUNDS 3 /* One can miss a process on a host whose forks outrun the chase. */
#define CHASE_MAX_STEPS 1000
#define PAUSE_MAX_MS 1000

static bool is_of_attempt(const struct process *process, const void *context)
{
    const struct attempt_status *status = context;

    return (process->pid == status->pid && process->start_ticks == status->pid_start_ticks) ||
           (status->mark != 0 && process_mark(process->pid) == status->mark);
}

/* Whether it was still alive. */
static bool stray_kill(const struct process *stray, const struct attempt_status *status)
{
    /* A member proves that the group of this number is still the task's. */
    if (status->pid > 1 && stray->group == status->pid)
        kill(-status->pid, SIGKILL);
    process_signal(stray, SIGKILL);
    return !process_is_dead(stray);
}

/* A process that forks and exits without pause is gone by the time that a listing gets to it. But
 * its child has a newer pid, and looking is faster than forking, so this catches up with it. */
static bool newcomers_kill(pid_t seen, const struct attempt_status *status)
{
    bool has_living = false;
    pid_t newest = 0;

    for (int i = 0; i < CHASE_MAX_STEPS && (newest = process_newest_pid()) != seen; i++) {
        if (newest < seen) /* The pids have begun again, so the round proves nothing. */
            return true;
        while (seen < newest) {
            struct process process;

            if (process_read(++seen, &process) && is_of_attempt(&process, status))
                has_living |= stray_kill(&process, status);
        }
    }
    return has_living;
}

/* Whether any process was still alive. */
static bool strays_kill(const struct attempt_status *status)
{
    SCOPED_ARENA arena = {0};
    pid_t newest = process_newest_pid();
    struct processes strays = processes_find(&arena, is_of_attempt, status);
    bool has_living = false;

    for (size_t i = 0; i < strays.count; i++)
        has_living |= stray_kill(&strays.items[i], status);
    return newcomers_kill(newest, status) || has_living;
}

static void strays_end(const struct attempt_status *status)
{
    int pause_ms = 1;

    for (int n_empty = 0; n_empty < EMPTY_ROUNDS;) {
        if (!strays_kill(status)) {
            n_empty++;
            continue;
        }
        n_empty = 0;
        poll(NULL, 0, pause_ms);
        pause_ms = pause_ms * 2 < PAUSE_MAX_MS ? pause_ms * 2 : PAUSE_MAX_MS;
    }
}

/* The engine may be away for long. Meanwhile nothing should run, or be said to. */
static void container_end(int folder, int status_fd, struct attempt_status *status,
                          bool is_this_boot)
{
    if (status->phase != PHASE_ENDED) {
        status->phase = PHASE_STOPPING;
        status_store(status_fd, status);
        if (is_this_boot)
            strays_kill(status);
    }
    container_sweep(folder);
}

bool attempt_sweep(int folder, int status_fd, struct attempt_status *status)
{
    SCOPED_ARENA arena = {0};

    *status = (struct attempt_status){0};
    flock(status_fd, LOCK_EX);
    if (status_load(status_fd, status) == -ENODATA)
        return false;

    bool is_this_boot = strcmp(status->boot_id, host_boot_id()) == 0;
    /* A shim that lives without this lock holds the original of this file, and keeps its task. */
    bool is_copy = is_this_boot && status_has_shim(status);
    if (!is_copy && layout_has_container(folder))
        container_end(folder, status_fd, status, is_this_boot);
    if (is_this_boot && !is_copy) {
        struct cgroup group = cgroup_load(&arena, folder);

        if (status->phase != PHASE_ENDED)
            strays_end(status); /* Also those that have left the group. */
        cgroup_remove(&group, folder);
    }
    if (status->phase != PHASE_ENDED)
        status_end(status, is_this_boot ? OUTCOME_LOST : OUTCOME_INTERRUPTED);
    return true;
}

int command_sweep(void)
{
    struct channel channel = {.connection = -1};
    struct attempt_status status;
    struct wish wish;

    if (!attempt_sweep(AT_FDCWD, SHIM_FD_STATUS, &status))
        return EXIT_SUCCESS;
    FAULT_POINT("sweep-killed");
    /* No wish matters any more, but this finds the daemon that is waiting now. */
    while (channel_receive(&channel, &wish))
        continue;
    return channel_publish(&channel, &status, true) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
