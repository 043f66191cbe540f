#include "store/etcd/requests.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

/* etcd allows a list 128 entries, less the longest list of each transaction around it. */
#define OUTER_OPERATIONS_MAX (STORE_GUARDS_MAX + 1)
#define INNER_OPERATIONS_MAX (128 - OUTER_OPERATIONS_MAX)
static_assert((OUTER_OPERATIONS_MAX - 1) * INNER_OPERATIONS_MAX >= STORE_RECORDS_MAX,
              "the records of a commit fit in one transaction");

/* etcd takes 1.5 MiB. */
#define REQUEST_BYTES_MAX (1U << 20)
#define PIECE_BYTES_MAX (256U << 10)
#define OPERATION_BYTES 128 /* Framing, and a reference in the place of a body. */

static const char *record_key(struct arena *arena, const char *kind, const char *key)
{
    return arena_printf(arena, FOLDER_RECORDS "%s/%s", kind, key);
}

const char *writer_key(struct arena *arena, int64_t lease)
{
    return arena_printf(arena, FOLDER_WRITERS HEX64, (uint64_t)lease);
}

static size_t body_length(const struct store_record *record)
{
    return record->body ? strlen(record->body) : 0;
}

/* Of the last request, were every body in pieces. */
static size_t frame_bytes(const char *prefix, struct store_transaction transaction)
{
    size_t bytes =
        (transaction.n_guards + transaction.n_records + 4) * (strlen(prefix) + OPERATION_BYTES);

    for (size_t i = 0; i < transaction.n_guards; i++)
        bytes += strlen(transaction.guards[i].kind) + strlen(transaction.guards[i].key);
    for (size_t i = 0; i < transaction.n_records; i++)
        bytes += strlen(transaction.records[i].kind) + strlen(transaction.records[i].key);
    return bytes;
}

int requests_check(const char *prefix, struct store_transaction transaction, struct error *err)
{
    size_t bytes = 0;

    if (transaction.n_guards > STORE_GUARDS_MAX || transaction.n_records > STORE_RECORDS_MAX)
        return error_set(err, EFBIG,
                         "a change of %zu records under %zu guards is too large for etcd; "
                         "at most %d and %d fit",
                         transaction.n_records, transaction.n_guards, STORE_RECORDS_MAX,
                         STORE_GUARDS_MAX);
    if (frame_bytes(prefix, transaction) > REQUEST_BYTES_MAX)
        return error_set(err, EFBIG, "the keys of this change are too long for etcd");
    for (size_t i = 0; i < transaction.n_records; i++)
        bytes += body_length(&transaction.records[i]);
    if (bytes > TRANSACTION_BYTES_MAX)
        return error_set(err, EFBIG,
                         "a change of %zu bytes is too large for etcd; at most %u MiB fit", bytes,
                         TRANSACTION_BYTES_MAX >> 20);
    return 0;
}

static void requests_add(struct requests *requests, struct txn *txn)
{
    requests->bodies =
        heap_resize(requests->bodies, requests->n_bodies + 1, sizeof *requests->bodies);
    requests->bodies[requests->n_bodies] = (struct text){0};
    txn_write(&requests->bodies[requests->n_bodies++], txn);
}

void requests_release(struct requests *requests)
{
    for (size_t i = 0; i < requests->n_bodies; i++)
        text_release(&requests->bodies[i]);
    free(requests->bodies);
    *requests = (struct requests){0};
}

/* One that does nothing once it, or a later one, has been decided. */
static struct txn txn_stamped(struct stamp stamp)
{
    SCOPED_ARENA arena = {0};
    struct txn txn = {.prefix = stamp.prefix};

    txn_if_below(&txn, writer_key(&arena, stamp.lease),
                 arena_printf(&arena, HEX64, stamp.sequence));
    return txn;
}

static void outcome_put(const struct txn *txn, struct text *list, struct stamp stamp,
                        enum outcome outcome)
{
    SCOPED_ARENA arena = {0};

    txn_put(txn, list, writer_key(&arena, stamp.lease),
            bytes_of(arena_printf(&arena, HEX64 " %c%s", stamp.sequence, outcome,
                                  stamp.claims_turn ? TURN_MARK : "")),
            stamp.lease);
}

struct upload {
    struct stamp stamp;
    struct requests *requests;
    struct txn txn;
    size_t n_pieces; /* In `txn`. */
    size_t bytes;
};

static void upload_flush(struct upload *upload)
{
    if (upload->n_pieces > 0)
        requests_add(upload->requests, &upload->txn);
    upload->n_pieces = upload->bytes = 0;
}

/* Returns the reference. */
static const char *upload_add(struct upload *upload, struct arena *arena, size_t index,
                              struct bytes body)
{
    struct stamp stamp = upload->stamp;
    const char *name =
        arena_printf(arena, HEX64 "-%" PRIx64 "-%zx", (uint64_t)stamp.lease, stamp.sequence, index);

    for (size_t at = 0; at < body.length; at += PIECE_BYTES_MAX) {
        size_t length = body.length - at < PIECE_BYTES_MAX ? body.length - at : PIECE_BYTES_MAX;

        if (upload->n_pieces == OUTER_OPERATIONS_MAX || upload->bytes + length > REQUEST_BYTES_MAX)
            upload_flush(upload);
        if (upload->n_pieces++ == 0)
            upload->txn = txn_stamped(stamp);
        upload->bytes += length;
        txn_put(&upload->txn, &upload->txn.then,
                arena_printf(arena, FOLDER_PIECES "%s/%08zx", name, at),
                (struct bytes){body.data + at, length}, 0);
    }
    return arena_printf(arena, "%c%s %zx", REFERENCE_LEAD, name, body.length);
}

