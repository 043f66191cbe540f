/* Nomad's JSON as a spec. It is read by the same rows as HCL, and comes to the same stored job. */
#include <string.h>

#include "sched/base/suggest.h"
#include "sched/spec/convert.h"
#include "sched/spec/decode.h"

struct members {
    struct source *source;
    const struct field *owner;
    json_t *object;
    uint64_t given; /* A bit for each field. */
};

static json_t *object_decode(struct source *source, const struct field *field,
                             const struct value *value);

/* Like Nomad, it takes a name in any case. */
static const struct field *member_field(const struct block *block, const char *key)
{
    for (size_t i = 0; i < block->n_fields; i++)
        if (!(block->fields[i].flags & SHORTHAND) && strcasecmp(block->fields[i].key, key) == 0)
            return &block->fields[i];
    return NULL;
}

static void unknown_explain(struct members *members, const struct value *member)
{
    struct evaluator *evaluator = &members->source->evaluator;
    const struct block *block = members->owner->block;
    struct suggestion suggestion = {.word = member->key};

    for (size_t i = 0; i < block->n_fields && evaluator_is_heard(evaluator); i++)
        suggestion_offer(&suggestion, block->fields[i].key);
    evaluator_fail(evaluator, member->at, "unknown member \"%s\" in %s%s",
                   hcl_name_shown(evaluator, member->key), members->owner->key,
                   hcl_hint(evaluator, suggestion.best));
}

/* As Go writes a member that was never set. */
static bool is_zero(const struct value *value)
{
    return value->type == VALUE_NULL || string_equal(value->text, "") ||
           string_equal(value->text, "0") || string_equal(value->text, "false");
}

/* How Nomad's JSON says that a file did not give a field. */
static bool is_nothing(const struct source *source, const struct field *field,
                       const struct value *value)
{
    bool is_empty = value->text ? !*value->text : value->n_items == 0;

    if (value->type == VALUE_NULL || field->flags & DROPPED)
        return true;
    if (field->type == FIELD_BLOCKS || field->type == FIELD_MAP)
        return is_empty;
    if (source->is_inspected ? field->type == FIELD_UNREAD : field_is_unread(field))
        return is_zero(value);
    return field->choices && !(field->flags & REQUIRED) && value->text && is_empty &&
           !source->is_inspected;
}

static json_t *blocks_decode(struct source *source, const struct field *field,
                             const struct value *value)
{
    bool is_keyed = field->flags & KEYED;

    if (value->type != (is_keyed ? VALUE_OBJECT : VALUE_LIST)) {
        evaluator_fail(&source->evaluator, value->at, "%s must be %s of objects", field->key,
                       is_keyed ? "an object" : "a list");
        return NULL;
    }

    json_t *blocks = is_keyed ? json_object() : json_array();
    for (size_t i = 0; i < value->n_items && !source->evaluator.faults->has_more; i++) {
        json_t *block = object_decode(source, field, &value->items[i]);

        if (is_keyed)
            json_object_set_new(blocks, value->items[i].key, block);
        else
            json_array_append_new(blocks, block);
    }
    return blocks;
}

json_t *config_value_decode(struct source *source, const struct field *field,
                            const struct value *value)
{
    const struct value *items = value->type == VALUE_LIST ? value->items : value;
    size_t n_items = value->type == VALUE_LIST ? value->n_items : 1;

    if (value->type == VALUE_FAILED || value->type == VALUE_NULL || n_items == 0)
        return NULL;
    if (field->type == FIELD_BLOCK) {
        if (n_items > 1)
            evaluator_fail(&source->evaluator, items[1].at, "%s is given twice", field->name);
        return object_decode(source, field, items);
    }

    json_auto_t *all = field->type == FIELD_MAP ? json_object() : json_array();
    for (size_t i = 0; i < n_items && !source->evaluator.faults->has_more; i++) {
        if (field->type == FIELD_MAP)
            json_object_update_new(all, value_convert(source, field, &items[i]));
        else
            json_array_append_new(all, object_decode(source, field, &items[i]));
    }
    return json_object_size(all) + json_array_size(all) > 0 ? json_incref(all) : NULL;
}

static json_t *config_decode(struct members *task, struct field config, const struct value *value)
{
    if (!json_object_get(task->object, "Driver"))
        return NULL; /* The driver has a fault, and would have given the schema. */
    config.block = field_block(&config, task->object);
    task->source->is_in_config = true;

    json_t *json = object_decode(task->source, &config, value);
    task->source->is_in_config = false;
    return json;
}

