#include "sched/spec/hcl/types.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sched/spec/hcl/number.h"

static const struct type no_type = {.base = VALUE_FAILED};

static const struct {
    const char *name;
    enum value_type base;
    enum shape shape;
} type_names[] = {
    {"any", VALUE_NULL, SHAPE_MIXED},      {"string", VALUE_STRING, SHAPE_MIXED},
    {"number", VALUE_NUMBER, SHAPE_MIXED}, {"bool", VALUE_BOOL, SHAPE_MIXED},
    {"list", VALUE_LIST, SHAPE_UNIFORM},   {"set", VALUE_LIST, SHAPE_SET},
    {"map", VALUE_OBJECT, SHAPE_UNIFORM},  {"tuple", VALUE_LIST, SHAPE_MIXED},
    {"object", VALUE_OBJECT, SHAPE_MIXED},
};

static bool is_collection(const struct type *type)
{
    return type->base == VALUE_LIST || type->base == VALUE_OBJECT;
}

static struct type type_refuse(struct evaluator *evaluator, const struct hcl_node *node)
{
    evaluator_fail(evaluator, node->span.at,
                   "a type is string, number, bool, any, list(TYPE), set(TYPE), map(TYPE), "
                   "tuple([TYPE, ...]) or object({ NAME = TYPE, ... }), without quotes");
    return no_type;
}

static int member_compare(const void *a, const void *b)
{
    return strcmp(((const struct type *)a)->key, ((const struct type *)b)->key);
}

static struct type item_types_read(struct evaluator *evaluator, struct type type,
                                   const struct hcl_node *call)
{
    const struct hcl_node *holder = type.shape == SHAPE_MIXED ? call->children : call;
    bool has_keys = type.shape == SHAPE_MIXED && type.base == VALUE_OBJECT;

    if (holder != call && holder->kind != (has_keys ? HCL_OBJECT : HCL_LIST))
        return type_refuse(evaluator, holder);
    type.n_items = holder->n_children / (has_keys ? 2 : 1);

    struct type *items = arena_alloc(evaluator->arena, type.n_items, sizeof *items);
    const struct hcl_node *child = holder->children;
    for (size_t i = 0; i < type.n_items; i++) {
        if (has_keys && child->kind != HCL_NAME)
            return type_refuse(evaluator, child);

        const char *key = has_keys ? hcl_word(evaluator, child++) : "";
        items[i] = type_read(evaluator, child++);
        items[i].key = key;
        if (items[i].base == VALUE_FAILED)
            return no_type;
    }
    if (has_keys)
        qsort(items, type.n_items, sizeof *items, member_compare);
    type.items = items;
    return type;
}

struct type type_read(struct evaluator *evaluator, const struct hcl_node *node)
{
    if (!evaluator_spend(evaluator, node->span.at,
                         sizeof(struct type) + node->word.end - node->word.at))
        return no_type;
    for (size_t i = 0; i < COUNT_OF(type_names); i++) {
        struct type type = {.base = type_names[i].base, .shape = type_names[i].shape};

        if (!hcl_word_is(evaluator, node, type_names[i].name))
            continue;
        if (!is_collection(&type) && node->kind == HCL_NAME)
            return type;
        if (is_collection(&type) && node->kind == HCL_CALL && node->n_children == 1)
            return item_types_read(evaluator, type, node);
    }
    return type_refuse(evaluator, node);
}

static struct type type_join(struct arena *arena, const struct type *a, const struct type *b);

static struct type types_join(struct arena *arena, struct type common, const struct type *types,
                              size_t n_types)
{
    for (size_t i = 0; i < n_types; i++)
        common = type_join(arena, &common, &types[i]);
    return common;
}

static bool items_correspond(const struct type *a, const struct type *b)
{
    if (a->shape != SHAPE_MIXED || b->shape != SHAPE_MIXED || a->n_items != b->n_items)
        return false;
    for (size_t i = 0; a->base == VALUE_OBJECT && i < a->n_items; i++)
        if (strcmp(a->items[i].key, b->items[i].key) != 0)
            return false;
    return true;
}

