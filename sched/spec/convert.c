#include "sched/spec/convert.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sched/base/suggest.h"
#include "sched/base/times.h"
#include "sched/spec/hcl/number.h"

/* Marks the copy of a row that inspecting goes by. */
#define UNBOUNDED (1U << 31)

__attribute__((format(printf, 4, 5))) static json_t *
reject(struct faults *faults, int code, const struct value *value, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (value->type != VALUE_FAILED)
        faults_vadd(faults, code, value->at, value->text, format, arguments);
    va_end(arguments);
    return NULL;
}

static json_t *reject_type(struct faults *faults, const struct field *field,
                           const struct value *value, const char *wanted)
{
    if (value->text)
        return reject(faults, EINVAL, value, "%s must be %s", field->name, wanted);
    return reject(faults, EINVAL, value, "%s must be %s, not %s", field->name, wanted,
                  value_type_name(value->type));
}

/* From any spelling of a whole number, such as "1e2". Saturates. */
static bool integer_parse(struct arena *arena, const char *text, long long *integer)
{
    const char *number = text ? number_parse_decimal(arena, bytes_of(text)) : NULL;

    if (!number || strchr(number, '.'))
        return false;
    *integer = strtoll(number, NULL, 10);
    return true;
}

static json_t *number_json(const char *text, bool may_round)
{
    char again[32];
    int64_t integer = 0;

    if (number_to_integer(text, &integer))
        return json_integer(integer);

    double real = strtod(text, NULL);
    snprintf(again, sizeof again, "%.*g", REAL_DIGITS, real);
    return (may_round && isfinite(real)) || strcmp(again, text) == 0 ? json_real(real)
                                                                     : json_string(text);
}

json_t *value_json(const struct value *value, bool may_round)
{
    json_t *json = NULL;

    switch ((enum value_type)value->type) {
    case VALUE_FAILED:
    case VALUE_NULL:
        break;
    case VALUE_BOOL:
        return json_boolean(strcmp(value->text, "true") == 0);
    case VALUE_NUMBER:
        return number_json(value->text, may_round);
    case VALUE_STRING:
        return json_string(value->text);
    case VALUE_LIST:
        json = json_array();
        for (size_t i = 0; i < value->n_items; i++)
            json_array_append_new(json, value_json(&value->items[i], may_round));
        return json;
    case VALUE_OBJECT:
        json = json_object();
        for (size_t i = 0; i < value->n_items; i++)
            json_object_set_new(json, value->items[i].key, value_json(&value->items[i], may_round));
        return json;
    }
    return json_null();
}

static json_t *reject_choice(struct faults *faults, const struct field *field,
                             const struct value *value)
{
    struct suggestion suggestion = {.word = value->text};
    SCOPED_TEXT wanted = {0};

    for (const char *const *choice = field->choices; *choice; choice++) {
        const char *joint = choice == field->choices ? "" : choice[1] ? ", " : " or ";

        text_printf(&wanted, "%s\"%s\"", joint, *choice);
        suggestion_offer(&suggestion, *choice);
    }
    if (strncmp(value->text, "${", 2) == 0)
        text_puts(&wanted, "; a word without quotes is a reference");
    else if (suggestion.best)
        text_printf(&wanted, "; did you mean \"%s\"?", suggestion.best);
    else if (field->unknown_choice)
        text_printf(&wanted, "; %s", field->unknown_choice);
    return reject_type(faults, field, value, text_string(&wanted));
}

static json_t *string_convert(struct faults *faults, const struct field *field,
                              const struct value *value)
{
    if (!value->text && field->type != FIELD_STRING)
        return reject(faults, EINVAL, value, "each item of %s must be a string, not %s",
                      field->name, value_type_name(value->type));
    if (!value->text)
        return reject_type(faults, field, value, "a string");
    if (field->choices && !field_allows(field, value->text))
        return reject_choice(faults, field, value);
    if (field->flags & REQUIRED && !*value->text)
        return reject(faults, EINVAL, value, "%s cannot be empty", field->name);
    return field->flags & UNCONVERTED ? value_json(value, false) : json_string(value->text);
}

