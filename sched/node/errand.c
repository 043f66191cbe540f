#include "sched/node/errand.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sched/node/common/descriptor.h"

#define ANSWER_MAX_BYTES ((size_t)16 * 1024 * 1024)

struct errand {
    struct errand_config config;
    uv_timer_t timer;
    uv_poll_t poll;
    int n_open_handles;
    int pipe; /* -1, and `poll` unused, if the child could not be started. */
    pid_t pid; /* Or a negative errno. */
    struct text received;
};

static void handle_closed(uv_handle_t *handle)
{
    struct errand *errand = handle->data;

    if (--errand->n_open_handles > 0)
        return;
    text_release(&errand->received);
    free(errand);
}

/* The child is not reaped before this, so its pid is still its own. */
static void errand_close(struct errand *errand, bool ends_child)
{
    if (errand->pid > 0 && ends_child) {
        kill(errand->pid, SIGTERM);
        kill(errand->pid, SIGCONT);
    }
    if (errand->pid > 0) {
        spawner_await(errand->config.spawner, errand->pid, NULL, NULL);
        uv_close((uv_handle_t *)&errand->poll, handle_closed);
    }
    descriptor_close(&errand->pipe);
    uv_close((uv_handle_t *)&errand->timer, handle_closed);
}

static void errand_fail(struct errand *errand, int code, const char *note)
{
    errand_close(errand, true);
    errand->config.done(errand->config.context, &(struct answer){.fault = {code, note, ""}});
}

static void errand_finish(struct errand *errand)
{
    SCOPED_ARENA arena = {0};
    struct answer answer;

    if (!answer_decode(&arena, text_bytes(&errand->received), &answer)) {
        errand_fail(errand, EIO, "a helper process ended without an answer");
        return;
    }
    errand_close(errand, false);
    errand->config.done(errand->config.context, &answer);
}

static void on_readable(uv_poll_t *handle, int result, int events)
{
    struct errand *errand = handle->data;
    char chunk[16384];
    ssize_t length = read(errand->pipe, chunk, sizeof chunk);

    (void)result;
    (void)events;
    if (length > 0)
        text_append(&errand->received, chunk, (size_t)length);
    if (errand->received.length > ANSWER_MAX_BYTES)
        errand_fail(errand, E2BIG, "the answer of a helper process is too large");
    else if (length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR))
        errand_finish(errand);
}

static void on_timer(uv_timer_t *handle)
{
    SCOPED_ARENA arena = {0};
    struct errand *errand = handle->data;

    if (errand->pid > 0)
        errand_fail(errand, ETIMEDOUT, "it took too long");
    else
        errand_fail(errand, EIO,
                    arena_printf(&arena, "cannot start %s: %s",
                                 program_name(errand->config.program), strerror(-errand->pid)));
}

static pid_t child_start(struct errand *errand, const struct launch *launch)
{
    const struct errand_config *config = &errand->config;
    SCOPED_FD launch_fd = launch_open(launch);
    int ends[2];

    if (launch_fd < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return -errno;

    SCOPED_FD far_end = ends[1];
    errand->pipe = ends[0];
    return spawner_start(config->spawner, config->program,
                         (const char *[]){config->verb, config->folder, NULL},
                         (int[]){launch_fd, far_end}, 2);
}

struct errand *errand_start(const struct errand_config *config, const struct launch *launch)
{
    struct errand *errand = heap_alloc(1, sizeof *errand);

    *errand = (struct errand){.config = *config, .n_open_handles = 1, .pipe = -1};
    errand->pid = child_start(errand, launch);
    uv_timer_init(config->loop, &errand->timer);
    errand->timer.data = errand;
    uv_timer_start(&errand->timer, on_timer, errand->pid > 0 ? (uint64_t)config->limit_ms : 0, 0);
    if (errand->pid > 0) {
        errand->n_open_handles++;
        uv_poll_init(config->loop, &errand->poll, errand->pipe);
        errand->poll.data = errand;
        uv_poll_start(&errand->poll, UV_READABLE, on_readable);
    }
    return errand;
}

void errand_cancel(struct errand **errand)
{
    if (*errand)
        errand_close(*errand, true);
    *errand = NULL;
}
