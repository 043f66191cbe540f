/* When schedules fire, in the zones of this machine's tzdata, and which are refused. */
#include <errno.h>
#include <stdio.h>
#include <time.h>

#include "sched/base/times.h"
#include "sched/calendar/civil.h"
#include "sched/calendar/schedule.h"
#include "sched/calendar/tzdata.h"
#include "tests/unit/base/rows.h"

#define NEW_YORK "America/New_York"
#define LORD_HOWE "Australia/Lord_Howe"
#define NOMAD_WAS_ASKED "2026-12-25 10:26:47"

static const struct scenario {
    const char *name;
    const char *zone;
    const char *crons; /* With ";" between. */
    const char *after; /* In UTC. */
    const char *ticks; /* A date that is the same as the one before is left out. */
} scenarios[] = {
    {"02:00 on the spring change fires once, after the gap", NEW_YORK, "0 2 * * *",
     "2024-03-09 12:00:00", "2024-03-10 03:00:00 EDT, 2024-03-11 02:00:00 EDT"},
    {"skipped ticks fire together, and with the one at the gap's end", NEW_YORK,
     "*/20 2,3 * * *; 59 2 * * *", "2024-03-10 00:00:00",
     "2024-03-10 03:00:00 EDT, 03:20:00 EDT, 03:40:00 EDT, 2024-03-11 02:00:00 EDT"},
    {"a repeated time fires the first time", NEW_YORK, "0,30 1,2 * * *", "2024-11-03 00:00:00",
     "2024-11-03 01:00:00 EDT, 01:30:00 EDT, 02:00:00 EST, 02:30:00 EST"},
    {"and not for one who asks during the repeat", NEW_YORK, "30 1 * * *", "2024-11-03 06:10:00",
     "2024-11-04 01:30:00 EST"},
    {"an hourly rhythm in spring", NEW_YORK, "30 * * * *", "2024-03-10 06:00:00",
     "2024-03-10 01:30:00 EST, 03:30:00 EDT"},
    {"an hourly rhythm in autumn", NEW_YORK, "30 * * * *", "2024-11-03 05:00:00",
     "2024-11-03 01:30:00 EDT, 01:30:00 EST, 02:30:00 EST"},
    {"every second, through the change", NEW_YORK, "* * 0-23 * * * *", "2024-11-03 05:59:58",
     "2024-11-03 01:59:59 EDT, 01:00:00 EST, 01:00:01 EST"},
    {"every other hour is a list of times", NEW_YORK, "0 */2 * * *", "2024-03-10 04:00:00",
     "2024-03-10 00:00:00 EST, 03:00:00 EDT, 04:00:00 EDT"},
    {"a rhythm many changes away", NEW_YORK, "0 * 1 7 * 2023", "1999-01-01 00:00:00",
     "2023-07-01 00:00:00 EDT, 01:00:00 EDT"},
    {"Berlin in spring", "Europe/Berlin", "30 2 * * *", "2024-03-30 12:00:00",
     "2024-03-31 03:00:00 CEST, 2024-04-01 02:30:00 CEST"},
    {"Berlin in autumn", "Europe/Berlin", "30 2 * * *", "2024-10-26 12:00:00",
     "2024-10-27 02:30:00 CEST, 2024-10-28 02:30:00 CET"},
    {"Lord Howe skips half an hour", LORD_HOWE, "15,45 2 * * *", "2024-10-05 00:00:00",
     "2024-10-06 02:30:00 +11, 02:45:00 +11"},
    {"and repeats half an hour", LORD_HOWE, "15,45 1 * * *", "2024-04-06 00:00:00",
     "2024-04-07 01:15:00 +11, 01:45:00 +11, 2024-04-08 01:15:00 +1030"},
    {"a rhythm on Lord Howe", LORD_HOWE, "15,45 * * * *", "2024-04-06 14:00:00",
     "2024-04-07 01:15:00 +11, 01:45:00 +11, 01:45:00 +1030, 02:15:00 +1030"},
    {"Sydney's spring is in October", "Australia/Sydney", "30 2 * * *", "2024-10-05 00:00:00",
     "2024-10-06 03:00:00 AEDT, 2024-10-07 02:30:00 AEDT"},
    {"a day without a midnight", "America/Sao_Paulo", "@daily", "2018-11-03 12:00:00",
     "2018-11-04 01:00:00 -02, 2018-11-05 00:00:00 -02"},
    {"a day with two", "America/Havana", "@daily", "2023-11-04 12:00:00",
     "2023-11-05 00:00:00 CDT, 2023-11-06 00:00:00 CST"},
    {"a rhythm whose day comes back", "America/St_Johns", "30 * 6 11 * 2010", "2010-11-07 01:30:00",
     "2010-11-06 23:30:00 NDT, 23:30:00 NST, never"},
    {"Apia skipped a day", "Pacific/Apia", "0 12 * * *", "2011-12-29 00:00:00",
     "2011-12-29 12:00:00 -10, 2011-12-31 00:00:00 +14, 12:00:00 +14"},
    {"with the whole rhythm of that day", "Pacific/Apia", "0 * 30 12 * 2011", "2011-01-01 00:00:00",
     "never"},
    {"past the table, the rule holds", NEW_YORK, "30 2 * 3 0#2; 30 1 * 11 0#1",
     "2040-01-01 00:00:00",
     "2040-03-11 03:00:00 EDT, 2040-11-04 01:30:00 EDT, 2041-03-10 03:00:00 EDT"},
    {"the longest wait", "UTC", "0 0 * 2 0#5", "2088-03-01 00:00:00", "2128-02-29 00:00:00 UTC"},
    {"the nearest workday stays in its month", "UTC", "0 0 1W,LW 6,8 *", "2024-01-01 00:00:00",
     "2024-06-03 00:00:00 UTC, 2024-06-28 00:00:00 UTC, 2024-08-01 00:00:00 UTC, "
     "2024-08-30 00:00:00 UTC"},
    {"a range may end on Sunday, which Nomad leaves out", "UTC", "0 0 * * sat-sun; 0 1 * * 6-7",
     "2024-06-01 12:00:00", "2024-06-02 00:00:00 UTC, 01:00:00 UTC, 2024-06-08 00:00:00 UTC"},
    {"the end of time", NEW_YORK, "@hourly; @daily", "9999-12-31 22:30:00",
     "9999-12-31 18:00:00 EST, never"},
};

