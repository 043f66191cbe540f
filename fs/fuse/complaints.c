#include "fs/fuse/complaints.h"

#include <limits.h>
#include <stdlib.h>
#include <utlist.h>

/* A line in one `error`. */
struct complaint {
    struct arena arena;
    const char *key; /* In `unsaved`. */
    const char *alloc_id;
    const char *node;
    struct complaint *prev, *next;
};

static void complaint_free(struct mount *mount, struct complaint *complaint)
{
    DL_DELETE(mount->complaints, complaint);
    arena_release(&complaint->arena);
    free(complaint);
}

static void complaint_put(struct mount *mount, const struct place *place, const char *owner,
                          const char *message)
{
    struct complaint *fresh = heap_alloc(1, sizeof *fresh);
    struct complaint *complaint, *next;

    fresh->key = arena_printf(&fresh->arena, UNSAVED_LOGS "%s", owner);
    fresh->alloc_id = arena_strdup(&fresh->arena, place->view.alloc->want->id);
    fresh->node = arena_strdup(&fresh->arena, place->view.alloc->want->node);
    DL_FOREACH_SAFE (mount->complaints, complaint, next)
        if (string_equal(complaint->key, fresh->key))
            complaint_free(mount, complaint);
    DL_APPEND(mount->complaints, fresh);
    if (!string_equal(unsaved_get(&mount->tree.unsaved, fresh->key), message))
        unsaved_set(&mount->tree.unsaved, fresh->key, message);
}

void complaints_add(struct mount *mount, const struct place *place, const struct error *err)
{
    struct arena *arena = place->view.arena;
    const char *message = arena_printf(
        arena, "%s: %s\n", printable(arena, bytes_of(place->path), PATH_MAX), err->message);

    complaint_put(mount, place, place->view.job->id, message);
    complaint_put(mount, place, TOP_KEY, message);
}

void complaints_review(struct mount *mount, const char *node)
{
    struct complaint *complaint, *next;

    DL_FOREACH_SAFE (mount->complaints, complaint, next) {
        if (string_equal(complaint->node, node) ||
            !model_alloc(engine_model(mount->engine), complaint->alloc_id)) {
            unsaved_clear(&mount->tree.unsaved, complaint->key);
            complaint_free(mount, complaint);
        }
    }
}

void complaints_release(struct mount *mount)
{
    struct complaint *complaint, *next;

    DL_FOREACH_SAFE (mount->complaints, complaint, next)
        complaint_free(mount, complaint);
}
