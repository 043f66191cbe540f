#include "sched/template/datum.h"

#include <stdlib.h>

struct datum datum_bool(bool truth)
{
    return (struct datum){DATUM_BOOL, .truth = truth};
}

struct datum datum_integer(int64_t integer)
{
    return (struct datum){DATUM_INTEGER, .integer = integer};
}

struct datum datum_float(double real)
{
    return (struct datum){DATUM_FLOAT, .real = real};
}

struct datum datum_bytes(struct bytes bytes)
{
    return (struct datum){DATUM_STRING, .string = bytes.data ? bytes : bytes_of("")};
}

struct datum datum_string(const char *string)
{
    return datum_bytes(bytes_of(string ? string : ""));
}

struct datum datum_text(struct work *work, const struct text *text)
{
    if (!work_has_room(work, text, 0) || !work_reserve(work, text->length, 1))
        return datum_string("");
    return datum_bytes(
        (struct bytes){arena_strndup(work->arena, text->data, text->length), text->length});
}

struct datum datum_list(struct data data)
{
    return (struct datum){DATUM_LIST, .list = {data.items, data.count}};
}

struct datum datum_map(struct work *work, enum map_kind kind)
{
    struct map *map = arena_alloc(work->arena, 1, sizeof *map);

    work_spend(work, sizeof *map);
    map->kind = kind;
    return (struct datum){DATUM_MAP, .map = map};
}

struct datum datum_record(struct work *work, const struct record_type *type,
                          const struct datum *fields)
{
    size_t count = 0;

    while (type->fields[count])
        count++;
    work_spend(work, count * sizeof *fields);
    return (struct datum){DATUM_RECORD,
                          .record = {type, arena_copy(work->arena, fields, count, sizeof *fields)}};
}

bool data_add(struct work *work, struct data *data, struct datum datum)
{
    if (!work_spend(work, 2 * STEP_COST))
        return false;
    *ARENA_PUSH(work->arena, data->items, data->count) = datum;
    return true;
}

static size_t datum_weight(struct datum datum)
{
    return STEP_COST + (datum.kind == DATUM_STRING ? datum.string.length / 8 : 0);
}

static int paid_order(const void *a, const void *b, void *work)
{
    const struct datum *first = a;

    return work_spend(work, datum_weight(*first)) ? datum_order(*first, *(const struct datum *)b)
                                                  : 0;
}

void data_sort(struct work *work, struct data data)
{
    if (data.count > 1)
        qsort_r(data.items, data.count, sizeof *data.items, paid_order, work);
}

struct datum datum_plain(struct datum datum)
{
    return datum.kind == DATUM_ITEM ? datum.item->value : datum;
}

const char *datum_describe(struct datum datum)
{
    static const char *const names[] = {
        [DATUM_NIL] = "no value",
        [DATUM_BOOL] = "a bool",
        [DATUM_INTEGER] = "an integer",
        [DATUM_FLOAT] = "a float",
        [DATUM_COMPLEX] = "a complex number",
        [DATUM_STRING] = "a string",
        [DATUM_ITEM] = "a variable's item",
        [DATUM_LIST] = "a list",
        [DATUM_COUNTER] = "a loop",
        [DATUM_MAP] = "a map",
    };

    return datum.kind == DATUM_RECORD ? datum.record.type->name : names[datum.kind];
}

bool datum_is_true(struct datum datum)
{
    switch (datum.kind) {
    case DATUM_NIL:
        return false;
    case DATUM_BOOL:
        return datum.truth;
    case DATUM_INTEGER:
        return datum.integer != 0;
    case DATUM_FLOAT:
        return datum.real != 0;
    case DATUM_COMPLEX:
        return datum.parts.real != 0 || datum.parts.imaginary != 0;
    case DATUM_STRING:
        return datum.string.length > 0;
    case DATUM_LIST:
        return datum.list.count > 0;
    case DATUM_MAP:
        return datum.map->count > 0 || datum.map->kind == MAP_SCRATCH;
    case DATUM_ITEM:
    case DATUM_COUNTER:
    case DATUM_RECORD:
        break;
    }
    return true;
}

bool datum_may_descend(struct work *work, unsigned depth)
{
    if (depth > NESTING_MAX)
        return work_fail(work, "a value is nested more than %d levels deep, or contains itself",
                         NESTING_MAX);
    return work_spend(work, STEP_COST);
}

static bool equal_at(struct work *work, struct datum a, struct datum b, unsigned depth);

static bool maps_equal(struct work *work, struct map *a, struct map *b, unsigned depth)
{
    const struct entry *const *entries = map_entries(work, a);

    for (size_t i = 0; i < a->count; i++) {
        const struct datum *other = map_find(work, b, entries[i]->key);

        if (!other || !equal_at(work, entries[i]->value, *other, depth + 1))
            return false;
    }
    return a->count == b->count;
}

