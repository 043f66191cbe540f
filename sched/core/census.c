#include "sched/core/census.h"

#include <string.h>
#include <uthash.h>

/* The one that holds the text, or else the free one that would. */
static size_t *census_bucket(const struct census *census, const char *text)
{
    unsigned hash = 0;

    HASH_FNV(text, strlen(text), hash);
    for (;; hash++) {
        size_t *bucket = &census->buckets[hash & (census->n_buckets - 1)];

        if (*bucket == 0 || strcmp(census->entries[*bucket - 1].text, text) == 0)
            return bucket;
    }
}

size_t census_index(struct arena *arena, struct census *census, const char *text)
{
    if (2 * census->n_entries == census->n_buckets) {
        census->n_buckets = census->n_buckets ? 4 * census->n_buckets : 8;
        census->buckets = arena_alloc(arena, census->n_buckets, sizeof *census->buckets);
        for (size_t i = 0; i < census->n_entries; i++)
            *census_bucket(census, census->entries[i].text) = i + 1;
    }

    size_t *bucket = census_bucket(census, text);
    if (*bucket == 0) {
        *ARENA_PUSH(arena, census->entries, census->n_entries) = (struct census_entry){text, 0};
        *bucket = census->n_entries;
    }
    return *bucket - 1;
}

void census_add(struct arena *arena, struct census *census, const char *text)
{
    size_t index = census_index(arena, census, text);

    census->entries[index].count++;
}
