#include "store/etcd/mirror.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EVENT_OVERHEAD_BYTES 128
#define QUOTED_BYTES_MAX 100

struct known_record {
    int64_t revision;
    bool is_leased;
    char *pieces; /* The name of its body, if that is in pieces. */
    UT_hash_handle hh;
    char path[]; /* KIND/KEY */
};

static const char *path_within(const char *key, const char *folder)
{
    return strncmp(key, folder, strlen(folder)) == 0 ? key + strlen(folder) : NULL;
}

static const char *record_path(const char *key)
{
    const char *path = path_within(key, FOLDER_RECORDS);

    return path && strchr(path, '/') ? path : NULL;
}

static struct known_record *known_find(const struct mirror *mirror, const char *path)
{
    struct known_record *known = NULL;

    HASH_FIND_STR(mirror->records, path, known);
    return known;
}

static struct known_record *known_add(struct mirror *mirror, const char *path,
                                      const struct store_record *record)
{
    size_t length = strlen(path);
    struct known_record *known = heap_alloc(1, sizeof *known + length + 1);

    known->revision = record->revision;
    known->is_leased = record->is_leased;
    memcpy(known->path, path, length + 1);
    HASH_ADD_KEYPTR(hh, mirror->records, known->path, length, known);
    return known;
}

static void known_delete(struct mirror *mirror, struct known_record *known)
{
    if (known->pieces)
        pieces_disclaim(&mirror->pieces, known->pieces);
    assert(mirror->records);
    HASH_DEL(mirror->records, known);
    free(known->pieces);
    free(known);
}

void mirror_remember(struct mirror *mirror, const struct store_record *record)
{
    SCOPED_TEXT path = {0};

    text_printf(&path, "%s/%s", record->kind, record->key);
    known_add(mirror, path.data, record);
}

static struct store_record record_named(struct arena *arena, const char *path, int64_t revision)
{
    char *key = arena_strdup(arena, path);
    const char *kind = strsep(&key, "/");

    return (struct store_record){.kind = kind, .key = key, .revision = revision};
}

static int record_note(struct mirror *mirror, struct arena *arena, const char *path,
                       const struct kv *kv, struct store_record *record, struct error *err)
{
    struct known_record *known = known_find(mirror, path);
    const char *name = NULL;

    *record = record_named(arena, path, kv->revision);
    record->body = kv->value;
    record->is_leased = kv->value ? kv->is_leased : known && known->is_leased;
    if (known)
        known_delete(mirror, known);
    if (!kv->value)
        return 0;
    if (kv->value[0] == REFERENCE_LEAD)
        record->body = pieces_claim(&mirror->pieces, arena, kv->value, &name);
    if (!record->body || strlen(kv->value) != kv->length)
        return error_set(err, EIO, "has a damaged record, %s",
                         printable(arena, bytes_of(path), QUOTED_BYTES_MAX));
    known_add(mirror, path, record)->pieces = name ? heap_strdup(name) : NULL;
    return 0;
}

static struct writer *writer_find(const struct mirror *mirror, int64_t lease)
{
    struct writer *writer = NULL;

    HASH_FIND(hh, mirror->writers, &lease, sizeof lease, writer);
    return writer;
}

const struct writer *mirror_writer(const struct mirror *mirror, int64_t lease)
{
    return writer_find(mirror, lease);
}

static void writer_note(struct mirror *mirror, const char *name, const struct kv *kv)
{
    int64_t lease = (int64_t)strtoull(name, NULL, 16);
    struct writer *writer = writer_find(mirror, lease);
    char *rest = NULL;

    if (!kv->value) {
        if (writer)
            HASH_DEL(mirror->writers, writer);
        free(writer);
        return;
    }
    if (!writer) {
        writer = heap_alloc(1, sizeof *writer);
        writer->lease = lease;
        HASH_ADD(hh, mirror->writers, lease, sizeof lease, writer);
    }
    writer->sequence = strtoull(kv->value, &rest, 16);
    writer->outcome = *rest ? (enum outcome)rest[1] : OUTCOME_BARRIER;
    writer->claims_turn = strstr(rest, TURN_MARK) != NULL;
    writer->revision = kv->revision;
    if (writer->claims_turn)
        mirror->claim_revision = kv->revision;
}

bool mirror_is_garbage(const struct mirror *mirror, const struct pieced_body *body)
{
    if (body->is_claimed)
        return false;

    const struct writer *writer = writer_find(mirror, body->lease);
    return !writer || writer->sequence >= body->sequence;
}

const struct writer *mirror_last_writer(const struct mirror *mirror)
{
    const struct writer *last = mirror->writers;

    for (const struct writer *writer = last; writer; writer = writer->hh.next)
        if (writer->revision > last->revision)
            last = writer;
    return last;
}

int mirror_refuse_past(struct error *err)
{
    return error_set(err, ESTALE, "has gone back to an earlier state");
}

int mirror_check_format(const struct mirror *mirror, const char *value, struct error *err)
{
    const char *digits = value ? path_within(value, FORMAT_LEAD) : NULL;
    long format = digits ? strtol(digits, NULL, 10) : 0;

    if (format > STORE_FORMAT)
        return error_set(err, EPROTO, "has format %ld, from a newer jobfs; this one reads up to %d",
                         format, STORE_FORMAT);
    if (value && (format < 1 || strlen(value) >= sizeof mirror->identity))
        return error_set(err, EINVAL, "holds a key that is not jobfs's, " KEY_FORMAT);
    if (mirror->identity[0] && !string_equal(value, mirror->identity))
        return error_set(err, ESTALE, "has been wiped");
    return 0;
}

