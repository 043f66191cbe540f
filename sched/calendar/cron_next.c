#include <assert.h>
#include <sys/param.h>

#include "sched/base/times.h"
#include "sched/calendar/civil.h"
#include "sched/calendar/cron.h"

/* The rarest day is February 29 on a given weekday, which can take this long to come again. */
#define WAIT_MAX_YEARS 40

static bool set_has(uint64_t set, int value)
{
    return set >> value & 1;
}

/* The least member from `value` on, or -1. */
static int set_next(uint64_t set, int value)
{
    return set >> value ? value + __builtin_ctzll(set >> value) : -1;
}

bool cron_is_due_every_hour(const struct cron *cron)
{
    return __builtin_popcountll(cron->hours) == 24;
}

struct month {
    int n_days;
    int first_weekday;
};

static int month_weekday(struct month month, int day)
{
    return (month.first_weekday + day - 1) % WEEK_DAYS;
}

/* It stays within the month. */
static int month_nearest_workday(struct month month, int day)
{
    assert(month.n_days >= 28);
    if (month_weekday(month, day) == SATURDAY)
        return day == 1 ? 3 : day - 1;
    if (month_weekday(month, day) == SUNDAY)
        return day == month.n_days ? day - 2 : day + 1;
    return day;
}

static uint64_t month_due_days(const struct cron *cron, struct month month)
{
    uint64_t due = 0;

    for (int day = 1; day <= month.n_days; day++) {
        int weekday = month_weekday(month, day);
        bool is_last = day == month.n_days;

        if (set_has(cron->days, day) || (is_last && cron->has_last_day) ||
            set_has(cron->weekdays[(day - 1) / WEEK_DAYS], weekday) ||
            (day + WEEK_DAYS > month.n_days && set_has(cron->last_weekdays, weekday)))
            due |= UINT64_C(1) << day;
        if (set_has(cron->workdays, day) || (is_last && cron->has_last_workday))
            due |= UINT64_C(1) << month_nearest_workday(month, day);
    }
    return due;
}

static bool year_is_due(const struct cron *cron, int year)
{
    int index = year - CRON_FIRST_YEAR;

    return !cron->has_years || (index >= 0 && set_has(cron->years[index / 64], index % 64));
}

/* The first second of a day from `from_s` on that is due, or -1. */
static int day_next_s(const struct cron *cron, int from_s)
{
    for (int at_s = from_s; at_s < DAY_S;) {
        int hour = at_s / HOUR_S;
        int minute = set_next(cron->minutes, at_s / MINUTE_S % 60);
        int second = set_next(cron->seconds, at_s % MINUTE_S);
        int minute_s = hour * HOUR_S + minute * MINUTE_S;

        if (!set_has(cron->hours, hour) || minute < 0)
            at_s = (hour + 1) * HOUR_S;
        else if (minute_s > at_s)
            at_s = minute_s;
        else if (second < 0)
            at_s = minute_s + MINUTE_S;
        else
            return minute_s + second;
    }
    return -1;
}

static int64_t month_next_s(const struct cron *cron, struct civil from)
{
    int64_t first_day = civil_day_number(from.year, from.month, 1);
    struct month month = {civil_month_days(from.year, from.month), civil_weekday(first_day)};
    uint64_t due = month_due_days(cron, month);

    for (int day = set_next(due, from.day); day >= 0; day = set_next(due, day + 1)) {
        int second = day_next_s(cron, day == from.day ? from.second : 0);

        if (second >= 0)
            return (first_day + day - 1) * DAY_S + second;
    }
    return TIME_NEVER;
}

int64_t cron_next_wall_s(const struct cron *cron, int64_t from_s)
{
    if (from_s > CIVIL_LAST_S)
        return TIME_NEVER;

    struct civil at = civil_of(MAX(from_s, CIVIL_FIRST_S));
    int last_year = cron->has_years ? CRON_LAST_YEAR : at.year + WAIT_MAX_YEARS;

    for (; at.year <= last_year; at = (struct civil){at.year + 1, 1, 1, 0}) {
        for (; at.month <= 12 && year_is_due(cron, at.year);
             at = (struct civil){at.year, at.month + 1, 1, 0}) {
            int64_t wall_s = set_has(cron->months, at.month) ? month_next_s(cron, at) : TIME_NEVER;

            if (wall_s != TIME_NEVER)
                return wall_s <= CIVIL_LAST_S ? wall_s : TIME_NEVER;
        }
    }
    return TIME_NEVER;
}
