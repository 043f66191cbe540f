/* store/etcd/pieces.h: bodies that came in pieces, ahead of their records. Zeroed means none. */
#pragma once

#include <uthash.h>

#include "store/etcd/wire.h"

struct pieced_body {
    char *name;
    int64_t lease; /* With the sequence number, the only transaction that can refer to it. */
    uint64_t sequence;
    struct text text; /* Until a record claims it. */
    bool is_claimed;
    UT_hash_handle hh;
};

struct pieces {
    struct pieced_body *bodies;
};

/* Takes in a put or a delete. `path` is NAME/OFFSET. */
void pieces_note(struct pieces *pieces, const char *path, const struct kv *kv);

/* For a record whose value is a reference. Returns the body, in `arena`; or NULL unless whole. */
const char *pieces_claim(struct pieces *pieces, struct arena *arena, const char *reference,
                         const char **name);
void pieces_disclaim(struct pieces *pieces, const char *name);

void pieces_release(struct pieces *pieces);
