#include "sched/node/remover.h"

#include <stdlib.h>
#include <string.h>

#include "sched/base/arena.h"

#define BATCH_MAX 256
#define RETRY_MS 1000
#define REST_MS 100 /* Between small batches, or each step of a rollout would start a process. */

struct remover {
    uv_timer_t timer;
    struct spawner *spawner;
    const char *verb;
    char *folder;
    void (*on_idle)(void *context);
    void *context;
    struct arena arena; /* Of the ids. */
    const char **ids;
    size_t n_ids;
    size_t n_taken;
    bool is_running;
    uint64_t rests_until_ms; /* On the loop's clock. */
};

static void on_timer(uv_timer_t *timer);

static void batch_plan(struct remover *remover)
{
    uint64_t now_ms = uv_now(remover->timer.loop);
    bool rests = now_ms < remover->rests_until_ms && remover->n_ids < BATCH_MAX;

    uv_timer_start(&remover->timer, on_timer, rests ? remover->rests_until_ms - now_ms : 0, 0);
}

static void batch_done(void *context)
{
    struct remover *remover = context;

    remover->is_running = false;
    if (remover->n_ids > 0)
        batch_plan(remover);
    else
        remover->on_idle(remover->context);
}

static pid_t batch_start(struct remover *remover)
{
    size_t n_left = remover->n_ids - remover->n_taken;
    size_t count = n_left < BATCH_MAX ? n_left : BATCH_MAX;
    const char *args[BATCH_MAX + 3] = {remover->verb, remover->folder};

    memcpy(args + 2, remover->ids + remover->n_taken, count * sizeof *args);
    pid_t pid = spawner_start(remover->spawner, PROGRAM_SHIM, args, NULL, 0);
    if (pid < 0)
        return pid;
    remover->n_taken += count;
    if (count == n_left) {
        arena_release(&remover->arena);
        remover->ids = NULL;
        remover->n_ids = remover->n_taken = 0;
    }
    return pid;
}

static void on_timer(uv_timer_t *timer)
{
    struct remover *remover = timer->data;
    pid_t pid = batch_start(remover);

    if (pid < 0) {
        uv_timer_start(timer, on_timer, RETRY_MS, 0);
        return;
    }
    remover->is_running = true;
    remover->rests_until_ms = uv_now(timer->loop) + REST_MS;
    spawner_await(remover->spawner, pid, batch_done, remover);
}

struct remover *remover_open(uv_loop_t *loop, struct spawner *spawner, const char *verb,
                             const char *allocs_folder, void (*on_idle)(void *context),
                             void *context)
{
    struct remover *remover = heap_alloc(1, sizeof *remover);

    *remover = (struct remover){.spawner = spawner,
                                .verb = verb,
                                .folder = heap_strdup(allocs_folder),
                                .on_idle = on_idle,
                                .context = context};
    uv_timer_init(loop, &remover->timer);
    remover->timer.data = remover;
    return remover;
}

static void remover_free(uv_handle_t *handle)
{
    struct remover *remover = handle->data;

    arena_release(&remover->arena);
    free(remover->folder);
    free(remover);
}

void remover_close(struct remover *remover)
{
    /* Or what waits out a rest, secrets too, would stay on the disk until the next daemon. */
    if (remover->n_ids > 0 && remover->rests_until_ms > 0)
        batch_start(remover);
    uv_close((uv_handle_t *)&remover->timer, remover_free);
}

void remover_add(struct remover *remover, const char *alloc_id)
{
    if (remover_is_idle(remover))
        batch_plan(remover);
    *ARENA_PUSH(&remover->arena, remover->ids, remover->n_ids) =
        arena_strdup(&remover->arena, alloc_id);
}

bool remover_is_idle(const struct remover *remover)
{
    return !remover->is_running && remover->n_ids == 0;
}
