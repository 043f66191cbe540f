/* sched/core/hindrance.h: what keeps an alloc from being healthy, other than a task that exits. */
#pragma once

#include "sched/core/model.h"

struct hindrance {
    enum hindrance_kind {
        HINDRANCE_NONE,
        HINDRANCE_ACTIVITY, /* A task does not run yet, and says why. */
        HINDRANCE_PRESTART, /* A prestart task has yet to end. */
        HINDRANCE_CHECK, /* The worst of those that count for its health and do not pass. */
    } kind;
    const char *task; /* NULL for a check that belongs to no task. */
    const char *activity;
    const struct check_report *check;
};

/* None for an alloc that its node calls healthy. */
struct hindrance alloc_hindrance(const struct alloc *alloc);

/* Whether it is a check that has had a bad result, and not merely none yet. */
bool hindrance_is_failure(struct hindrance hindrance);

/* `check "alive" fails: HTTP status 503`, or NULL for none. Quotes no spec value and no output. */
const char *hindrance_phrase(struct arena *arena, struct hindrance hindrance);
