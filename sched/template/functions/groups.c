/* Instances of services, grouped. */
#include <ctype.h>

#include "sched/template/builtin.h"
#include "sched/template/spelling.h"

static void group_add(struct work *work, struct map *groups, struct datum key, struct datum member)
{
    const struct datum *known = map_find(work, groups, key);
    struct data members = {0};

    /* Nobody else has seen these lists yet, so they may still grow. */
    if (known)
        members = (struct data){(struct datum *)known->list.items, known->list.count};
    data_add(work, &members, member);
    map_set(work, groups, key, datum_list(members));
}

/* `name` is a key of the meta, with "|int" if it is to sort as a number. */
static void meta_append(struct invocation *call, struct text *out, const struct map *meta,
                        struct bytes name)
{
    bool is_number = bytes_end_with(name, bytes_of("|int"));
    struct bytes key = bytes_between(name, 0, name.length - (is_number ? 4 : 0));
    const struct datum *found = map_find(call->work, meta, datum_bytes(key));
    struct bytes value = found ? found->string : bytes_of("");
    size_t start = out->length;
    int64_t number = 0;

    if (!work_has_room(call->work, out, 8 * (STEP_COST + key.length + value.length)))
        return;
    if (is_number && value.length > 0 && !spelling_read_integer(value, 10, &number))
        builtin_fail(call, "found a value that is no integer");
    else if (is_number)
        text_printf(out, "%05lld", (long long)number);
    else if (value.length == 0)
        text_printf(out, "_no_%.*s_", (int)key.length, key.data);
    else
        text_append(out, value.data, value.length);
    for (size_t i = start; i < out->length; i++)
        if (!isalnum((unsigned char)out->data[i]) && out->data[i] != '-')
            out->data[i] = '_';
}

static struct datum meta_key(struct invocation *call, const struct map *meta, struct data names)
{
    SCOPED_TEXT key = {0};

    for (size_t i = 0; i < names.count && work_puts(call->work, &key, i > 0 ? "_" : ""); i++)
        meta_append(call, &key, meta, names.items[i].string);
    return datum_text(call->work, &key);
}

static struct datum group_run(struct invocation *call)
{
    static const char *const fields[] = {"Tags", "Port", "ServiceMeta"};
    struct work *work = call->work;
    struct list members = call->args[call->n_args - 1].list;
    struct datum groups = datum_map(work, MAP_OF_LISTS);
    struct data names = {0};

    if (call->n_args > 1)
        names = pieces_split(work, call->args[0].string, bytes_of(","));
    for (size_t i = 0; i < members.count && work_spend(work, 2 * STEP_COST); i++) {
        struct datum member = members.items[i];
        const struct datum *field = member.kind == DATUM_RECORD
                                        ? record_field(member, bytes_of(fields[call->variant]))
                                        : NULL;

        if (!field)
            return builtin_fail(call, "needs services with a field .%s", fields[call->variant]);
        if (field->kind == DATUM_MAP)
            group_add(work, groups.map, meta_key(call, field->map, names), member);
        else if (field->kind == DATUM_INTEGER)
            group_add(work, groups.map, *field, member);
        for (size_t k = 0; field->kind == DATUM_LIST && k < field->list.count; k++)
            group_add(work, groups.map, field->list.items[k], member);
    }
    return groups;
}

const struct builtin builtins_for_groups[] = {
    {"byTag", "l", group_run, 0},
    {"byPort", "l", group_run, 1},
    {"byMeta", "sl", group_run, 2},
    {0},
};
