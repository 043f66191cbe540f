/* A cron, an instant in seconds and TZif data, each on a line. Ticks are due, come in order, and
 * are the same from wherever one asks; a zone's spans fit together. */
#include <string.h>

#include "sched/base/times.h"
#include "sched/calendar/civil.h"
#include "sched/calendar/schedule.h"
#include "tests/fuzz/fuzz.h"

#define STEPS 4

static const char *line_take(struct arena *arena, struct bytes *text)
{
    const char *end = memchr(text->data, '\n', text->length);
    size_t length = end ? (size_t)(end - text->data) : text->length;
    const char *line = arena_strndup(arena, text->data, length);

    length += end != NULL;
    *text = (struct bytes){text->data + length, text->length - length};
    return line;
}

static void spans_check(struct arena *arena, const struct zone *zone, int64_t at_s)
{
    for (int i = 0; i < STEPS && at_s >= CIVIL_FIRST_S && at_s <= CIVIL_LAST_S; i++) {
        struct zone_span span = zone_span_at(zone, at_s);

        REQUIRE(span.from_s <= at_s && at_s < span.until_s);
        REQUIRE(i == 0 || span.from_s == at_s);
        REQUIRE(llabs(span.offset_s) <= ZONE_OFFSET_MAX_S);
        REQUIRE(bytes_are_utf8(bytes_of(zone_format(arena, zone, at_s * SECOND_MS))));
        at_s = span.until_s;
    }
}

static void ticks_check(const struct cron *cron, const struct zone *zone, int64_t after_ms)
{
    for (int i = 0; i < STEPS; i++) {
        int64_t tick_ms = schedule_next_ms(&cron, 1, zone, after_ms);

        if (tick_ms == TIME_NEVER)
            return;
        REQUIRE(tick_ms > after_ms && tick_ms % SECOND_MS == 0);
        REQUIRE(schedule_next_ms(&cron, 1, zone, tick_ms - 1) == tick_ms);
        REQUIRE(schedule_next_ms(&cron, 1, zone, after_ms / 2 + (tick_ms - 1) / 2) == tick_ms ||
                tick_ms - after_ms < SECOND_MS);

        struct zone_span span = zone_span_at(zone, tick_ms / SECOND_MS);
        int64_t wall_s = tick_ms / SECOND_MS + span.offset_s;
        bool ends_gap = span.from_s == tick_ms / SECOND_MS && !cron_is_due_every_hour(cron);
        REQUIRE(ends_gap || cron_next_wall_s(cron, wall_s) == wall_s);
        after_ms = tick_ms;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_ARENA arena = {0};
    struct bytes rest = {(const char *)data, size};
    const char *text = line_take(&arena, &rest);
    int64_t at_s = strtoll(line_take(&arena, &rest), NULL, 10) % (TIME_NEVER / SECOND_MS / 2);
    const struct zone *zone = &zone_utc;
    const struct cron *cron = NULL;
    struct error err = {0};

    if (zone_parse(&arena, rest, &zone, &err) == 0)
        spans_check(&arena, zone, at_s);
    if (cron_parse(&arena, text, &cron, &err) < 0) {
        REQUIRE(*err.message && !strchr(err.message, '\n'));
        return 0;
    }
    REQUIRE(schedule_next_ms(&cron, 1, &zone_utc, -1) != TIME_NEVER);
    ticks_check(cron, zone, at_s * SECOND_MS);
    return 0;
}
