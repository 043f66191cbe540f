/* sched/node/machine/alloc_step.h: one step of an alloc_machine. Private to it and alloc_health.c.
 */
#pragma once

#include "sched/node/machine/alloc_machine.h"

struct step {
    struct alloc_machine *machine;
    const struct alloc *alloc;
    struct arena *arena;
    int64_t now_ms;
    int64_t wake_at_ms;
};

/* Whether `at_ms` has come; if not, the machine is woken then. */
static inline bool step_reaches(struct step *step, int64_t at_ms)
{
    if (at_ms > step->now_ms)
        step->wake_at_ms = time_min(step->wake_at_ms, at_ms);
    return at_ms <= step->now_ms;
}

static inline void step_note(struct step *step, const char *text)
{
    chronicle_add(&step->machine->events, step->now_ms, "%s", text);
}

/* When the alloc will have been going for `duration_ms`, unless it is frozen again. */
static inline int64_t alloc_age_at_ms(const struct report *report, int64_t duration_ms)
{
    return report->started_at_ms + report->frozen_total_ms + duration_ms;
}

/* Sets the report's `healthy`, `first_healthy_at_ms` and `overdue`. */
void alloc_health_follow(struct step *step, bool is_ending);
