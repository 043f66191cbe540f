#include "sched/core/reschedule.h"

#include <string.h>
#include <sys/param.h>

#include "sched/base/times.h"

/* Keeps the arithmetic in range where a policy sets no ceiling. */
#define DELAY_CEILING_MS (365 * DAY_MS)

static int attempts_used(const struct reschedule_policy *policy, const struct assignment *failed,
                         int64_t failed_at_ms)
{
    int used = 0;

    for (size_t i = 0; i < failed->n_reschedules; i++)
        used += failed_at_ms - failed->reschedules[i].failed_at_ms < policy->interval_ms;
    return used;
}

int64_t reschedule_delay_ms(const struct reschedule_policy *policy, const struct assignment *failed,
                            int64_t failed_at_ms)
{
    size_t n = failed->n_reschedules;

    if (!policy->unlimited && attempts_used(policy, failed, failed_at_ms) >= policy->attempts)
        return TIME_NEVER;
    if (n == 0 || policy->delay_function == DELAY_CONSTANT)
        return policy->delay_ms;

    const struct reschedule_event *last = &failed->reschedules[n - 1];
    int64_t ceiling_ms = policy->max_delay_ms ? policy->max_delay_ms : DELAY_CEILING_MS;
    /* An alloc that lasted longer than the longest delay starts the series afresh. */
    if (failed_at_ms - failed->created_at_ms > ceiling_ms)
        return policy->delay_ms;
    if (policy->delay_function == DELAY_EXPONENTIAL)
        return MIN(last->delay_ms * 2, ceiling_ms);

    bool has_pair = n >= 2 && last[-1].delay_ms <= last->delay_ms;
    return MIN(last->delay_ms + (has_pair ? last[-1].delay_ms : 0), ceiling_ms);
}

void reschedule_record(struct arena *arena, const struct reschedule_policy *policy,
                       const struct assignment *failed, struct reschedule_event event,
                       struct assignment *replacement)
{
    /* The Fibonacci series needs two; a limit needs those that may still count against it. */
    size_t n_needed =
        policy->unlimited ? 1 : (size_t)MAX(attempts_used(policy, failed, event.failed_at_ms), 1);
    size_t n_kept = MIN(failed->n_reschedules, n_needed);
    struct reschedule_event *events = arena_alloc(arena, n_kept + 1, sizeof *events);

    if (n_kept > 0)
        memcpy(events, failed->reschedules + failed->n_reschedules - n_kept,
               n_kept * sizeof *events);
    events[n_kept] = event;
    replacement->reschedules = events;
    replacement->n_reschedules = n_kept + 1;
}
