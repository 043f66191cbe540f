#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "sched/base/times.h"
#include "sched/spec/functions/call.h"

#define NS_PER_SECOND INT64_C(1000000000)
#define STAMP_HINT "needs a time such as \"2026-01-31T09:30:00Z\""

struct stamp {
    struct tm local;
    int64_t fraction_ns;
    int offset_minutes;
};

/* In `shape`, 0 stands for any digit. */
static bool shape_fits(const char *text, const char *shape)
{
    for (; *shape; shape++, text++)
        if (*shape == '0' ? !isdigit((unsigned char)*text) : *text != *shape)
            return false;
    return true;
}

static int number_at(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

/* RFC 3339 */
static bool stamp_parse(const char *text, struct stamp *stamp)
{
    if (!shape_fits(text, "0000-00-00T00:00:00"))
        return false;

    struct tm given = {.tm_year = number_at(text) - 1900,
                       .tm_mon = number_at(text + 5) - 1,
                       .tm_mday = number_at(text + 8),
                       .tm_hour = number_at(text + 11),
                       .tm_min = number_at(text + 14),
                       .tm_sec = number_at(text + 17)};
    *stamp = (struct stamp){.local = given};
    timegm(&stamp->local);
    text += 19;
    if (shape_fits(text, ".0"))
        for (int64_t unit = NS_PER_SECOND / 10; isdigit((unsigned char)*++text); unit /= 10)
            stamp->fraction_ns += unit * (*text - '0');
    if ((shape_fits(text, "+00:00") || shape_fits(text, "-00:00")) && !text[6])
        stamp->offset_minutes =
            (*text == '-' ? -1 : 1) * (number_at(text + 1) * 60 + number_at(text + 4));
    else if (strcmp(text, "Z") != 0)
        return false;
    return stamp->local.tm_mon == given.tm_mon && stamp->local.tm_mday == given.tm_mday &&
           stamp->local.tm_min == given.tm_min && stamp->local.tm_sec == given.tm_sec;
}

static void zone_print(struct text *out, int minutes, size_t n_letters)
{
    if (minutes == 0 && n_letters <= 3)
        text_puts(out, n_letters == 1 ? "Z" : "UTC");
    else
        text_printf(out, "%c%02d%s%02d", minutes < 0 ? '-' : '+', abs(minutes) / 60,
                    n_letters == 1 || n_letters == 5 ? ":" : "", abs(minutes) % 60);
}

static bool letters_print(struct text *out, const struct stamp *stamp, char letter, size_t count)
{
    static const struct pair formats[] = {
        {"YYYY", "%04Y"}, {"YY", "%y"}, {"MMMM", "%B"}, {"MMM", "%b"},  {"MM", "%m"},
        {"M", "%-m"},     {"DD", "%d"}, {"D", "%-d"},   {"EEEE", "%A"}, {"EEE", "%a"},
        {"hh", "%H"},     {"h", "%-H"}, {"HH", "%I"},   {"H", "%-I"},   {"AA", "%p"},
        {"aa", "%P"},     {"mm", "%M"}, {"m", "%-M"},   {"ss", "%S"},   {"s", "%-S"},
    };
    char word[6] = {0};
    char printed[32];

    if (count >= sizeof word)
        return false;
    if (letter == 'Z' && count != 2) {
        zone_print(out, stamp->offset_minutes, count);
        return true;
    }

    const char *format = pairs_find(formats, COUNT_OF(formats), memset(word, letter, count));
    if (format)
        text_append(out, printed, strftime(printed, sizeof printed, format, &stamp->local));
    return format != NULL;
}

static struct value stamp_format(struct call *call, const struct stamp *stamp, const char *next)
{
    SCOPED_TEXT out = {0};
    bool in_quotes = false;

    while (*next && call_spend(call, 128)) {
        size_t count = 1;

        if (*next == '\'' && next[1] == '\'') {
            text_append(&out, next++, 1);
        } else if (*next == '\'') {
            in_quotes = !in_quotes;
        } else if (in_quotes || !isalpha((unsigned char)*next)) {
            text_append(&out, next, 1);
        } else {
            count = strspn(next, (char[]){*next, 0});
            if (!letters_print(&out, stamp, *next, count))
                return call_fail(call,
                                 "does not know some letters of this format; put text in ' '");
        }
        next += count;
    }
    return in_quotes ? call_fail(call, "has a ' that is never closed")
                     : call_string(call, text_bytes(&out));
}

static struct value formatdate_run(struct call *call)
{
    struct stamp stamp;

    if (!stamp_parse(call->args[1].text, &stamp))
        return call_fail(call, STAMP_HINT);
    return stamp_format(call, &stamp, call->args[0].text);
}

static struct value timeadd_run(struct call *call)
{
    struct stamp stamp;
    int64_t duration_ns = 0;

    if (!stamp_parse(call->args[0].text, &stamp) ||
        !duration_parse(call->args[1].text, &duration_ns))
        return call_fail(call, STAMP_HINT ", and a duration such as \"1h30m\"");

    int64_t rest_ns = stamp.fraction_ns + duration_ns % NS_PER_SECOND;
    time_t seconds = timegm(&stamp.local) + duration_ns / NS_PER_SECOND +
                     (rest_ns >= NS_PER_SECOND) - (rest_ns < 0);
    gmtime_r(&seconds, &stamp.local);
    return stamp_format(call, &stamp, "YYYY-MM-DD'T'hh:mm:ssZ");
}

const struct function time_functions[] = {
    {"formatdate", "ss", formatdate_run, PURE},
    {"timeadd", "ss", timeadd_run, PURE},
    {0},
};