static int64_t instant_of(const char *utc)
{
    struct tm parts = {0};

    assert_non_null(strptime(utc, "%Y-%m-%d %H:%M:%S", &parts));
    return timegm(&parts) * SECOND_MS;
}

static void scenario_run(void **state)
{
    const struct scenario *row = *state;
    const struct zone *zone = tzdata_find(row->zone);
    const size_t date_bytes = strlen("2024-01-01 ");
    const struct cron **crons = NULL;
    size_t n_crons = 0;
    const char *previous = "";
    struct error err;

    assert_non_null(zone);
    for (char *rest = arena_strdup(&arena, row->crons); rest;)
        if (cron_parse(&arena, strsep(&rest, ";"), ARENA_PUSH(&arena, crons, n_crons), &err) < 0)
            fail_msg("%s", err.message);
    for (int64_t at_ms = instant_of(row->after); out.length < strlen(row->ticks);) {
        at_ms = schedule_next_ms(crons, n_crons, zone, at_ms);
        assert_int_equal(schedule_next_ms(crons, n_crons, zone, at_ms - 1), at_ms);

        const char *tick = zone_format(&arena, zone, at_ms);
        text_printf(&out, "%s%s", *previous ? ", " : "",
                    tick + (at_ms != TIME_NEVER && strncmp(tick, previous, date_bytes) == 0
                                ? date_bytes
                                : 0));
        previous = tick;
    }
    assert_string_equal(text_string(&out), row->ticks);
}

