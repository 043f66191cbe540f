/* sched/core/control.h: the grammars of the small control files. Messages begin "LINE:COL: ". */
#pragma once

#include <stdint.h>

#include "sched/base/error.h"
#include "sched/base/text.h"

/* One whole number up to JOB_COUNT_MAX, with blanks around it. EINVAL, or ERANGE. */
int count_parse(struct bytes text, int *count, struct error *err);

/* Nothing, or "deadline=DURATION". `*deadline_ms` is -1 for none. */
int drain_parse(struct bytes text, int64_t *deadline_ms, struct error *err);

/* A line of a ctl file. */
struct words {
    const char **items;
    size_t count;
};

/* Splits at blanks. Unprintable bytes are escaped, so that they match nothing and can be quoted. */
struct words words_split(struct arena *arena, struct bytes line);

/* A line with launch or dispatch: VERB [RUN] [KEY=VALUE...] [--payload FILE]. As in a shell, quotes
 * keep blanks in a word, and within double ones a backslash escapes a quote or itself. */
struct run_order {
    const char *name; /* These two may be NULL. */
    const char *payload_file;
    struct pair *meta;
    size_t n_meta;
};

int run_order_parse(struct arena *arena, struct bytes line, struct run_order *order,
                    struct error *err);

/* A number without sign that fits an int. */
bool number_parse(struct bytes digits, int *number);
