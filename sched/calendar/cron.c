#include "sched/calendar/cron.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "sched/base/text.h"
#include "sched/base/times.h"
#include "sched/calendar/civil.h"

#define BLANKS " \t\n\f\r"
#define NUMBER_CEILING 100000
#define FIELDS_HINT                                                                             \
    "write MINUTE HOUR DAY MONTH WEEKDAY; a sixth field is the year, and seven begin with the " \
    "second"

enum unit { SECOND, MINUTE, HOUR, DAY, MONTH, WEEKDAY, YEAR, N_UNITS };

static const char *const month_names[] = {
    "january", "february",  "march",   "april",    "may",      "june", "july",
    "august",  "september", "october", "november", "december", NULL,
};

static const char *const weekday_names[] = {
    "sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", NULL,
};

static const struct scale {
    const char *name;
    int min;
    int max;
    const char *const *names; /* From `min` on. */
    const char *values;
    const char *more_forms;
} scales[N_UNITS] = {
    [SECOND] = {"second", 0, 59, NULL, "0 to 59", ""},
    [MINUTE] = {"minute", 0, 59, NULL, "0 to 59", ""},
    [HOUR] = {"hour", 0, 23, NULL, "0 to 23", ""},
    [DAY] = {"day-of-month", 1, 31, NULL, "1 to 31", "L, LW, 15W, "},
    [MONTH] = {"month", 1, 12, month_names, "1 to 12, or JAN to DEC", ""},
    [WEEKDAY] = {"day-of-week", 0, 6, weekday_names, "0 to 7, or SUN to SAT", "5L, 5#2, "},
    [YEAR] = {"year", CRON_FIRST_YEAR, CRON_LAST_YEAR, NULL, "1970 to 2099", ""},
};

