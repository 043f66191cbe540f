/* sched/calendar/cron.h: schedules in Nomad's dialect of cron, which docs/runs.md describes. Pure.
 *
 * A cron knows only wall times (civil.h). schedule.h turns them into instants. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sched/base/arena.h"
#include "sched/base/error.h"

#define CRON_FIRST_YEAR 1970
#define CRON_LAST_YEAR 2099

/* Bit N of a set stands for the value N. */
struct cron {
    uint64_t seconds;
    uint64_t minutes;
    uint64_t hours;
    uint64_t months;
    uint64_t years[3]; /* Counted from CRON_FIRST_YEAR. */
    bool has_years; /* Else any year will do, also after CRON_LAST_YEAR. */

    /* A day is due if any of these names it. */
    uint64_t days;
    uint64_t workdays; /* 15W */
    bool has_last_day; /* L */
    bool has_last_workday; /* LW */
    uint64_t weekdays[5]; /* In the month's first seven days, its second seven, and so on. */
    uint64_t last_weekdays; /* 5L */
};

/* EINVAL unless `text` is a schedule that fires at some time, past or future. The message names the
 * field and the cause, and quotes nothing. The result lives in `arena`. */
int cron_parse(struct arena *arena, const char *text, const struct cron **cron, struct error *err);

/* The first wall time from `from_s` on that is due, or TIME_NEVER. */
int64_t cron_next_wall_s(const struct cron *cron, int64_t from_s);

bool cron_is_due_every_hour(const struct cron *cron);
