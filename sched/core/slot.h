/* sched/core/slot.h: what state a slot is in, and what should go into it next. */
#pragma once

#include "sched/core/roster.h"
#include "sched/core/trouble.h"

enum slot_condition {
    SLOT_EMPTY, /* To be filled as soon as its turn and room allow. */
    SLOT_STARTING,
    SLOT_HEALTHY,
    SLOT_OUTDATED,
    SLOT_WORKING, /* Batch only, */
    SLOT_COMPLETE, /* like this one. */
    SLOT_UNHEALTHY,
    SLOT_FAILED,
};

enum slot_condition slot_condition(const struct roster *roster, const struct crew *crew,
                                   const struct slot *slot);

/* The slot's next alloc. */
struct refill {
    int version;
    const struct job_spec *spec;
    const struct group_spec *group;
    int64_t at_ms; /* 0 for at once, or TIME_NEVER. */
    bool is_reschedule; /* It uses an attempt of `policy`, after `delay_ms`. */
    struct reschedule_policy policy;
    int64_t delay_ms;
};

struct refill slot_refill(const struct roster *roster, const struct crew *crew,
                          const struct slot *slot);

/* Whether the slot may run the deployment's version: not beside canaries, nor after a failure. */
bool slot_may_update(const struct roster *roster, const struct crew *crew, const struct slot *slot);

/* Whether the slot's newest alloc failed, and nobody has said to go on. */
bool slot_has_failed(const struct roster *roster, const struct slot *slot);

/* Whether it is a gradual batch's failed slot that is to be retried on the same node. */
bool slot_is_pinned(const struct roster *roster, const struct crew *crew, const struct slot *slot);

/* When the slot stops taking a lane of a gradual batch: `stagger` after its alloc has ended.
 * TIME_NEVER while it has one, and 0 if it takes none. */
int64_t slot_lane_free_at_ms(const struct roster *roster, const struct crew *crew,
                             const struct slot *slot);

/* Whether the slot is in repair: its alloc failed or was taken away, and none is healthy yet. */
bool slot_is_in_repair(const struct slot *slot);

/* Whether the alloc cannot become one of the deployment's version in place. */
bool alloc_needs_replacing(const struct roster *roster, const struct crew *crew,
                           const struct alloc *alloc);

/* Whether it has not yet got through a rolling restart that was asked for. */
bool alloc_awaits_restart(const struct roster *roster, const struct alloc *alloc);

/* Whether a restart for stale files took down a healthy alloc, and nothing in the slot has been
 * healthy since. That outlives the alloc, unless a scale or a pause has ended it. */
bool slot_is_down_for_refresh(const struct slot *slot);
bool alloc_passes_refresh_on(const struct alloc *last);

/* Whether the verb retry has a failed slot, a stuck alloc or a back-off to act on. */
bool roster_has_back_off(const struct roster *roster);
