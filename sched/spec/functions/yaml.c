#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <yaml.h>

#include "sched/spec/functions/call.h"
#include "sched/spec/hcl/number.h"

#define EVENT_COST 512

struct reading {
    struct call *call;
    yaml_parser_t parser;
    struct values anchors;
};

static bool word_is_among(const char *word, const char *words)
{
    size_t length = strlen(word);

    for (const char *next = words; *next && !strchr(word, ' '); next += strcspn(next, " ") + 1)
        if (strncmp(next, word, length) == 0 && next[length] == ' ')
            return true;
    return false;
}

/* NULL unless it is a date or a time in UTC, which Nomad writes out in full. */
static const char *date_resolve(struct arena *arena, const char *text)
{
    static const char *const formats[] = {"%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dt%H:%M:%SZ"};

    for (size_t i = 0; i < COUNT_OF(formats) && strspn(text, "0123456789") == 4; i++) {
        struct tm date = {0};
        const char *end = strptime(text, formats[i], &date);
        char full[32];

        if (end && !*end && strftime(full, sizeof full, "%Y-%m-%dT%H:%M:%SZ", &date))
            return arena_strdup(arena, full);
    }
    return NULL;
}

static struct value plain_resolve(struct call *call, struct value string)
{
    const char *text = string.text;
    const char *other = number_parse_decimal(call->arena, bytes_of(text));
    char *end = NULL;

    if (other)
        return value_scalar(call->at, VALUE_NUMBER, other);
    if (!*text || word_is_among(text, "~ null Null NULL "))
        return value_scalar(call->at, VALUE_NULL, NULL);
    if (word_is_among(text, "y Y yes Yes YES on On ON true True TRUE "))
        return value_bool(call->at, true);
    if (word_is_among(text, "n N no No NO off Off OFF false False FALSE "))
        return value_bool(call->at, false);
    if (text[0] == '0' && (text[1] == 'x' || text[1] == 'o') && isxdigit((unsigned char)text[2])) {
        errno = 0;

        long long integer = strtoll(text + 2, &end, text[1] == 'x' ? 16 : 8);
        if (!*end && errno == 0)
            return value_integer(call->arena, call->at, integer);
    }
    other = date_resolve(call->arena, text);
    return other ? value_scalar(call->at, VALUE_STRING, other) : string;
}

static struct value scalar_read(struct call *call, const yaml_event_t *event)
{
    const char *tag = (const char *)event->data.scalar.tag;
    struct value string = call_string(
        call, (struct bytes){(const char *)event->data.scalar.value, event->data.scalar.length});

    if (!string.text || string_equal(tag, YAML_STR_TAG) ||
        (!tag && event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE))
        return string;
    if (tag && strncmp(tag, "tag:yaml.org,2002:", 18) != 0)
        return call_fail(call, "does not know a tag of this text");
    return plain_resolve(call, string);
}

static bool node_read(struct reading *reading, int depth, struct value *value);

static struct value collection_read(struct reading *reading, int depth, bool is_mapping)
{
    struct call *call = reading->call;
    struct values items = {0};
    struct value key = {0};
    struct value item;

    if (depth == HCL_NESTING_MAX)
        return call_fail(call, "finds more than 64 levels of nesting");
    while (node_read(reading, depth + 1, &item)) {
        if (is_mapping && item.type != VALUE_FAILED) {
            key = item;
            if (!key.text || !call_spend(call, key.size) || !node_read(reading, depth + 1, &item))
                return call_fail(call, "needs strings as keys");
        }
        if (item.type == VALUE_FAILED)
            return item;
        if (!string_equal(key.text, "<<") || item.type != VALUE_OBJECT)
            values_put(call->arena, &items, key.text, item);
        else if (call_spend(call, (size_t)2 * item.size))
            for (size_t i = 0; i < item.n_items; i++)
                values_put(call->arena, &items, item.items[i].key, item.items[i]);
    }
    return (is_mapping ? value_object : value_list)(call->evaluator, call->at, items, SHAPE_MIXED);
}

static struct value alias_read(struct reading *reading, const char *name)
{
    for (size_t i = reading->anchors.count; i-- > 0 && call_spend(reading->call, 8 + strlen(name));)
        if (strcmp(reading->anchors.items[i].key, name) == 0)
            return reading->anchors.items[i];
    return call_fail(reading->call, "finds an alias without an anchor before it");
}