/* Passes over a key that is not ours: the daemons that run are no worse for it. */
static int kv_note(struct mirror *mirror, struct arena *arena, const struct kv *kv,
                   struct delta *delta, struct error *err)
{
    const char *record = record_path(kv->key);
    const char *writer = path_within(kv->key, FOLDER_WRITERS);
    const char *piece = path_within(kv->key, FOLDER_PIECES);

    if (record)
        return record_note(mirror, arena, record, kv,
                           ARENA_PUSH(arena, delta->records, delta->n_records), err);
    if (writer) {
        writer_note(mirror, writer, kv);
    } else if (piece) {
        pieces_note(&mirror->pieces, piece, kv);
    } else if (strcmp(kv->key, KEY_HISTORY) == 0) {
        mirror->history_revision = kv->revision;
        mirror->history_bytes = 0;
    } else if (strcmp(kv->key, KEY_FORMAT) == 0) {
        if (mirror_check_format(mirror, kv->value, err) < 0)
            return -err->code;
        snprintf(mirror->identity, sizeof mirror->identity, "%s", kv->value ? kv->value : "");
    }
    return 0;
}

static size_t kv_weight(const struct kv *kv)
{
    return strlen(kv->key) + kv->length + EVENT_OVERHEAD_BYTES;
}

int mirror_apply(struct mirror *mirror, struct arena *arena, const struct kv *kvs, size_t n_kvs,
                 struct delta *delta, struct error *err)
{
    *delta = (struct delta){0};
    for (const struct kv *kv = kvs; kv < kvs + n_kvs; kv++) {
        mirror->revision = kv->revision;
        mirror->history_bytes += kv_weight(kv);
        if (kv_note(mirror, arena, kv, delta, err) < 0)
            return -err->code;
    }
    return 0;
}

/* Without a format the prefix must be empty, but for writers' keys that a wipe has left. With one,
 * a stray key must not keep a whole cluster from restarting, or from being backed up. */
static int keys_check(const struct mirror *mirror, struct arena *arena, const struct kv *kvs,
                      size_t n_kvs, struct error *err)
{
    const char *format = NULL;

    for (const struct kv *kv = kvs; kv < kvs + n_kvs && !format; kv++)
        if (strcmp(kv->key, KEY_FORMAT) == 0)
            format = kv->value;
    if (mirror_check_format(mirror, format, err) < 0)
        return -err->code;
    for (const struct kv *kv = kvs; kv < kvs + n_kvs && !format; kv++)
        if (!path_within(kv->key, FOLDER_WRITERS))
            return error_set(err, EINVAL, "holds a key that is not jobfs's, %s",
                             printable(arena, bytes_of(kv->key), QUOTED_BYTES_MAX));
    return 0;
}

static int record_order(const void *left, const void *right)
{
    const struct store_record *a = left;
    const struct store_record *b = right;
    int by_kind = strcmp(a->kind, b->kind);

    if (a->revision != b->revision)
        return a->revision < b->revision ? -1 : 1;
    return by_kind ? by_kind : strcmp(a->key, b->key);
}

void delta_sort(struct delta delta)
{
    if (delta.n_records > 0)
        qsort(delta.records, delta.n_records, sizeof *delta.records, record_order);
}

/* Cuts `delta`, which holds all that `fresh` does, down to what differs from `old`. */
static int delta_narrow(const struct mirror *old, const struct mirror *fresh, struct arena *arena,
                        struct delta *delta, struct error *err)
{
    struct delta all = *delta;

    *delta = (struct delta){0};
    for (size_t i = 0; i < all.n_records; i++) {
        const struct store_record *record = &all.records[i];
        const struct known_record *known =
            known_find(old, arena_printf(arena, "%s/%s", record->kind, record->key));

        if (record->revision > old->revision)
            *ARENA_PUSH(arena, delta->records, delta->n_records) = *record;
        else if (!known || known->revision != record->revision) /* The past is not as it was. */
            return mirror_refuse_past(err);
    }
    for (const struct known_record *known = old->records; known; known = known->hh.next) {
        if (known_find(fresh, known->path))
            continue;

        struct store_record gone = record_named(arena, known->path, fresh->revision);
        gone.is_leased = known->is_leased;
        *ARENA_PUSH(arena, delta->records, delta->n_records) = gone;
    }
    delta_sort(*delta);
    return 0;
}

int mirror_replace(struct mirror *mirror, struct arena *arena, int64_t revision,
                   const struct kv *kvs, size_t n_kvs, struct delta *delta, struct error *err)
{
    struct mirror fresh = {.revision = revision};
    int rc = keys_check(mirror, arena, kvs, n_kvs, err);

    *delta = (struct delta){0};
    for (size_t i = 0; i < n_kvs && rc == 0; i++)
        rc = kv_note(&fresh, arena, &kvs[i], delta, err);
    for (size_t i = 0; i < n_kvs; i++)
        if (kvs[i].revision > fresh.history_revision)
            fresh.history_bytes += kv_weight(&kvs[i]);
    if (rc == 0)
        rc = delta_narrow(mirror, &fresh, arena, delta, err);
    fresh.claim_revision = 0;
    mirror_release(mirror);
    *mirror = fresh;
    return rc;
}

void mirror_release(struct mirror *mirror)
{
    struct known_record *known = mirror->records;
    struct writer *writer = mirror->writers;

    HASH_CLEAR(hh, mirror->records);
    HASH_CLEAR(hh, mirror->writers);
    for (struct known_record *next = NULL; known; known = next) {
        next = known->hh.next;
        free(known->pieces);
        free(known);
    }
    for (struct writer *next = NULL; writer; writer = next) {
        next = writer->hh.next;
        free(writer);
    }
    pieces_release(&mirror->pieces);
    *mirror = (struct mirror){0};
}