static const struct pair shorthands[] = {
    {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"}, {"@monthly", "0 0 1 * *"},
    {"@weekly", "0 0 * * 0"}, {"@daily", "0 0 * * *"},    {"@hourly", "0 * * * *"},
};

/* One entry of a field's list. */
struct entry {
    struct cron *cron;
    enum unit unit;
    const char *at;
    const char *end;
    struct error *err;
};

static int form_refuse(const struct entry *entry)
{
    const struct scale *scale = &scales[entry->unit];

    return error_set(entry->err, EINVAL,
                     "the %s field is not understood; it takes *, N, N-M, */STEP, N-M/STEP, %sor "
                     "several of these with commas between",
                     scale->name, scale->more_forms);
}

static int value_refuse(const struct entry *entry)
{
    const struct scale *scale = &scales[entry->unit];

    return error_set(entry->err, EINVAL, "the %s field takes %s", scale->name, scale->values);
}

static bool word_take(struct entry *entry, const char *word, size_t length)
{
    if ((size_t)(entry->end - entry->at) < length || strncasecmp(entry->at, word, length) != 0)
        return false;
    entry->at += length;
    return true;
}

static bool sign_take(struct entry *entry, char sign)
{
    return word_take(entry, &sign, 1);
}

/* -1 if there is no digit. */
static int number_take(struct entry *entry)
{
    int number = -1;

    for (; entry->at < entry->end && isdigit((unsigned char)*entry->at); entry->at++)
        if (number < NUMBER_CEILING)
            number = (number < 0 ? 0 : number * 10) + (*entry->at - '0');
    return number;
}

static bool name_is_misspelt(const struct entry *entry)
{
    return scales[entry->unit].names && entry->at < entry->end &&
           isalpha((unsigned char)*entry->at);
}

/* Sunday is 0, also if it is written as 7. */
static int value_take(struct entry *entry)
{
    const struct scale *scale = &scales[entry->unit];
    int value = number_take(entry);

    for (int i = 0; value < 0 && scale->names && scale->names[i]; i++)
        if (word_take(entry, scale->names[i], strlen(scale->names[i])) ||
            word_take(entry, scale->names[i], 3))
            value = scale->min + i;
    if (value < 0 && !name_is_misspelt(entry))
        return form_refuse(entry);
    if (value < scale->min || value > scale->max + (entry->unit == WEEKDAY))
        return value_refuse(entry);
    return entry->unit == WEEKDAY ? value % WEEK_DAYS : value;
}

static uint64_t bit(int index)
{
    return UINT64_C(1) << index;
}

static void value_add(struct cron *cron, enum unit unit, int value)
{
    uint64_t *const sets[N_UNITS] = {&cron->seconds, &cron->minutes, &cron->hours, &cron->days,
                                     &cron->months};

    if (unit == YEAR)
        cron->years[(value - CRON_FIRST_YEAR) / 64] |= bit((value - CRON_FIRST_YEAR) % 64);
    else if (unit == WEEKDAY)
        for (size_t week = 0; week < COUNT_OF(cron->weekdays); week++)
            cron->weekdays[week] |= bit(value % WEEK_DAYS);
    else
        *sets[unit] |= bit(value);
}

/* Takes the step too, if one follows. */
static int range_add(struct entry *entry, int first, int last)
{
    const struct scale *scale = &scales[entry->unit];
    int step_max = entry->unit == YEAR ? scale->max - scale->min : scale->max;
    int step = sign_take(entry, '/') ? number_take(entry) : 1;

    if (step < 0 || entry->at < entry->end)
        return form_refuse(entry);
    if (step < 1 || step > step_max)
        return error_set(
            entry->err, EINVAL,
            "a step in the %s field is 1 to %d, since each field starts over at its end",
            scale->name, step_max);
    if (first > last)
        return error_set(entry->err, EINVAL,
                         "a range in the %s field runs backwards; ranges do not wrap around, so "
                         "write two with a comma between",
                         scale->name);
    for (int value = first; value <= last; value += step)
        value_add(entry->cron, entry->unit, value);
    return 0;
}

/* What follows a value. */
static int ending_add(struct entry *entry, int value)
{
    if (entry->unit == DAY && sign_take(entry, 'W')) {
        entry->cron->workdays |= bit(value);
    } else if (entry->unit == WEEKDAY && sign_take(entry, 'L')) {
        entry->cron->last_weekdays |= bit(value);
    } else if (entry->unit == WEEKDAY && sign_take(entry, '#')) {
        int week = number_take(entry);

        if (week < 1 || week > (int)COUNT_OF(entry->cron->weekdays))
            return error_set(entry->err, EINVAL, "in the day-of-week field, # takes 1 to 5");
        entry->cron->weekdays[week - 1] |= bit(value);
    } else if (entry->at == entry->end) {
        value_add(entry->cron, entry->unit, value);
    } else if (*entry->at == '/') {
        return range_add(entry, value, scales[entry->unit].max);
    } else if (sign_take(entry, '-')) {
        int last = value_take(entry);

        if (last < 0)
            return last;
        /* Sunday begins a range as 0, and ends one as 7. */
        return range_add(entry, value, entry->unit == WEEKDAY && last == SUNDAY ? WEEK_DAYS : last);
    } else if (name_is_misspelt(entry)) {
        return value_refuse(entry);
    }
    return entry->at == entry->end ? 0 : form_refuse(entry);
}

static int entry_add(struct entry *entry)
{
    const struct scale *scale = &scales[entry->unit];

    if (sign_take(entry, '*') || sign_take(entry, '?'))
        return range_add(entry, scale->min, scale->max);
    if (entry->unit == DAY && sign_take(entry, 'L')) {
        *(sign_take(entry, 'W') ? &entry->cron->has_last_workday : &entry->cron->has_last_day) =
            true;
        return entry->at == entry->end ? 0 : form_refuse(entry);
    }

    int value = value_take(entry);
    return value < 0 ? value : ending_add(entry, value);
}

/* Returns 1 if the field is open, by a bare `*` or `?`, and else 0 or a failure. */
static int field_add(struct cron *cron, enum unit unit, struct bytes field, struct error *err)
{
    const char *end = field.data + field.length;
    struct entry entry = {cron, unit, field.data, field.data, err};
    bool is_open = false;
    bool has_entry = false;

    for (const char *at = field.data; at < end; at = entry.end + (entry.end < end)) {
        const char *comma = memchr(at, ',', (size_t)(end - at));

        entry.at = at;
        entry.end = comma ? comma : end;
        if (entry.at == entry.end)
            continue;
        has_entry = true;
        is_open |= entry.end - at == 1 && (*at == '*' || *at == '?');
        if (entry_add(&entry) < 0)
            return -EINVAL;
    }
    return has_entry ? is_open : form_refuse(&entry);
}

/* Returns how many were written. */
static int fields_split(const char *text, struct bytes *fields, struct error *err)
{
    struct bytes words[N_UNITS];
    size_t n_words = 0;

    for (text += strspn(text, BLANKS); *text; text += strspn(text, BLANKS)) {
        if (n_words == N_UNITS)
            return error_set(err, EINVAL, "there are more than seven fields; " FIELDS_HINT);
        words[n_words] = (struct bytes){text, strcspn(text, BLANKS)};
        text += words[n_words++].length;
    }
    if (n_words < N_UNITS - 2)
        return error_set(err, EINVAL, "there are fewer than five fields; " FIELDS_HINT);
    fields[SECOND] = bytes_of("0");
    fields[YEAR] = bytes_of("*");
    memcpy(fields + (n_words == N_UNITS ? SECOND : MINUTE), words, n_words * sizeof *words);
    return (int)n_words;
}

static int shorthand_expand(const char **text, struct error *err)
{
    struct bytes word = bytes_trim(bytes_of(*text));

    if (word.length == 0 || *word.data != '@')
        return 0;
    for (size_t i = 0; i < COUNT_OF(shorthands); i++) {
        if (bytes_equal(word, bytes_of(shorthands[i].key))) {
            *text = shorthands[i].value;
            return 0;
        }
    }
    return error_set(
        err, EINVAL,
        "the shorthands are @hourly, @daily, @weekly, @monthly, @yearly and @annually, "
        "each with nothing after it");
}

/* Where both fields of the day are given, either will do. An open one leaves it to the other. */
static void days_settle(struct cron *cron, bool is_day_open, bool is_weekday_open)
{
    if (is_weekday_open) {
        memset(cron->weekdays, 0, sizeof cron->weekdays);
        cron->last_weekdays = 0;
    } else if (is_day_open) {
        cron->days = cron->workdays = 0;
        cron->has_last_day = cron->has_last_workday = false;
    }
}

static int possibility_check(const struct cron *cron, struct error *err)
{
    struct cron in_any_year = *cron;

    if (cron_next_wall_s(cron, 0) != TIME_NEVER)
        return 0;
    in_any_year.has_years = false;
    if (cron_next_wall_s(&in_any_year, 0) != TIME_NEVER)
        return error_set(err, EINVAL, "it never fires: none of its years has such a day");
    return error_set(err, EINVAL,
                     "it never fires: none of its months has that day-of-month; L is a month's "
                     "last day");
}

/* Other dialects put the second first. */
static int six_fields_explain(struct error *err)
{
    return error_set(err, EINVAL, "%s (of six fields the last is the year; seconds need seven)",
                     err->message);
}

int cron_parse(struct arena *arena, const char *text, const struct cron **cron, struct error *err)
{
    struct cron parsed = {0};
    struct bytes fields[N_UNITS];
    bool is_open[N_UNITS];

    int n_written = shorthand_expand(&text, err) < 0 ? -EINVAL : fields_split(text, fields, err);
    if (n_written < 0)
        return n_written;
    for (enum unit unit = SECOND; unit < N_UNITS; unit++) {
        int rc = field_add(&parsed, unit, fields[unit], err);

        if (rc < 0)
            return n_written == N_UNITS - 1 ? six_fields_explain(err) : rc;
        is_open[unit] = rc;
    }
    parsed.has_years = !is_open[YEAR];
    days_settle(&parsed, is_open[DAY], is_open[WEEKDAY]);
    if (possibility_check(&parsed, err) < 0)
        return -EINVAL;
    *cron = arena_copy(arena, &parsed, 1, sizeof parsed);
    return 0;
}
