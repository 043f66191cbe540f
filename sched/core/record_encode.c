/* Written straight to text: every commit passes here, and a JSON tree would cost several times as
 * much. Zero, false and empty members are left out. */
#include <inttypes.h>

#include "sched/core/record.h"
#include "sched/core/record_schema.h"

static void hex_encode(struct text *out, struct bytes bytes)
{
    text_puts(out, "{\"hex\":\"");
    for (size_t i = 0; i < bytes.length; i++)
        text_printf(out, "%02x", (unsigned char)bytes.data[i]);
    text_puts(out, "\"}");
}

static void bytes_encode(struct text *out, struct bytes bytes)
{
    size_t plain = 0;

    if (!bytes_are_utf8(bytes)) {
        hex_encode(out, bytes);
        return;
    }
    text_puts(out, "\"");
    for (size_t i = 0; i < bytes.length; i++) {
        unsigned char c = (unsigned char)bytes.data[i];

        if (c >= 0x20 && c != '"' && c != '\\')
            continue;
        text_append(out, bytes.data + plain, i - plain);
        plain = i + 1;
        if (c == '\n')
            text_puts(out, "\\n");
        else if (c < 0x20)
            text_printf(out, "\\u%04x", c);
        else
            text_puts(out, c == '"' ? "\\\"" : "\\\\");
    }
    if (plain < bytes.length)
        text_append(out, bytes.data + plain, bytes.length - plain);
    text_puts(out, "\"");
}

static bool number_encode(struct text *out, int64_t number)
{
    char digits[sizeof "-9223372036854775808"];
    char *end = digits + sizeof digits;
    char *at = end;

    /* printf() would be a third of the cost of a record. */
    for (uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number; rest > 0; rest /= 10)
        *--at = (char)('0' + rest % 10);
    if (number < 0)
        *--at = '-';
    text_append(out, at, (size_t)(end - at));
    return number != 0;
}

/* A number without a name gets an empty one, which tells it from one that was not looked up. */
static bool id_encode(struct text *out, const struct field *field, uint32_t number,
                      struct translator *translator)
{
    if (!translator || number == 0)
        return number_encode(out, number);

    struct principal who =
        translator->identify(translator, field->type == FIELD_UID ? ID_USER : ID_GROUP, number);
    text_printf(out, "%" PRIu32 ",\"%s" ID_NAME_SUFFIX "\":", who.number, field->name);
    bytes_encode(out, bytes_of(who.name));
    return true;
}

static bool object_encode(struct text *out, const struct shape *shape, const char *object,
                          struct translator *translator);

static bool array_encode(struct text *out, const struct field *field, const char *object,
                         struct translator *translator)
{
    const char *items = *(const char *const *)(object + field->offset);
    size_t count = *(const size_t *)(object + field->count_offset);

    for (size_t i = 0; i < count; i++) {
        text_puts(out, i == 0 ? "[" : ",");
        object_encode(out, field->shape, items + i * field->shape->size, translator);
    }
    text_puts(out, "]");
    return count > 0;
}

/* False if the value is the zero of its type; the caller then takes it back. */
static bool value_encode(struct text *out, const struct field *field, const char *object,
                         struct translator *translator)
{
    const void *value = object + field->offset;

    switch (field->type) {
    case FIELD_BOOL:
        text_puts(out, "true");
        return *(const bool *)value;
    case FIELD_INT:
        return number_encode(out, *(const int *)value);
    case FIELD_UINT32:
        return number_encode(out, *(const uint32_t *)value);
    case FIELD_UID:
    case FIELD_GID:
        return id_encode(out, field, *(const uint32_t *)value, translator);
    case FIELD_INT64:
        return number_encode(out, *(const int64_t *)value);
    case FIELD_ENUM:
        bytes_encode(out, bytes_of(field->words[*(const unsigned *)value]));
        return true;
    case FIELD_STRING:
    case FIELD_OPTIONAL_STRING: {
        const char *string = *(const char *const *)value;

        bytes_encode(out, bytes_of(string));
        return string && (*string || field->type == FIELD_OPTIONAL_STRING);
    }
    case FIELD_BYTES:
        bytes_encode(out, *(const struct bytes *)value);
        return ((const struct bytes *)value)->length > 0;
    case FIELD_STRUCT:
        return object_encode(out, field->shape, value, translator);
    case FIELD_ARRAY:
        return array_encode(out, field, object, translator);
    }
    return false;
}

static bool object_encode(struct text *out, const struct shape *shape, const char *object,
                          struct translator *translator)
{
    bool has_members = false;

    text_puts(out, "{");
    for (const struct field *field = shape->fields; field->name; field++) {
        size_t before = out->length;

        text_puts(out, has_members ? ",\"" : "\"");
        text_puts(out, field->name);
        text_puts(out, "\":");
        if (value_encode(out, field, object, translator))
            has_members = true;
        else
            text_resize(out, before);
    }
    text_puts(out, "}");
    return has_members;
}

const char *record_encode_named(struct arena *arena, enum record_kind kind, const void *record,
                                struct translator *translator)
{
    SCOPED_TEXT out = {0};

    object_encode(&out, record_types[kind].shape, record, translator);
    return arena_strndup(arena, out.data, out.length);
}

const char *record_encode(struct arena *arena, enum record_kind kind, const void *record)
{
    return record_encode_named(arena, kind, record, NULL);
}