static bool equal_at(struct work *work, struct datum a, struct datum b, unsigned depth)
{
    a = datum_plain(a);
    b = datum_plain(b);
    if (!datum_may_descend(work, depth) || a.kind != b.kind)
        return false;
    switch (a.kind) {
    case DATUM_NIL:
    case DATUM_ITEM:
        break;
    case DATUM_BOOL:
        return a.truth == b.truth;
    case DATUM_INTEGER:
    case DATUM_STRING:
        return work_spend(work, datum_weight(a)) && datum_order(a, b) == 0;
    case DATUM_FLOAT:
        return a.real == b.real;
    case DATUM_COMPLEX:
        return a.parts.real == b.parts.real && a.parts.imaginary == b.parts.imaginary;
    case DATUM_LIST:
        for (size_t i = 0; i < a.list.count && a.list.count == b.list.count; i++)
            if (!equal_at(work, a.list.items[i], b.list.items[i], depth + 1))
                return false;
        return a.list.count == b.list.count;
    case DATUM_COUNTER:
        return a.counter.from == b.counter.from && a.counter.to == b.counter.to;
    case DATUM_MAP:
        return maps_equal(work, a.map, b.map, depth);
    case DATUM_RECORD:
        return a.record.fields == b.record.fields;
    }
    return true;
}

bool datum_equal(struct work *work, struct datum a, struct datum b)
{
    return equal_at(work, a, b, 0);
}

int datum_order(struct datum a, struct datum b)
{
    if (a.kind != b.kind)
        return a.kind < b.kind ? -1 : 1;
    if (a.kind == DATUM_STRING)
        return bytes_order(a.string, b.string);
    return (a.integer > b.integer) - (a.integer < b.integer);
}

const struct datum *record_field(struct datum record, struct bytes name)
{
    const char *const *names = record.record.type->fields;

    for (size_t i = 0; names[i]; i++)
        if (names[i][0] == name.data[0] && bytes_equal(bytes_of(names[i]), name))
            return &record.record.fields[i];
    return NULL;
}

/* A map is an AA tree: no choice of keys slows it down, and it needs no random seed. */
struct map_node {
    struct entry entry;
    struct map_node *left;
    struct map_node *right;
    unsigned level;
};

struct datum *map_find(struct work *work, const struct map *map, struct datum key)
{
    for (struct map_node *node = map->root; node && work_spend(work, datum_weight(key));) {
        int order = datum_order(key, node->entry.key);

        if (order == 0)
            return &node->entry.value;
        node = order < 0 ? node->left : node->right;
    }
    return NULL;
}

struct datum map_zero(struct work *work, const struct map *map)
{
    struct entry empty = {datum_string(""), datum_string("")};

    switch (map->kind) {
    case MAP_OF_STRINGS:
        return empty.value;
    case MAP_OF_LISTS:
        return datum_list((struct data){0});
    case MAP_OF_ITEMS:
        return (struct datum){DATUM_ITEM, .item = arena_copy(work->arena, &empty, 1, sizeof empty)};
    case MAP_OF_ANY:
    case MAP_SCRATCH:
        break;
    }
    return NO_DATUM;
}

static struct map_node *node_insert(struct map_node *root, struct map_node *node)
{
    if (!root)
        return node;
    if (datum_order(node->entry.key, root->entry.key) < 0)
        root->left = node_insert(root->left, node);
    else
        root->right = node_insert(root->right, node);

    struct map_node *left = root->left;
    if (left && left->level == root->level) {
        root->left = left->right;
        left->right = root;
        root = left;
    }

    struct map_node *right = root->right;
    if (right && right->right && right->right->level == root->level) {
        root->right = right->left;
        right->left = root;
        right->level++;
        root = right;
    }
    return root;
}

void map_set(struct work *work, struct map *map, struct datum key, struct datum value)
{
    struct datum *known = map_find(work, map, key);
    struct map_node node = {.entry = {key, value}};

    if (known) {
        *known = value;
    } else if (work_spend(work, 8 * STEP_COST)) {
        map->root = node_insert(map->root, arena_copy(work->arena, &node, 1, sizeof node));
        map->count++;
        map->sorted = NULL;
    }
}

static const struct entry **nodes_list(const struct map_node *node, const struct entry **next)
{
    if (!node)
        return next;
    next = nodes_list(node->left, next);
    *next = &node->entry;
    return nodes_list(node->right, next + 1);
}

const struct entry *const *map_entries(struct work *work, struct map *map)
{
    if (!map->sorted) {
        work_spend(work, map->count * STEP_COST);
        map->sorted = arena_alloc(work->arena, map->count, sizeof *map->sorted);
        nodes_list(map->root, map->sorted);
    }
    return map->sorted;
}

static struct datum map_column(struct work *work, struct map *map, bool wants_keys)
{
    const struct entry *const *entries = map_entries(work, map);
    struct data column = {0};

    for (size_t i = 0; i < map->count; i++)
        data_add(work, &column, wants_keys ? entries[i]->key : datum_plain(entries[i]->value));
    return datum_list(column);
}

struct datum map_keys(struct work *work, struct map *map)
{
    return map_column(work, map, true);
}

struct datum map_values(struct work *work, struct map *map)
{
    return map_column(work, map, false);
}
