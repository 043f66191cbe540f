#include "fs/fuse/linger.h"

#include <stddef.h>

#define LINGER_NS 100000
#define MISSES_FREE 2 /* Every run of requests ends in one. */
#define MISSES_MAX 8

static void on_idle(uv_idle_t *idle)
{
    struct lingering *linger =
        (struct lingering *)((char *)idle - offsetof(struct lingering, idle));

    if (uv_hrtime() < linger->until_ns)
        return;
    uv_idle_stop(idle);
    linger->n_misses += linger->n_misses < MISSES_MAX;
    linger->n_to_skip = linger->n_misses > MISSES_FREE ? 1U << (linger->n_misses - MISSES_FREE) : 0;
}

void linger_open(struct lingering *linger, uv_loop_t *loop)
{
    *linger = (struct lingering){0};
    uv_idle_init(loop, &linger->idle);
}

void linger_begin(struct lingering *linger)
{
    if (linger->n_to_skip > 0)
        return;
    linger->until_ns = uv_hrtime() + LINGER_NS;
    uv_idle_start(&linger->idle, on_idle);
}

void linger_end(struct lingering *linger)
{
    linger->n_to_skip -= linger->n_to_skip > 0;
    if (uv_is_active((uv_handle_t *)&linger->idle) && linger->n_misses > 0)
        linger->n_misses--;
    uv_idle_stop(&linger->idle);
}
