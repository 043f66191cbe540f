/* tests/unit/template/world.h: a small world for templates. nomad/record builds the same in Nomad,
 * but for the instance that is not healthy, the meta of services and the path that is forbidden. */
#pragma once

#include <errno.h>
#include <string.h>

#include "sched/template/template.h"

static const char *const blue_tags[] = {"http", "blue"};
static const char *const new_tags[] = {"v1.2", "http"};
static const struct pair web_meta[] = {{"zone", "a/1"}, {"weight", "7"}};
static const struct template_service world_instances[] = {
    {"web", "b", "site", "alloc", "n1", "dc1", "127.0.0.1", new_tags, 2, NULL, 0, 8002, true},
    {"db", "c", "site", "alloc", "n1", "dc1", "127.0.0.1", NULL, 0, NULL, 0, 5432, true},
    {"web", "a", "site", "alloc", "n2", "dc1", "127.0.0.1", blue_tags, 2, web_meta, 2, 8001, true},
    {"web", "d", "site", NULL, "n3", "dc2", "10.0.0.3", blue_tags, 2, NULL, 0, 8003, false},
};

static const char *world_env(void *context, const char *name)
{
    static const struct pair env[] = {{"GREETING", "hello"},
                                      {"BLANK", ""},
                                      {"NOMAD_META_tier", "gold"},
                                      {"node.datacenter", "dc1"}};

    (void)context;
    return pairs_find(env, COUNT_OF(env), name);
}

static const char *world_meta(void *context, const char *key)
{
    (void)context;
    return strcmp(key, "tier") == 0 ? "gold" : NULL;
}

static size_t world_services(void *context, struct arena *memory, const char *name,
                             const struct template_service **services)
{
    struct template_service *found = NULL;
    size_t count = 0;

    (void)context;
    for (size_t i = 0; i < COUNT_OF(world_instances); i++)
        if (!name || strcmp(name, world_instances[i].name) == 0)
            *ARENA_PUSH(memory, found, count) = world_instances[i];
    *services = found;
    return count;
}

static const char *const world_paths[] = {"shared/b", "shared/a", "nomad/jobs/probe"};

static int world_variable(void *context, struct arena *memory, const char *path,
                          const struct pair **items, size_t *n_items)
{
    static const struct pair all[] = {
        {"k", "2"}, {"k", "1"}, {"user", "ann"}, {"password", "p\"<w"}, {"with-dash", "d"}};

    (void)context;
    (void)memory;
    for (size_t i = 0; i < COUNT_OF(world_paths); i++) {
        if (strcmp(path, world_paths[i]) == 0) {
            *items = all + i;
            *n_items = i < 2 ? 1 : 3;
            return 0;
        }
    }
    return strcmp(path, "nomad/jobs/other") == 0 ? -EACCES : -ENOENT;
}

static size_t world_variable_paths(void *context, struct arena *memory, const char *const **paths)
{
    (void)context;
    (void)memory;
    *paths = world_paths;
    return COUNT_OF(world_paths);
}

static const struct template_world small_world = {
    .env = world_env,
    .meta = world_meta,
    .services = world_services,
    .variable = world_variable,
    .variable_paths = world_variable_paths,
    .now_ms = 1772975229250, /* 2026-03-08T13:07:09.250Z */
};
