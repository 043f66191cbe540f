#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "sched/spec/functions/call.h"
#include "sched/spec/hcl/eval.h"
#include "sched/spec/hcl/number.h"
#include "sched/spec/hcl/types.h"

#define RANGE_ITEMS_MAX 1024 /* As in Nomad. */

static enum shape shape_of(const struct value *value)
{
    return value->shape == SHAPE_MIXED ? SHAPE_MIXED : SHAPE_UNIFORM;
}

/* Converts the arguments to one type. */
static bool arguments_unify(struct call *call)
{
    struct value all = call_list(call, (struct values){call->args, call->n_args}, SHAPE_MIXED);

    all = value_cast(call->evaluator, all, COLLECTION_OF(VALUE_LIST, SHAPE_UNIFORM, VALUE_NULL),
                     "these arguments");
    if (all.type != VALUE_FAILED)
        call->args = all.items;
    return all.type != VALUE_FAILED;
}

static struct value length_run(struct call *call)
{
    const struct value *value = call->args;

    if (value->type == VALUE_STRING)
        return call_fail(call, "takes no string; use strlen");
    if (value->type == VALUE_OBJECT && value->shape == SHAPE_MIXED)
        return call_fail(call, "takes a map, but no object; use length(keys(...))");
    if (!value_is_collection(value))
        return call_fail(call, "needs a list or a map");
    return value_integer(call->arena, call->at, value->n_items);
}

static struct value element_run(struct call *call)
{
    int64_t count = call->args[0].n_items;

    if (count == 0 || call->args[0].shape == SHAPE_SET)
        return call_fail(call, "needs a list that is neither empty nor a set");
    return call->args[0].items[(call_integer(call, 1) % count + count) % count];
}

/* In Nomad this is list[key], not a search. */
static struct value index_run(struct call *call)
{
    return value_index(call->evaluator, &call->args[0], call->args[1]);
}

static struct value lookup_run(struct call *call)
{
    const struct value *map = call->args;
    const struct value *member = value_member(map, call->args[1].text);

    if (map->type != VALUE_OBJECT)
        return call_fail(call, "needs a map or an object");
    if (map->shape == SHAPE_MIXED || map->n_items == 0)
        return member ? *member : call->args[2];

    struct type type = type_of(call->evaluator, map->items);
    struct value fallback =
        value_cast(call->evaluator, call->args[2], &type, "the default of lookup");
    return member && fallback.type != VALUE_FAILED ? *member : fallback;
}

static struct value members_run(struct call *call)
{
    const struct value *map = call->args;
    bool wants_keys = call_is(call, "keys");
    struct values items = {0};

    if (map->type != VALUE_OBJECT)
        return call_fail(call, "needs a map or an object");
    for (size_t i = 0; i < map->n_items; i++)
        values_add(call->arena, &items,
                   wants_keys ? value_key(call->arena, map, i) : map->items[i]);
    return call_list(call, items, shape_of(map));
}

static struct value merge_run(struct call *call)
{
    enum shape shape = call->n_args > 0 ? SHAPE_UNIFORM : SHAPE_MIXED;
    struct values members = {0};

    for (size_t i = 0; i < call->n_args; i++) {
        const struct value *map = &call->args[i];

        if (map->type != VALUE_OBJECT && map->type != VALUE_NULL)
            return call_fail(call, "needs maps or objects");
        for (size_t j = 0; j < map->n_items; j++) {
            values_put(call->arena, &members, map->items[j].key, map->items[j]);
            if (map->items[j].type != members.items->type)
                shape = SHAPE_MIXED;
        }
        if (map->shape == SHAPE_MIXED)
            shape = SHAPE_MIXED;
    }
    return value_object(call->evaluator, call->at, members, shape);
}

static struct value zipmap_run(struct call *call)
{
    const struct value *keys = &call->args[0];
    struct values members = {0};

    if (keys->n_items != call->args[1].n_items)
        return call_fail(call, "needs as many keys as values");
    for (size_t i = 0; i < keys->n_items; i++)
        values_put(call->arena, &members, keys->items[i].text, call->args[1].items[i]);
    return value_object(call->evaluator, call->at, members, shape_of(&call->args[1]));
}

static struct value coalesce_run(struct call *call)
{
    bool of_lists = call_is(call, "coalescelist");

