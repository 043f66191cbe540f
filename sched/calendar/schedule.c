#include "sched/calendar/schedule.h"

#include <sys/param.h>

#include "sched/base/times.h"
#include "sched/calendar/civil.h"

/* The latest wall time that the clocks have shown. After being set back, they are behind it. */
static int64_t wall_reached_s(const struct zone *zone, int64_t instant_s)
{
    int64_t reached_s = INT64_MIN;

    for (int64_t at_s = instant_s;;) {
        struct zone_span span = zone_span_at(zone, at_s);

        reached_s = MAX(reached_s, at_s + span.offset_s);
        if (span.from_s <= reached_s - ZONE_OFFSET_MAX_S)
            return reached_s;
        at_s = span.from_s - 1;
    }
}

/* When the clocks first show `wall_s` or a later time. */
static int64_t instant_reaching_s(const struct zone *zone, int64_t wall_s)
{
    for (int64_t at_s = wall_s - ZONE_OFFSET_MAX_S;;) {
        struct zone_span span = zone_span_at(zone, at_s);

        if (wall_s - span.offset_s < span.until_s)
            return MAX(at_s, wall_s - span.offset_s);
        at_s = span.until_s;
    }
}

static int64_t appointment_next_s(const struct cron *cron, const struct zone *zone, int64_t after_s)
{
    int64_t wall_s = cron_next_wall_s(cron, wall_reached_s(zone, after_s) + 1);

    return wall_s == TIME_NEVER ? TIME_NEVER : instant_reaching_s(zone, wall_s);
}

static int64_t rhythm_next_s(const struct cron *cron, const struct zone *zone, int64_t after_s)
{
    for (int64_t at_s = after_s + 1;;) {
        struct zone_span span = zone_span_at(zone, at_s);
        int64_t wall_s = cron_next_wall_s(cron, at_s + span.offset_s);

        if (wall_s != TIME_NEVER && wall_s - span.offset_s < span.until_s)
            return wall_s - span.offset_s;
        if (span.until_s > CIVIL_LAST_S)
            return TIME_NEVER;

        /* Passes over the spans in which no offset could make anything due. */
        wall_s = cron_next_wall_s(cron, span.until_s - ZONE_OFFSET_MAX_S);
        if (wall_s == TIME_NEVER)
            return TIME_NEVER;
        at_s = MAX(span.until_s, wall_s - ZONE_OFFSET_MAX_S);
    }
}

int64_t schedule_next_ms(const struct cron *const *crons, size_t n_crons, const struct zone *zone,
                         int64_t after_ms)
{
    int64_t after_s = MAX(floor_divide(after_ms, SECOND_MS), CIVIL_FIRST_S);
    int64_t next_s = TIME_NEVER;

    for (size_t i = 0; i < n_crons && after_s < CIVIL_LAST_S; i++) {
        int64_t tick_s = cron_is_due_every_hour(crons[i])
                             ? rhythm_next_s(crons[i], zone, after_s)
                             : appointment_next_s(crons[i], zone, after_s);

        next_s = MIN(next_s, tick_s);
    }
    return next_s > CIVIL_LAST_S ? TIME_NEVER : next_s * SECOND_MS;
}
