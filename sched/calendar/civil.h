/* sched/calendar/civil.h: the Gregorian calendar, for the years 1 to 99999.
 *
 * A day's number counts from 1970-01-01. A wall time is what a zone's clocks show, as seconds since
 * they showed the start of that day. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MINUTE_S 60
#define HOUR_S 3600
#define DAY_S INT64_C(86400)

/* Schedules and zones are followed from the start of 1900 to the end of 9999. */
#define CIVIL_FIRST_S INT64_C(-2208988800)
#define CIVIL_LAST_S INT64_C(253402300799)

enum { SUNDAY = 0, SATURDAY = 6, WEEK_DAYS = 7 };

struct civil {
    int year;
    int month; /* 1 to 12. */
    int day; /* From 1. */
    int second; /* Of the day. */
};

struct civil civil_of(int64_t wall_s);
int64_t civil_day_number(int year, int month, int day);
int civil_weekday(int64_t day_number);
int civil_month_days(int year, int month);

/* Rounds down, also below zero. */
int64_t floor_divide(int64_t dividend, int64_t divisor);