static bool is_scalar(const struct type *type)
{
    return type->base == VALUE_BOOL || type->base == VALUE_NUMBER || type->base == VALUE_STRING;
}

static bool is_string(const struct type *type)
{
    return type->base == VALUE_STRING && !type->awaits_string;
}

static struct type type_join(struct arena *arena, const struct type *a, const struct type *b)
{
    if (a->base == VALUE_NULL || b->base == VALUE_NULL)
        return a->base == VALUE_NULL ? *b : *a;
    if (is_scalar(a) && is_scalar(b) && (a->base != b->base || a->base == VALUE_STRING))
        return (struct type){VALUE_STRING, .awaits_string = !is_string(a) && !is_string(b)};
    if (a->base != b->base)
        return no_type;
    if (!is_collection(a))
        return *a;

    bool is_mixed = items_correspond(a, b);
    bool is_set = a->shape != SHAPE_UNIFORM && b->shape != SHAPE_UNIFORM &&
                  (a->shape == SHAPE_SET || b->shape == SHAPE_SET);
    size_t n_items = is_mixed ? a->n_items : 1;
    struct type *items = arena_alloc(arena, n_items, sizeof *items);
    for (size_t i = 0; i < n_items; i++) {
        if (is_mixed) {
            items[i] = type_join(arena, &a->items[i], &b->items[i]);
            items[i].key = a->items[i].key;
        } else {
            items[i] = types_join(arena, *TYPE_OF(VALUE_NULL), a->items, a->n_items);
            items[i] = types_join(arena, items[i], b->items, b->n_items);
        }
        if (items[i].base == VALUE_FAILED)
            return no_type;
    }
    return (struct type){a->base,
                         is_mixed ? SHAPE_MIXED
                         : is_set ? SHAPE_SET
                                  : SHAPE_UNIFORM,
                         .items = items, .n_items = n_items};
}

static bool type_is_settled(const struct type *type)
{
    for (size_t i = 0; i < type->n_items; i++)
        if (!type_is_settled(&type->items[i]))
            return false;
    return !type->awaits_string;
}

struct type types_unify(struct arena *arena, const struct type *types, size_t n_types)
{
    struct type common = types_join(arena, *TYPE_OF(VALUE_NULL), types, n_types);

    return type_is_settled(&common) ? common : no_type;
}

static struct type value_type_find(struct arena *arena, const struct value *value)
{
    struct type type = {value->type, value->shape, value->key, .n_items = value->n_items};

    if (!value_is_collection(value))
        return type;

    struct type *items = arena_alloc(arena, value->n_items + 1, sizeof *items);
    for (size_t i = 0; i < value->n_items; i++)
        items[i] = value_type_find(arena, &value->items[i]);
    if (value->shape != SHAPE_MIXED) {
        items[0] = types_join(arena, *TYPE_OF(VALUE_NULL), items, value->n_items);
        type.n_items = 1;
    }
    type.items = items;
    return type;
}

struct type type_of(struct evaluator *evaluator, const struct value *value)
{
    /* Each level may unify all that is below it. */
    if (!evaluator_spend(evaluator, value->at, (size_t)value->size * value->depth))
        return no_type;
    return value_type_find(evaluator->arena, value);
}

static struct value mismatch(struct evaluator *evaluator, const struct value *value,
                             enum value_type wanted, const char *what)
{
    return evaluator_fail_as(evaluator, EINVAL, value->at, value->text, "%s must be %s, not %s",
                             what, value_type_name(wanted), value_type_name(value->type));
}

struct value value_require(struct evaluator *evaluator, struct value value, enum value_type type,
                           const char *what)
{
    if (value.type == type || value.type == VALUE_FAILED)
        return value;
    if (value.text && type == VALUE_STRING) {
        value.type = VALUE_STRING;
        return value;
    }
    if (value.type == VALUE_STRING && type == VALUE_BOOL) {
        if (string_equal(value.text, "true") || string_equal(value.text, "1"))
            return value_bool(value.at, true);
        if (string_equal(value.text, "false") || string_equal(value.text, "0"))
            return value_bool(value.at, false);
    }
    if (value.type == VALUE_STRING && type == VALUE_NUMBER &&
        evaluator_spend(evaluator, value.at, (size_t)2 * value.size)) {
        const char *number = number_parse_decimal(evaluator->arena, bytes_of(value.text));

        if (number)
            return value_scalar(value.at, VALUE_NUMBER, number);
    }
    return mismatch(evaluator, &value, type, what);
}

