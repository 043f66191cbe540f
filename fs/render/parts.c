#include "fs/render/parts.h"

#include <stdlib.h>
#include <string.h>

const char *time_text(struct arena *arena, int64_t instant_ms)
{
    if (instant_ms == 0)
        return "-";

    const char *exact = instant_format(arena, instant_ms);

    return arena_printf(arena, "%.*sZ", (int)strcspn(exact, "."), exact);
}

const char *user_text(struct arena *arena, struct bytes text)
{
    return printable(arena, bytes_trim(text), USER_TEXT_MAX_BYTES);
}

void print_mark(const struct view *view, struct text *out, const char *what, int64_t since_ms,
                struct bytes text)
{
    const char *reason = user_text(view->arena, text);

    text_printf(out, "%s since %s%s%s\n", what, time_text(view->arena, since_ms),
                *reason ? ": " : "", reason);
}

bool has_watched_fault(const struct view *view)
{
    return unsaved_get(view->unsaved,
                       arena_printf(view->arena, UNSAVED_WATCHED "%s", view->job->id));
}

void print_outage(const struct view *view, struct text *out)
{
    if (view->model->outage.cause)
        text_printf(out, "%s\n", outage_line(view->arena, &view->model->outage));
}

size_t lines_left(const struct text *out)
{
    size_t left = STATUS_MAX_LINES;

    for (size_t i = 0; i < out->length && left > 0; i++)
        left -= out->data[i] == '\n';
    return left;
}

json_t *json_of_bytes(struct arena *arena, struct bytes bytes)
{
    json_t *string = json_stringn(bytes.length > 0 ? bytes.data : "", bytes.length);

    return string ? string : json_string(printable(arena, bytes, bytes.length * 4));
}

json_t *json_of_string(struct arena *arena, const char *string)
{
    return string ? json_of_bytes(arena, bytes_of(string)) : json_null();
}

json_t *json_of_instant(struct arena *arena, int64_t instant_ms)
{
    return instant_ms != 0 ? json_string(instant_format(arena, instant_ms)) : json_null();
}

json_t *json_of_version(int version)
{
    return version != VERSION_NONE ? json_integer(version) : json_null();
}

json_t *json_of_lines(struct arena *arena, const char *const *lines, size_t n_lines)
{
    json_t *array = json_array();

    for (size_t i = 0; i < n_lines; i++)
        json_array_append_new(array, json_of_string(arena, lines[i]));
    return array;
}

json_t *json_of_resources(struct resources resources)
{
    json_t *object = json_object();

    json_put(object, "cpu_mhz", json_integer(resources.cpu_mhz));
    json_put(object, "memory_mb", json_integer(resources.memory_mb));
    return object;
}

void json_put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

static int append_chunk(const char *chunk, size_t length, void *out)
{
    text_append(out, chunk, length);
    return 0;
}

void json_print(struct text *out, json_t *value)
{
    /* JSON itself allows the C1 controls and the marks that reorder a terminal's line. */
    json_dump_callback(value, append_chunk, out, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    text_puts(out, "\n");
    json_decref(value);
}
