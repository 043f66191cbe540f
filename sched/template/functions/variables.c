/* Nomad's variables. */
#include <errno.h>

#include "sched/template/builtin.h"

static const struct record_type tuple_type = {"a tuple", (const char *const[]){"K", "V", NULL},
                                              NULL};
static const struct record_type metadata_type = {
    "a variable's metadata", (const char *const[]){"Namespace", "Path", NULL}, "Path"};
static const struct record_type variable_type = {
    "a variable", (const char *const[]){"Namespace", "Path", "Items", NULL}, NULL};

/* Without slashes around it. There is one namespace, so "@default" may follow. */
static struct bytes path_of(struct invocation *call)
{
    struct bytes path = spaces_trim(call->work, call->n_args ? call->args[0].string : bytes_of(""));
    size_t end = bytes_search(path, 0, bytes_of("@"));
    struct bytes place = bytes_between(path, end, path.length);
    size_t start = 0;

    if (place.length > 0 && !bytes_equal(place, bytes_of("@default")) &&
        !bytes_start_with(place, bytes_of("@default.")))
        builtin_fail(call, "names a namespace, and jobfs has only the default one");
    while (start < end && path.data[start] == '/')
        start++;
    while (start < end && path.data[end - 1] == '/')
        end--;
    return bytes_between(path, start, end);
}

static struct datum items_of(struct work *work, struct datum path, const struct pair *pairs,
                             size_t n_pairs)
{
    struct datum items = datum_map(work, MAP_OF_ITEMS);

    items.map->path = path;
    for (size_t i = 0; i < n_pairs && work_is_sound(work); i++) {
        struct entry item = {datum_string(pairs[i].key), datum_string(pairs[i].value)};

        map_set(work, items.map, item.key,
                (struct datum){DATUM_ITEM, .item = arena_copy(work->arena, &item, 1, sizeof item)});
    }
    return items;
}

/* No value if there is none. */
static struct datum variable_get(struct invocation *call, struct datum path)
{
    struct session *session = call->session;
    const struct template_world *world = session->world;
    const struct datum *known = map_find(call->work, &session->variables, path);
    const struct pair *pairs = NULL;
    size_t n_pairs = 0;

    if (known)
        return *known;

    const char *name = builtin_name(call, path.string);
    int rc = name && world->variable
                 ? world->variable(world->context, call->work->arena, name, &pairs, &n_pairs)
                 : -ENOENT;
    if (rc < 0 && rc != -ENOENT)
        return builtin_fail(call, "asks for a path that this job may not read");

    struct datum items = rc < 0 ? NO_DATUM : items_of(call->work, path, pairs, n_pairs);
    map_set(call->work, &session->variables, path, items);
    return items;
}

static struct datum variable_await(struct invocation *call)
{
    if (work_is_sound(call->work)) {
        builtin_fail(call, "waits for a variable that does not exist yet");
        call->work->outcome = TEMPLATE_WAITING;
    }
    return NO_DATUM;
}

static struct datum var_run(struct invocation *call)
{
    struct datum path = datum_bytes(path_of(call));

    if (call->args[0].string.length == 0)
        return items_of(call->work, path, NULL, 0);

    struct datum items = variable_get(call, path);
    return items.kind == DATUM_NIL ? variable_await(call) : items;
}

static struct datum exists_run(struct invocation *call)
{
    return datum_bool(call->args[0].string.length > 0 &&
                      variable_get(call, datum_bytes(path_of(call))).kind != DATUM_NIL);
}

static struct datum metadata_of(struct work *work, struct datum path)
{
    return datum_record(work, &metadata_type, (struct datum[]){datum_string("default"), path});
}

/* The variant says whether it waits until there is one. */
static struct datum list_run(struct invocation *call)
{
    const struct template_world *world = call->session->world;
    struct work *work = call->work;
    struct bytes prefix = path_of(call);
    const char *const *paths = NULL;
    size_t n_paths = world->variable_paths && work_spend(work, 100 * STEP_COST)
                         ? world->variable_paths(world->context, work->arena, &paths)
                         : 0;
    struct data found = {0};

    for (size_t i = 0; i < n_paths && work_spend(work, 4 * STEP_COST); i++)
        if (bytes_start_with(bytes_of(paths[i]), prefix))
            data_add(work, &found, datum_string(paths[i]));
    data_sort(work, found);
    for (size_t i = 0; i < found.count; i++)
        found.items[i] = metadata_of(work, found.items[i]);
    return found.count == 0 && call->variant ? variable_await(call) : datum_list(found);
}

const struct builtin builtins_for_variables[] = {
    {"nomadVar", "s", var_run, 0},
    {"nomadVarExists", "s", exists_run, 0},
    {"nomadVarList", "s?", list_run, false},
    {"nomadVarListSafe", "s?", list_run, true},
    {0},
};

static struct datum keys_run(struct invocation *call)
{
    return map_keys(call->work, call->receiver.map);
}

static struct datum values_run(struct invocation *call)
{
    return map_values(call->work, call->receiver.map);
}

/* Makes tuples for a list, or else a plain map. */
static struct datum pairs_run(struct invocation *call)
{
    struct work *work = call->work;
    const struct entry *const *entries = map_entries(work, call->receiver.map);
    struct datum map = datum_map(work, MAP_OF_ANY);
    struct data tuples = {0};

    for (size_t i = 0; i < call->receiver.map->count && work_is_sound(work); i++) {
        struct datum pair[] = {entries[i]->key, datum_plain(entries[i]->value)};

        if (call->variant == DATUM_LIST)
            data_add(work, &tuples, datum_record(work, &tuple_type, pair));
        else
            map_set(work, map.map, pair[0], pair[1]);
    }
    return call->variant == DATUM_LIST ? datum_list(tuples) : map;
}

static struct datum metadata_run(struct invocation *call)
{
    return metadata_of(call->work, call->receiver.map->path);
}

static struct datum parent_run(struct invocation *call)
{
    struct datum fields[] = {datum_string("default"), call->receiver.map->path, call->receiver};

    return datum_record(call->work, &variable_type, fields);
}

const struct builtin methods_of_variables[] = {
    {"ItemsMap", "", pairs_run, DATUM_MAP},
    {"Keys", "", keys_run, 0},
    {"Metadata", "", metadata_run, 0},
    {"Parent", "", parent_run, 0},
    {"Tuples", "", pairs_run, DATUM_LIST},
    {"Values", "", values_run, 0},
    {0},
};
