#include "sched/calendar/zone_rule.h"

#include <ctype.h>
#include <string.h>

#include "sched/base/times.h"
#include "sched/calendar/civil.h"

#define OFFSET_MAX_HOURS 24
#define CHANGE_MAX_HOURS 167
#define FIRST_OF_MARCH 60

/* Reading goes on after a fault, with values that do no harm. */
struct reader {
    struct arena *arena;
    const char *at;
    bool has_failed;
};

static bool sign_take(struct reader *reader, char sign)
{
    bool is_there = *reader->at == sign;

    reader->at += is_there;
    return is_there;
}

static void sign_expect(struct reader *reader, char sign)
{
    reader->has_failed |= !sign_take(reader, sign);
}

static int number_read(struct reader *reader, int min, int max)
{
    int number = 0;

    reader->has_failed |= !isdigit((unsigned char)*reader->at);
    while (isdigit((unsigned char)*reader->at) && number <= max)
        number = number * 10 + (*reader->at++ - '0');
    reader->has_failed |= number < min || number > max;
    return number;
}

static int seconds_read(struct reader *reader, int max_hours)
{
    bool is_negative = !sign_take(reader, '+') && sign_take(reader, '-');
    int seconds = number_read(reader, 0, max_hours) * HOUR_S;

    for (int unit_s = MINUTE_S; unit_s > 0 && sign_take(reader, ':'); unit_s /= MINUTE_S)
        seconds += number_read(reader, 0, 59) * unit_s;
    return is_negative ? -seconds : seconds;
}

static const char *abbreviation_read(struct reader *reader)
{
    bool is_quoted = sign_take(reader, '<');
    const char *start = reader->at;

    while (*reader->at && strchr(ABBREVIATION_SIGNS, *reader->at) &&
           (is_quoted || isalpha((unsigned char)*reader->at)))
        reader->at++;

    size_t length = (size_t)(reader->at - start);
    reader->has_failed |= length == 0 || length > ABBREVIATION_MAX_BYTES;
    if (is_quoted)
        sign_expect(reader, '>');
    return arena_strndup(reader->arena, start, length);
}

static struct yearly_change change_read(struct reader *reader)
{
    struct yearly_change change = {CHANGE_BY_DAY, .second = 2 * HOUR_S};

    sign_expect(reader, ',');
    if (sign_take(reader, 'M')) {
        change.form = CHANGE_BY_WEEKDAY;
        change.month = number_read(reader, 1, 12);
        sign_expect(reader, '.');
        change.week = number_read(reader, 1, 5);
        sign_expect(reader, '.');
        change.day = number_read(reader, SUNDAY, SATURDAY);
    } else if (sign_take(reader, 'J')) {
        change.form = CHANGE_BY_COMMON_DAY;
        change.day = number_read(reader, 1, 365);
    } else {
        change.day = number_read(reader, 0, 365);
    }
    if (sign_take(reader, '/'))
        change.second = seconds_read(reader, CHANGE_MAX_HOURS);
    return change;
}

/* POSIX counts offsets westwards. */
const struct zone_rule *zone_rule_parse(struct arena *arena, const char *text)
{
    struct reader reader = {arena, text, false};
    struct zone_rule *rule = arena_alloc(arena, 1, sizeof *rule);

    rule->standard.abbreviation = abbreviation_read(&reader);
    rule->standard.offset_s = -seconds_read(&reader, OFFSET_MAX_HOURS);
    if (*reader.at) {
        rule->daylight.abbreviation = abbreviation_read(&reader);
        rule->daylight.offset_s = *reader.at == ',' ? rule->standard.offset_s + HOUR_S
                                                    : -seconds_read(&reader, OFFSET_MAX_HOURS);
        rule->start = change_read(&reader);
        rule->end = change_read(&reader);
    }
    return reader.has_failed || *reader.at ? NULL : rule;
}

static int64_t change_day_number(const struct yearly_change *change, int year)
{
    if (change->form == CHANGE_BY_COMMON_DAY && change->day >= FIRST_OF_MARCH)
        return civil_day_number(year, 3, 1) + change->day - FIRST_OF_MARCH;
    if (change->form != CHANGE_BY_WEEKDAY)
        return civil_day_number(year, 1, 1) + change->day - (change->form == CHANGE_BY_COMMON_DAY);

    int64_t first = civil_day_number(year, change->month, 1);
    int into_month = (change->day - civil_weekday(first) + WEEK_DAYS) % WEEK_DAYS +
                     (change->week - 1) * WEEK_DAYS;
    return first + into_month -
           (into_month >= civil_month_days(year, change->month) ? WEEK_DAYS : 0);
}

/* Of changes at one instant the last counts, which is how daylight time all year is written. */
static void span_narrow(struct zone_span *span, int64_t instant_s, int64_t change_s,
                        struct zone_clock after)
{
    if (change_s <= instant_s && change_s >= span->from_s)
        *span = (struct zone_span){change_s, span->until_s, after.offset_s, after.abbreviation};
    else if (change_s > instant_s && change_s < span->until_s)
        span->until_s = change_s;
}

struct zone_span zone_rule_span_at(const struct zone_rule *rule, int64_t instant_s)
{
    struct zone_span span = {INT64_MIN, TIME_NEVER, rule->standard.offset_s,
                             rule->standard.abbreviation};

    if (!rule->daylight.abbreviation)
        return span;

    /* A year's changes may both fall into the year before, or the one after. */
    int this_year = civil_of(instant_s).year;
    for (int year = this_year - 2; year <= this_year + 2; year++) {
        int64_t start_s = change_day_number(&rule->start, year) * DAY_S + rule->start.second;
        int64_t end_s = change_day_number(&rule->end, year) * DAY_S + rule->end.second;

        span_narrow(&span, instant_s, start_s - rule->standard.offset_s, rule->daylight);
        span_narrow(&span, instant_s, end_s - rule->daylight.offset_s, rule->standard);
    }
    return span;
}
