/* One catalog, seen with Consul's field names or with Nomad's. */
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#include <md5.h>

#include "sched/template/builtin.h"

enum { OF_CONSUL, OF_NOMAD };

static const struct record_type instance_types[] = {
    [OF_CONSUL] = {"an instance from service",
                   (const char *const[]){"Node", "NodeAddress", "ServiceMeta", "Address", "ID",
                                         "Name", "Tags", "Status", "Port", NULL},
                   NULL},
    [OF_NOMAD] = {"an instance from nomadService",
                  (const char *const[]){"ID", "Name", "Node", "Address", "Port", "Datacenter",
                                        "Tags", "JobID", "AllocID", NULL},
                  NULL},
};
static const struct record_type summary_type = {"an entry of the list of services",
                                                (const char *const[]){"Name", "Tags", NULL}, NULL};

/* [TAG.]NAME[@DATACENTER][~NEAR][|STATUS,...] */
struct query {
    struct bytes tag;
    struct bytes name;
    struct bytes datacenter;
    bool wants_healthy;
    bool wants_unhealthy;
};

/* Cuts off what follows `separator`, and returns it. */
static struct bytes tail_cut(struct bytes *text, const char *separator)
{
    size_t at = bytes_search(*text, 0, bytes_of(separator));
    struct bytes tail = bytes_between(*text, at + 1, text->length);

    text->length = at;
    return tail;
}

static void statuses_read(struct invocation *call, struct bytes text, struct query *query)
{
    query->wants_healthy = text.length == 0;
    while (text.length > 0 && work_spend(call->work, 4 * STEP_COST)) {
        struct bytes rest = tail_cut(&text, ",");
        struct bytes status = bytes_trim(text);
        bool is_any = bytes_equal(status, bytes_of("any"));
        bool is_passing = bytes_equal(status, bytes_of("passing"));
        bool is_critical = bytes_equal(status, bytes_of("critical"));

        query->wants_healthy |= is_any || is_passing;
        query->wants_unhealthy |= is_any || is_critical;
        if (!is_any && !is_passing && !is_critical && !bytes_equal(status, bytes_of("warning")) &&
            !bytes_equal(status, bytes_of("maintenance")))
            builtin_fail(call,
                         "knows the statuses any, passing, warning, critical and maintenance");
        text = rest;
    }
}

static struct query query_read(struct invocation *call, struct bytes text)
{
    struct query query = {0};

    statuses_read(call, tail_cut(&text, "|"), &query);
    tail_cut(&text, "~"); /* Every node is equally near. */
    query.datacenter = tail_cut(&text, "@");
    if (tail_cut(&text, "?").length > 0)
        builtin_fail(call, "names a namespace, partition or peer, and jobfs has none");

    const char *dot = memrchr(text.data, '.', text.length);
    query.tag = bytes_between(text, 0, dot ? (size_t)(dot - text.data) : 0);
    query.name = bytes_between(text, dot ? query.tag.length + 1 : 0, text.length);
    return query;
}

static struct bytes or_empty(const char *string)
{
    return datum_string(string).string;
}

static int instances_order(const void *a, const void *b, void *variant)
{
    const struct template_service *x = *(const struct template_service *const *)a;
    const struct template_service *y = *(const struct template_service *const *)b;
    int order =
        *(int *)variant == OF_CONSUL ? bytes_order(or_empty(x->node), or_empty(y->node)) : 0;

    return order != 0 ? order : bytes_order(or_empty(x->id), or_empty(y->id));
}

/* Of every service if `name` is empty. */
static struct catalog_answer instances_get(struct invocation *call, struct bytes name)
{
    struct session *session = call->session;
    const struct template_world *world = session->world;
    const struct datum *known = map_find(call->work, &session->answer_indexes, datum_bytes(name));
    struct catalog_answer answer = {0};

    if (known)
        return session->answers[known->integer];

    const char *string = builtin_name(call, name);
    if (string && world->services && work_spend(call->work, 1000 * STEP_COST))
        answer.count = world->services(world->context, call->work->arena, *string ? string : NULL,
                                       &answer.instances);
    map_set(call->work, &session->answer_indexes, datum_bytes(name),
            datum_integer((int64_t)session->n_answers));
    return *ARENA_PUSH(call->work->arena, session->answers, session->n_answers) = answer;
}

