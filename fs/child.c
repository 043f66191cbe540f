#include "fs/child.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sched/node/common/descriptor.h"
#include "sched/node/common/layout.h"

static void on_closed(uv_handle_t *handle)
{
    struct child *child = handle->data;

    descriptor_close(&child->socket);
    free(child);
}

static void on_exited(uv_process_t *process, int64_t status, int signal)
{
    const struct child *child = process->data;

    (void)status;
    (void)signal;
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

int child_start(const struct child_config *config, struct child **started, struct error *err)
{
    SCOPED_ARENA arena = {0};
    int ends[2];

    if (socketpair(AF_UNIX, config->socket_type | SOCK_CLOEXEC, 0, ends) < 0)
        return error_from_errno(err, "cannot start %s", config->program);

    SCOPED_FD far_end = ends[1];
    struct child *child = heap_alloc(1, sizeof *child);
    uv_stdio_container_t input = {.flags = UV_INHERIT_FD, .data.fd = far_end};
    uv_process_options_t options = {
        .exit_cb = on_exited,
        .file = layout_program(&arena, config->program),
        .args = argv_of(&arena, config->program, config->args),
        .cwd = "/",
        .flags = UV_PROCESS_DETACHED, /* The terminal's signals are for the daemon. */
        .stdio_count = 1,
        .stdio = &input,
    };

    *child =
        (struct child){.socket = ends[0], .on_exit = config->on_exit, .context = config->context};
    fcntl(child->socket, F_SETFL, O_NONBLOCK);

    int rc = uv_spawn(config->loop, &child->process, &options);

    child->process.data = child;
    if (rc < 0) {
        uv_close((uv_handle_t *)&child->process, on_closed);
        return error_set(err, -rc, "cannot run %s: %s", options.file, uv_strerror(rc));
    }
    *started = child;
    return 0;
}

void child_end(struct child **child)
{
    if (!*child)
        return;
    if (uv_is_active((uv_handle_t *)&(*child)->process))
        uv_process_kill(&(*child)->process, SIGKILL);
    uv_close((uv_handle_t *)&(*child)->process, on_closed);
    *child = NULL;
}
