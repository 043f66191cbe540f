#include "sched/node/rendering.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sched/base/encoding.h"
#include "sched/core/runs.h"
#include "sched/core/services.h"

#define STAMP_MIXER UINT64_C(0x9e3779b97f4a7c15)

/* ---- The request ---- */

static json_t *instance_encode(struct arena *arena, const struct service_instance *instance)
{
    const struct alloc *alloc = instance->alloc;
    const struct service_report *service = instance->service;
    json_t *tags = json_array();
    json_t *meta = json_object();

    for (size_t i = 0; i < service->n_tags; i++)
        json_array_append_new(tags, json_string(service->tags[i].text));
    for (size_t i = 0; i < service->n_meta; i++)
        json_object_set_new(meta, service->meta[i].key, json_string(service->meta[i].value));
    return json_pack(
        "{s:s, s:s, s:s, s:s, s:s, s:s, s:i, s:o, s:o, s:b, s:b, s:b}", "id",
        arena_printf(arena, "%s-%s-%d", alloc->want->id, service->name, service->port), "job",
        alloc->job->intent->name, "alloc", alloc->want->id, "node", alloc->want->node, "datacenter",
        alloc->node ? alloc->node->facts->datacenter : "", "address", service->address, "port",
        service->port, "tags", tags, "meta", meta, "is_healthy", instance->is_healthy, "is_away",
        !service->is_up, "was_healthy", service->was_healthy);
}

static json_t *services_encode(const struct model *model, const char *const *names, size_t n_names)
{
    json_t *services = json_object();

    for (size_t i = 0; i < n_names; i++) {
        SCOPED_ARENA arena = {0};
        size_t n_instances = 0;
        const struct service_instance *instances =
            service_members(model, &arena, names[i], &n_instances);
        json_t *list = json_array();

        for (size_t j = 0; j < n_instances; j++)
            json_array_append_new(list, instance_encode(&arena, &instances[j]));
        json_object_set_new(services, names[i], list);
    }
    return services;
}

static json_t *text_encode(const struct model *model, const char *key)
{
    SCOPED_TEXT encoded = {0};

    base64_append(&encoded, model_text(model, key), BASE64_STANDARD);
    return json_string(text_string(&encoded));
}

static json_t *secrets_encode(const struct model *model, const struct alloc *alloc)
{
    const struct intent *intent = alloc->job->intent;
    bool is_entitled = alloc->want->uid == 0 || alloc->want->uid == intent->directory.uid;
    json_t *secrets = json_object();

    for (size_t i = 0; is_entitled && i < intent->n_secrets; i++)
        json_object_set_new(secrets, intent->secrets[i].name,
                            text_encode(model, intent->secrets[i].text_key));
    return secrets;
}

static json_t *lines_encode(const char *lines)
{
    json_t *list = json_array();

    for (; *lines; lines = strchr(lines, '\n') + 1)
        json_array_append_new(list, json_stringn(lines, strcspn(lines, "\n")));
    return list;
}

const char *rendering_request(struct arena *arena, const struct model *model,
                              const struct alloc *alloc, const struct rendering *last,
                              const struct ledger *ledger, bool is_refresh)
{
    const struct job *job = alloc->job;
    bool has_all = last->needs_all || last->reads_all_services;
    size_t n_names = last->n_services;
    const char **names = has_all ? service_names(model, arena, &n_names) : last->services;
    json_auto_t *request =
        json_pack("{s:I, s:b, s:o, s:o, s:o, s:b}", "now_ms", (json_int_t)ledger->rendered_at_ms,
                  "is_refresh", is_refresh, "secrets", secrets_encode(model, alloc), "old_secrets",
                  lines_encode(text_string(&ledger->secrets)), "services",
                  services_encode(model, names, n_names), "has_all", has_all);

    if (job->run && job->run->record->payload_key && !is_refresh)
        json_object_set_new(request, "payload", text_encode(model, job->run->record->payload_key));

    char *encoded = json_dumps(request, JSON_COMPACT);
    const char *copy = arena_strdup(arena, encoded);

    free(encoded);
    return copy;
}

/* ---- The answer ---- */

static void fact_take(struct rendering *rendering, struct pair fact)
{
    struct arena *arena = &rendering->arena;

    rendering->needs_all |= strcmp(fact.key, FACT_NEEDS_ALL) == 0;
    rendering->reads_all_services |= strcmp(fact.key, FACT_ALL_SERVICES) == 0;
    rendering->reads_secrets |= strcmp(fact.key, FACT_READS_SECRETS) == 0;
    if (strcmp(fact.key, FACT_SERVICE) == 0)
        *ARENA_PUSH(arena, rendering->services, rendering->n_services) =
            arena_strdup(arena, fact.value);
    if (strncmp(fact.key, FACT_ENV_PREFIX, strlen(FACT_ENV_PREFIX)) == 0)
        pairs_add(arena, &rendering->environment,
                  arena_strdup(arena, fact.key + strlen(FACT_ENV_PREFIX)),
                  arena_strdup(arena, fact.value));
    if (strncmp(fact.key, FACT_START_ENV_PREFIX, strlen(FACT_START_ENV_PREFIX)) == 0)
        pairs_add(arena, &rendering->start_environment,
                  arena_strdup(arena, fact.key + strlen(FACT_START_ENV_PREFIX)),
                  arena_strdup(arena, fact.value));
}

void rendering_take(struct rendering *rendering, const struct answer *answer, size_t n_digests)
{
    struct arena *arena = &rendering->arena;
    size_t n_found = 0;

    arena_release(arena);
    *rendering = (struct rendering){0};
    rendering->fault = (struct mishap){answer->fault.code, arena_strdup(arena, answer->fault.note),
                                       arena_strdup(arena, answer->fault.detail)};

    struct digest *digests = arena_alloc(arena, n_digests, sizeof *digests);
    for (size_t i = 0; i < answer->facts.count; i++) {
        struct pair fact = answer->facts.items[i];

        fact_take(rendering, fact);
        if (strcmp(fact.key, FACT_DIGEST) == 0 && n_found < n_digests)
            snprintf(digests[n_found++].hex, DIGEST_BYTES, "%.*s", (int)strcspn(fact.value, "\n"),
                     fact.value);
    }
    rendering->digests = answer->fault.code == 0 && !rendering->needs_all ? digests : NULL;
}

uint64_t rendering_stamp(const struct rendering *rendering, const struct model *model)
{
    uint64_t stamp = 0;

    if (rendering->needs_all || rendering->reads_all_services)
        return service_stamp(model, NULL);
    for (size_t i = 0; i < rendering->n_services; i++)
        stamp = stamp * STAMP_MIXER + service_stamp(model, rendering->services[i]);
    return stamp;
}
