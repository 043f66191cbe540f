/* sched/base/times.h: durations and instants as text. Reads no clock.
 *
 * An instant is milliseconds since 1970 in UTC; 0 means "not yet". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sched/base/arena.h"

#define TIME_NEVER INT64_MAX
#define NS_PER_MS INT64_C(1000000)
#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

static inline int64_t time_min(int64_t a_ms, int64_t b_ms)
{
    return a_ms < b_ms ? a_ms : b_ms;
}

static inline int64_t time_max(int64_t a_ms, int64_t b_ms)
{
    return a_ms > b_ms ? a_ms : b_ms;
}

/* Go's spelling, which job files use: "90s", "1h30m", "1.5h", "-250ms", "0". */
bool duration_parse(const char *string, int64_t *duration_ns);

/* The two largest units: "250ms", "1.5s", "9m48s", "2h", "3d4h". Negative counts as zero. */
const char *duration_format(struct arena *arena, int64_t duration_ms);

/* "2026-01-31T09:30:00.250Z" */
const char *instant_format(struct arena *arena, int64_t instant_ms);
