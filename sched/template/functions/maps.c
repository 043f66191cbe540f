/* Maps, and the scratch pad, which is one. */
#include "sched/template/builtin.h"
#include "sched/template/print.h"

enum { KEEPS, OVERWRITES };

/* The world's answers are shared by all who ask, and have a type of their own. */
static bool may_change(struct invocation *call, struct datum map)
{
    if (map.kind != DATUM_MAP || map.map->kind != MAP_OF_ANY)
        builtin_fail(call, "can only change a map such as sprig_dict and parseJSON make");
    return work_is_sound(call->work);
}

static struct datum dict_run(struct invocation *call)
{
    struct datum map = datum_map(call->work, MAP_OF_ANY);

    for (size_t i = 0; i < call->n_args; i += 2)
        map_set(call->work, map.map, print_to_string(call->work, call->args[i]),
                i + 1 < call->n_args ? call->args[i + 1] : datum_string(""));
    return map;
}

static struct datum get_run(struct invocation *call)
{
    const struct datum *found = map_find(call->work, call->args[0].map, call->args[1]);

    return found ? *found : datum_string("");
}

static struct datum has_key_run(struct invocation *call)
{
    return datum_bool(map_find(call->work, call->args[0].map, call->args[1]));
}

static struct datum set_run(struct invocation *call)
{
    if (may_change(call, call->args[0]))
        map_set(call->work, call->args[0].map, call->args[1], call->args[2]);
    return call->args[0];
}

static struct datum keys_run(struct invocation *call)
{
    struct data keys = {0};

    for (size_t i = 0; i < call->n_args && work_is_sound(call->work); i++) {
        struct list some = map_keys(call->work, call->args[i].map).list;

        for (size_t k = 0; k < some.count; k++)
            data_add(call->work, &keys, some.items[k]);
    }
    return datum_list(keys);
}

static struct datum values_run(struct invocation *call)
{
    return map_values(call->work, call->args[0].map);
}

/* The variant says whether the keys that are named stay. */
static struct datum pick_run(struct invocation *call)
{
    struct work *work = call->work;
    struct map *from = call->args[0].map;
    const struct entry *const *entries = map_entries(work, from);
    struct datum picked = datum_map(work, MAP_OF_ANY);
    struct map named = {0};

    for (size_t i = 1; i < call->n_args; i++)
        map_set(work, &named, call->args[i], NO_DATUM);
    for (size_t i = 0; i < from->count && work_spend(work, STEP_COST); i++)
        if ((map_find(work, &named, entries[i]->key) != NULL) == (call->variant != 0))
            map_set(work, picked.map, entries[i]->key, entries[i]->value);
    return picked;
}

static struct datum dig_run(struct invocation *call)
{
    struct datum value = call->args[call->n_args - 1];

    for (size_t i = 0; i + 2 < call->n_args; i++) {
        if (value.kind != DATUM_MAP || call->args[i].kind != DATUM_STRING)
            return builtin_fail(call, "needs keys, a default, and maps all the way down");

        const struct datum *found = map_find(call->work, value.map, call->args[i]);
        if (!found)
            return call->args[call->n_args - 2];
        value = *found;
    }
    return value;
}

static void maps_merge(struct invocation *call, struct datum into, struct map *from, unsigned depth)
{
    const struct entry *const *entries = map_entries(call->work, from);
    size_t count = may_change(call, into) ? from->count : 0;

    for (size_t i = 0; i < count && datum_may_descend(call->work, depth); i++) {
        const struct datum *known = map_find(call->work, into.map, entries[i]->key);
        struct datum value = entries[i]->value;

        if (known && known->kind == DATUM_MAP && value.kind == DATUM_MAP)
            maps_merge(call, *known, value.map, depth + 1);
        else if (!known || !datum_is_true(*known) || call->variant == OVERWRITES)
            map_set(call->work, into.map, entries[i]->key, value);
    }
}

static struct datum merge_run(struct invocation *call)
{
    for (size_t i = 1; i < call->n_args && work_is_sound(call->work); i++)
        maps_merge(call, call->args[0], call->args[i].map, 0);
    return call->args[0];
}