    if (!of_lists && !arguments_unify(call))
        return value_failed(call->at);
    for (size_t i = 0; i < call->n_args; i++) {
        if (of_lists && call->args[i].type != VALUE_LIST && call->args[i].type != VALUE_NULL)
            return call_fail(call, "needs lists");
        if (of_lists ? call->args[i].n_items > 0 : call->args[i].type != VALUE_NULL)
            return call->args[i];
    }
    return call_fail(call, "has no argument that is not %s", of_lists ? "empty" : "null");
}

static struct value compact_run(struct call *call)
{
    struct values kept = {0};

    for (size_t i = 0; i < call->args->n_items; i++)
        if (call->args->items[i].text && *call->args->items[i].text)
            values_add(call->arena, &kept, call->args->items[i]);
    return call_list(call, kept, SHAPE_UNIFORM);
}

static struct values arguments_concatenate(struct call *call)
{
    struct values all = {0};

    for (size_t i = 0; i < call->n_args; i++)
        for (size_t j = 0; j < call->args[i].n_items; j++)
            values_add(call->arena, &all, call->args[i].items[j]);
    return all;
}

static struct value concat_run(struct call *call)
{
    bool is_uniform = true;
    bool was_muted = call->evaluator->context.is_muted;

    for (size_t i = 0; i < call->n_args; i++)
        is_uniform &= call->args[i].shape == SHAPE_UNIFORM;
    call->evaluator->context.is_muted = true;
    is_uniform = is_uniform && arguments_unify(call);
    call->evaluator->context.is_muted = was_muted;
    return call_list(call, arguments_concatenate(call), is_uniform ? SHAPE_UNIFORM : SHAPE_MIXED);
}

static struct value contains_run(struct call *call)
{
    for (size_t i = 0; i < call->args->n_items; i++)
        if (value_compare(&call->args->items[i], &call->args[1]) == 0)
            return value_bool(call->at, true);
    return value_bool(call->at, false);
}

static struct value distinct_run(struct call *call)
{
    struct values all = value_items(call->args);
    const struct value **sorted = values_sort(call->arena, all, value_compare);
    bool *repeats = arena_alloc(call->arena, all.count, sizeof *repeats);
    struct values kept = {0};

    for (size_t i = 1; i < all.count; i++)
        repeats[sorted[i] - all.items] = value_compare(sorted[i - 1], sorted[i]) == 0;
    for (size_t i = 0; i < all.count; i++)
        if (!repeats[i])
            values_add(call->arena, &kept, all.items[i]);
    return call_list(call, kept, SHAPE_UNIFORM);
}

static struct value sort_run(struct call *call)
{
    const struct value **sorted = values_sort(call->arena, value_items(call->args), value_compare);
    struct values items = {0};

    for (size_t i = 0; i < call->args->n_items; i++)
        values_add(call->arena, &items, *sorted[i]);
    return call_list(call, items, SHAPE_UNIFORM);
}

static void leaves_add(struct arena *arena, struct values *leaves, const struct value *value)
{
    if (value->type != VALUE_LIST)
        values_add(arena, leaves, *value);
    for (size_t i = 0; value->type == VALUE_LIST && i < value->n_items; i++)
        leaves_add(arena, leaves, &value->items[i]);
}

static struct value flatten_run(struct call *call)
{
    struct values leaves = {0};

    leaves_add(call->arena, &leaves, call->args);
    return call_list(call, leaves, SHAPE_MIXED);
}

static struct value part(struct call *call, size_t start, size_t end)
{
    struct values items = {end > start ? call->args->items + start : NULL, end - start};

    return call_list(call, items, shape_of(call->args));
}

static struct value slice_run(struct call *call)
{
    int64_t start = call_integer(call, 1);
    int64_t end = call_integer(call, 2);

    if (start < 0 || start > end || end > call->args->n_items || call->args->shape == SHAPE_SET)
        return call_fail(call, "needs a list, and a start and an end within it, in that order");
    return part(call, (size_t)start, (size_t)end);
}

static struct value chunklist_run(struct call *call)
{
    size_t count = call->args->n_items;
    int64_t size = call_integer(call, 1);
    size_t step = size > 0 ? (size_t)size : count;
    struct values chunks = {0};

    if (size < 0)
        return call_fail(call, "cannot take a negative size");
    for (size_t start = 0; start < count; start += step)
        values_add(call->arena, &chunks, part(call, start, MIN(start + step, count)));
    return call_list(call, chunks, SHAPE_UNIFORM);
}

