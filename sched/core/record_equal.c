#include <string.h>

#include "sched/core/record.h"
#include "sched/core/record_schema.h"

static bool objects_equal(const struct shape *shape, const char *a, const char *b);

static bool arrays_equal(const struct field *field, const char *a, const char *b)
{
    const char *items_a = *(const char *const *)(a + field->offset);
    const char *items_b = *(const char *const *)(b + field->offset);
    size_t count = *(const size_t *)(a + field->count_offset);
    size_t size = field->shape->size;

    if (count != *(const size_t *)(b + field->count_offset))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!objects_equal(field->shape, items_a + i * size, items_b + i * size))
            return false;
    return true;
}

static bool values_equal(const struct field *field, const char *object_a, const char *object_b)
{
    const void *a = object_a + field->offset;
    const void *b = object_b + field->offset;

    switch (field->type) {
    case FIELD_BOOL:
        return *(const bool *)a == *(const bool *)b;
    case FIELD_INT:
    case FIELD_UINT32:
    case FIELD_UID:
    case FIELD_GID:
    case FIELD_ENUM:
        return memcmp(a, b, sizeof(uint32_t)) == 0;
    case FIELD_INT64:
        return *(const int64_t *)a == *(const int64_t *)b;
    case FIELD_STRING:
        return bytes_equal(bytes_of(*(const char *const *)a), bytes_of(*(const char *const *)b));
    case FIELD_OPTIONAL_STRING:
        return string_equal(*(const char *const *)a, *(const char *const *)b);
    case FIELD_BYTES:
        return bytes_equal(*(const struct bytes *)a, *(const struct bytes *)b);
    case FIELD_STRUCT:
        return objects_equal(field->shape, a, b);
    case FIELD_ARRAY:
        return arrays_equal(field, object_a, object_b);
    }
    return false;
}

static bool objects_equal(const struct shape *shape, const char *a, const char *b)
{
    for (const struct field *field = shape->fields; field->name; field++)
        if (!values_equal(field, a, b))
            return false;
    return true;
}

bool record_equal(enum record_kind kind, const void *a, const void *b)
{
    return objects_equal(record_types[kind].shape, a, b);
}