/* The map at `key`, which is made if there is none. NULL after a failure. */
static struct map *inner_map(struct invocation *call, struct map *outer, struct datum key)
{
    const struct datum *found = map_find(call->work, outer, key);
    struct datum inner = found ? *found : datum_map(call->work, MAP_OF_ANY);

    if (inner.kind != DATUM_MAP)
        builtin_fail(call, "needs a map under a key that holds %s", datum_describe(inner));
    if (!found)
        map_set(call->work, outer, key, inner);
    return may_change(call, inner) ? inner.map : NULL;
}

static struct datum explode_run(struct invocation *call)
{
    struct work *work = call->work;
    const struct entry *const *entries = map_entries(work, call->args[0].map);
    struct datum whole = datum_map(work, MAP_OF_ANY);

    for (size_t i = 0; i < call->args[0].map->count && work_is_sound(work); i++) {
        struct bytes path = print_to_string(work, entries[i]->key).string;
        struct data keys = pieces_split(work, path, bytes_of("/"));
        struct map *map = work_spend(work, path.length) ? whole.map : NULL;

        for (size_t k = 0; map && k + 1 < keys.count; k++)
            map = inner_map(call, map, keys.items[k]);
        if (map && keys.items[keys.count - 1].string.length > 0)
            map_set(work, map, keys.items[keys.count - 1], entries[i]->value);
    }
    return whole;
}

static struct datum scratch_run(struct invocation *call)
{
    return (struct datum){DATUM_MAP, .map = &call->session->scratch};
}

const struct builtin builtins_for_maps[] = {
    {"explodeMap", "m", explode_run, 0},
    {"mergeMap", "mm", merge_run, KEEPS},
    {"mergeMapWithOverride", "mm", merge_run, OVERWRITES},
    {"scratch", "", scratch_run, 0},
    {"sprig_dict", "A*", dict_run, 0},
    {"sprig_dig", "aaaa*", dig_run, 0},
    {"sprig_get", "ms", get_run, 0},
    {"sprig_hasKey", "ms", has_key_run, 0},
    {"sprig_keys", "m*", keys_run, 0},
    {"sprig_merge", "mm*", merge_run, KEEPS},
    {"sprig_mergeOverwrite", "mm*", merge_run, OVERWRITES},
    {"sprig_omit", "ms*", pick_run, false},
    {"sprig_pick", "ms*", pick_run, true},
    {"sprig_set", "msA", set_run, 0},
    {"sprig_values", "m", values_run, 0},
    {0},
};

static struct datum scratch_get_run(struct invocation *call)
{
    const struct datum *found = map_find(call->work, call->receiver.map, call->args[0]);

    return found ? *found : NO_DATUM;
}

static struct datum scratch_key_run(struct invocation *call)
{
    return datum_bool(map_find(call->work, call->receiver.map, call->args[0]));
}

static struct datum scratch_set_run(struct invocation *call)
{
    struct map *map = call->receiver.map;
    const struct datum *pair = call->args + call->n_args - 2;

    if (call->n_args == 3)
        map = inner_map(call, map, call->args[0]);
    if (map && (call->variant == OVERWRITES || !map_find(call->work, map, pair[0])))
        map_set(call->work, map, pair[0], pair[1]);
    return datum_string("");
}

static struct datum scratch_values_run(struct invocation *call)
{
    struct datum found = scratch_get_run(call);

    return found.kind == DATUM_MAP ? map_values(call->work, found.map)
                                   : datum_list((struct data){0});
}

const struct builtin methods_of_scratch[] = {
    {"Get", "s", scratch_get_run, 0},
    {"Key", "s", scratch_key_run, 0},
    {"MapSet", "ssA", scratch_set_run, OVERWRITES},
    {"MapSetX", "ssA", scratch_set_run, KEEPS},
    {"MapValues", "s", scratch_values_run, 0},
    {"Set", "sA", scratch_set_run, OVERWRITES},
    {"SetX", "sA", scratch_set_run, KEEPS},
    {0},
};
