#include "sched/calendar/zone.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "sched/base/times.h"
#include "sched/calendar/civil.h"
#include "sched/calendar/zone_rule.h"

#define MAGIC "TZif"
#define COUNTS_AT 20
#define HEADER_BYTES 44
#define CLOCK_BYTES 6
#define CLOCKS_MAX 256

struct zone {
    struct zone_clock first; /* Before any transition. */
    const struct transition {
        int64_t at_s;
        const struct zone_clock *clock;
    } * transitions;
    size_t n_transitions;
    const struct zone_rule *rule; /* From the last transition on, or NULL. */
};

const struct zone zone_utc = {.first = {0, "UTC"}};

/* The parts of a header and the data block after it. */
struct table {
    bool is_version_1;
    size_t time_bytes;
    size_t n_transitions;
    size_t n_clocks;
    size_t n_leap_seconds;
    const char *times;
    const char *clock_indexes;
    const char *clocks;
    struct bytes abbreviations;
    struct bytes rest;
};

static int64_t signed_read(const char *data, size_t n_bytes)
{
    uint64_t value = *data & 0x80 ? UINT64_MAX : 0;

    for (size_t i = 0; i < n_bytes; i++)
        value = value << 8 | (unsigned char)data[i];
    return (int64_t)value;
}

static bool table_locate(struct table *table, struct bytes data, size_t time_bytes)
{
    enum { UT_FLAGS, STANDARD_FLAGS, LEAP_SECONDS, TRANSITIONS, CLOCKS, LETTERS, N_COUNTS };
    const size_t item_bytes[N_COUNTS] = {1, 1, time_bytes + 4, time_bytes + 1, CLOCK_BYTES, 1};
    size_t counts[N_COUNTS];
    uint64_t length = HEADER_BYTES;

    if (data.length < HEADER_BYTES || memcmp(data.data, MAGIC, strlen(MAGIC)) != 0)
        return false;
    for (size_t i = 0; i < N_COUNTS; i++) {
        counts[i] = (uint32_t)signed_read(data.data + COUNTS_AT + 4 * i, 4);
        length += (uint64_t)counts[i] * item_bytes[i];
    }
    if (length > data.length)
        return false;
    *table = (struct table){data.data[strlen(MAGIC)] == 0, time_bytes,
                            counts[TRANSITIONS],           counts[CLOCKS],
                            counts[LEAP_SECONDS],          .times = data.data + HEADER_BYTES};
    table->clock_indexes = table->times + table->n_transitions * time_bytes;
    table->clocks = table->clock_indexes + table->n_transitions;
    table->abbreviations =
        (struct bytes){table->clocks + table->n_clocks * CLOCK_BYTES, counts[LETTERS]};
    table->rest = (struct bytes){data.data + length, data.length - (size_t)length};
    return true;
}

static const struct zone_clock *clocks_read(struct arena *arena, const struct table *table)
{
    if (table->n_clocks == 0 || table->n_clocks > CLOCKS_MAX)
        return NULL;

    struct zone_clock *clocks = arena_alloc(arena, table->n_clocks, sizeof *clocks);
    const char *letters =
        arena_strndup(arena, table->abbreviations.data, table->abbreviations.length);

    for (size_t i = 0; i < table->n_clocks; i++) {
        const char *record = table->clocks + i * CLOCK_BYTES;
        int64_t offset_s = signed_read(record, 4);
        size_t name_at = (unsigned char)record[CLOCK_BYTES - 1];

        if (offset_s < -ZONE_OFFSET_MAX_S || offset_s > ZONE_OFFSET_MAX_S ||
            name_at >= table->abbreviations.length)
            return NULL;

        size_t length = strspn(letters + name_at, ABBREVIATION_SIGNS);
        if (length > ABBREVIATION_MAX_BYTES || letters[name_at + length])
            return NULL;
        clocks[i] = (struct zone_clock){(int)offset_s, letters + name_at};
    }
    return clocks;
}