/* The length up to which bodies can stay in their records. */
static size_t inline_limit(const char *prefix, struct store_transaction transaction)
{
    size_t room = REQUEST_BYTES_MAX - frame_bytes(prefix, transaction);
    size_t limit = PIECE_BYTES_MAX;

    for (; limit > 0; limit /= 2) {
        size_t bytes = 0;

        for (size_t i = 0; i < transaction.n_records; i++) {
            size_t length = body_length(&transaction.records[i]);
            bytes += length <= limit ? length : 0;
        }
        if (bytes <= room)
            break;
    }
    return limit;
}

static void records_write(struct txn *txn, struct upload *upload,
                          struct store_transaction transaction)
{
    SCOPED_ARENA arena = {0};
    size_t limit = inline_limit(txn->prefix, transaction);
    bool is_nested = transaction.n_records >= OUTER_OPERATIONS_MAX;
    struct txn group = {.prefix = txn->prefix};
    struct text *list = is_nested ? &group.then : &txn->then;

    for (size_t i = 0; i < transaction.n_records; i++) {
        const struct store_record *record = &transaction.records[i];
        const char *key = record_key(&arena, record->kind, record->key);
        const char *value = record->body;

        if (value && (strlen(value) > limit || value[0] == REFERENCE_LEAD))
            value = upload_add(upload, &arena, i, bytes_of(value));
        if (value)
            txn_put(txn, list, key, bytes_of(value), record->is_leased ? upload->stamp.lease : 0);
        else
            txn_delete(txn, list, key);
        if (is_nested && ((i + 1) % INNER_OPERATIONS_MAX == 0 || i + 1 == transaction.n_records))
            txn_nest(&txn->then, &group);
    }
    upload_flush(upload);
}

struct requests requests_of_commit(struct stamp stamp, struct store_transaction transaction)
{
    SCOPED_ARENA arena = {0};
    struct requests requests = {0};
    struct upload upload = {.stamp = stamp, .requests = &requests};
    struct txn txn = txn_stamped(stamp);
    struct txn refusal = txn_stamped(stamp);

    for (size_t i = 0; i < transaction.n_guards; i++) {
        const struct store_guard *guard = &transaction.guards[i];
        txn_if_revision(&txn, record_key(&arena, guard->kind, guard->key), guard->revision);
    }
    records_write(&txn, &upload, transaction);
    /* Not nested, because etcd holds only the outer puts against its quota. */
    stamp.claims_turn &= !transaction.asks_for_turn;
    outcome_put(&txn, &txn.then, stamp, OUTCOME_APPLIED);
    stamp.claims_turn |= transaction.asks_for_turn;
    outcome_put(&refusal, &refusal.then, stamp, OUTCOME_REFUSED);
    txn_nest(&txn.otherwise, &refusal);
    requests_add(&requests, &txn);
    return requests;
}

struct requests requests_of_upkeep(struct stamp stamp, const struct mirror *mirror,
                                   bool marks_history)
{
    SCOPED_ARENA arena = {0};
    struct requests requests = {0};
    struct txn txn = txn_stamped(stamp);
    size_t n_operations = 2;

    for (const struct pieced_body *body = mirror->pieces.bodies;
         body && n_operations < OUTER_OPERATIONS_MAX; body = body->hh.next) {
        if (!mirror_is_garbage(mirror, body))
            continue;
        txn_delete_folder(&txn, &txn.then, arena_printf(&arena, FOLDER_PIECES "%s/", body->name));
        n_operations++;
    }
    if (marks_history)
        txn_put(&txn, &txn.then, KEY_HISTORY, bytes_of(""), 0);
    outcome_put(&txn, &txn.then, stamp, OUTCOME_APPLIED);
    requests_add(&requests, &txn);
    return requests;
}

static void format_create(struct text *list, struct stamp stamp)
{
    SCOPED_ARENA arena = {0};
    struct txn txn = {.prefix = stamp.prefix};
    uint64_t id = (uint64_t)stamp.lease; /* Good enough, should there be no better. */

    (void)uv_random(NULL, NULL, &id, sizeof id, 0, NULL);
    txn_if_revision(&txn, KEY_FORMAT, 0);
    txn_put(&txn, &txn.then, KEY_FORMAT,
            bytes_of(arena_printf(&arena, FORMAT_LEAD "%d " HEX64, STORE_FORMAT, id)), 0);
    txn_nest(list, &txn);
}

void request_of_barrier(struct text *out, struct stamp stamp, bool has_format)
{
    SCOPED_ARENA arena = {0};
    struct txn txn = {.prefix = stamp.prefix};

    txn_if_above(&txn, writer_key(&arena, stamp.lease),
                 arena_printf(&arena, HEX64, stamp.sequence));
    if (!has_format)
        format_create(&txn.otherwise, stamp);
    outcome_put(&txn, &txn.otherwise, stamp, OUTCOME_BARRIER);
    txn_write(out, &txn);
}
