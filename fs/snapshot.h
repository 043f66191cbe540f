/* fs/snapshot.h: the text of a file at one moment, shared by its readers, and a cache of them.
 *
 * A true st_size makes every stat a rendering, so renderings are kept until their stamp changes.
 * They may also hold a countdown or a task's output, which no stamp follows, so they age too; but
 * not between one reader's stat and its read, which `tar` and `cp` need to agree. Reads no clock.
 */
#pragma once

#include <stdint.h>

#include "sched/base/text.h"

#define SNAPSHOT_FRESH_MS 1000 /* So long it is used whatever happens, */
#define SNAPSHOT_STALE_MS 3000 /* and so long while a reader is busy with it. */
#define SNAPSHOT_BUSY_MS 250 /* How long after a stat its reader may still come. */
#define SNAPSHOT_CACHE_MAX_FILES 1024
#define SNAPSHOT_CACHE_MAX_BYTES ((size_t)16 * 1024 * 1024)

struct snapshot {
    struct text text;
    int64_t changed_at_ms;
    int64_t asked_at_ms; /* 0 once a reader has finished with it. */
    unsigned n_holders;
};

/* Takes over `text` and leaves it empty. The caller holds the result. */
struct snapshot *snapshot_new(struct text *text, int64_t now_ms);
struct snapshot *snapshot_hold(struct snapshot *snapshot);
void snapshot_drop(struct snapshot *snapshot);

/* Zeroed means empty. */
struct snapshot_cache {
    struct snapshot_entry *entries;
    size_t bytes;
};

/* The results of these two are borrowed until the next put. NULL means that it is time to render.
 * A put takes over `text`; one equal to the last keeps its time of change. */
struct snapshot *snapshot_cache_get(struct snapshot_cache *cache, const char *key, uint64_t stamp,
                                    int64_t now_ms);
struct snapshot *snapshot_cache_put(struct snapshot_cache *cache, const char *key, uint64_t stamp,
                                    struct text *text, int64_t now_ms);

/* The last one put, however old; or NULL. */
struct snapshot *snapshot_cache_peek(const struct snapshot_cache *cache, const char *key);
void snapshot_cache_release(struct snapshot_cache *cache);
