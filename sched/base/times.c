#include "sched/base/times.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

/* "ms" stands before "m", which would match it too. */
static const struct unit {
    const char *name;
    int64_t ns;
} units[] = {
    {"ns", 1},
    {"us", 1000},
    {"\xc2\xb5s", 1000},
    {"\xce\xbcs", 1000},
    {"ms", NS_PER_MS},
    {"s", (SECOND_MS * NS_PER_MS)},
    {"m", (MINUTE_MS * NS_PER_MS)},
    {"h", (HOUR_MS * NS_PER_MS)},
};

static const struct unit *unit_read(const char **at)
{
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        size_t length = strlen(units[i].name);

        if (strncmp(*at, units[i].name, length) == 0) {
            *at += length;
            return &units[i];
        }
    }
    return NULL;
}

/* One number with its unit, such as "1.5h". */
static bool term_read(const char **at, int64_t *term_ns)
{
    int64_t whole = 0;
    double fraction = 0;
    double scale = 1;
    size_t digits = 0;

    for (; isdigit((unsigned char)**at); ++*at, digits++)
        if (__builtin_mul_overflow(whole, 10, &whole) ||
            __builtin_add_overflow(whole, **at - '0', &whole))
            return false;
    if (**at == '.')
        for (++*at; isdigit((unsigned char)**at); ++*at, digits++)
            if (scale < 1e18) {
                fraction = fraction * 10 + (**at - '0');
                scale *= 10;
            }

    const struct unit *unit = unit_read(at);
    return digits > 0 && unit && !__builtin_mul_overflow(whole, unit->ns, term_ns) &&
           !__builtin_add_overflow(*term_ns, (int64_t)(fraction * ((double)unit->ns / scale)),
                                   term_ns);
}

bool duration_parse(const char *string, int64_t *duration_ns)
{
    bool is_negative = *string == '-';
    const char *at = string + (is_negative || *string == '+');
    int64_t total_ns = 0;

    if (*at == '\0')
        return false;
    if (strcmp(at, "0") == 0)
        at++;
    while (*at != '\0') {
        int64_t term_ns = 0;

        if (!term_read(&at, &term_ns) || __builtin_add_overflow(total_ns, term_ns, &total_ns))
            return false;
    }
    *duration_ns = is_negative ? -total_ns : total_ns;
    return true;
}

const char *duration_format(struct arena *arena, int64_t duration_ms)
{
    static const struct {
        int64_t ms;
        char name;
    } steps[] = {{DAY_MS, 'd'}, {HOUR_MS, 'h'}, {MINUTE_MS, 'm'}, {SECOND_MS, 's'}};

    if (duration_ms <= 0)
        return "0s";
    if (duration_ms < SECOND_MS)
        return arena_printf(arena, "%" PRId64 "ms", duration_ms);
    if (duration_ms < 10 * SECOND_MS && duration_ms % SECOND_MS >= 100)
        return arena_printf(arena, "%" PRId64 ".%" PRId64 "s", duration_ms / SECOND_MS,
                            duration_ms % SECOND_MS / 100);

    size_t i = 0;
    while (duration_ms < steps[i].ms)
        i++;
    int64_t major = duration_ms / steps[i].ms;
    int64_t minor = i + 1 < COUNT_OF(steps) ? duration_ms % steps[i].ms / steps[i + 1].ms : 0;
    if (minor == 0)
        return arena_printf(arena, "%" PRId64 "%c", major, steps[i].name);
    return arena_printf(arena, "%" PRId64 "%c%" PRId64 "%c", major, steps[i].name, minor,
                        steps[i + 1].name);
}

const char *instant_format(struct arena *arena, int64_t instant_ms)
{
    time_t seconds = (time_t)(instant_ms / SECOND_MS);
    struct tm utc = {0};

    gmtime_r(&seconds, &utc);
    return arena_printf(arena, "%04d-%02d-%02dT%02d:%02d:%02d.%03dZ", utc.tm_year + 1900,
                        utc.tm_mon + 1, utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec,
                        (int)(instant_ms % SECOND_MS));
}
