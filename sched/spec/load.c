/* Loading a stored job. Only its shape is checked: what a release once accepted must keep loading,
 * while a member that this release does not know must not be dropped in silence. */
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "sched/spec/build.h"
#include "sched/spec/spec.h"

static int block_check(const struct block *block, json_t *object, struct error *err);

static const struct field *block_member(const struct block *block, const char *key)
{
    for (size_t i = 0; i < block->n_fields; i++)
        if (!(block->fields[i].flags & SHORTHAND) && strcmp(block->fields[i].key, key) == 0)
            return &block->fields[i];
    return NULL;
}

static bool is_string(const struct field *field, const json_t *value)
{
    if (json_is_string(value))
        return field_allows(field, json_string_value(value));
    return field->flags & UNCONVERTED && (json_is_number(value) || json_is_boolean(value));
}

static bool value_fits(const struct field *field, json_t *value);

static bool item_fits(const struct field *field, json_t *item)
{
    if (field->flags & OF_LISTS)
        return value_fits(&(struct field){.type = FIELD_STRINGS}, item);
    return field->flags & OF_NUMBERS ? json_is_integer(item) : is_string(field, item);
}

static bool value_fits(const struct field *field, json_t *value)
{
    const char *key = NULL;
    json_t *item = NULL;
    size_t i = 0;

    switch (field->type) {
    case FIELD_UNREAD:
        break;
    case FIELD_STRING:
        return is_string(field, value);
    case FIELD_BOOL:
        return json_is_boolean(value);
    case FIELD_INT:
        return json_is_integer(value) && json_integer_value(value) >= INT_MIN &&
               json_integer_value(value) <= INT_MAX;
    case FIELD_DURATION:
        return json_is_integer(value);
    case FIELD_STRINGS:
        json_array_foreach (value, i, item)
            if (!item_fits(field, item))
                return false;
        return json_is_array(value);
    case FIELD_MAP:
        json_object_foreach (value, key, item)
            if (!item_fits(field, item))
                return false;
        return json_is_object(value);
    case FIELD_OPAQUE:
    case FIELD_BLOCK:
        return json_is_object(value);
    case FIELD_BLOCKS:
        return (field->flags & KEYED ? json_object_size(value) : json_array_size(value)) > 0;
    }
    return false;
}

static int member_check(const struct block *block, json_t *object, const char *key, json_t *value,
                        struct error *err)
{
    const struct field *field = block_member(block, key);
    int rc = 0;

    if (string_equal(key, block->label_key))
        return 0;
    if (!field || field_is_unread(field) || !value_fits(field, value))
        return error_set(err, EINVAL,
                         "this release cannot read \"%.64s\" in the stored job; it is damaged, or "
                         "from a newer release",
                         key);

    struct blocks each = view_field_blocks((struct view){block, .object = object}, field);
    while (field->block && rc == 0 && blocks_next(&each))
        rc = block_check(each.view.block, each.view.object, err);
    return rc;
}

static int lack(const char *key, struct error *err)
{
    return error_set(err, EINVAL, "the stored job is damaged: \"%s\" is missing", key);
}

static int block_check(const struct block *block, json_t *object, struct error *err)
{
    const char *key = NULL;
    json_t *value = NULL;

    if (!json_is_object(object))
        return error_set(err, EINVAL, "the stored job is damaged: a block is not an object");
    if (block->label_key && !json_is_string(json_object_get(object, block->label_key)))
        return lack(block->label_key, err);
    for (size_t i = 0; i < block->n_fields; i++)
        if (block->fields[i].flags & REQUIRED && !json_object_get(object, block->fields[i].key))
            return lack(block->fields[i].key, err);
    json_object_foreach (object, key, value) {
        int rc = member_check(block, object, key, value, err);

        if (rc < 0)
            return rc;
    }
    return 0;
}

int spec_load(struct arena *arena, const char *json, const struct job_spec **spec,
              struct error *err)
{
    json_auto_t *file = json_loads(json, JSON_REJECT_DUPLICATES, NULL);

    if (!json_object_get(file, "Job"))
        return error_set(err, EINVAL, "the stored job is damaged: it is not a job in JSON");

    int rc = block_check(&file_block, file, err);
    if (rc < 0)
        return rc;
    *spec = job_build(arena, file);
    if (!*spec)
        return error_set(err, EINVAL,
                         "the stored job names a signal or an operator that this release lacks, or "
                         "has a schedule that it cannot read");
    return 0;
}
