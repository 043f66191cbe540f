#include "sched/spec/view.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sched/base/times.h"

static const struct field *view_field(struct view view, const char *name)
{
    const struct field *field = block_field(view.block, name);

    assert(field);
    return field;
}

struct view view_of_job(json_t *file)
{
    struct view job = {.block = &job_block, .object = json_object_get(file, "Job")};

    job.type = (enum job_type)view_choice(job, "type");
    return job;
}

static json_t *field_get(struct view view, const struct field *field)
{
    json_t *own = json_object_get(view.object, field->key);

    return own ? own : json_object_get(view.inherited, field->key);
}

json_t *view_get(struct view view, const char *name)
{
    return field_get(view, view_field(view, name));
}

struct view view_block(struct view view, const char *name)
{
    const struct field *field = view_field(view, name);

    return (struct view){field_block(field, view.object), field_get(view, field), NULL, view.type};
}

struct view view_inherit(struct view inner, struct view outer, const char *name)
{
    struct view view = view_block(inner, name);

    view.inherited = view_get(outer, name);
    return view;
}

bool view_exists(struct view view)
{
    return view.object || view.inherited;
}

size_t view_count(struct view view, const char *name)
{
    return json_array_size(view_get(view, name));
}

struct view view_item(struct view view, const char *name, size_t index)
{
    struct view item = view_block(view, name);

    item.object = json_array_get(item.object, index);
    return item;
}

struct blocks view_field_blocks(struct view view, const struct field *field)
{
    return (struct blocks){
        {field_block(field, view.object), .type = view.type}, field, .all = field_get(view, field)};
}

struct blocks view_blocks(struct view view, const char *name)
{
    return view_field_blocks(view, view_field(view, name));
}

bool blocks_next(struct blocks *blocks)
{
    size_t index = blocks->n_seen++;

    if (blocks->field->flags & KEYED) {
        blocks->member = index == 0 ? json_object_iter(blocks->all)
                                    : json_object_iter_next(blocks->all, blocks->member);
        blocks->view.object = json_object_iter_value(blocks->member);
    } else if (blocks->field->type == FIELD_BLOCKS) {
        blocks->view.object = json_array_get(blocks->all, index);
    } else {
        blocks->view.object = index == 0 ? blocks->all : NULL;
    }
    return blocks->view.object != NULL;
}

struct view view_keyed(struct view view, const char *name, const char *label)
{
    struct view item = view_block(view, name);

    item.object = json_object_get(item.object, label);
    return item;
}

const char *view_label(struct view view)
{
    const char *key = view.block->label_key;
    const char *label = key ? json_string_value(json_object_get(view.object, key)) : NULL;

    return label ? label : "";
}

static const char *fallback_string(const struct field *field, enum job_type type)
{
    if (field->batch_fallback && job_type_is_batch(type))
        return field->batch_fallback;
    return field->fallback ? field->fallback : "";
}

static int64_t fallback_number(const struct field *field, enum job_type type)
{
    const char *fallback = fallback_string(field, type);
    int64_t duration_ns = 0;

    if (field->type == FIELD_BOOL)
        return strcmp(fallback, "true") == 0;
    if (field->type == FIELD_DURATION && duration_parse(fallback, &duration_ns))
        return duration_ns;
    return strtoll(fallback, NULL, 10);
}

json_t *field_default(const struct field *field, enum job_type type)
{
    if (field->type == FIELD_STRING)
        return json_string(field->flags & BLANK ? "" : fallback_string(field, type));
    if (field->type == FIELD_BOOL)
        return json_boolean(fallback_number(field, type));
    return json_integer(fallback_number(field, type));
}

int64_t view_number(struct view view, const char *name)
{
    const json_t *value = view_get(view, name);

    if (!value)
        return fallback_number(view_field(view, name), view.type);
    return json_is_true(value) ? 1 : json_integer_value(value);
}

int view_int(struct view view, const char *name)
{
    return (int)view_number(view, name);
}

