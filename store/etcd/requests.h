/* store/etcd/requests.h: a store's transactions as etcd's, within its default limits. No I/O. */
#pragma once

#include "store/etcd/mirror.h"

/* Who sends a transaction, and which of theirs it is. */
struct stamp {
    const char *prefix;
    int64_t lease;
    uint64_t sequence;
    bool claims_turn; /* Still, for an earlier one. */
};

/* Bodies for "kv/txn", to be sent in turn. The last takes effect; the others put pieces. */
struct requests {
    struct text *bodies;
    size_t n_bodies;
    size_t n_sent;
};

/* Fails with EFBIG if `transaction` cannot be written. */
int requests_check(const char *prefix, struct store_transaction transaction, struct error *err);

struct requests requests_of_commit(struct stamp stamp, struct store_transaction transaction);

/* Deletes pieces that are garbage; and, if `marks_history`, puts the history key. */
struct requests requests_of_upkeep(struct stamp stamp, const struct mirror *mirror,
                                   bool marks_history);

void requests_release(struct requests *requests);

/* Raises the writer's key, or creates it; and the format key too, unless `has_format`. */
void request_of_barrier(struct text *out, struct stamp stamp, bool has_format);

const char *writer_key(struct arena *arena, int64_t lease);
