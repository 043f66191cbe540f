#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "sched/core/record.h"
#include "sched/core/record_schema.h"

struct decoder {
    struct arena *arena;
    struct translator *translator; /* Or NULL. */
    struct principal owner; /* What the record says of its owner, for a uid without a name. */
    const char *bad_field; /* The innermost one that could not be read. */
};

static bool hex_decode(struct arena *arena, const char *hex, struct bytes *bytes)
{
    if (!hex || strlen(hex) % 2 != 0 || hex[strspn(hex, "0123456789abcdef")] != '\0')
        return false;

    size_t length = strlen(hex) / 2;
    char *data = arena_alloc(arena, length + 1, 1);
    for (size_t i = 0; i < length; i++)
        data[i] = (char)strtol((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    *bytes = (struct bytes){data, length};
    return true;
}

static bool bytes_decode(struct arena *arena, const json_t *json, struct bytes *bytes)
{
    if (!json) {
        *bytes = bytes_of("");
        return true;
    }
    if (!json_is_string(json))
        return hex_decode(arena, json_string_value(json_object_get(json, "hex")), bytes);
    bytes->length = json_string_length(json);
    bytes->data = arena_strndup(arena, json_string_value(json), bytes->length);
    return true;
}

static bool string_decode(struct arena *arena, const json_t *json, const char **string)
{
    struct bytes bytes = {0};
    bool ok = bytes_decode(arena, json, &bytes);

    *string = bytes.data;
    return ok;
}

static bool number_fits(const json_t *json, int64_t least, int64_t most)
{
    return !json || (json_is_integer(json) && json_integer_value(json) >= least &&
                     json_integer_value(json) <= most);
}

static bool enum_decode(const struct field *field, const json_t *json, unsigned *value)
{
    for (*value = 0; field->words[*value]; ++*value)
        if (!json || string_equal(field->words[*value], json_string_value(json)))
            return true;
    return false;
}

static bool object_decode(struct decoder *decoder, const struct shape *shape, const json_t *json,
                          char *object);

static bool array_decode(struct decoder *decoder, const struct field *field, const json_t *json,
                         char *object)
{
    size_t count = json_array_size(json);
    char *items = count > 0 ? arena_alloc(decoder->arena, count, field->shape->size) : NULL;

    memcpy(object + field->offset, &items, sizeof items);
    memcpy(object + field->count_offset, &count, sizeof count);
    for (size_t i = 0; i < count; i++)
        if (!object_decode(decoder, field->shape, json_array_get(json, i),
                           items + i * field->shape->size))
            return false;
    return !json || json_is_array(json);
}

/* `json` is NULL for a member that is absent, of which jansson's getters make zero. */
static bool value_decode(struct decoder *decoder, const struct field *field, const json_t *json,
                         char *object)
{
    void *value = object + field->offset;

    switch (field->type) {
    case FIELD_BOOL:
        *(bool *)value = json_is_true(json);
        return !json || json_is_boolean(json);
    case FIELD_INT:
        *(int *)value = (int)json_integer_value(json);
        return number_fits(json, INT_MIN, INT_MAX);
    case FIELD_UINT32:
    case FIELD_UID:
    case FIELD_GID:
        *(uint32_t *)value = (uint32_t)json_integer_value(json);
        return number_fits(json, 0, UINT32_MAX);
    case FIELD_INT64:
        *(int64_t *)value = json_integer_value(json);
        return number_fits(json, INT64_MIN, INT64_MAX);
    case FIELD_ENUM:
        return enum_decode(field, json, value);
    case FIELD_STRING:
        return string_decode(decoder->arena, json, value);
    case FIELD_OPTIONAL_STRING:
        return !json || string_decode(decoder->arena, json, value);
    case FIELD_BYTES:
        return bytes_decode(decoder->arena, json, value);
    case FIELD_STRUCT:
        return object_decode(decoder, field->shape, json, value);
    case FIELD_ARRAY:
        return array_decode(decoder, field, json, object);
    }
    return false;
}

/* Makes a uid or gid that has been decoded this host's. `json` is the object around it. */
static bool id_localize(struct decoder *decoder, const struct field *field, const json_t *json,
                        char *object)
{
    if (!decoder->translator || (field->type != FIELD_UID && field->type != FIELD_GID))
        return true;

    uint32_t *number = (void *)(object + field->offset);
    enum id_kind kind = field->type == FIELD_UID ? ID_USER : ID_GROUP;
    const json_t *name =
        json_object_get(json, arena_printf(decoder->arena, "%s" ID_NAME_SUFFIX, field->name));
    struct principal who = {.number = *number};
    if (name && !string_decode(decoder->arena, name, &who.name))
        return false;
    if (!name && kind == ID_USER && *number == decoder->owner.number)
        who = decoder->owner;
    if (string_equal(who.name, ""))
        who.name = NULL;
    if (*number != 0)
        *number = decoder->translator->localize(decoder->translator, kind, who);
    return true;
}

static bool object_decode(struct decoder *decoder, const struct shape *shape, const json_t *json,
                          char *object)
{
    if (json && !json_is_object(json))
        return false;
    for (const struct field *field = shape->fields; field->name; field++) {
        if (value_decode(decoder, field, json_object_get(json, field->name), object) &&
            id_localize(decoder, field, json, object))
            continue;
        if (!decoder->bad_field)
            decoder->bad_field = field->name;
        return false;
    }
    return true;
}

/* A single host gives an owner without a name as its uid in digits. */
static struct principal owner_read(struct arena *arena, const json_t *json)
{
    const json_t *directory = json_object_get(json, "directory");
    const json_t *uid = json_object_get(directory ? directory : json, "uid");
    struct principal owner = {.number = (uint32_t)json_integer_value(uid)};

    if (!string_decode(arena, json_object_get(json, "owner"), &owner.name) ||
        string_equal(owner.name, id_label(arena, NULL, ID_USER, owner.number)))
        owner.name = NULL;
    return owner;
}

/* What people and the shim are told of the owner must be whom the uid stands for. */
static void owner_align(const struct decoder *decoder, const struct record_type *type, char *record)
{
    const uint32_t *uid = (void *)(record + type->owner_uid_offset);
    const char **owner = (void *)(record + type->owner_offset);

    if (*uid != 0)
        *owner = id_label(decoder->arena, decoder->translator, ID_USER, *uid);
}

int record_decode_named(struct arena *arena, enum record_kind kind, const char *body,
                        struct translator *translator, void **record, struct error *err)
{
    const struct shape *shape = record_types[kind].shape;
    bool has_named_owner = translator && record_types[kind].owner_offset != 0;
    struct decoder decoder = {.arena = arena, .translator = translator};
    json_t *json = json_loads(body, JSON_ALLOW_NUL, NULL);

    if (has_named_owner)
        decoder.owner = owner_read(arena, json);
    *record = arena_alloc(arena, 1, shape->size);
    bool ok = json && object_decode(&decoder, shape, json, *record);
    json_decref(json);
    if (ok && has_named_owner)
        owner_align(&decoder, &record_types[kind], *record);
    if (ok)
        return 0;
    if (decoder.bad_field)
        return error_set(err, EINVAL, "its field %s has a wrong value", decoder.bad_field);
    return error_set(err, EINVAL, "it is not a JSON object");
}

int record_decode(struct arena *arena, enum record_kind kind, const char *body, void **record,
                  struct error *err)
{
    return record_decode_named(arena, kind, body, NULL, record, err);
}

int record_blame(const char *kind, const char *key, struct error *err)
{
    SCOPED_ARENA arena = {0};

    return error_set(err, EINVAL, "its record %s/%s cannot be read: %s",
                     printable(&arena, bytes_of(kind), NAME_MAX_BYTES),
                     printable(&arena, bytes_of(key), NAME_MAX_BYTES),
                     arena_strdup(&arena, err->message));
}

/* Inside a string the quote would be escaped, so this can only be the end of a member's name. */
bool record_body_has_names(const char *body)
{
    return strstr(body, "id" ID_NAME_SUFFIX "\":") != NULL;
}
