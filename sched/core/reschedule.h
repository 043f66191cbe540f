/* sched/core/reschedule.h: when a slot whose alloc failed gets another. */
#pragma once

#include "sched/core/records.h"

/* The wait after a failure at `failed_at_ms`, given the earlier ones that `failed` carries;
 * TIME_NEVER when the policy's attempts are used up. */
int64_t reschedule_delay_ms(const struct reschedule_policy *policy, const struct assignment *failed,
                            int64_t failed_at_ms);

/* Gives `replacement` the history of `failed` and this failure. An attempt is thus used only by an
 * alloc that was really placed, however long its slot was blocked. */
void reschedule_record(struct arena *arena, const struct reschedule_policy *policy,
                       const struct assignment *failed, struct reschedule_event event,
                       struct assignment *replacement);