static struct value range_run(struct call *call)
{
    struct value next = call->n_args > 1 ? call->args[0] : value_integer(call->arena, call->at, 0);
    const char *end = call->args[call->n_args > 1].text;
    const char *step = call->n_args > 2                     ? call->args[2].text
                       : number_compare(end, next.text) < 0 ? "-1"
                                                            : "1";
    int direction = number_compare(step, "0");
    struct values numbers = {0};

    if (call->n_args > 3 || direction == 0 || number_compare(next.text, end) == direction)
        return call_fail(call,
                         "takes an end, or a start, an end and maybe a step that leads there");
    while (next.text && number_compare(end, next.text) == direction) {
        if (numbers.count == RANGE_ITEMS_MAX)
            return call_fail(call, "gives at most %d numbers", RANGE_ITEMS_MAX);
        values_add(call->arena, &numbers, next);
        call_spend(call, 2 * sizeof next + strlen(end));
        next = value_compute(call->evaluator, call->at, next.text, '+', step);
    }
    return next.text ? call_list(call, numbers, SHAPE_UNIFORM) : next;
}

static struct value setunion_run(struct call *call)
{
    if (!arguments_unify(call))
        return value_failed(call->at);
    return call_list(call, arguments_concatenate(call), SHAPE_SET);
}

static struct value setintersection_run(struct call *call)
{
    if (!arguments_unify(call))
        return value_failed(call->at);

    struct values all = arguments_concatenate(call);
    const struct value **sorted = values_sort(call->arena, all, value_compare);
    struct values common = {0};

    for (size_t i = 0; i + call->n_args <= all.count; i++)
        if (value_compare(sorted[i], sorted[i + call->n_args - 1]) == 0)
            values_add(call->arena, &common, *sorted[i]);
    return call_list(call, common, SHAPE_SET);
}

static struct value setproduct_run(struct call *call)
{
    enum shape shape = SHAPE_UNIFORM;
    struct values rows = {0};
    size_t n_rows = 1;

    for (size_t i = 0; i < call->n_args; i++) {
        struct value *list = &call->args[i];

        if (list->shape == SHAPE_SET)
            shape = SHAPE_SET;
        *list = value_cast(call->evaluator, *list,
                           COLLECTION_OF(VALUE_LIST, SHAPE_UNIFORM, VALUE_NULL), "a factor");
        if (list->type == VALUE_FAILED)
            return *list;
        n_rows = (size_t)MIN((uint64_t)n_rows * list->n_items, EVALUATION_BUDGET);
    }
    for (size_t i = 0; i < n_rows && call_spend(call, (call->n_args + 4) * sizeof *rows.items);
         i++) {
        struct values row = {arena_alloc(call->arena, call->n_args, sizeof *row.items),
                             call->n_args};

        for (size_t j = call->n_args, rest = i; j-- > 0; rest /= call->args[j].n_items)
            row.items[j] = call->args[j].items[rest % call->args[j].n_items];
        values_add(call->arena, &rows, call_list(call, row, SHAPE_MIXED));
    }
    return call_list(call, rows, shape);
}

const struct function collection_functions[] = {
    {"chunklist", "Li", chunklist_run, PURE},
    {"coalesce", "?*", coalesce_run, PURE},
    {"coalescelist", "?*", coalesce_run, PEEKS},
    {"compact", "S", compact_run, PURE},
    {"concat", "ll*", concat_run, PURE},
    {"contains", "la", contains_run, PURE},
    {"distinct", "L", distinct_run, PURE},
    {"element", "li", element_run, PEEKS},
    {"flatten", "l", flatten_run, PURE},
    {"index", "aa", index_run, PEEKS},
    {"keys", "a", members_run, PURE},
    {"length", "a", length_run, PEEKS},
    {"lookup", "asa", lookup_run, PEEKS},
    {"merge", "?*", merge_run, PURE},
    {"range", "nn*", range_run, PURE},
    {"setintersection", "TT*", setintersection_run, PURE},
    {"setproduct", "lll*", setproduct_run, PURE},
    {"setunion", "TT*", setunion_run, PURE},
    {"slice", "lii", slice_run, PURE},
    {"sort", "S", sort_run, PURE},
    {"values", "a", members_run, PURE},
    {"zipmap", "Sl", zipmap_run, PURE},
    {0},
};
