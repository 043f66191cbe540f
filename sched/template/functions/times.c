/* `timestamp`, in UTC. A layout of Go's shows how Mon Jan 2 15:04:05 2006 would be written. */
#include <ctype.h>
#include <time.h>

#include "sched/base/times.h"
#include "sched/template/builtin.h"

/* Each with its format for strftime, and before any that it begins with. */
static const struct pair layout_parts[] = {
    {"January", "%B"},      {"Jan", "%b"},        {"Monday", "%A"},
    {"Mon", "%a"},          {"MST", "UTC"},       {"2006", "%Y"},
    {"_2006", "_%Y"},       {"002", "%j"},        {"__2", "%_j"},
    {"_2", "%e"},           {"01", "%m"},         {"02", "%d"},
    {"03", "%I"},           {"04", "%M"},         {"05", "%S"},
    {"06", "%y"},           {"15", "%H"},         {"1", "%-m"},
    {"2", "%-d"},           {"3", "%-I"},         {"4", "%-M"},
    {"5", "%-S"},           {"PM", "%p"},         {"pm", "%P"},
    {"Z07:00:00", "Z"},     {"Z070000", "Z"},     {"Z07:00", "Z"},
    {"Z0700", "Z"},         {"Z07", "Z"},         {"-07:00:00", "+00:00:00"},
    {"-070000", "+000000"}, {"-07:00", "+00:00"}, {"-0700", "+0000"},
    {"-07", "+00"},
};

/* ".000" is a fraction of a second, and ".999" one without its last zeros. These two return how
 * much of the layout they took. */
static size_t fraction_append(struct text *out, struct bytes layout, int64_t now_ms)
{
    const char *data = layout.data;
    size_t length = 2;

    if (layout.length < 2 || (data[0] != '.' && data[0] != ',') ||
        (data[1] != '0' && data[1] != '9'))
        return 0;
    while (length < layout.length && data[length] == data[1])
        length++;
    if (length < layout.length && isdigit((unsigned char)data[length]))
        return 0;

    size_t start = out->length;
    size_t kept = length < 10 ? length : 10;
    text_printf(out, "%c%03d000000", data[0], (int)(now_ms % SECOND_MS));
    while (data[1] == '9' && kept > 0 && (kept == 1 || out->data[start + kept - 1] == '0'))
        kept--;
    text_resize(out, start + kept);
    return length;
}

static size_t part_append(struct text *out, struct bytes layout, const struct tm *time)
{
    for (size_t i = 0; i < COUNT_OF(layout_parts); i++) {
        struct bytes part = bytes_of(layout_parts[i].key);
        bool is_abbreviation = part.length == 3 && islower((unsigned char)part.data[2]);
        char written[32];

        if (!bytes_start_with(layout, part) ||
            (is_abbreviation && layout.length > 3 && islower((unsigned char)layout.data[3])))
            continue;
        text_append(out, written, strftime(written, sizeof written, layout_parts[i].value, time));
        return part.length;
    }
    text_append(out, layout.data, 1);
    return 1;
}

static struct datum timestamp_run(struct invocation *call)
{
    struct bytes layout =
        call->n_args > 0 ? call->args[0].string : bytes_of("2006-01-02T15:04:05Z07:00");
    int64_t now_ms = call->session->world->now_ms;
    time_t seconds = now_ms / SECOND_MS;
    struct tm time = {0};
    SCOPED_TEXT out = {0};

    if (bytes_equal(layout, bytes_of("unix"))) {
        text_printf(&out, "%lld", (long long)seconds);
        return datum_text(call->work, &out);
    }
    gmtime_r(&seconds, &time);
    while (layout.length > 0 && work_spend(call->work, 16 * STEP_COST)) {
        size_t taken = fraction_append(&out, layout, now_ms);

        layout = bytes_between(layout, taken > 0 ? taken : part_append(&out, layout, &time),
                               layout.length);
    }
    return datum_text(call->work, &out);
}

const struct builtin builtins_for_times[] = {
    {"timestamp", "s?", timestamp_run, 0},
    {0},
};
