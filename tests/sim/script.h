/* tests/sim/script.h: what script.c and assertions.c share. */
#pragma once

#include "tests/sim/world.h"

/* One line: a verb, a subject, and the rest. */
struct line {
    struct world *world;
    struct arena *arena;
    const char *verb;
    const char *subject;
    struct words rest;
    const char *text; /* The rest, joined. */
};

struct script_verb {
    const char *name;
    const char *usage;
    int (*run)(struct line *line); /* Returns an errno, or 0. */
};

extern const struct script_verb script_assertions[]; /* Ends with an empty row. */

const char *words_join(struct arena *arena, struct words words);
int64_t number_of(const char *text);