static json_t *bool_convert(struct faults *faults, const struct field *field,
                            const struct value *value)
{
    const char *text = value->type == VALUE_NUMBER ? NULL : value->text;

    if (string_equal(text, "true") || string_equal(text, "1"))
        return json_true();
    if (string_equal(text, "false") || string_equal(text, "0"))
        return json_false();
    return reject_type(faults, field, value, "true or false");
}

static json_t *int_convert(struct faults *faults, const struct field *field,
                           const struct value *value)
{
    int max = field->max ? field->max : INT_MAX;
    long long integer = 0;

    if (!integer_parse(faults->arena, value->text, &integer))
        return reject_type(faults, field, value, "a whole number");
    if (field->flags & UNBOUNDED)
        return json_integer(integer);
    if (integer < field->min && !field->max)
        return reject(faults, EINVAL, value, "%s must be at least %d", field->name, field->min);
    if (integer < field->min || integer > max)
        return reject(faults, integer > max && field->flags & COUNTS_ALLOCS ? ERANGE : EINVAL,
                      value, "%s must be from %d to %d", field->name, field->min, max);
    return json_integer(integer);
}

/* As in Nomad, a bare number is nanoseconds. */
static json_t *duration_convert(struct faults *faults, const struct field *field,
                                const struct value *value)
{
    int64_t duration_ns = 0;
    const char *text = value->text;

    if (value->type == VALUE_NUMBER)
        text = arena_printf(faults->arena, "%sns", text);
    if (!text || !duration_parse(text, &duration_ns))
        return reject_type(faults, field, value, "a duration such as \"30s\", \"5m\" or \"1h30m\"");
    if (duration_ns < 0 && !(field->flags & UNBOUNDED))
        return reject(faults, EINVAL, value, "%s cannot be negative", field->name);
    return json_integer(duration_ns);
}

static json_t *collection_convert(struct faults *faults, const struct field *field,
                                  const struct value *value);

static json_t *item_convert(struct faults *faults, const struct field *field,
                            const struct value *item)
{
    if (field->flags & OF_LISTS)
        return collection_convert(faults, &(struct field){field->name, .type = FIELD_STRINGS},
                                  item);
    return (field->flags & OF_NUMBERS ? int_convert : string_convert)(faults, field, item);
}

static json_t *collection_convert(struct faults *faults, const struct field *field,
                                  const struct value *value)
{
    bool is_map = field->type == FIELD_MAP;
    size_t n_found = faults->n_found;

    if (value->type != (is_map ? VALUE_OBJECT : VALUE_LIST))
        return reject_type(faults, field, value,
                           is_map ? "an object such as { KEY = \"value\" }"
                                  : "a list such as [\"a\", \"b\"]");

    json_auto_t *json = is_map ? json_object() : json_array();
    for (size_t i = 0; i < value->n_items; i++) {
        const struct value *item = &value->items[i];

        if (is_map)
            json_object_set_new(json, item->key, item_convert(faults, field, item));
        else
            json_array_append_new(json, item_convert(faults, field, item));
    }
    return faults->n_found == n_found ? json_incref(json) : NULL;
}

json_t *value_convert(struct source *source, const struct field *field, const struct value *value)
{
    struct faults *faults = source->evaluator.faults;
    struct field loose = {field->name ? field->name : field->key, .type = field->type,
                          .flags = (field->flags & ~(unsigned)REQUIRED) | UNBOUNDED};

    if (source->is_inspected)
        field = &loose;
    if (field->type == FIELD_STRING)
        return string_convert(faults, field, value);
    if (field->type == FIELD_BOOL)
        return bool_convert(faults, field, value);
    if (field->type == FIELD_INT)
        return int_convert(faults, field, value);
    if (field->type == FIELD_DURATION)
        return duration_convert(faults, field, value);
    return collection_convert(faults, field, value);
}
