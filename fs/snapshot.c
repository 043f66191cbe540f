#include "fs/snapshot.h"

#include <assert.h>
#include <stdlib.h>
#include <uthash.h>

/* The table keeps these in the order rendered, so the first is the one to give up. */
struct snapshot_entry {
    char *key;
    uint64_t stamp;
    int64_t rendered_at_ms;
    struct snapshot *snapshot;
    UT_hash_handle hh;
};

struct snapshot *snapshot_new(struct text *text, int64_t now_ms)
{
    struct snapshot *snapshot = heap_alloc(1, sizeof *snapshot);

    *snapshot = (struct snapshot){.text = *text, .changed_at_ms = now_ms, .n_holders = 1};
    *text = (struct text){0};
    return snapshot;
}

struct snapshot *snapshot_hold(struct snapshot *snapshot)
{
    snapshot->n_holders++;
    return snapshot;
}

void snapshot_drop(struct snapshot *snapshot)
{
    snapshot->asked_at_ms = 0;
    if (--snapshot->n_holders > 0)
        return;
    text_release(&snapshot->text);
    free(snapshot);
}

static struct snapshot_entry *entry_find(const struct snapshot_cache *cache, const char *key)
{
    struct snapshot_entry *entry = NULL;

    HASH_FIND_STR(cache->entries, key, entry);
    return entry;
}

static void entry_free(struct snapshot_cache *cache, struct snapshot_entry *entry)
{
    assert((cache->entries == entry) == !entry->hh.prev);
    HASH_DEL(cache->entries, entry);
    cache->bytes -= entry->snapshot->text.length;
    snapshot_drop(entry->snapshot);
    free(entry->key);
    free(entry);
}

static bool entry_has_aged(const struct snapshot_entry *entry, int64_t now_ms)
{
    const struct snapshot *snapshot = entry->snapshot;
    bool is_busy = snapshot->n_holders > 1 || now_ms - snapshot->asked_at_ms < SNAPSHOT_BUSY_MS;
    int64_t age_ms = now_ms - entry->rendered_at_ms;

    return age_ms < 0 || age_ms >= (is_busy ? SNAPSHOT_STALE_MS : SNAPSHOT_FRESH_MS);
}

struct snapshot *snapshot_cache_get(struct snapshot_cache *cache, const char *key, uint64_t stamp,
                                    int64_t now_ms)
{
    struct snapshot_entry *entry = entry_find(cache, key);

    if (!entry || entry->stamp != stamp || entry_has_aged(entry, now_ms))
        return NULL;
    entry->snapshot->asked_at_ms = now_ms;
    return entry->snapshot;
}

struct snapshot *snapshot_cache_peek(const struct snapshot_cache *cache, const char *key)
{
    const struct snapshot_entry *entry = entry_find(cache, key);

    return entry ? entry->snapshot : NULL;
}

static void make_room(struct snapshot_cache *cache)
{
    struct snapshot_entry *entry, *next;

    HASH_ITER (hh, cache->entries, entry, next) {
        if (HASH_COUNT(cache->entries) < SNAPSHOT_CACHE_MAX_FILES &&
            cache->bytes < SNAPSHOT_CACHE_MAX_BYTES)
            break;
        entry_free(cache, entry);
    }
}

struct snapshot *snapshot_cache_put(struct snapshot_cache *cache, const char *key, uint64_t stamp,
                                    struct text *text, int64_t now_ms)
{
    struct snapshot_entry *old = entry_find(cache, key);
    struct snapshot_entry *entry = heap_alloc(1, sizeof *entry);
    struct snapshot *snapshot = snapshot_new(text, now_ms);

    if (old) {
        if (bytes_equal(text_bytes(&old->snapshot->text), text_bytes(&snapshot->text)))
            snapshot->changed_at_ms = old->snapshot->changed_at_ms;
        entry_free(cache, old);
    }
    make_room(cache);
    snapshot->asked_at_ms = now_ms;
    *entry = (struct snapshot_entry){
        .key = heap_strdup(key), .stamp = stamp, .rendered_at_ms = now_ms, .snapshot = snapshot};
    HASH_ADD_STR(cache->entries, key, entry);
    cache->bytes += snapshot->text.length;
    return snapshot;
}

void snapshot_cache_release(struct snapshot_cache *cache)
{
    struct snapshot_entry *entry, *next;

    HASH_ITER (hh, cache->entries, entry, next)
        entry_free(cache, entry);
}
