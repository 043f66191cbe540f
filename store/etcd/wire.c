#include "store/etcd/wire.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sched/base/encoding.h"

#define PAGE_KEYS 500

int64_t wire_number(const json_t *object, const char *name)
{
    const char *digits = json_string_value(json_object_get(object, name));

    return digits ? strtoll(digits, NULL, 10) : 0;
}

int64_t wire_revision(const json_t *answer)
{
    return wire_number(json_object_get(answer, "header"), "revision");
}

const char *wire_cluster(const json_t *answer)
{
    const char *id =
        json_string_value(json_object_get(json_object_get(answer, "header"), "cluster_id"));

    return id ? id : "";
}

static const char *field_decode(struct arena *arena, const json_t *object, const char *name,
                                size_t *length)
{
    const json_t *field = json_object_get(object, name);
    struct bytes encoded = {json_string_value(field), json_string_length(field)};
    SCOPED_TEXT decoded = {0};

    if (!base64_decode(&decoded, encoded, BASE64_STANDARD))
        return NULL;
    *length = decoded.length;
    return arena_strndup(arena, text_string(&decoded), decoded.length);
}

bool wire_kv_read(struct arena *arena, const char *prefix, const json_t *json, struct kv *kv)
{
    size_t length = 0;
    const char *key = field_decode(arena, json, "key", &length);

    if (!key || strncmp(key, prefix, strlen(prefix)) != 0)
        return false;
    /* A key with a NUL is none of ours, and must not pass for the one that it starts with. */
    *kv = (struct kv){
        .key = strlen(key) == length ? key + strlen(prefix) : "\\0",
        .whole_key = {key, length},
        .revision = wire_number(json, "mod_revision"),
        .is_leased = wire_number(json, "lease") != 0,
    };
    kv->value = field_decode(arena, json, "value", &kv->length);
    return kv->value != NULL;
}

bool wire_get_read(struct arena *arena, const char *prefix, const json_t *answer, struct kv *kv)
{
    return wire_kv_read(arena, prefix, json_array_get(json_object_get(answer, "kvs"), 0), kv);
}

static void field_write(struct text *out, const char *name, struct bytes bytes)
{
    text_printf(out, "\"%s\":\"", name);
    base64_append(out, bytes, BASE64_STANDARD);
    text_puts(out, "\"");
}

static void key_write(struct text *out, const char *prefix, const char *key)
{
    SCOPED_TEXT whole = {0};

    text_printf(&whole, "%s%s", prefix, key);
    field_write(out, "key", text_bytes(&whole));
}

/* A folder ends in a slash. */
static void folder_end_write(struct text *out, const char *prefix, const char *folder)
{
    SCOPED_TEXT end = {0};

    text_printf(&end, "%s%s", prefix, folder);
    end.data[end.length - 1]++;
    text_puts(out, ",");
    field_write(out, "range_end", text_bytes(&end));
}

static void item_start(struct text *list, const char *opening)
{
    if (list->length > 0)
        text_puts(list, ",");
    text_puts(list, opening);
}

void txn_if_revision(struct txn *txn, const char *key, int64_t revision)
{
    item_start(&txn->compares, "{\"target\":\"MOD\",\"result\":\"EQUAL\",");
    key_write(&txn->compares, txn->prefix, key);
    text_printf(&txn->compares, ",\"mod_revision\":\"%" PRId64 "\"}", revision);
}

static void txn_if_value(struct txn *txn, const char *key, const char *result, const char *value)
{
    item_start(&txn->compares, "{\"target\":\"VALUE\",");
    key_write(&txn->compares, txn->prefix, key);
    text_printf(&txn->compares, ",\"result\":\"%s\",", result);
    field_write(&txn->compares, "value", bytes_of(value));
    text_puts(&txn->compares, "}");
}

void txn_if_below(struct txn *txn, const char *key, const char *value)
{
    txn_if_value(txn, key, "LESS", value);
}

void txn_if_above(struct txn *txn, const char *key, const char *value)
{
    txn_if_value(txn, key, "GREATER", value);
}

void txn_put(const struct txn *txn, struct text *list, const char *key, struct bytes value,
             int64_t lease)
{
    item_start(list, "{\"request_put\":{");
    key_write(list, txn->prefix, key);
    text_printf(list, ",\"lease\":\"%" PRId64 "\",", lease);
    field_write(list, "value", value);
    text_puts(list, "}}");
}

void txn_delete(const struct txn *txn, struct text *list, const char *key)
{
    item_start(list, "{\"request_delete_range\":{");
    key_write(list, txn->prefix, key);
    text_puts(list, "}}");
}

void txn_delete_folder(const struct txn *txn, struct text *list, const char *folder)
{
    item_start(list, "{\"request_delete_range\":{");
    key_write(list, txn->prefix, folder);
    folder_end_write(list, txn->prefix, folder);
    text_puts(list, "}}");
}

static void list_move(struct text *out, const char *opening, struct text *list)
{
    text_puts(out, opening);
    text_append(out, text_string(list), list->length);
    text_release(list);
}

void txn_write(struct text *out, struct txn *txn)
{
    list_move(out, "{\"compare\":[", &txn->compares);
    list_move(out, "],\"success\":[", &txn->then);
    list_move(out, "],\"failure\":[", &txn->otherwise);
    text_puts(out, "]}");
}

void txn_nest(struct text *list, struct txn *inner)
{
    item_start(list, "{\"request_txn\":");
    txn_write(list, inner);
    text_puts(list, "}");
}

void wire_get(struct text *out, const char *prefix, const char *key, int64_t revision)
{
    text_printf(out, "{\"revision\":\"%" PRId64 "\",", revision);
    key_write(out, prefix, key);
    text_puts(out, "}");
}

void wire_page(struct text *out, const char *prefix, const struct kv *after, int64_t revision)
{
    SCOPED_TEXT first = {0};

    if (after)
        text_append(&first, after->whole_key.data, after->whole_key.length + 1); /* And a NUL. */
    else
        text_puts(&first, prefix);
    text_printf(out, "{\"limit\":\"%d\",\"revision\":\"%" PRId64 "\",", PAGE_KEYS, revision);
    field_write(out, "key", text_bytes(&first));
    folder_end_write(out, prefix, "");
    text_puts(out, "}");
}

void wire_watch(struct text *out, const char *prefix, int64_t revision)
{
    text_printf(out, "{\"create_request\":{\"fragment\":true,\"start_revision\":\"%" PRId64 "\",",
                revision);
    key_write(out, prefix, "");
    folder_end_write(out, prefix, "");
    text_puts(out, "}}");
}

void wire_grant(struct text *out, int seconds)
{
    text_printf(out, "{\"TTL\":\"%d\"}", seconds);
}

void wire_keep_alive(struct text *out, int64_t lease)
{
    text_printf(out, "{\"ID\":\"%" PRId64 "\"}", lease);
}

void wire_compact(struct text *out, int64_t revision)
{
    text_printf(out, "{\"revision\":\"%" PRId64 "\"}", revision);
}
