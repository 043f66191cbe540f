#include "sched/spec/json_values.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

const char *scalar_string(struct arena *arena, const json_t *value)
{
    if (json_is_integer(value))
        return arena_printf(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_real(value))
        return arena_printf(arena, "%.*g", REAL_DIGITS, json_real_value(value));
    if (json_is_boolean(value))
        return json_is_true(value) ? "true" : "false";
    return json_is_string(value) ? arena_strdup(arena, json_string_value(value)) : "";
}

static int piece_append(const char *piece, size_t length, void *text)
{
    text_append(text, piece, length);
    return 0;
}

const char *json_canonical(struct arena *arena, const json_t *value)
{
    const size_t flags = JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(REAL_DIGITS);
    SCOPED_TEXT text = {0};

    json_dump_callback(value, piece_append, &text, flags);
    return arena_strndup(arena, text.data, text.length);
}

const char *json_indented(struct arena *arena, const json_t *value)
{
    json_auto_t *again = json_loads(json_canonical(arena, value), 0, NULL);
    size_t n_digits = json_equal(value, again) ? REAL_DIGITS : DBL_DECIMAL_DIG;
    SCOPED_TEXT text = {0};

    json_dump_callback(value, piece_append, &text, JSON_INDENT(4) | JSON_REAL_PRECISION(n_digits));
    return arena_printf(arena, "%s\n", text_string(&text));
}

static int pair_compare(const void *a, const void *b)
{
    return strcmp(((const struct pair *)a)->key, ((const struct pair *)b)->key);
}

const struct pair *maps_merge(struct arena *arena, json_t *const *maps, size_t n_maps,
                              size_t *n_pairs)
{
    json_auto_t *merged = json_object();
    const char *key = NULL;
    json_t *value = NULL;

    for (size_t i = 0; i < n_maps; i++)
        json_object_update(merged, maps[i]);

    struct pair *pairs = arena_alloc(arena, json_object_size(merged), sizeof *pairs);
    *n_pairs = 0;
    json_object_foreach (merged, key, value)
        pairs[(*n_pairs)++] = (struct pair){arena_strdup(arena, key), scalar_string(arena, value)};
    qsort(pairs, *n_pairs, sizeof *pairs, pair_compare);
    return pairs;
}

void string_print(struct text *out, const char *string)
{
    text_puts(out, "\"");
    for (; *string; string++) {
        if (*string == '"' || *string == '\\')
            text_puts(out, "\\");
        text_append(out, string, 1);
    }
    text_puts(out, "\"");
}

static void map_print(struct text *out, json_t *map)
{
    SCOPED_ARENA arena = {0};
    const char **keys = arena_alloc(&arena, json_object_size(map), sizeof *keys);
    size_t n_keys = 0;

    for (void *member = json_object_iter(map); member; member = json_object_iter_next(map, member))
        keys[n_keys++] = json_object_iter_key(member);
    strings_sort(keys, n_keys);
    text_puts(out, "{");
    for (size_t i = 0; i < n_keys; i++) {
        text_puts(out, i > 0 ? ", " : "");
        string_print(out, keys[i]);
        text_puts(out, " = ");
        value_print(out, json_object_get(map, keys[i]));
    }
    text_puts(out, "}");
}

void value_print(struct text *out, json_t *value)
{
    SCOPED_ARENA arena = {0};

    if (json_is_object(value)) {
        map_print(out, value);
    } else if (json_is_array(value)) {
        text_puts(out, "[");
        for (size_t i = 0; i < json_array_size(value); i++) {
            text_puts(out, i > 0 ? ", " : "");
            value_print(out, json_array_get(value, i));
        }
        text_puts(out, "]");
    } else {
        string_print(out, json_is_string(value) ? json_string_value(value)
                                                : scalar_string(&arena, value));
    }
}

json_t *array_ensure(json_t *object, const char *key)
{
    if (!json_is_array(json_object_get(object, key)))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

bool set_add(json_t *set, const char *key)
{
    bool is_new = !json_object_get(set, key);

    json_object_set_new(set, key, json_true());
    return is_new;
}
