/* sched/base/random.h: a seeded generator, for identifiers and jitter. Not for secrets.
 *
 * Equal seeds give equal sequences, which is what lets a simulation replay. */
#pragma once

#include <stdint.h>

#include "sched/base/arena.h"

#define UUID_LENGTH 36

struct random {
    uint64_t state; /* The seed; any value will do. */
};

uint64_t random_next(struct random *random);
uint64_t random_below(struct random *random, uint64_t limit); /* `limit` is at least 1. */
const char *random_uuid(struct random *random, struct arena *arena);
const char *random_key(struct random *random, struct arena *arena); /* 16 hexadecimal digits. */
