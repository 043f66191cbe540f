/* store/etcd/wire.h: etcd's messages in the gateway's JSON.
 *
 * Keys and values are Base64, 64-bit numbers are strings, and what is false, zero or empty is left
 * out. The gateway ignores a field that it does not know, so that a misspelt comparison would
 * always hold: requests are spelt here alone. Keys are given without the prefix. */
#pragma once

#include <jansson.h>

#include "sched/base/text.h"

/* A key as of one revision. */
struct kv {
    const char *key;
    struct bytes whole_key; /* With the prefix, as etcd has it. */
    const char *value; /* NULL: deleted. A NUL follows it. */
    size_t length;
    int64_t revision;
    bool is_leased;
};

int64_t wire_number(const json_t *object, const char *name);
int64_t wire_revision(const json_t *answer); /* Of all etcd, as that member knows it. */
const char *wire_cluster(const json_t *answer); /* Its id. Never NULL. */

/* False if `json` is not a key under the prefix. */
bool wire_kv_read(struct arena *arena, const char *prefix, const json_t *json, struct kv *kv);

/* The same for the answer to wire_get(). False if the key is absent. */
bool wire_get_read(struct arena *arena, const char *prefix, const json_t *answer, struct kv *kv);

/* A transaction in the making. Each list is JSON without its brackets. */
struct txn {
    const char *prefix;
    struct text compares;
    struct text then;
    struct text otherwise;
};

void txn_if_revision(struct txn *txn, const char *key, int64_t revision);
/* Neither holds for an absent key. */
void txn_if_below(struct txn *txn, const char *key, const char *value);
void txn_if_above(struct txn *txn, const char *key, const char *value);

/* These add to `list`, which is one of the two branches of `txn`. A `lease` of 0 is none. */
void txn_put(const struct txn *txn, struct text *list, const char *key, struct bytes value,
             int64_t lease);
void txn_delete(const struct txn *txn, struct text *list, const char *key);
void txn_delete_folder(const struct txn *txn, struct text *list, const char *folder);

/* Both leave the transaction that they write empty. */
void txn_nest(struct text *list, struct txn *inner);
void txn_write(struct text *out, struct txn *txn);

/* A `revision` of 0 is the latest. */
void wire_get(struct text *out, const char *prefix, const char *key, int64_t revision);
/* The keys that follow `after`, or with NULL the first. */
void wire_page(struct text *out, const char *prefix, const struct kv *after, int64_t revision);
void wire_watch(struct text *out, const char *prefix, int64_t revision);
void wire_grant(struct text *out, int seconds);
void wire_keep_alive(struct text *out, int64_t lease);
void wire_compact(struct text *out, int64_t revision);
