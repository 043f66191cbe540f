/* sched/calendar/schedule.h: when crons fire in a zone. Pure, and takes microseconds.
 *
 * A tick fires when the zone's clocks first reach or pass its time. So a time that they repeat
 * fires once, the first time, and all that they skip fires as one tick at the end of the gap.
 * A cron that is due in every hour keeps its rhythm instead: it fires whenever the clocks show one
 * of its times, and only then. */
#pragma once

#include "sched/calendar/cron.h"
#include "sched/calendar/zone.h"

/* The first tick of any of the crons strictly after `after_ms`, or TIME_NEVER. Ticks are whole
 * seconds, and are the same from wherever one asks. */
int64_t schedule_next_ms(const struct cron *const *crons, size_t n_crons, const struct zone *zone,
                         int64_t after_ms);
