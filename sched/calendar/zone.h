/* sched/calendar/zone.h: a time zone, read from TZif data (RFC 9636). Pure; any bytes may be given.
 *
 * libc follows one zone for the whole process, and is told which through the environment. */
#pragma once

#include <stdint.h>

#include "sched/base/error.h"
#include "sched/base/text.h"

/* No zone is further from UTC, either way. */
#define ZONE_OFFSET_MAX_S (INT64_C(26) * 3600)

struct zone; /* Immutable, so threads may share it. */

extern const struct zone zone_utc;

/* A time during which a zone's clocks run evenly. The next one may have the same offset. */
struct zone_span {
    int64_t from_s; /* Seconds since 1970 in UTC; INT64_MIN for the first. */
    int64_t until_s; /* The start of the next, or TIME_NEVER. */
    int offset_s; /* The wall time less UTC. */
    const char *abbreviation; /* Letters, digits, "+" and "-". */
};

/* EINVAL if the data is damaged, or counts leap seconds. The result lives in `arena`. */
int zone_parse(struct arena *arena, struct bytes tzif, const struct zone **zone, struct error *err);

/* The span that holds `instant_s`, which is within a year of the range of civil.h. */
struct zone_span zone_span_at(const struct zone *zone, int64_t instant_s);

/* "2026-03-08 03:00:00 EDT", or "never" for TIME_NEVER. */
const char *zone_format(struct arena *arena, const struct zone *zone, int64_t instant_ms);

/* How pure code is given the zones of a machine. tzdata.h has one. */
struct zone_finder {
    const struct zone *(*find)(const char *name); /* NULL if there is none. */
    const char *(*suggest)(struct arena *arena, const char *name); /* A likely name, or NULL. */
};
