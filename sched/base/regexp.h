/* sched/base/regexp.h: Go's regular expressions, on PCRE2. The library is jobfs_regexp.
 *
 * PCRE2 backtracks, so every step of a match is paid for, and the payer decides when it has taken
 * too long. A unit of cost is a few nanoseconds, or a byte of memory. Texts must be UTF-8. */
#pragma once

#include "sched/base/error.h"
#include "sched/base/text.h"

struct regexp_payer {
    bool (*pay)(void *context, size_t cost); /* False once nothing is left. */
    void *context;
};

/* NULL if it is no pattern, has back references, or was not paid for. */
struct regexp *regexp_compile(struct bytes pattern, struct regexp_payer payer);
void regexp_free(struct regexp *regexp); /* Takes NULL too. */

/* Says why regexp_compile() would fail, without quoting the pattern. */
int regexp_check(struct bytes pattern, struct regexp_payer payer, struct error *err);

/* Start with `{.text = text}`. */
struct regexp_search {
    struct bytes text;
    size_t start; /* Of the latest match. */
    size_t end;
    size_t next;
};

/* 1 for the next match, 0 if there is none, -E2BIG if the search costs too much. */
int regexp_next(struct regexp *regexp, struct regexp_search *search);

/* Appends `text` with every match replaced. In `replacement`, $1, $name and ${name} stand for
 * groups, and $$ for a dollar sign. Returns 0 or -E2BIG. */
int regexp_replace(struct regexp *regexp, struct bytes text, struct bytes replacement,
                   struct text *out);
