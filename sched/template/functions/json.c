#include <jansson.h>
#include <math.h>
#include <string.h>

#include "sched/base/encoding.h"
#include "sched/base/unicode.h"
#include "sched/template/builtin.h"
#include "sched/template/print.h"
#include "sched/template/spelling.h"

enum { PRETTY = 1, UNESCAPED = 2 };

struct writer {
    struct invocation *call;
    struct text out;
};

static void string_write(struct writer *writer, struct bytes string)
{
    struct work *work = writer->call->work;
    struct text *out = &writer->out;
    bool escapes_html = !(writer->call->variant & UNESCAPED);

    text_puts(out, "\"");
    for (size_t at = 0; at < string.length && work_has_room(work, out, 0);) {
        size_t start = at;
        uint32_t code = code_read(string, &at);

        if (code == CODE_REPLACEMENT && at == start + 1)
            text_puts(out, "\\ufffd"); /* For a byte that is not UTF-8. */
        else if (!json_escape_append(out, code, escapes_html))
            text_append(out, string.data + start, at - start);
    }
    text_puts(out, "\"");
}

static void float_write(struct writer *writer, double real)
{
    bool has_exponent = real != 0 && (fabs(real) < 1e-6 || fabs(real) >= 1e21);
    struct text *out = &writer->out;

    if (!isfinite(real))
        builtin_fail(writer->call, "cannot write a number that is not finite");
    spelling_float(writer->call->work, out, real, has_exponent ? 'e' : 'f', -1);
    /* 1e-07 becomes 1e-7. */
    if (has_exponent && work_is_sound(writer->call->work) &&
        strncmp(out->data + out->length - 4, "e-0", 3) == 0) {
        out->data[out->length - 2] = out->data[out->length - 1];
        text_resize(out, out->length - 1);
    }
}

static void line_break(struct writer *writer, unsigned depth)
{
    if (writer->call->variant & PRETTY) {
        text_puts(&writer->out, "\n");
        work_repeat(writer->call->work, &writer->out, ' ', (size_t)2 * depth);
    }
}

static void value_write(struct writer *writer, struct datum datum, unsigned depth);

/* False beyond the last. */
static bool member_get(struct work *work, struct datum whole, size_t i, struct entry *member)
{
    if (whole.kind == DATUM_LIST && i < whole.list.count)
        *member = (struct entry){.value = whole.list.items[i]};
    else if (whole.kind == DATUM_MAP && i < whole.map->count)
        *member = *map_entries(work, whole.map)[i];
    else if (whole.kind == DATUM_RECORD && whole.record.type->fields[i])
        *member =
            (struct entry){datum_string(whole.record.type->fields[i]), whole.record.fields[i]};
    else
        return false;
    return work_is_sound(work);
}

static void members_write(struct writer *writer, struct datum whole, unsigned depth)
{
    struct work *work = writer->call->work;
    struct entry member;
    size_t i = 0;

    text_puts(&writer->out, whole.kind == DATUM_LIST ? "[" : "{");
    for (; member_get(work, whole, i, &member); i++) {
        work_puts(work, &writer->out, i > 0 ? "," : "");
        line_break(writer, depth + 1);
        if (whole.kind != DATUM_LIST) {
            string_write(writer, print_to_string(work, member.key).string);
            text_puts(&writer->out, writer->call->variant & PRETTY ? ": " : ":");
        }
        value_write(writer, member.value, depth + 1);
    }
    if (i > 0)
        line_break(writer, depth);
    text_puts(&writer->out, whole.kind == DATUM_LIST ? "]" : "}");
}

static void value_write(struct writer *writer, struct datum datum, unsigned depth)
{
    if (!datum_may_descend(writer->call->work, depth))
        return;
    switch (datum.kind) {
    case DATUM_NIL:
        text_puts(&writer->out, "null");
        break;
    case DATUM_BOOL:
    case DATUM_INTEGER:
        print_datum(writer->call->work, &writer->out, datum);
        break;
    case DATUM_FLOAT:
        float_write(writer, datum.real);
        break;
    case DATUM_STRING:
    case DATUM_ITEM:
        string_write(writer, datum_plain(datum).string);
        break;
    case DATUM_LIST:
    case DATUM_MAP:
    case DATUM_RECORD:
        members_write(writer, datum, depth);
        break;
    case DATUM_COMPLEX:
    case DATUM_COUNTER:
        builtin_fail(writer->call, "cannot write %s", datum_describe(datum));
        break;
    }
}

static struct datum write_run(struct invocation *call)
{
    struct writer writer = {.call = call};

    value_write(&writer, call->args[0], 0);

    struct datum json = datum_text(call->work, &writer.out);
    text_release(&writer.out);
    return json;
}

static struct datum datum_of_json(struct work *work, json_t *json, unsigned depth)
{
    struct data items = {0};
    const char *key = NULL;
    json_t *item = NULL;
    size_t i = 0;

    if (!datum_may_descend(work, depth) || json_is_null(json))
        return NO_DATUM;
    if (json_is_boolean(json))
        return datum_bool(json_is_true(json));
    if (json_is_number(json))
        return datum_float(json_number_value(json));
    if (json_is_string(json)) {
        size_t length = json_string_length(json);

        return datum_bytes(
            (struct bytes){arena_strndup(work->arena, json_string_value(json), length), length});
    }
    if (json_is_array(json)) {
        json_array_foreach (json, i, item)
            data_add(work, &items, datum_of_json(work, item, depth + 1));
        return datum_list(items);
    }

    struct datum map = datum_map(work, MAP_OF_ANY);
    json_object_foreach (json, key, item)
        map_set(work, map.map, datum_string(arena_strdup(work->arena, key)),
                datum_of_json(work, item, depth + 1));
    return map;
}

/* Jansson cannot be stopped halfway, so its time and memory are paid for ahead. */
static size_t reading_cost(struct bytes text)
{
    size_t cost = 1000 + 24 * text.length;

    for (size_t i = 0; i < text.length; i++)
        if (text.data[i] == ',' || text.data[i] == '[' || text.data[i] == '{')
            cost += 500;
    return cost;
}

/* The variant says whether text that is no JSON is a failure. */
static struct datum read_run(struct invocation *call)
{
    struct bytes text = call->args[0].string;
    json_error_t error;

    if (text.length == 0 && call->variant)
        return datum_map(call->work, MAP_OF_ANY);
    if (!work_is_sound(call->work) || !work_spend(call->work, reading_cost(text)))
        return NO_DATUM;

    json_t *json = json_loadb(text.data, text.length,
                              JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    if (!json && call->variant)
        return builtin_fail(call,
                            "needs JSON, but its argument stops being that at line %d, column %d",
                            error.line, error.column);

    struct datum datum = json ? datum_of_json(call->work, json, 0) : NO_DATUM;
    json_decref(json);
    return datum;
}

const struct builtin builtins_for_json[] = {
    {"parseJSON", "s", read_run, true},
    {"toJSON", "a", write_run, 0},
    {"toJSONPretty", "a", write_run, PRETTY},
    {"toUnescapedJSON", "a", write_run, UNESCAPED},
    {"toUnescapedJSONPretty", "a", write_run, UNESCAPED | PRETTY},
    {"sprig_fromJson", "s", read_run, false},
    {"sprig_toJson", "a", write_run, 0},
    {"sprig_toPrettyJson", "a", write_run, PRETTY},
    {"sprig_toRawJson", "a", write_run, UNESCAPED},
    {0},
};
