#include "sched/spec/hcl/value.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "sched/spec/hcl/evaluator.h"
#include "sched/spec/hcl/number.h"

const char *value_type_name(enum value_type type)
{
    static const char *const names[] = {
        [VALUE_FAILED] = "a fault",   [VALUE_NULL] = "null",       [VALUE_BOOL] = "a bool",
        [VALUE_NUMBER] = "a number",  [VALUE_STRING] = "a string", [VALUE_LIST] = "a list",
        [VALUE_OBJECT] = "an object",
    };

    return names[type];
}

struct value value_scalar(uint32_t at, enum value_type type, const char *text)
{
    size_t size = sizeof(struct value) + (text ? strlen(text) : 0);

    return (struct value){.type = (uint8_t)type, .at = at, .size = (uint32_t)size, .text = text};
}

struct value value_failed(uint32_t at)
{
    return value_scalar(at, VALUE_FAILED, NULL);
}

struct value value_bool(uint32_t at, bool truth)
{
    return value_scalar(at, VALUE_BOOL, truth ? "true" : "false");
}

struct value value_integer(struct arena *arena, uint32_t at, int64_t integer)
{
    char digits[24];

    snprintf(digits, sizeof digits, "%" PRId64, integer);
    return value_scalar(at, VALUE_NUMBER, arena_strdup(arena, digits));
}

struct value value_string(struct arena *arena, uint32_t at, struct bytes bytes)
{
    return value_scalar(at, VALUE_STRING, arena_strndup(arena, bytes.data, bytes.length));
}

void values_put(struct arena *arena, struct values *values, const char *key, struct value value)
{
    value.key = key;
    *ARENA_PUSH(arena, values->items, values->count) = value;
}

void values_add(struct arena *arena, struct values *values, struct value value)
{
    values_put(arena, values, NULL, value);
}

struct order {
    int (*compare)(const struct value *, const struct value *);
};

static int pointer_compare(const void *a, const void *b, void *order)
{
    const struct value *first = *(const struct value *const *)a;
    const struct value *second = *(const struct value *const *)b;
    int sign = ((const struct order *)order)->compare(first, second);

    return sign ? sign : (first > second) - (first < second);
}

const struct value **values_sort(struct arena *arena, struct values values,
                                 int (*compare)(const struct value *, const struct value *))
{
    const struct value **sorted = arena_alloc(arena, values.count, sizeof *sorted);

    for (size_t i = 0; i < values.count; i++)
        sorted[i] = &values.items[i];
    qsort_r(sorted, values.count, sizeof *sorted, pointer_compare, &(struct order){compare});
    return sorted;
}

static void sort_unique(struct values *values,
                        int (*compare)(const struct value *, const struct value *))
{
    SCOPED_ARENA scratch = {0};
    struct values copy = *values;

    if (values->count < 2)
        return;
    copy.items = arena_copy(&scratch, copy.items, copy.count, sizeof *copy.items);

    const struct value **sorted = values_sort(&scratch, copy, compare);
    values->count = 0;
    for (size_t i = 0; i < copy.count; i++)
        if (i + 1 == copy.count || compare(sorted[i], sorted[i + 1]) != 0)
            values->items[values->count++] = *sorted[i];
}

static struct value collection(struct evaluator *evaluator, struct value value, struct values items)
{
    uint64_t size = sizeof value;

    for (size_t i = 0; i < items.count; i++) {
        const struct value *item = &items.items[i];

        if (item->type == VALUE_FAILED)
            return value_failed(value.at);
        size += item->size + (value.type == VALUE_OBJECT ? strlen(item->key) : 0);
        value.depth = MAX(value.depth, item->depth);
        if (size > EVALUATION_BUDGET)
            return evaluator_exhaust(evaluator, value.at);
    }
    if (++value.depth > HCL_NESTING_MAX)
        return evaluator_fail(evaluator, value.at, "this is nested more than 64 levels deep");
    if (value.shape == SHAPE_SET && !evaluator_spend(evaluator, value.at, size))
        return value_failed(value.at);
    if (value.type == VALUE_OBJECT || value.shape == SHAPE_SET)
        sort_unique(&items, value.type == VALUE_OBJECT ? value_compare_keys : value_compare);
    value.size = (uint32_t)size;
    value.items = items.items;
    value.n_items = (uint32_t)items.count;
    return value;
}