static const struct refusal {
    const char *cron;
    const char *message; /* A part of it. */
} refusals[] = {
    {"* * * *", "fewer than five fields"},
    {"0 0 * * 1-", "the day-of-week field is not understood"},
    {"*/60 * * * *", "a step in the minute field is 1 to 59"},
    {"99999999999999999999 * * * *", "the minute field takes 0 to 59"},
    {"0 0 * * tues", "the day-of-week field takes 0 to 7, or SUN to SAT"},
    {"0 0 * * 5#6", "# takes 1 to 5"},
    {"0 0 0 * * *", "the day-of-month field takes 1 to 31 (of six fields the last is the year"},
    {"@reboot", "the shorthands are"},
    /* Nomad accepts the rest, and then never launches them, or ignores a part. */
    {"0 0 30 2 *", "none of its months has that day-of-month"},
    {"0 0 31W 4,6 *", "none of its months has that day-of-month"},
    {"0 0 29 2 * 2031", "none of its years has such a day"},
    {"0 22-2,5 * * *", "a range in the hour field runs backwards"},
    {"0 0 * * fri-mon", "a range in the day-of-week field runs backwards"},
    {"0 0 0 1 1 * * junk", "more than seven fields"},
    {"@daily junk", "with nothing after it"},
    {"*,x * * * *", "the minute field is not understood"},
};

static void refusal_run(void **state)
{
    const struct refusal *row = *state;
    const struct cron *cron = NULL;
    struct error err;

    assert_int_equal(cron_parse(&arena, row->cron, &cron, &err), -EINVAL);
    if (!strstr(err.message, row->message))
        fail_msg("%s", err.message);
}

static const char *launch_format(const char *zone_name, const char *text)
{
    const struct zone *zone = tzdata_find(zone_name);
    const struct cron *cron = NULL;
    struct error err;

    if (!zone || cron_parse(&arena, text, &cron, &err) < 0)
        return "refused";

    int64_t next_ms = schedule_next_ms(&cron, 1, zone, instant_of(NOMAD_WAS_ASKED));
    return arena_printf(&arena, "%.19s", zone_format(&arena, &zone_utc, next_ms));
}

static void launches_are_nomads(void **state)
{
    FILE *file = fopen(SOURCE_DIR "/tests/unit/calendar/nomad-launches", "re");
    char line[256];
    int n_compared = 0;

    (void)state;
    assert_non_null(file);
    while (fgets(line, sizeof line, file)) {
        char *rest = line;

        if (*line == '#')
            continue;

        const char *zone = strsep(&rest, "|");
        const char *cron = strsep(&rest, "|");
        const char *launch = launch_format(zone, cron);
        if (strcmp(launch, strsep(&rest, "\n")) != 0)
            text_printf(&out, "%s in %s: %s\n", cron, zone, launch);
        n_compared++;
    }
    fclose(file);
    assert_string_equal(text_string(&out), "");
    assert_true(n_compared > 200);
}

static void the_calendar_is_libcs(void **state)
{
    (void)state;
    for (time_t at_s = CIVIL_FIRST_S; at_s < CIVIL_FIRST_S + 401 * DAY_S * 366; at_s += DAY_S - 1) {
        struct civil date = civil_of(at_s);
        int64_t number = civil_day_number(date.year, date.month, date.day);
        struct tm parts;

        gmtime_r(&at_s, &parts);
        assert_int_equal(date.year, parts.tm_year + 1900);
        assert_int_equal(date.month, parts.tm_mon + 1);
        assert_int_equal(date.day, parts.tm_mday);
        assert_int_equal(civil_weekday(number), parts.tm_wday);
        assert_int_equal(number * DAY_S + date.second, at_s);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(launches_are_nomads, teardown),
        cmocka_unit_test(the_calendar_is_libcs),
    };

    return ROWS_RUN(scenarios, scenario_run) + ROWS_RUN(refusals, refusal_run) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