static bool type_is_open(const struct type *type)
{
    for (size_t i = 0; i < type->n_items; i++)
        if (type_is_open(&type->items[i]))
            return true;
    return type->base == VALUE_NULL;
}

static struct value cast(struct evaluator *evaluator, struct value value, const struct type *type,
                         const char *what, bool is_part);

/* Where the type says `any`, a list or a map still holds one type only. */
static bool items_unify(struct evaluator *evaluator, struct values items, uint32_t at,
                        const char *what)
{
    SCOPED_ARENA scratch = {0};
    struct type *types = arena_alloc(&scratch, items.count, sizeof *types);

    for (size_t i = 0; i < items.count; i++)
        types[i] = type_of(evaluator, &items.items[i]);

    struct type common = types_unify(evaluator->arena, types, items.count);
    if (common.base == VALUE_FAILED) {
        evaluator_fail(evaluator, at, "the items of %s must be of one type", what);
        return false;
    }
    for (size_t i = 0; i < items.count; i++) {
        const char *key = items.items[i].key;

        items.items[i] = cast(evaluator, items.items[i], &common, what, true);
        items.items[i].key = key;
    }
    return true;
}

static struct value collection_cast(struct evaluator *evaluator, const struct value *value,
                                    const struct type *type, const char *what)
{
    bool is_mixed = type->shape == SHAPE_MIXED;
    struct values items = {.count = is_mixed ? type->n_items : value->n_items};

    if (is_mixed && type->base == VALUE_LIST && value->n_items != type->n_items)
        return evaluator_fail(evaluator, value->at, "%s needs a list of %zu item%s here", what,
                              type->n_items, plural((long long)type->n_items));
    if (!evaluator_spend(evaluator, value->at, (items.count + 1) * sizeof *value))
        return value_failed(value->at);
    items.items = arena_alloc(evaluator->arena, items.count, sizeof *value);
    for (size_t i = 0; i < items.count; i++) {
        const struct type *item_type = &type->items[is_mixed ? i : 0];
        const struct value *item = is_mixed && type->base == VALUE_OBJECT
                                       ? value_member(value, item_type->key)
                                       : &value->items[i];

        if (!item)
            return evaluator_fail(evaluator, value->at, "%s lacks the attribute \"%s\"", what,
                                  hcl_name_shown(evaluator, item_type->key));
        items.items[i] = cast(evaluator, *item, item_type, what, true);
        items.items[i].key = item->key;
        if (items.items[i].type == VALUE_FAILED)
            return items.items[i];
    }
    if (!is_mixed && items.count > 1 && type_is_open(type) &&
        !items_unify(evaluator, items, value->at, what))
        return value_failed(value->at);
    return (type->base == VALUE_LIST ? value_list : value_object)(evaluator, value->at, items,
                                                                  type->shape);
}

static struct value cast(struct evaluator *evaluator, struct value value, const struct type *type,
                         const char *what, bool is_part)
{
    char part[128] = "a part of ";

    if (type->base == VALUE_FAILED)
        return value_failed(value.at);
    if (type->base == VALUE_NULL || value.type == VALUE_NULL || value.type == VALUE_FAILED)
        return value;
    if (value.type == type->base)
        return is_collection(type) ? collection_cast(evaluator, &value, type, what) : value;
    if (is_part)
        what = strncat(part, what, sizeof part - strlen(part) - 1);
    return value_require(evaluator, value, type->base, what);
}

struct value value_cast(struct evaluator *evaluator, struct value value, const struct type *type,
                        const char *what)
{
    return cast(evaluator, value, type, what, false);
}