static bool query_admits(struct work *work, const struct query *query,
                         const struct template_service *instance)
{
    bool has_tag = query->tag.length == 0;

    for (size_t i = 0; i < instance->n_tags && !has_tag && work_spend(work, STEP_COST); i++)
        has_tag = bytes_equal(or_empty(instance->tags[i]), query->tag);
    return has_tag && (instance->is_healthy ? query->wants_healthy : query->wants_unhealthy) &&
           (query->datacenter.length == 0 ||
            bytes_equal(or_empty(instance->datacenter), query->datacenter));
}

struct selection {
    const struct template_service **instances;
    size_t count;
};

static struct selection instances_select(struct invocation *call, const struct query *query)
{
    struct catalog_answer answer = instances_get(call, query->name);
    struct selection selection = {0};

    for (size_t i = 0; i < answer.count && work_spend(call->work, 2 * STEP_COST); i++)
        if (query_admits(call->work, query, &answer.instances[i]))
            *ARENA_PUSH(call->work->arena, selection.instances, selection.count) =
                &answer.instances[i];
    return selection;
}

static struct datum tags_of(struct work *work, const struct template_service *instance)
{
    struct data tags = {0};

    for (size_t i = 0; i < instance->n_tags; i++)
        data_add(work, &tags, datum_string(instance->tags[i]));
    data_sort(work, tags);
    return datum_list(tags);
}

static struct datum record_of(struct invocation *call, const struct template_service *instance)
{
    struct work *work = call->work;
    struct datum id = datum_string(instance->id);
    struct datum name = datum_string(instance->name);
    struct datum node = datum_string(instance->node);
    struct datum address = datum_string(instance->address);
    struct datum port = datum_integer(instance->port);
    struct datum tags = tags_of(work, instance);

    if (call->variant == OF_NOMAD)
        return datum_record(
            work, &instance_types[OF_NOMAD],
            (struct datum[]){id, name, node, address, port, datum_string(instance->datacenter),
                             tags, datum_string(instance->job), datum_string(instance->alloc_id)});

    struct datum meta = datum_map(work, MAP_OF_STRINGS);
    struct datum status = datum_string(instance->is_healthy ? "passing" : "critical");
    for (size_t i = 0; i < instance->n_meta; i++)
        map_set(work, meta.map, datum_string(instance->meta[i].key),
                datum_string(instance->meta[i].value));
    return datum_record(
        work, &instance_types[OF_CONSUL],
        (struct datum[]){node, address, meta, address, id, name, tags, status, port});
}

static struct datum records_of(struct invocation *call, struct selection selection)
{
    struct data records = {0};

    if (selection.count > 1 && work_spend(call->work, selection.count * 16 * STEP_COST))
        qsort_r(selection.instances, selection.count, sizeof *selection.instances, instances_order,
                &call->variant);
    for (size_t i = 0; i < selection.count && work_is_sound(call->work); i++)
        data_add(call->work, &records, record_of(call, selection.instances[i]));
    return datum_list(records);
}

static struct selection named_select(struct invocation *call, struct bytes text)
{
    struct query query = query_read(call, text);

    if (call->variant == OF_NOMAD && bytes_search(text, 0, bytes_of("|")) < text.length)
        builtin_fail(call, "takes no status; use service");
    if (call->variant == OF_NOMAD)
        query.datacenter.length = 0; /* It is a region, and there is one. */
    if (query.name.length > 0)
        return instances_select(call, &query);
    builtin_fail(call, "needs the name of a service");
    return (struct selection){0};
}

static struct datum answer_get(struct invocation *call, struct datum text)
{
    struct map *queries = &call->session->queries[call->variant];
    const struct datum *known = map_find(call->work, queries, text);
    struct datum records = known ? *known : records_of(call, named_select(call, text.string));

    map_set(call->work, queries, text, records);
    return records;
}

static struct datum service_run(struct invocation *call)
{
    SCOPED_TEXT text = {0};

