/* sched/calendar/zone_rule.h: the rule that ends a TZif file, and holds after its table. It is
 * written as POSIX's TZ, such as "EST5EDT,M3.2.0,M11.1.0". */
#pragma once

#include "sched/calendar/zone.h"

#define ABBREVIATION_SIGNS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+-"
#define ABBREVIATION_MAX_BYTES 16

struct zone_clock {
    int offset_s;
    const char *abbreviation;
};

struct zone_rule {
    struct zone_clock standard;
    struct zone_clock daylight; /* Without an abbreviation if the clocks never change. */
    struct yearly_change {
        enum {
            CHANGE_BY_WEEKDAY, /* M3.2.0 */
            CHANGE_BY_DAY, /* 0 to 365. */
            CHANGE_BY_COMMON_DAY, /* J1 to J365, which leave out February 29. */
        } form;
        int month;
        int week; /* 5 is the last. */
        int day;
        int second; /* By the clock in use before. It may lie days outside that day. */
    } start, end;
};

/* NULL if `text` is no such rule. */
const struct zone_rule *zone_rule_parse(struct arena *arena, const char *text);

struct zone_span zone_rule_span_at(const struct zone_rule *rule, int64_t instant_s);
