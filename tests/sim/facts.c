#include <string.h>

#include "tests/sim/world.h"

struct fact {
    const char *key;
    int value;
    UT_hash_handle hh;
};

int fact_get(const struct world *world, const char *key)
{
    struct fact *fact = NULL;

    HASH_FIND_STR(world->facts, key, fact);
    return fact ? fact->value : 0;
}

void fact_set(struct world *world, const char *key, int value)
{
    struct fact *fact = NULL;

    HASH_FIND_STR(world->facts, key, fact);
    if (!fact) {
        fact = arena_alloc(&world->arena, 1, sizeof *fact);
        fact->key = arena_strdup(&world->arena, key);
        HASH_ADD_KEYPTR(hh, world->facts, fact->key, strlen(key), fact);
    }
    fact->value = value;
}

void facts_release(struct world *world)
{
    HASH_CLEAR(hh, world->facts);
}