/* False at the end of a collection or of the text. */
static bool node_read(struct reading *reading, int depth, struct value *value)
{
    struct call *call = reading->call;
    const yaml_char_t *anchor = NULL;
    yaml_event_t event = {.type = YAML_STREAM_START_EVENT};
    bool is_node = true;

    while (event.type >= YAML_STREAM_START_EVENT && event.type <= YAML_DOCUMENT_END_EVENT &&
           event.type != YAML_STREAM_END_EVENT) {
        yaml_event_delete(&event);
        if (!call_spend(call, EVENT_COST) || !yaml_parser_parse(&reading->parser, &event)) {
            *value = call_fail(call, "cannot read line %zu of this text as YAML",
                               reading->parser.problem_mark.line + 1);
            return true;
        }
    }
    if (event.type == YAML_SCALAR_EVENT) {
        anchor = event.data.scalar.anchor;
        *value = scalar_read(call, &event);
    } else if (event.type == YAML_SEQUENCE_START_EVENT || event.type == YAML_MAPPING_START_EVENT) {
        anchor = event.data.sequence_start.anchor;
        *value = collection_read(reading, depth, event.type == YAML_MAPPING_START_EVENT);
    } else if (event.type == YAML_ALIAS_EVENT) {
        *value = alias_read(reading, (const char *)event.data.alias.anchor);
    } else {
        is_node = false;
    }
    if (anchor)
        values_put(call->arena, &reading->anchors, arena_strdup(call->arena, (const char *)anchor),
                   *value);
    yaml_event_delete(&event);
    return is_node;
}

static struct value yamldecode_run(struct call *call)
{
    struct reading reading = {.call = call};
    struct value value = value_scalar(call->at, VALUE_NULL, NULL);
    struct value second;

    if (!call_spend(call, (size_t)8 * EVENT_COST + (size_t)16 * call->args[0].size))
        return value_failed(call->at);
    if (!yaml_parser_initialize(&reading.parser))
        abort();
    yaml_parser_set_input_string(&reading.parser, (const unsigned char *)call->args[0].text,
                                 strlen(call->args[0].text));
    if (node_read(&reading, 0, &value) && value.type != VALUE_FAILED &&
        node_read(&reading, 0, &second))
        value = second.type == VALUE_FAILED ? second : call_fail(call, "takes only one document");
    yaml_parser_delete(&reading.parser);
    return value;
}

struct writing {
    struct call *call;
    yaml_emitter_t emitter;
    yaml_event_t event;
    struct text out;
};

static int output_take(void *data, unsigned char *bytes, size_t length)
{
    struct writing *writing = data;

    return call_append(writing->call, &writing->out, (struct bytes){(const char *)bytes, length});
}

/* `is_ready` is what initializing the event returned. */
static bool event_emit(struct writing *writing, int is_ready)
{
    return is_ready && yaml_emitter_emit(&writing->emitter, &writing->event) &&
           call_spend(writing->call, EVENT_COST);
}

static bool scalar_write(struct writing *writing, const char *text, bool is_string)
{
    yaml_scalar_style_t style = !is_string           ? YAML_PLAIN_SCALAR_STYLE
                                : strchr(text, '\n') ? YAML_LITERAL_SCALAR_STYLE
                                                     : YAML_DOUBLE_QUOTED_SCALAR_STYLE;

    return event_emit(writing,
                      yaml_scalar_event_initialize(&writing->event, NULL, NULL, (yaml_char_t *)text,
                                                   (int)strlen(text), 1, 1, style));
}

static bool node_write(struct writing *writing, const struct value *value)
{
    yaml_event_t *event = &writing->event;
    bool is_object = value->type == VALUE_OBJECT;

    if (!value_is_collection(value))
        return scalar_write(writing, value->text ? value->text : "null",
                            value->type == VALUE_STRING);
    if (!event_emit(writing, is_object ? yaml_mapping_start_event_initialize(
                                             event, NULL, NULL, 1, YAML_BLOCK_MAPPING_STYLE)
                                       : yaml_sequence_start_event_initialize(
                                             event, NULL, NULL, 1, YAML_BLOCK_SEQUENCE_STYLE)))
        return false;
    for (size_t i = 0; i < value->n_items; i++)
        if ((is_object && !scalar_write(writing, value->items[i].key, true)) ||
            !node_write(writing, &value->items[i]))
            return false;
    return event_emit(writing, is_object ? yaml_mapping_end_event_initialize(event)
                                         : yaml_sequence_end_event_initialize(event));
}

static struct value yamlencode_run(struct call *call)
{
    struct writing writing = {.call = call};
    yaml_event_t *event = &writing.event;

    if (!yaml_emitter_initialize(&writing.emitter))
        abort();
    yaml_emitter_set_output(&writing.emitter, output_take, &writing);
    yaml_emitter_set_unicode(&writing.emitter, 1);

    bool is_written =
        event_emit(&writing, yaml_stream_start_event_initialize(event, YAML_UTF8_ENCODING)) &&
        event_emit(&writing, yaml_document_start_event_initialize(event, NULL, NULL, NULL, 1)) &&
        node_write(&writing, call->args) &&
        event_emit(&writing, yaml_document_end_event_initialize(event, 1));
    /* Nomad marks the end of a document that is one plain word. */
    if (!value_is_collection(call->args) && call->args->type != VALUE_STRING)
        text_puts(&writing.out, "...\n");

    struct value value = is_written ? call_string(call, text_bytes(&writing.out))
                                    : call_fail(call, "cannot write this value");
    yaml_emitter_delete(&writing.emitter);
    text_release(&writing.out);
    return value;
}

const struct function yaml_functions[] = {
    {"yamldecode", "s", yamldecode_run, PURE},
    {"yamlencode", "?", yamlencode_run, PURE},
    {0},
};
