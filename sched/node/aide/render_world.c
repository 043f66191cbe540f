#include "sched/node/aide/render_world.h"

#include <string.h>

#include "sched/base/encoding.h"
#include "sched/node/common/path.h"
#include "sched/node/common/render_protocol.h"

struct world world_of(struct aide *aide, const json_t *request)
{
    struct world world = {.aide = aide, .request = request};
    const char *name = NULL;
    json_t *encoded = NULL;

    json_object_foreach (json_object_get(request, "secrets"), name, encoded) {
        SCOPED_TEXT bytes = {0};

        base64_decode(&bytes, bytes_of(json_string_value(encoded)), BASE64_STANDARD);
        *ARENA_PUSH(aide->arena, world.secrets, world.n_secrets) = (struct secret){
            name, {arena_strndup(aide->arena, text_string(&bytes), bytes.length), bytes.length}};
    }
    return world;
}

static void asked_note(struct world *world, const char *fact, const char *value)
{
    struct arena *arena = world->aide->arena;

    for (size_t i = 0; i < world->asked.count; i++)
        if (strcmp(world->asked.items[i].key, fact) == 0 &&
            strcmp(world->asked.items[i].value, value) == 0)
            return;
    pairs_add(arena, &world->asked, fact, arena_strdup(arena, value));
}

static const char *env_answer(void *context, const char *name)
{
    const struct world *world = context;

    return environment_value(world->aide->environment, name);
}

static const char *meta_answer(void *context, const char *key)
{
    const struct aide *aide = ((const struct world *)context)->aide;
    const struct pairs *run_meta = &aide->launch->run_meta;
    const char *given = pairs_find(run_meta->items, run_meta->count, key);
    const char *value = pairs_find(aide->task->meta, aide->task->n_meta, key);

    return given || !value ? given : environment_substitute(aide->environment, value);
}

/* ---- Services ---- */

static const char *member(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static bool flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static struct template_service instance_read(const struct world *world, struct arena *arena,
                                             const char *name, const json_t *instance)
{
    const json_t *tags = json_object_get(instance, "tags");
    const char **words = arena_alloc(arena, json_array_size(tags), sizeof *words);
    struct pairs meta = {0};
    const char *key = NULL;
    json_t *value = NULL;

    for (size_t i = 0; i < json_array_size(tags); i++)
        words[i] = json_string_value(json_array_get(tags, i));
    json_object_foreach (json_object_get(instance, "meta"), key, value)
        pairs_add(arena, &meta, key, json_string_value(value));
    return (struct template_service){
        .name = name,
        .id = member(instance, "id"),
        .job = member(instance, "job"),
        .alloc_id = member(instance, "alloc"),
        .node = member(instance, "node"),
        .datacenter = member(instance, "datacenter"),
        .address = member(instance, "address"),
        .port = (int)json_integer_value(json_object_get(instance, "port")),
        .tags = words,
        .n_tags = json_array_size(tags),
        .meta = meta.items,
        .n_meta = meta.count,
        .is_healthy = flag(instance, "is_healthy") ||
                      (world->overlooks_restarts && flag(instance, "was_healthy")),
    };
}

static size_t services_answer(void *context, struct arena *arena, const char *wanted,
                              const struct template_service **services)
{
    struct world *world = context;
    json_t *known = json_object_get(world->request, "services");
    struct template_service *found = NULL;
    size_t n_found = 0;
    const char *name = NULL;
    json_t *instances = NULL;

    asked_note(world, wanted ? FACT_SERVICE : FACT_ALL_SERVICES, wanted ? wanted : "");
    if (!flag(world->request, "has_all"))
        world->needs_all |= !wanted || !json_object_get(known, wanted);
    json_object_foreach (known, name, instances)
        for (size_t i = 0; (!wanted || strcmp(name, wanted) == 0) && i < json_array_size(instances);
             i++)
            if (world->overlooks_restarts || !flag(json_array_get(instances, i), "is_away"))
                *ARENA_PUSH(arena, found, n_found) =
                    instance_read(world, arena, name, json_array_get(instances, i));
    *services = found;
    return n_found;
}

/* ---- Secrets ---- */

/* Where `nomadVar` finds the job's secrets. The id of a run is its job's, a slash and its name. */
static const char *world_secrets_path(const struct world *world)
{
    const struct pairs *variables = &world->aide->launch->variables;
    const char *id = pairs_find(variables->items, variables->count, "NOMAD_JOB_ID");

    return arena_printf(world->aide->arena, "nomad/jobs/%.*s", (int)strcspn(id, "/"), id);
}

/* Nomad's job files also use a path for each group and task; here all lead to the job's secrets. */
static int variable_answer(void *context, struct arena *arena, const char *path,
                           const struct pair **items, size_t *n_items)
{
    struct world *world = context;
    struct pairs secrets = {0};

    if (!path_within(path, world_secrets_path(world)))
        return -EACCES;
    asked_note(world, FACT_READS_SECRETS, "");
    for (size_t i = 0; i < world->n_secrets; i++) {
        struct bytes value = world->secrets[i].bytes;

        /* The line end that `echo` adds to a single line is no part of a password. */
        if (value.length > 0 &&
            memchr(value.data, '\n', value.length) == value.data + value.length - 1)
            value.length -= value.length > 1 && value.data[value.length - 2] == '\r' ? 2 : 1;
        pairs_add(arena, &secrets, world->secrets[i].name,
                  arena_strndup(arena, value.data, value.length));
    }
    *items = secrets.items;
    *n_items = secrets.count;
    return secrets.count > 0 ? 0 : -ENOENT;
}

static size_t paths_answer(void *context, struct arena *arena, const char *const **paths)
{
    struct world *world = context;
    const char *own = world_secrets_path(world);

    asked_note(world, FACT_READS_SECRETS, "");
    *paths = arena_copy(arena, &own, 1, sizeof own);
    return world->n_secrets > 0;
}

struct template_world world_for_templates(struct world *world)
{
    return (struct template_world){
        .context = world,
        .env = env_answer,
        .meta = meta_answer,
        .services = services_answer,
        .variable = variable_answer,
        .variable_paths = paths_answer,
        .now_ms = json_integer_value(json_object_get(world->request, "now_ms")),
    };
}
