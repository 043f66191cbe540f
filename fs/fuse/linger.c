#include "fs/fuse/linger.h"

#include <stddef.h>
#include <sys/param.h>

#define LINGER_NS 100000
#define AT_ONCE_NS 10000 /* A request this early was on its way, and says nothing. */
#define MISS_COST 4 /* A miss wastes about as much time as this many hits save. */
#define DEBT_FREE (2 * MISS_COST) /* Every run of requests ends in a miss. */
#define DEBT_MAX (10 * MISS_COST)

static void on_idle(uv_idle_t *idle)
{
    struct lingering *linger =
        (struct lingering *)((char *)idle - offsetof(struct lingering, idle));

    if (uv_hrtime() - linger->began_ns < LINGER_NS)
        return;
    uv_idle_stop(idle);
    linger->debt = MIN(linger->debt + MISS_COST, DEBT_MAX);
    if (linger->debt > DEBT_FREE)
        linger->n_to_skip = 1U << (linger->debt - DEBT_FREE) / MISS_COST;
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
    linger->began_ns = uv_hrtime();
    uv_idle_start(&linger->idle, on_idle);
}

void linger_end(struct lingering *linger)
{
    linger->n_to_skip -= linger->n_to_skip > 0;
    if (!uv_is_active((uv_handle_t *)&linger->idle))
        return;

    uint64_t waited_ns = uv_hrtime() - linger->began_ns;

    if (waited_ns >= LINGER_NS) /* Something else had the processor. */
        on_idle(&linger->idle);
    else if (waited_ns > AT_ONCE_NS && linger->debt > 0)
        linger->debt--;
    uv_idle_stop(&linger->idle);
}
