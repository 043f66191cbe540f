#include "sched/node/spawner.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

#include "sched/base/arena.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/handover.h"
#include "sched/node/common/protocol.h"

#define INHERITED_MAX (SHIM_FD_END - SHIM_FD_STATUS)
#define ARGUMENT_ROOM_BYTES 256

struct awaited {
    pid_t pid;
    void (*done)(void *context);
    void *context;
    struct awaited *next;
};

struct spawner {
    uv_signal_t sigchld;
    char *shim_path;
    struct awaited *awaited;
    int nursery; /* The connection to it, or -1. */
};

const char *program_name(enum program program)
{
    static const char *const names[] = {"jobfs-shim", "jobfs-aide", "jobfs-docker"};

    return names[program];
}

int64_t spawner_original_file_limit(void)
{
    static struct rlimit original;

    if (original.rlim_cur == 0 && getrlimit(RLIMIT_NOFILE, &original) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){original.rlim_max, original.rlim_max});
    return (int64_t)original.rlim_cur;
}

/* Takes it out of the list if it has ended. */
static bool awaited_reap(struct awaited **link)
{
    struct awaited awaited = **link;

    if (waitpid(awaited.pid, NULL, WNOHANG) == 0)
        return false;
    free(*link);
    *link = awaited.next;
    if (awaited.done)
        awaited.done(awaited.context);
    return true;
}

static void on_sigchld(uv_signal_t *handle, int number)
{
    struct spawner *spawner = handle->data;

    (void)number;
    for (struct awaited **link = &spawner->awaited; *link;)
        if (!awaited_reap(link))
            link = &(*link)->next;
}

void spawner_await(struct spawner *spawner, pid_t pid, void (*done)(void *context), void *context)
{
    struct awaited *awaited = heap_alloc(1, sizeof *awaited);

    *awaited = (struct awaited){pid, done, context, spawner->awaited};
    spawner->awaited = awaited;
    awaited_reap(&spawner->awaited);
}

int spawner_open(uv_loop_t *loop, const char *shim_path, struct spawner **spawner,
                 struct error *err)
{
    if (access(shim_path, X_OK) < 0)
        return error_from_errno(err, "cannot run %s, which tasks need", shim_path);

    struct spawner *opened = heap_alloc(1, sizeof *opened);
    int rc = uv_signal_init(loop, &opened->sigchld);
    if (rc < 0) {
        free(opened);
        return error_set(err, -rc, "cannot watch for child processes: %s", uv_strerror(rc));
    }
    opened->sigchld.data = opened;
    opened->nursery = -1;
    opened->shim_path = heap_strdup(shim_path);
    uv_signal_start(&opened->sigchld, on_sigchld, SIGCHLD);
    spawner_original_file_limit();
    *spawner = opened;
    return 0;
}

static void spawner_free(uv_handle_t *handle)
{
    struct spawner *spawner = handle->data;
    struct awaited *awaited = NULL;
    struct awaited *next = NULL;

    LL_FOREACH_SAFE (spawner->awaited, awaited, next)
        free(awaited);
    free(spawner->shim_path);
    free(spawner);
}

void spawner_close(struct spawner *spawner)
{
    descriptor_close(&spawner->nursery);
    uv_close((uv_handle_t *)&spawner->sigchld, spawner_free);
}

static pid_t shim_spawn(const char *path, char *const *argv,
                        const posix_spawn_file_actions_t *actions)
{
    posix_spawnattr_t attributes;
    sigset_t all;
    pid_t pid = 0;

    /* Blocked from the first instant, a signal meant for the daemon's group cannot hit the shim. */
    memset(&all, 0xff, sizeof all); /* sigfillset() skips two that glibc would then ignore. */
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    int code = posix_spawn(&pid, path, actions, &attributes, argv, (char *[]){NULL});
    posix_spawnattr_destroy(&attributes);
    return code == 0 ? pid : -code;
}

static const char *program_path(struct arena *arena, const char *shim_path, enum program program)
{
    if (program == PROGRAM_SHIM)
        return shim_path;
    return arena_printf(arena, "%s/%s", dirname(arena_strdup(arena, shim_path)),
                        program_name(program));
}

static char *const *argv_build(struct arena *arena, enum program program, const char *const *args)
{
    const char **argv = NULL;
    size_t count = 0;

    *ARENA_PUSH(arena, argv, count) = program_name(program);
    do
        *ARENA_PUSH(arena, argv, count) = *args;
    while (*args++);
    return (char *const *)argv;
}

pid_t spawner_start(struct spawner *spawner, enum program program, const char *const *args,
                    const int *fds, size_t n_fds)
{
    SCOPED_ARENA arena = {0};
    posix_spawn_file_actions_t actions;
    int lifted[INHERITED_MAX] = {-1, -1, -1};
    int code = 0;

    posix_spawn_file_actions_init(&actions);
    for (size_t i = 0; i < n_fds && i < INHERITED_MAX && code == 0; i++) {
        /* A low descriptor might be overwritten before its own turn. */
        if (fds[i] < SHIM_FD_END && (lifted[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, SHIM_FD_END)) < 0)
            code = errno;
        else
            code = posix_spawn_file_actions_adddup2(&actions, lifted[i] < 0 ? fds[i] : lifted[i],
                                                    SHIM_FD_STATUS + (int)i);
    }
    if (code == 0)
        code = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO && code == 0; fd++)
        code = posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, fd);

    pid_t pid = code == 0 ? shim_spawn(program_path(&arena, spawner->shim_path, program),
                                       argv_build(&arena, program, args), &actions)
                          : -code;
    posix_spawn_file_actions_destroy(&actions);
    for (size_t i = 0; i < INHERITED_MAX; i++)
        descriptor_close(&lifted[i]);
    return pid;
}

static int nursery_start(struct spawner *spawner)
{
    SCOPED_ARENA arena = {0};
    const char *args[] = {"nursery", arena_printf(&arena, "%*s", ARGUMENT_ROOM_BYTES, ""), NULL};
    int ends[2];

    descriptor_close(&spawner->nursery);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;

    SCOPED_FD far_end = ends[1];
    pid_t pid = spawner_start(spawner, PROGRAM_SHIM, args, &far_end, 1);
    if (pid < 0) {
        close(ends[0]);
        return pid;
    }
    spawner->nursery = ends[0];
    spawner_await(spawner, pid, NULL, NULL);
    return 0;
}

pid_t spawner_start_shim(struct spawner *spawner, const char *folder, const int *fds)
{
    int rc = spawner->nursery < 0 ? -EPIPE : handover_send(spawner->nursery, folder, fds);

    if ((rc == -EPIPE || rc == -ECONNRESET) && nursery_start(spawner) == 0)
        rc = handover_send(spawner->nursery, folder, fds);
    if (rc == 0)
        return 0;
    return spawner_start(spawner, PROGRAM_SHIM, (const char *[]){"run", folder, NULL}, fds,
                         HANDOVER_FDS);
}
