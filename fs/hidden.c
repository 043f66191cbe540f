#include "fs/hidden.h"

#include <assert.h>
#include <stdlib.h>
#include <uthash.h>

#include "sched/base/text.h"

/* The table keeps these in the order added, which is the order in which they end. */
struct hidden_name {
    struct text key;
    int64_t ends_at_ms;
    UT_hash_handle hh;
};

static struct text key_for(const char *key, pid_t viewer)
{
    struct text text = {0};

    text_printf(&text, "%s/%d", key, viewer);
    return text;
}

static struct hidden_name *name_find(const struct hidden *hidden, const char *key, pid_t viewer)
{
    struct hidden_name *name = NULL;

    if (hidden->names) {
        SCOPED_TEXT wanted = key_for(key, viewer);

        HASH_FIND(hh, hidden->names, wanted.data, wanted.length, name);
    }
    return name;
}

static void name_free(struct hidden *hidden, struct hidden_name *name)
{
    if (!name)
        return;
    assert((hidden->names == name) == !name->hh.prev);
    HASH_DEL(hidden->names, name);
    text_release(&name->key);
    free(name);
}

void hidden_add(struct hidden *hidden, const char *key, pid_t viewer, int64_t now_ms)
{
    struct hidden_name *name, *next;

    HASH_ITER (hh, hidden->names, name, next) {
        if (name->ends_at_ms > now_ms)
            break;
        name_free(hidden, name);
    }
    name_free(hidden, name_find(hidden, key, viewer));
    name = heap_alloc(1, sizeof *name);
    name->key = key_for(key, viewer);
    name->ends_at_ms = now_ms + HIDDEN_MS;
    HASH_ADD_KEYPTR(hh, hidden->names, name->key.data, name->key.length, name);
}

static bool is_in_force(const struct hidden_name *name, int64_t now_ms)
{
    return name && now_ms < name->ends_at_ms;
}

bool hidden_has(const struct hidden *hidden, const char *key, pid_t viewer, int64_t now_ms)
{
    return is_in_force(name_find(hidden, key, HIDDEN_FROM_ALL), now_ms) ||
           is_in_force(name_find(hidden, key, viewer), now_ms);
}

void hidden_remove(struct hidden *hidden, const char *key, pid_t viewer)
{
    name_free(hidden, name_find(hidden, key, HIDDEN_FROM_ALL));
    name_free(hidden, name_find(hidden, key, viewer));
}

void hidden_remove_prefix(struct hidden *hidden, const char *prefix)
{
    struct hidden_name *name, *next;

    HASH_ITER (hh, hidden->names, name, next)
        if (strncmp(name->key.data, prefix, strlen(prefix)) == 0)
            name_free(hidden, name);
}
