#include <stdalign.h>
#include <string.h>

#include "sched/core/record.h"
#include "sched/core/record_schema.h"

/* The walk runs twice: without a block to measure, then with one to fill. */
struct packer {
    char *block;
    size_t used;
};

/* Strings are followed by a zero byte, which the block already holds. */
static char *packer_add(struct packer *packer, const void *data, size_t size, size_t align)
{
    size_t at = (packer->used + align - 1) / align * align;

    packer->used = at + size + (align == 1);
    if (!packer->block)
        return NULL;
    return size > 0 ? memcpy(packer->block + at, data, size) : packer->block + at;
}

static void members_pack(struct packer *packer, const struct shape *shape, const char *from,
                         char *to);

static char *items_pack(struct packer *packer, const struct shape *shape, const char *items,
                        size_t count)
{
    if (count == 0)
        return NULL;

    char *copy = packer_add(packer, items, count * shape->size, alignof(int64_t));
    for (size_t i = 0; i < count; i++)
        members_pack(packer, shape, items + i * shape->size, copy ? copy + i * shape->size : NULL);
    return copy;
}

/* What the field points to, copied; the pointer is the first word of all three such types. */
static char *target_pack(struct packer *packer, const struct field *field, const char *from)
{
    const char *target = *(const char *const *)(from + field->offset);

    if (field->type == FIELD_ARRAY)
        return items_pack(packer, field->shape, target,
                          *(const size_t *)(from + field->count_offset));
    if (field->type == FIELD_BYTES)
        return packer_add(packer, target, ((const struct bytes *)(from + field->offset))->length,
                          1);
    if (!target && field->type == FIELD_OPTIONAL_STRING)
        return NULL;
    return packer_add(packer, target, target ? strlen(target) : 0, 1);
}

static void members_pack(struct packer *packer, const struct shape *shape, const char *from,
                         char *to)
{
    for (const struct field *field = shape->fields; field->name; field++) {
        switch (field->type) {
        case FIELD_BOOL:
        case FIELD_INT:
        case FIELD_UINT32:
        case FIELD_UID:
        case FIELD_GID:
        case FIELD_INT64:
        case FIELD_ENUM:
            break;
        case FIELD_STRUCT:
            members_pack(packer, field->shape, from + field->offset,
                         to ? to + field->offset : NULL);
            break;
        case FIELD_STRING:
        case FIELD_OPTIONAL_STRING:
        case FIELD_BYTES:
        case FIELD_ARRAY: {
            char *target = target_pack(packer, field, from);

            if (to)
                memcpy(to + field->offset, &target, sizeof target);
            break;
        }
        }
    }
}

void *record_clone(enum record_kind kind, const void *record)
{
    struct packer measure = {0};

    items_pack(&measure, record_types[kind].shape, record, 1);

    struct packer fill = {.block = heap_alloc(measure.used, 1)};
    items_pack(&fill, record_types[kind].shape, record, 1);
    return fill.block;
}
