/* store/etcd/mirror.h: what is known of the prefix as of one revision, and how keys become records.
 *
 * It keeps no bodies, and does no I/O. A zeroed mirror is empty. After a failure, whose message is
 * for a sentence that names the prefix, it is good only for release. */
#pragma once

#include "store/etcd/layout.h"
#include "store/etcd/pieces.h"
#include "store/store.h"

struct writer {
    int64_t lease;
    uint64_t sequence;
    enum outcome outcome;
    bool claims_turn;
    int64_t revision;
    UT_hash_handle hh;
};

struct mirror {
    int64_t revision;
    char identity[64]; /* The value of the format key; empty before there is one. */
    struct known_record *records;
    struct writer *writers;
    int64_t claim_revision; /* Of the latest claim to a turn since the load, or 0. */
    struct pieces pieces;
    int64_t history_revision;
    size_t history_bytes; /* About what etcd has stored since, as far as it was seen. */
};

/* What to feed. */
struct delta {
    struct store_record *records;
    size_t n_records;
};

void delta_sort(struct delta delta); /* By rising revision. */

/* Takes in the events of one revision. The delta lives in `arena`, and borrows from `kvs`. */
int mirror_apply(struct mirror *mirror, struct arena *arena, const struct kv *kvs, size_t n_kvs,
                 struct delta *delta, struct error *err);

/* Takes in all keys, in their order, as of `revision`. The delta is what differs from before. */
int mirror_replace(struct mirror *mirror, struct arena *arena, int64_t revision,
                   const struct kv *kvs, size_t n_kvs, struct delta *delta, struct error *err);

/* Notes a record that was fed from elsewhere. mirror_replace() must come before mirror_apply(). */
void mirror_remember(struct mirror *mirror, const struct store_record *record);

/* Fails unless the format key, which is NULL if absent, fits what is known. */
int mirror_check_format(const struct mirror *mirror, const char *value, struct error *err);

/* The failure for an etcd whose history is not the one that was seen. */
int mirror_refuse_past(struct error *err);

/* Each may be NULL. */
const struct writer *mirror_writer(const struct mirror *mirror, int64_t lease);
const struct writer *mirror_last_writer(const struct mirror *mirror);

/* Whether no record refers to `body`, nor ever can. */
bool mirror_is_garbage(const struct mirror *mirror, const struct pieced_body *body);

void mirror_release(struct mirror *mirror);
