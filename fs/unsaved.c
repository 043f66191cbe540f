#include "fs/unsaved.h"

#include <assert.h>
#include <stdlib.h>
#include <uthash.h>

#include "sched/base/arena.h"

struct unsaved_refusal {
    char *owner;
    char *message;
    UT_hash_handle hh;
};

static struct unsaved_refusal *refusal_find(const struct unsaved *unsaved, const char *owner)
{
    struct unsaved_refusal *refusal = NULL;

    HASH_FIND_STR(unsaved->refusals, owner, refusal);
    return refusal;
}

static void refusal_free(struct unsaved *unsaved, struct unsaved_refusal *refusal)
{
    assert((unsaved->refusals == refusal) == !refusal->hh.prev);
    HASH_DEL(unsaved->refusals, refusal);
    free(refusal->owner);
    free(refusal->message);
    free(refusal);
    unsaved->stamp++;
}

void unsaved_set(struct unsaved *unsaved, const char *owner, const char *message)
{
    struct unsaved_refusal *refusal = heap_alloc(1, sizeof *refusal);

    unsaved_clear(unsaved, owner);
    refusal->owner = heap_strdup(owner);
    refusal->message = heap_strdup(message);
    HASH_ADD_STR(unsaved->refusals, owner, refusal);
    unsaved->stamp++;
}

const char *unsaved_get(const struct unsaved *unsaved, const char *owner)
{
    const struct unsaved_refusal *refusal = refusal_find(unsaved, owner);

    return refusal ? refusal->message : NULL;
}

void unsaved_clear(struct unsaved *unsaved, const char *owner)
{
    struct unsaved_refusal *refusal = refusal_find(unsaved, owner);

    if (refusal)
        refusal_free(unsaved, refusal);
}

void unsaved_release(struct unsaved *unsaved)
{
    struct unsaved_refusal *refusal, *next;

    HASH_ITER (hh, unsaved->refusals, refusal, next)
        refusal_free(unsaved, refusal);
}
