/* sched/base/suggest.h: "did you mean". */
#pragma once

#include <stddef.h>

/* Start with `{.word = typed}`, offer every known name, and read `best`. */
struct suggestion {
    const char *word;
    const char *best; /* The nearest name that is a likely slip away, or NULL. Borrowed. */
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *name);

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. SIZE_MAX when either word
 * is too long to be a name. */
size_t edit_distance(const char *a, const char *b);