int64_t view_ms(struct view view, const char *name)
{
    int64_t duration_ns = view_number(view, name);

    return duration_ns / NS_PER_MS + (duration_ns % NS_PER_MS > 0);
}

const char *view_string(struct view view, const char *name)
{
    const char *string = json_string_value(view_get(view, name));

    return string && *string ? string : fallback_string(view_field(view, name), view.type);
}

int view_choice(struct view view, const char *name)
{
    return field_choice(view_field(view, name), view_string(view, name));
}

bool view_is(struct view view, const char *name, const char *word)
{
    return strcmp(view_string(view, name), word) == 0;
}

/* In the largest unit that keeps it exact. */
static void duration_print(struct text *out, int64_t duration_ns)
{
    static const char *const units[] = {"1h", "1m", "1s", "1ms", "1ns"};
    int64_t unit_ns = 1;
    size_t i = duration_ns == 0 ? 2 : 0;

    while (duration_parse(units[i], &unit_ns) && duration_ns % unit_ns != 0)
        i++;
    text_printf(out, "\"%" PRId64 "%s\"", duration_ns / unit_ns, units[i] + 1);
}

void view_print(struct text *out, struct view view, const struct field *field)
{
    json_t *value = field_get(view, field);

    if (field->type == FIELD_INT) {
        text_printf(out, "%" PRId64, view_number(view, field->name));
    } else if (field->type == FIELD_BOOL) {
        text_puts(out, view_number(view, field->name) ? "true" : "false");
    } else if (field->type == FIELD_DURATION) {
        duration_print(out, view_number(view, field->name));
    } else if (field->type == FIELD_STRING && (!value || json_is_string(value))) {
        string_print(out, view_string(view, field->name));
    } else if (field->type == FIELD_STRINGS && json_array_size(value) == 0) {
        text_puts(out, "[");
        if (field->fallback && *field->fallback)
            string_print(out, field->fallback);
        text_puts(out, "]");
    } else if (value) {
        value_print(out, value);
    } else {
        text_puts(out, "{}");
    }
}

bool view_is_default(struct view view, const struct field *field)
{
    SCOPED_TEXT given = {0};
    SCOPED_TEXT fallback = {0};

    if (!field_get(view, field) || field_is_block(field))
        return !field_get(view, field);
    /* Every job has a dozen of these, which are not worth printing. */
    if (field->type == FIELD_INT || field->type == FIELD_DURATION)
        return view_number(view, field->name) == fallback_number(field, view.type);
    if (field->type == FIELD_BOOL)
        return !view_number(view, field->name) == !fallback_number(field, view.type);
    if (field->type == FIELD_STRING && json_is_string(field_get(view, field)))
        return view_is(view, field->name, fallback_string(field, view.type));
    view_print(&given, view, field);
    view_print(&fallback, (struct view){view.block, .type = view.type}, field);
    return bytes_equal(text_bytes(&given), text_bytes(&fallback));
}

const char *path_enter(struct arena *arena, const char *path, const struct field *field,
                       struct view block)
{
    if (!field->block->label_key)
        return arena_printf(arena, "%s%s.", path, field_name(field));
    return arena_printf(arena, "%s%s \"%s\" ", path, field_name(field),
                        printable(arena, bytes_of(view_label(block)), NAME_MAX_BYTES));
}

void view_visit_unhonoured(struct arena *arena, struct view view, const char *path,
                           fate_visitor *visit, void *context)
{
    for (size_t i = 0; i < view.block->n_fields; i++) {
        const struct field *field = &view.block->fields[i];

        if (!field_name(field) || field_is_unread(field))
            continue;
        if (field_fate(field, view.type) != FATE_HONOURED) {
            if (!view_is_default(view, field))
                visit(context, view, field, path);
        } else if (field->block) {
            for (struct blocks each = view_field_blocks(view, field); blocks_next(&each);)
                view_visit_unhonoured(arena, each.view, path_enter(arena, path, field, each.view),
                                      visit, context);
        }
    }
}
