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

size_t datum_weight(struct datum datum)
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
