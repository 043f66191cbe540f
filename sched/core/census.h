/* sched/core/census.h: counts by text: how many nodes each cause ruled out, or how many allocs have
 * each value of a property. */
#pragma once

#include "sched/base/arena.h"

/* Zeroed means empty. Entries are in the order of their first mention, and borrow their texts. */
struct census {
    struct census_entry {
        const char *text;
        int count;
    } * entries;
    size_t n_entries;
    size_t *buckets; /* A hash table of each entry's index plus 1, at most half full. */
    size_t n_buckets;
};

/* The entry's index; a new entry counts 0. */
size_t census_index(struct arena *arena, struct census *census, const char *text);
void census_add(struct arena *arena, struct census *census, const char *text);