    if (call->n_args == 0 || call->args[0].string.length == 0)
        return datum_list((struct data){0});
    for (size_t i = 0; i < call->n_args; i++) {
        text_puts(&text, i > 0 ? "|" : "");
        work_append(call->work, &text, call->args[i].string);
    }
    return answer_get(call, datum_text(call->work, &text));
}

static struct datum rank_of(struct work *work, const struct template_service *instance,
                            struct bytes key)
{
    struct bytes id = or_empty(instance->id);
    uint8_t *digest = arena_alloc(work->arena, MD5_DIGEST_LENGTH, 1);
    MD5_CTX state;

    MD5Init(&state);
    MD5Update(&state, (const uint8_t *)id.data, id.length + 1);
    MD5Update(&state, (const uint8_t *)key.data, key.length);
    MD5Final(digest, &state);
    return datum_bytes((struct bytes){(const char *)digest, MD5_DIGEST_LENGTH});
}

/* Rendezvous hashing: each key ranks the instances in its own way, so one that comes or goes
 * changes at most one of a key's choices. */
static struct datum chosen_get(struct invocation *call, size_t count, struct bytes key,
                               struct bytes text)
{
    struct work *work = call->work;
    struct selection all = named_select(call, text);
    struct selection chosen = {0};
    struct map ranks = {0};

    for (size_t i = 0; i < all.count && work_spend(work, 500 + 4 * key.length); i++)
        map_set(work, &ranks, rank_of(work, all.instances[i], key), datum_integer((int64_t)i));

    const struct entry *const *entries = map_entries(work, &ranks);
    for (size_t i = 0; i < count && i < ranks.count && i < all.count; i++)
        *ARENA_PUSH(work->arena, chosen.instances, chosen.count) =
            all.instances[entries[i]->value.integer];
    return records_of(call, chosen);
}

static struct datum nomad_service_run(struct invocation *call)
{
    const struct datum *args = call->args;

    if (call->n_args == 1 && args[0].kind == DATUM_STRING)
        return answer_get(call, args[0]);
    if (call->n_args == 3 && args[0].kind == DATUM_INTEGER && args[0].integer >= 0)
        return chosen_get(call, (size_t)args[0].integer, args[1].string, args[2].string);
    return builtin_fail(call, "takes a name, or a count, a key and a name");
}

static struct datum services_run(struct invocation *call)
{
    struct work *work = call->work;
    struct query query = query_read(call, call->n_args > 0 ? call->args[0].string : bytes_of(""));
    struct map tag_sets = {0}; /* By the name of the service. */
    struct data summaries = {0};

    if (query.name.length > 0)
        return builtin_fail(call, "lists every service, and takes only \"@DATACENTER\"");
    query.wants_unhealthy = call->variant == OF_CONSUL;
    if (call->variant == OF_NOMAD)
        query.datacenter.length = 0;

    struct selection all = instances_select(call, &query);
    for (size_t i = 0; i < all.count && work_is_sound(work); i++) {
        struct datum name = datum_string(all.instances[i]->name);
        const struct datum *known = map_find(work, &tag_sets, name);
        struct datum tags = known ? *known : datum_map(work, MAP_OF_ANY);

        map_set(work, &tag_sets, name, tags);
        for (size_t k = 0; k < all.instances[i]->n_tags; k++)
            map_set(work, tags.map, datum_string(all.instances[i]->tags[k]), NO_DATUM);
    }

    const struct entry *const *entries = map_entries(work, &tag_sets);
    for (size_t i = 0; i < tag_sets.count; i++) {
        struct datum fields[] = {entries[i]->key, map_keys(work, entries[i]->value.map)};

        data_add(work, &summaries, datum_record(work, &summary_type, fields));
    }
    return datum_list(summaries);
}

const struct builtin builtins_for_services[] = {
    {"nomadService", "as*", nomad_service_run, OF_NOMAD},
    {"nomadServices", "s?", services_run, OF_NOMAD},
    {"service", "s*", service_run, OF_CONSUL},
    {"services", "s?", services_run, OF_CONSUL},
    {0},
};