/* NULL after a fault. */
static json_t *field_decode(struct members *members, const struct field *field,
                            const struct value *value)
{
    struct source *source = members->source;
    bool is_config = field_is_task_config(members->owner->block, field);

    if (field_refuse_unread(source, field, value->at))
        return NULL;
    if (source->is_in_config && (field->block || field->type == FIELD_MAP))
        return config_value_decode(source, field, value);
    if (field->type == FIELD_BLOCKS)
        return blocks_decode(source, field, value);
    if (!field_is_block(field))
        return value_convert(source, field, value);
    if (value->type == VALUE_OBJECT && is_config && source->is_inspected)
        return value_json(value, task_config_may_round(members->object));
    if (value->type == VALUE_OBJECT && field->type == FIELD_OPAQUE)
        return value_json(value, field->fate == FATE_HONOURED);
    return is_config ? config_decode(members, *field, value) : object_decode(source, field, value);
}

static void member_decode(struct members *members, const struct field *field,
                          const struct value *member)
{
    uint64_t bit = UINT64_C(1) << (field - members->owner->block->fields);

    if (is_nothing(members->source, field, member))
        return;
    if (members->given & bit)
        evaluator_fail(&members->source->evaluator, member->at, "%s is given twice", field->key);
    members->given |= bit;
    if (field->name)
        source_place(members->source, members->object, field->name, member->at);
    json_object_set_new_nocheck(members->object, field->key, field_decode(members, field, member));
}

/* Blocks go last, since the rest can decide how they are read. */
static void members_decode(struct members *members, const struct value *value, bool of_blocks)
{
    const struct block *block = members->owner->block;
    const struct field label = {block->label_key, block->label_key, .type = FIELD_STRING};

    for (size_t i = 0; i < value->n_items; i++) {
        const struct value *member = &value->items[i];
        const struct field *field = member_field(block, member->key);

        if (member->type == VALUE_NULL || (field && field->block) != of_blocks)
            continue;
        if (field)
            member_decode(members, field, member);
        else if (label.key && strcasecmp(member->key, label.key) == 0)
            json_object_set_new(members->object, label.key,
                                value_convert(members->source, &label, member));
        else
            unknown_explain(members, member);
    }
}

static void absence_refuse(struct members *members, uint32_t at, const char *key)
{
    if (!members->source->is_inspected)
        evaluator_fail(&members->source->evaluator, at, "this %s needs \"%s\"",
                       members->owner->name, key);
}

static json_t *object_decode(struct source *source, const struct field *field,
                             const struct value *value)
{
    const struct block *block = field->block;
    size_t n_found = source->evaluator.faults->n_found;

    if (value->type != VALUE_OBJECT) {
        evaluator_fail(&source->evaluator, value->at, "%s needs an object here, not %s", field->key,
                       value_type_name(value->type));
        return NULL;
    }

    struct members members = {source, field, .object = json_object()};
    source_place(source, members.object, "", value->at);
    members_decode(&members, value, false);
    if (block->label_key && !json_object_get(members.object, block->label_key) &&
        source->evaluator.faults->n_found == n_found)
        absence_refuse(&members, value->at, block->label_key);
    members_decode(&members, value, true);
    for (size_t i = 0; i < block->n_fields; i++) {
        const struct field *absent = &block->fields[i];

        if (members.given >> i & 1)
            continue;
        if (absent->flags & PRINTED)
            json_object_set_new(members.object, absent->key, field_default(absent, JOB_SERVICE));
        else if (absent->flags & REQUIRED)
            absence_refuse(&members, value->at, absent->key);
    }
    if (source->evaluator.faults->n_found > n_found)
        source_mark_unsure(source, members.object);
    return members.object;
}

json_t *json_file_decode(struct source *source, const struct value *root)
{
    const struct value *value = root;

    for (size_t i = 0; i < root->n_items; i++)
        if (strcasecmp(root->items[i].key, "Job") == 0)
            value = &root->items[i];
    for (size_t i = 0; value != root && i < root->n_items; i++)
        if (&root->items[i] != value && !is_zero(&root->items[i]))
            evaluator_fail(&source->evaluator, root->items[i].at,
                           "\"%s\" cannot stand beside \"Job\"",
                           hcl_name_shown(&source->evaluator, root->items[i].key));

    json_t *job = object_decode(source, block_field(&file_block, "job"), value);
    if (!json_object_get(job, "Name"))
        json_object_set(job, "Name", json_object_get(job, "ID"));
    return json_pack("{so*}", "Job", job);
}
