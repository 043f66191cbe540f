#include "fs/child.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sched/node/common/descriptor.h"
#include "sched/node/common/layout.h"

static void on_closed(uv_handle_t *handle)
{
    struct child *child = handle->data;

    descriptor_close(&child->socket);
    free(child);
}

static void on_sigchld(uv_signal_t *handle, int number)
{
    struct child *child = handle->data;

    (void)number;
    if (waitpid(child->pid, NULL, WNOHANG) == 0)
        return;
    child->has_exited = true;
    child->on_exit(child->context);
}

static char **argv_of(struct arena *arena, const char *program, const char *const *args)
{
    char **argv = NULL;
    size_t count = 0;

    *ARENA_PUSH(arena, argv, count) = arena_strdup(arena, program);
    do
        *ARENA_PUSH(arena, argv, count) = arena_strdup(arena, *args);
    while (*args++);
    return argv;
}

/* Returns an errno. uv_spawn() would fork, which holds the loop the longer the larger the heap is.
 */
static int spawn(const char *path, char **argv, int input, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all, none;

    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    /* The terminal's signals are for the daemon. */
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);

    int code = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);

    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO && code == 0; fd++)
        code = posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    code = code ? code : posix_spawn_file_actions_addchdir_np(&actions, "/");
    code = code ? code : posix_spawn(pid, path, &actions, &attributes, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return code;
}

int child_start(const struct child_config *config, struct child **started, struct error *err)
{
    SCOPED_ARENA arena = {0};
    int ends[2];

    if (socketpair(AF_UNIX, config->socket_type | SOCK_CLOEXEC, 0, ends) < 0)
        return error_from_errno(err, "cannot start %s", config->program);

    SCOPED_FD far_end = ends[1];
    struct child *child = heap_alloc(1, sizeof *child);
    const char *path = layout_program(&arena, config->program);

    *child =
        (struct child){.socket = ends[0], .on_exit = config->on_exit, .context = config->context};
    fcntl(child->socket, F_SETFL, O_NONBLOCK);
    uv_signal_init(config->loop, &child->sigchld);
    child->sigchld.data = child;
    uv_signal_start(&child->sigchld, on_sigchld, SIGCHLD);

    int code = spawn(path, argv_of(&arena, config->program, config->args), far_end, &child->pid);

    if (code != 0) {
        uv_close((uv_handle_t *)&child->sigchld, on_closed);
        return error_set(err, code, "cannot run %s: %s", path, strerror(code));
    }
    *started = child;
    return 0;
}

void child_end(struct child **child)
{
    if (!*child)
        return;
    if (!(*child)->has_exited)
        kill((*child)->pid, SIGKILL);
    uv_close((uv_handle_t *)&(*child)->sigchld, on_closed);
    *child = NULL;
}
