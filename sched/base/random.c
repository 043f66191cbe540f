#include "sched/base/random.h"

#include <inttypes.h>

/* SplitMix64: no value repeats within its period of 2^64. */
uint64_t random_next(struct random *random)
{
    random->state += UINT64_C(0x9e3779b97f4a7c15);

    uint64_t mixed = random->state;
    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ (mixed >> 31);
}

uint64_t random_below(struct random *random, uint64_t limit)
{
    return random_next(random) % limit;
}

const char *random_key(struct random *random, struct arena *arena)
{
    return arena_printf(arena, "%016" PRIx64, random_next(random));
}

const char *random_uuid(struct random *random, struct arena *arena)
{
    const char *high = random_key(random, arena);
    const char *low = random_key(random, arena);

    return arena_printf(arena, "%.8s-%.4s-%.4s-%.4s-%.12s", high, high + 8, high + 12, low,
                        low + 4);
}
