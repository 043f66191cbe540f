#include <stdlib.h>

#include "sched/calendar/tzdata.h"
#include "tests/sim/world.h"

struct laggard {
    struct model *model;
    struct random random; /* Its own, so that a seed's history is the same without it. */
    int gap;
    int64_t due_at_revision;
    struct arena arena;
    struct change *known; /* Only the kinds and keys. */
    size_t n_known;
};

void laggard_open(struct world *world, uint64_t seed, int gap)
{
    world->laggard = heap_alloc(1, sizeof *world->laggard);
    *world->laggard = (struct laggard){.model = model_new(), .random = {seed}, .gap = gap};
    world->laggard->model->find_zone = tzdata_find;
}

static void laggard_catch_up(struct world *world, struct laggard *laggard)
{
    SCOPED_ARENA arena = {0};
    size_t n_rows = 0;
    const struct committed_change *rows = store_rows(world, &arena, &n_rows);
    struct committed_change *news = NULL;
    size_t n_news = 0;
    struct error err = {0};

    for (size_t i = 0; i < laggard->n_known; i++)
        if (!store_has(world, laggard->known[i].kind, laggard->known[i].key))
            *ARENA_PUSH(&arena, news, n_news) =
                (struct committed_change){laggard->known[i], world->revision};
    for (size_t i = 0; i < n_rows; i++)
        if (rows[i].revision > laggard->model->revision)
            *ARENA_PUSH(&arena, news, n_news) = rows[i];
    committed_changes_sort(news, n_news);
    for (size_t i = 0; i < n_news; i++)
        if (model_apply(laggard->model, &news[i], &err) < 0)
            world_fail(world, "a model that has missed commits refuses a record: %s", err.message);
    laggard->model->revision = world->revision;

    arena_release(&laggard->arena);
    laggard->known = arena_alloc(&laggard->arena, n_rows, sizeof *laggard->known);
    laggard->n_known = n_rows;
    for (size_t i = 0; i < n_rows; i++)
        laggard->known[i] = (struct change){
            rows[i].change.kind, arena_strdup(&laggard->arena, rows[i].change.key), NULL};
}

void laggard_check(struct world *world)
{
    struct laggard *laggard = world->laggard;

    laggard_catch_up(world, laggard);
    if (model_digest(laggard->model, world->now_ms) != model_digest(world->model, world->now_ms))
        world_fail(world, "a model that has missed commits comes out different");
}

void laggard_follow(struct world *world)
{
    struct laggard *laggard = world->laggard;

    if (!laggard || laggard->gap == 0 || world->revision < laggard->due_at_revision)
        return;
    laggard->due_at_revision =
        world->revision + (int64_t)random_below(&laggard->random, (uint64_t)laggard->gap);
    laggard_check(world);
}

void laggard_close(struct world *world)
{
    if (!world->laggard)
        return;
    model_free(world->laggard->model);
    arena_release(&world->laggard->arena);
    free(world->laggard);
}
