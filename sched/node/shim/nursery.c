/* sched/node/shim/nursery.c: forks a shim for each attempt that the daemon hands over.
 *
 * A fork of this small process spares each shim an exec, the dynamic linker, and a copy of the
 * daemon's descriptors, of which there is one for each task. It keeps nothing from one to the next,
 * and no shim depends on it. */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sched/node/common/descriptor.h"
#include "sched/node/common/handover.h"
#include "sched/node/shim/channel.h"
#include "sched/node/shim/commands.h"

#define FD_DAEMON SHIM_FD_STATUS

/* So that `ps` shows a shim as if it had been executed. A long folder is cut short. */
static void arguments_replace(char *verb, const char *end, const char *folder)
{
    memset(verb, 0, (size_t)(end - verb));

    char *rest = stpcpy(verb, "run") + 1;
    snprintf(rest, (size_t)(end - rest), "%s", folder);
}

/* The descriptors have arrived in rising order above FD_DAEMON, so none is overwritten too soon. */
static int shim_become(const struct handover *handover)
{
    for (int i = 0; i < HANDOVER_FDS; i++)
        if (dup2(handover->fds[i], SHIM_FD_STATUS + i) < 0)
            return EXIT_FAILURE;
    if (setsid() < 0 || signal(SIGCHLD, SIG_DFL) == SIG_ERR ||
        !channel_inherit(handover->folder, SHIM_FD_END))
        return EXIT_FAILURE;
    return command_run();
}

/* The daemon reads this exit record once the attempt's descriptors are closed. */
static void failure_record(const struct handover *handover, int code)
{
    char note[NOTE_BYTES];

    snprintf(note, sizeof note, "cannot set up its shim: %s", strerror(code));

    struct attempt_status status = status_unstarted(OUTCOME_UNSTARTED, note);
    status_store(handover->fds[0], &status);
}

int command_nursery(char *verb, char *room)
{
    const char *end = room + strlen(room) + 1;
    struct handover handover;

    memset(room, 0, strlen(room));
    /* Where this is installed, looking up a task's groups would load it, and two more, every time.
     * No lookup is made here: it might block, or keep a connection that the shims then share. */
    dlopen("libnss_systemd.so.2", RTLD_NOW);
    if (signal(SIGCHLD, SIG_IGN) == SIG_ERR) /* The kernel then reaps the shims. */
        return EXIT_FAILURE;
    while (handover_receive(FD_DAEMON, &handover)) {
        if (handover.fds[0] < 0)
            continue;

        pid_t pid = fork();
        if (pid == 0) {
            arguments_replace(verb, end, handover.folder);
            return shim_become(&handover);
        }
        if (pid < 0)
            failure_record(&handover, errno);
        for (size_t i = 0; i < HANDOVER_FDS; i++)
            descriptor_close(&handover.fds[i]);
    }
    return EXIT_SUCCESS;
}