struct value value_list(struct evaluator *evaluator, uint32_t at, struct values items,
                        enum shape shape)
{
    return collection(evaluator,
                      (struct value){.type = VALUE_LIST, .shape = (uint8_t)shape, .at = at}, items);
}

struct value value_object(struct evaluator *evaluator, uint32_t at, struct values members,
                          enum shape shape)
{
    return collection(evaluator,
                      (struct value){.type = VALUE_OBJECT, .shape = (uint8_t)shape, .at = at},
                      members);
}

struct value value_written_object(struct evaluator *evaluator, uint32_t at, struct values members)
{
    SCOPED_ARENA scratch = {0};
    const struct value **sorted = values_sort(&scratch, members, value_compare_keys);

    for (size_t i = 1; i < members.count; i++)
        if (value_compare_keys(sorted[i - 1], sorted[i]) == 0)
            evaluator_fail(evaluator, sorted[i]->at, "\"%s\" is given twice",
                           hcl_name_shown(evaluator, sorted[i]->key));
    return value_object(evaluator, at, members, SHAPE_MIXED);
}

struct values value_items(const struct value *value)
{
    return (struct values){value->items, value->n_items};
}

static int key_compare(const void *key, const void *member)
{
    return strcmp(key, ((const struct value *)member)->key);
}

const struct value *value_member(const struct value *object, const char *key)
{
    if (object->type != VALUE_OBJECT || object->n_items == 0)
        return NULL;
    return bsearch(key, object->items, object->n_items, sizeof *object, key_compare);
}

struct value value_key(struct arena *arena, const struct value *collection, size_t index)
{
    const struct value *item = &collection->items[index];

    if (collection->type == VALUE_OBJECT)
        return value_scalar(item->at, VALUE_STRING, item->key);
    return collection->shape == SHAPE_SET ? *item : value_integer(arena, item->at, (int64_t)index);
}

bool value_is_true(const struct value *value)
{
    return value->type == VALUE_BOOL && value->text[0] == 't';
}

bool value_is_collection(const struct value *value)
{
    return value->type == VALUE_LIST || value->type == VALUE_OBJECT;
}

int value_compare_keys(const struct value *a, const struct value *b)
{
    return strcmp(a->key, b->key);
}

/* Nomad orders the lists and objects of a set by their spelling: 10; before 9; */
static int spellings_compare(const struct value *a, const struct value *b)
{
    int closer = a->type == VALUE_STRING ? '"' : ';';
    size_t at = 0;

    while (a->text[at] && a->text[at] == b->text[at])
        at++;

    int first = (uint8_t)a->text[at];
    int second = (uint8_t)b->text[at];
    int sign = (first ? first : closer) - (second ? second : closer);
    return sign ? sign : first - second;
}

static int compare_at(const struct value *a, const struct value *b, bool is_inner)
{
    if (a->type != b->type)
        return b->type - a->type; /* Null goes last. */
    if (a->text && is_inner)
        return spellings_compare(a, b);
    if (a->text)
        return (a->type == VALUE_NUMBER ? number_compare : strcmp)(a->text, b->text);
    for (size_t i = 0; i < MIN(a->n_items, b->n_items); i++) {
        int sign = a->type == VALUE_OBJECT ? value_compare_keys(&a->items[i], &b->items[i]) : 0;

        if (sign == 0)
            sign = compare_at(&a->items[i], &b->items[i], true);
        if (sign != 0)
            return sign;
    }
    return a->n_items != b->n_items ? (a->n_items < b->n_items ? -1 : 1) : a->shape - b->shape;
}

int value_compare(const struct value *a, const struct value *b)
{
    return compare_at(a, b, false);
}
