#include "sched/template/builtin.h"
#include "sched/template/print.h"

enum { ALL, ANY, NONE, NOT_ALL };
enum { FIRST, LAST, REST, INITIAL };
enum { COMPACT, UNIQUE, WITHOUT };

static bool list_has(struct work *work, struct list list, struct datum item)
{
    for (size_t i = 0; i < list.count && work_is_sound(work); i++)
        if (datum_equal(work, list.items[i], item))
            return true;
    return false;
}

static bool holds(struct work *work, struct datum whole, struct datum part)
{
    if (whole.kind == DATUM_STRING && part.kind == DATUM_STRING)
        return part.string.length == 0 ||
               (work_spend(work, 4 * whole.string.length) &&
                bytes_search(whole.string, 0, part.string) < whole.string.length);
    return whole.kind == DATUM_LIST && list_has(work, whole.list, part);
}

/* The variant is the position of the whole. */
static struct datum contains_run(struct invocation *call)
{
    return datum_bool(holds(call->work, call->args[call->variant], call->args[!call->variant]));
}

static struct datum contains_some_run(struct invocation *call)
{
    struct list parts = call->args[0].list;
    size_t count = 0;

    for (size_t i = 0; i < parts.count && work_spend(call->work, STEP_COST); i++)
        count += holds(call->work, call->args[1], datum_plain(parts.items[i]));
    if (call->variant == ALL || call->variant == NOT_ALL)
        return datum_bool((count == parts.count) == (call->variant == ALL));
    return datum_bool((count > 0) == (call->variant == ANY));
}

static void items_add(struct work *work, struct data *data, struct list list)
{
    for (size_t i = 0; i < list.count && data_add(work, data, list.items[i]); i++)
        continue;
}

static struct datum list_run(struct invocation *call)
{
    struct data data = {0};

    items_add(call->work, &data, (struct list){call->args, call->n_args});
    return datum_list(data);
}

static struct datum concat_run(struct invocation *call)
{
    struct data data = {0};

    for (size_t i = 0; i < call->n_args; i++)
        items_add(call->work, &data, call->args[i].list);
    return datum_list(data);
}

static struct datum add_run(struct invocation *call)
{
    struct data data = {0};

    if (call->variant == FIRST)
        data_add(call->work, &data, call->args[1]);
    items_add(call->work, &data, call->args[0].list);
    if (call->variant == LAST)
        data_add(call->work, &data, call->args[1]);
    return datum_list(data);
}

static struct datum part_run(struct invocation *call)
{
    struct list list = call->args[0].list;

    if (list.count == 0)
        return call->variant == FIRST || call->variant == LAST ? NO_DATUM : call->args[0];
    if (call->variant == FIRST || call->variant == LAST)
        return list.items[call->variant == FIRST ? 0 : list.count - 1];
    return (struct datum){DATUM_LIST,
                          .list = {list.items + (call->variant == REST), list.count - 1}};
}

static struct datum reverse_run(struct invocation *call)
{
    struct list list = call->args[0].list;
    struct data data = {0};

    for (size_t i = list.count; i > 0 && data_add(call->work, &data, list.items[i - 1]); i--)
        continue;
    return datum_list(data);
}

/* Strings and integers are remembered in `seen`, which keeps long lists of them cheap. */
static bool is_repeated(struct work *work, struct map *seen, struct data kept, struct datum item)
{
    size_t count = seen->count;

    if (item.kind != DATUM_STRING && item.kind != DATUM_INTEGER)
        return list_has(work, datum_list(kept).list, item);
    map_set(work, seen, item, NO_DATUM);
    return seen->count == count;
}

static struct datum filter_run(struct invocation *call)
{
    struct work *work = call->work;
    struct list list = call->args[0].list;
    struct list unwanted = {call->args + 1, call->n_args - 1};
    struct data kept = {0};
    struct map seen = {0};

    for (size_t i = 0; i < list.count && work_spend(work, STEP_COST); i++) {
        struct datum item = list.items[i];

        if (call->variant == COMPACT  ? datum_is_true(item)
            : call->variant == UNIQUE ? !is_repeated(work, &seen, kept, datum_plain(item))
                                      : !list_has(work, unwanted, item))
            data_add(work, &kept, item);
    }
    return datum_list(kept);
}

/* The variant says whether to sort them. */
static struct datum strings_run(struct invocation *call)
{
    struct list list =
        call->args[0].kind == DATUM_LIST ? call->args[0].list : (struct list){call->args, 1};
    struct data data = {0};

    for (size_t i = 0; i < list.count && work_spend(call->work, STEP_COST); i++)
        if (list.items[i].kind != DATUM_NIL)
            data_add(call->work, &data, print_to_string(call->work, list.items[i]));
    if (call->variant)
        data_sort(call->work, data);
    return datum_list(data);
}

static struct datum until_run(struct invocation *call)
{
    bool has_step = call->n_args == 3;
    int64_t next = has_step ? call->args[0].integer : 0;
    int64_t stop = call->args[has_step].integer;
    int64_t step = has_step ? call->args[2].integer : stop < 0 ? -1 : 1;
    struct data data = {0};

    while ((step > 0 ? next < stop : step < 0 && next > stop) &&
           data_add(call->work, &data, datum_integer(next)) &&
           !__builtin_add_overflow(next, step, &next))
        continue;
    return datum_list(data);
}

const struct builtin builtins_for_lists[] = {
    {"contains", "aa", contains_run, 1},
    {"containsAll", "la", contains_some_run, ALL},
    {"containsAny", "la", contains_some_run, ANY},
    {"containsNone", "la", contains_some_run, NONE},
    {"containsNotAll", "la", contains_some_run, NOT_ALL},
    {"in", "aa", contains_run, 0},
    {"sprig_append", "lA", add_run, LAST},
    {"sprig_compact", "l", filter_run, COMPACT},
    {"sprig_concat", "l*", concat_run, 0},
    {"sprig_first", "l", part_run, FIRST},
    {"sprig_has", "al", contains_run, 1},
    {"sprig_initial", "l", part_run, INITIAL},
    {"sprig_last", "l", part_run, LAST},
    {"sprig_list", "A*", list_run, 0},
    {"sprig_prepend", "lA", add_run, FIRST},
    {"sprig_rest", "l", part_run, REST},
    {"sprig_reverse", "l", reverse_run, 0},
    {"sprig_sortAlpha", "a", strings_run, true},
    {"sprig_toStrings", "a", strings_run, false},
    {"sprig_uniq", "l", filter_run, UNIQUE},
    {"sprig_until", "i", until_run, 0},
    {"sprig_untilStep", "iii", until_run, 0},
    {"sprig_without", "la*", filter_run, WITHOUT},
    {0},
};
