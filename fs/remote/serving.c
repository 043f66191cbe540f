#include "fs/remote/serving.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fs/child.h"
#include "fs/remote/protocol.h"
#include "sched/base/arena.h"
#include "sched/node/common/host.h"

#define START_PATIENCE_MS 20000
#define RESTART_GAP_MS 1000

struct serving {
    uv_timer_t timer;
    struct arena arena;
    const char **args;
    struct child *child; /* Or NULL. */
    int64_t started_at_ms;
    struct error complaint; /* The latest on stderr, which is not repeated. */
};

static void on_child_exit(void *context);

static int child_launch(struct serving *serving, struct error *err)
{
    struct child_config config = {serving->timer.loop, LOG_SERVER_PROGRAM, serving->args,
                                  SOCK_SEQPACKET,      on_child_exit,      serving};

    serving->started_at_ms = host_monotonic_ms();
    return child_start(&config, &serving->child, err);
}

/* What the child has said, if it has not been heard yet. */
static int child_hear(const struct child *child, struct error *err)
{
    char word[sizeof err->message] = "";

    if (recv(child->socket, word, sizeof word - 1, 0) <= 0)
        return error_set(err, ECHILD, LOG_SERVER_PROGRAM " has ended, or does not answer");
    return strcmp(word, LOG_SERVER_READY) == 0 ? 0 : error_set(err, EINVAL, "%s", word);
}

static void on_restart_due(uv_timer_t *timer);

static void restart_later(struct serving *serving, const struct error *err)
{
    int64_t wait_ms = serving->started_at_ms + RESTART_GAP_MS - host_monotonic_ms();

    if (strcmp(serving->complaint.message, err->message) != 0)
        fprintf(stderr, "jobfs: %s; other mounts cannot read this node's logs until it restarts\n",
                err->message);
    serving->complaint = *err;
    uv_timer_start(&serving->timer, on_restart_due, (uint64_t)MAX(wait_ms, 0), 0);
}

static void on_restart_due(uv_timer_t *timer)
{
    struct error err;

    if (child_launch(timer->data, &err) < 0)
        restart_later(timer->data, &err);
}

static void on_child_exit(void *context)
{
    struct serving *serving = context;
    struct error err;

    if (child_hear(serving->child, &err) == 0) {
        serving->complaint = (struct error){0};
        error_set(&err, ECHILD, LOG_SERVER_PROGRAM " has ended");
    }
    child_end(&serving->child);
    restart_later(serving, &err);
}

/* The child works in /. Links stay as they are, since a renewal may swap them. */
static const char *path_from_root(struct arena *arena, const char *path)
{
    char folder[PATH_MAX];

    if (*path == '/' || !getcwd(folder, sizeof folder))
        return arena_strdup(arena, path);
    return arena_printf(arena, "%s/%s", folder, path);
}

static const char **args_of(struct arena *arena, const struct serving_config *config)
{
    const char *args[] = {
        arena_strdup(arena, config->address),
        arena_strdup(arena, config->node),
        arena_strdup(arena, config->state_dir),
        path_from_root(arena, config->tls.ca),
        path_from_root(arena, config->tls.cert),
        path_from_root(arena, config->tls.key),
        NULL,
    };

    return arena_copy(arena, args, COUNT_OF(args), sizeof *args);
}

static int child_await(const struct child *child, struct error *err)
{
    struct pollfd word = {.fd = child->socket, .events = POLLIN};

    while (poll(&word, 1, START_PATIENCE_MS) < 0 && errno == EINTR)
        continue;
    return child_hear(child, err);
}

int serving_start(uv_loop_t *loop, const struct serving_config *config, struct serving **started,
                  struct error *err)
{
    struct serving *serving = heap_alloc(1, sizeof *serving);

    uv_timer_init(loop, &serving->timer);
    serving->timer.data = serving;
    serving->args = args_of(&serving->arena, config);

    int rc = child_launch(serving, err);

    rc = rc < 0 ? rc : child_await(serving->child, err);
    if (rc < 0)
        serving_stop(serving);
    else
        *started = serving;
    return rc;
}

static void on_closed(uv_handle_t *handle)
{
    struct serving *serving = handle->data;

    arena_release(&serving->arena);
    free(serving);
}

void serving_stop(struct serving *serving)
{
    if (!serving)
        return;
    child_end(&serving->child);
    uv_close((uv_handle_t *)&serving->timer, on_closed);
}