static bool transitions_read(struct arena *arena, const struct table *table, struct zone *zone)
{
    const struct zone_clock *clocks = clocks_read(arena, table);
    struct transition *all = arena_alloc(arena, table->n_transitions, sizeof *all);

    if (!clocks)
        return false;
    for (size_t i = 0; i < table->n_transitions; i++) {
        size_t index = (unsigned char)table->clock_indexes[i];

        all[i].at_s = signed_read(table->times + i * table->time_bytes, table->time_bytes);
        if (index >= table->n_clocks || (i > 0 && all[i].at_s <= all[i - 1].at_s))
            return false;
        all[i].clock = &clocks[index];
    }
    *zone = (struct zone){clocks[0], all, table->n_transitions, NULL};
    return true;
}

/* A rule, or nothing, between two newlines. */
static bool footer_read(struct arena *arena, struct bytes footer, struct zone *zone)
{
    const char *text = arena_strndup(arena, footer.data, footer.length);
    const char *end = *text == '\n' ? strchr(text + 1, '\n') : NULL;

    if (!end || end == text + 1)
        return end != NULL;
    zone->rule = zone_rule_parse(arena, arena_strndup(arena, text + 1, (size_t)(end - text - 1)));
    return zone->rule != NULL;
}

int zone_parse(struct arena *arena, struct bytes tzif, const struct zone **zone, struct error *err)
{
    struct zone *parsed = arena_alloc(arena, 1, sizeof *parsed);
    struct table table;

    if (!table_locate(&table, tzif, 4))
        return error_set(err, EINVAL, "this is not TZif data, or it is cut short");

    /* Later versions repeat the table with wider times. */
    bool has_footer = !table.is_version_1;
    if (has_footer && !table_locate(&table, table.rest, 8))
        return error_set(err, EINVAL, "the second table is missing or cut short");
    if (table.n_leap_seconds > 0)
        return error_set(err, EINVAL, "this zone counts leap seconds, which the clock does not");
    if (!transitions_read(arena, &table, parsed))
        return error_set(err, EINVAL, "the table of transitions is damaged");
    if (has_footer && !footer_read(arena, table.rest, parsed))
        return error_set(err, EINVAL, "the rule after the table is damaged");
    *zone = parsed;
    return 0;
}

static size_t transitions_count_until(const struct zone *zone, int64_t instant_s)
{
    size_t low = 0;

    for (size_t high = zone->n_transitions; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (zone->transitions[middle].at_s <= instant_s)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct zone_span zone_span_at(const struct zone *zone, int64_t instant_s)
{
    size_t n_past = transitions_count_until(zone, instant_s);
    struct transition last =
        n_past > 0 ? zone->transitions[n_past - 1] : (struct transition){INT64_MIN, &zone->first};
    struct zone_span span = {last.at_s, TIME_NEVER, last.clock->offset_s, last.clock->abbreviation};

    if (n_past < zone->n_transitions) {
        span.until_s = zone->transitions[n_past].at_s;
    } else if (zone->rule) {
        span = zone_rule_span_at(zone->rule, instant_s);
        span.from_s = MAX(span.from_s, last.at_s);
    }
    return span;
}

const char *zone_format(struct arena *arena, const struct zone *zone, int64_t instant_ms)
{
    if (instant_ms == TIME_NEVER)
        return "never";

    int64_t instant_s = floor_divide(instant_ms, SECOND_MS);
    instant_s = MAX(CIVIL_FIRST_S, MIN(instant_s, CIVIL_LAST_S));

    struct zone_span span = zone_span_at(zone, instant_s);
    struct civil wall = civil_of(instant_s + span.offset_s);
    return arena_printf(arena, "%04d-%02d-%02d %02d:%02d:%02d %s", wall.year, wall.month, wall.day,
                        wall.second / HOUR_S, wall.second / MINUTE_S % 60, wall.second % MINUTE_S,
                        span.abbreviation);
}
