/* sched/calendar/tzdata.h: this machine's zones, from $TZDIR or else /usr/share/zoneinfo.
 *
 * The only part of sched/calendar that does I/O. Any thread may call it, with any name. */
#pragma once

#include "sched/calendar/zone.h"

/* NULL if there is no such zone, or its file is damaged. "UTC" needs no file, and "Local" is
 * /etc/localtime. A zone that is found is read once, and lasts as long as the process. */
const struct zone *tzdata_find(const char *name);

/* The zone that a name may have been meant for, or NULL: "Europe/Berlin" for "berlin". */
const char *tzdata_suggest(struct arena *arena, const char *name);

extern const struct zone_finder tzdata_finder; /* These two. */
