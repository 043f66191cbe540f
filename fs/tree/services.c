/* services/NAME. */
#include <stdlib.h>
#include <string.h>

#include "fs/tree/rows.h"
#include "sched/core/services.h"

/* Listing the directory looks each name up again, so the names are kept between changes. */
static const struct service_cache *services_of(const struct place *place)
{
    struct service_cache *cache = &place->tree->services;
    uint64_t stamp = service_stamp(place->view.model, NULL);

    if (!cache->is_filled || cache->stamp != stamp) {
        arena_release(&cache->arena);
        cache->names.items = service_names(place->view.model, &cache->arena, &cache->names.count);
        for (size_t i = 0; i < cache->names.count; i++)
            cache->names.items[i] = arena_strdup(&cache->arena, cache->names.items[i]);
        cache->stamp = stamp;
        cache->is_filled = true;
    }
    return cache;
}

static int compare_name(const void *name, const void *item)
{
    return strcmp(name, *(const char *const *)item);
}

static bool service_match(struct place *place, const char *name)
{
    const struct names *known = &services_of(place)->names;

    if (known->count == 0 ||
        !bsearch(name, known->items, known->count, sizeof *known->items, compare_name))
        return false;
    place->view.word = name;
    return true;
}

static void service_list(const struct place *parent, struct names *names)
{
    const struct names *known = &services_of(parent)->names;

    for (size_t i = 0; i < known->count; i++)
        names_add(parent, names, known->items[i]);
}

const struct row services_rows[] = {
    {.name = "NAME",
     .kind = ROW_TEXT,
     .match = service_match,
     .list = service_list,
     .render = render_service,
     .help = "Its healthy instances, one IP:PORT a line."},
    {0},
};
