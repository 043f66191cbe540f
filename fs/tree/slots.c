/* The links in the allocs/ of a job or a run. Working them out takes time linear in its allocs, and
 * `ls -l` asks for each, so those of the latest job are kept. */
#include <stdlib.h>

#include "fs/tree/rows.h"

struct slot_name {
    const char *name;
    const char *alloc_id;
    UT_hash_handle hh;
};

struct slot_cache {
    struct arena arena;
    const char *job_id;
    uint64_t stamp;
    struct slot_name *names;
};

void slot_cache_free(struct slot_cache *cache)
{
    if (!cache)
        return;
    HASH_CLEAR(hh, cache->names);
    arena_release(&cache->arena);
    free(cache);
}

static void cache_add(struct slot_cache *cache, const char *slot, const char *suffix,
                      const struct alloc *alloc)
{
    if (!alloc)
        return;

    struct slot_name *link = arena_alloc(&cache->arena, 1, sizeof *link);

    link->name = arena_printf(&cache->arena, "%s%s", slot, suffix);
    link->alloc_id = arena_strdup(&cache->arena, alloc->want->id);
    HASH_ADD_STR(cache->names, name, link);
}

static const struct slot_name *slot_names(const struct place *place)
{
    const struct job *job = view_work(&place->view);
    struct slot_cache *cache = place->tree->slots;
    size_t n_links;

    if (!job)
        return NULL;
    if (cache && cache->stamp == job->stamp && string_equal(cache->job_id, job->id))
        return cache->names;
    slot_cache_free(cache);
    cache = place->tree->slots = heap_alloc(1, sizeof *cache);
    cache->job_id = arena_strdup(&cache->arena, job->id);
    cache->stamp = job->stamp;

    const struct slot_link *links = job_slot_links(place->view.arena, job, &n_links);

    for (size_t i = 0; i < n_links; i++) {
        cache_add(cache, links[i].name, "", links[i].newest);
        cache_add(cache, links[i].name, ".previous", links[i].failed);
    }
    return cache->names;
}

static bool slot_match(struct place *place, const char *name)
{
    const struct slot_name *names = slot_names(place);
    const struct slot_name *link = NULL;

    HASH_FIND_STR(names, name, link);
    if (link)
        place->view.word = arena_strdup(place->view.arena, link->alloc_id);
    return link != NULL;
}

static void slot_list(const struct place *parent, struct names *names)
{
    for (const struct slot_name *link = slot_names(parent); link; link = link->hh.next)
        names_add(parent, names, link->name);
}

static void render_slot_target(const struct view *view, struct text *out)
{
    text_printf(out, "%s../../../allocs/%s", view->run ? "../../" : "", view->word);
}

const struct row slot_rows[] = {
    {.name = "GROUP.INDEX",
     .kind = ROW_LINK,
     .match = slot_match,
     .list = slot_list,
     .render = render_slot_target,
     .help = "The slot's newest alloc; with .previous, its last failed one."},
    {0},
};
