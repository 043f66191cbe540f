#include "sched/spec/decode.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "sched/base/suggest.h"
#include "sched/spec/complete.h"
#include "sched/spec/convert.h"
#include "sched/spec/hcl/body.h"
#include "sched/spec/hcl/variables.h"
#include "sched/spec/reading.h"

/* A block that is being decoded. Each mask has a bit for each of its fields. */
struct body {
    struct source *source;
    const struct block *block;
    const char *name; /* "task"; NULL for the file. */
    json_t *object;
    uint64_t given;
    uint64_t meant; /* Attempted in some faulty way, and so not worth calling missing. */
};

static json_t *block_decode(struct source *source, const struct field *field,
                            const struct item *item);

static uint64_t field_bit(const struct body *body, const struct field *field)
{
    assert(body->block->n_fields <= 64);
    return field ? UINT64_C(1) << (field - body->block->fields) : 0;
}

/* Lists the blocks below `block` that have a field `name`, but for those in the set `listed`. */
static void homes_list(struct text *homes, json_t *listed, const struct block *block,
                       const char *name)
{
    for (size_t i = 0; i < block->n_fields; i++) {
        const struct field *field = &block->fields[i];

        if (!field->block || !field->name || field_is_unread(field))
            continue;
        if (block_field(field->block, name) && set_add(listed, field->name))
            text_printf(homes, "%s%s", homes->length ? " or " : "", field->name);
        homes_list(homes, listed, field->block, name);
    }
}

static void unknown_explain(struct body *body, const struct item *item)
{
    struct evaluator *evaluator = &body->source->evaluator;
    struct suggestion suggestion = {.word = item->name};
    const char *hint = body->name ? "" : "; " JOB_FILE_HINT;
    const size_t hint_cost = 16384;
    json_auto_t *listed = json_object();
    SCOPED_TEXT homes = {0};

    if (!evaluator_is_heard(evaluator) || !evaluator_spend(evaluator, item->at, hint_cost))
        return;
    homes_list(&homes, listed, &file_block, item->name);
    for (size_t i = 0; i < body->block->n_fields; i++)
        if (body->block->fields[i].name)
            suggestion_offer(&suggestion, body->block->fields[i].name);
    if (homes.length > 0) {
        hint = arena_printf(evaluator->arena, "; it belongs in %s", text_string(&homes));
    } else if (suggestion.best) {
        hint = hcl_hint(evaluator, suggestion.best);
        body->meant |= field_bit(body, block_field(body->block, suggestion.best));
    }
    evaluator_fail(evaluator, item->at, "unknown %s \"%s\" %s%s%s",
                   item->is_block ? "block" : "attribute", hcl_name_shown(evaluator, item->name),
                   body->name ? "in " : "at the top level", body->name ? body->name : "", hint);
}

/* A block without a schema. Nomad expands no dynamic block in there. */
struct opaque {
    struct evaluator *evaluator;
    bool may_round;
    bool wraps_objects; /* Nomad does, as if they were blocks. Stored jobs have them bare. */
    json_t *object;
};

static json_t *opaque_decode(struct opaque opaque, const struct hcl_node *node);

/* Nomad nests an array of one object for a block's name and for each of its labels. */
static void opaque_item_decode(void *context, const struct item *item)
{
    const struct opaque *opaque = context;

    if (!item->is_block) {
        struct value value = item_value(opaque->evaluator, item);
        json_t *json = value_json(&value, opaque->may_round);

        if (opaque->wraps_objects && item->node->children->kind == HCL_OBJECT)
            json = json_pack("[o]", json);
        json_object_set_new(opaque->object, item->name, json);
    } else if (item->labels.count > HCL_NESTING_MAX / 8) {
        evaluator_fail(opaque->evaluator, item->at, "a block here takes at most 8 labels");
    } else {
        json_t *inner = opaque_decode(*opaque, item->node);

        for (size_t i = item->labels.count; i-- > 0;)
            inner = json_pack("{s[o]}", item->labels.items[i].text, inner);
        json_array_append_new(array_ensure(opaque->object, item->name), inner);
    }
}

static json_t *opaque_decode(struct opaque opaque, const struct hcl_node *node)
{
    opaque.object = json_object();
    body_visit_unexpanded(opaque.evaluator, node, opaque_item_decode, &opaque);
    return opaque.object;
}

struct map {
    struct evaluator *evaluator;
    const char *name;
    struct values members;
};

static void map_item_decode(void *context, const struct item *item)
{
    struct map *map = context;

    if (item->is_block) {
        evaluator_fail(map->evaluator, item->at, "%s holds only lines of NAME = VALUE", map->name);
        return;
    }
    values_put(map->evaluator->arena, &map->members, item->name, item_value(map->evaluator, item));
}

static void repeats_refuse(struct evaluator *evaluator, const char *name,
                           const struct hcl_node *node)
{
    json_auto_t *seen = json_object();

    for (size_t i = node->n_labels; i < node->n_children; i++) {
        const char *key = hcl_word(evaluator, &node->children[i]);

        if (!set_add(seen, key))
            evaluator_fail(evaluator, node->children[i].span.at, "%s is given twice in this %s",
                           key, name);
    }
}

static json_t *map_decode(struct source *source, const struct field *field,
                          const struct hcl_node *node)
{
    struct map map = {&source->evaluator, .name = field->name};

    body_visit(map.evaluator, node, map_item_decode, &map);

    struct value object = {VALUE_OBJECT, .items = map.members.items,
                           .n_items = (uint32_t)map.members.count};
    json_t *json = value_convert(source, field, &object);
    if (json_object_size(json) < map.members.count)
        repeats_refuse(map.evaluator, field->name, node);
    return json;
}

/* A shorthand and the fields that it stands for may both be given, if they agree. Nomad lets the
 * shorthand win. */
static void member_set(struct body *body, const struct item *item, const struct field *field,
                       const char *key, json_t *value)
{
    const json_t *earlier = json_object_get(body->object, key);

    if (earlier && !json_equal(earlier, value) && !body->source->is_inspected)
        evaluator_fail(&body->source->evaluator, item->at,
                       "%s contradicts an earlier line of this %s", field->name, body->name);
    if (earlier && !(field->flags & SHORTHAND))
        json_decref(value);
    else
        json_object_set_new_nocheck(body->object, key, value);
}

static void keyed_store(struct body *body, const struct item *item, const struct field *field,
                        json_t *json)
{
    const char *label = item->labels.count > 0 ? item->labels.items->text : "";

    if (!json_object_get(body->object, field->key))
        json_object_set_new(body->object, field->key, json_object());

    json_t *blocks = json_object_get(body->object, field->key);
    if (json_object_get(blocks, label) && !body->source->is_inspected)
        evaluator_fail(&body->source->evaluator, item->at, "another %s already has this name",
                       field->name);
    json_object_set_new(blocks, label, json);
}

/* Takes `json`, which is NULL after a fault. An empty map is the same as none. */
static void field_store(struct body *body, const struct item *item, const struct field *field,
                        json_t *json, uint32_t at)
{
    if (!json) {
        body->meant |= field_bit(body, field);
        return;
    }
    if (field->type != FIELD_BLOCKS || !json_object_get(body->object, field->key))
        source_place(body->source, body->object, field->name, at);
    if (field->flags & KEYED)
        keyed_store(body, item, field, json);
    else if (field->type == FIELD_MAP && json_object_get(body->object, field->key))
        json_object_update_new(json_object_get(body->object, field->key), json);
    else if (field->type == FIELD_BLOCKS)
        json_array_append_new(array_ensure(body->object, field->key), json);
    else if (field->flags & DROPPED || (field->type == FIELD_MAP && json_object_size(json) == 0))
        json_decref(json);
    else
        member_set(body, item, field, field->key, json);
    if (field->flags & SHORTHAND && field->type == FIELD_STRING) {
        member_set(body, item, field, "Operand", json_string(field->name));
        source_place(body->source, body->object,
                     strcmp(field->key, "LTarget") == 0 ? "attribute" : "value", at);
    }
}

/* An empty operator or shorthand is how a variable turns one off. */
static bool is_unsaid(const struct field *field, const struct value *value)
{
    return value->type == VALUE_NULL ||
           (string_equal(value->text, "") &&
            (field->flags & SHORTHAND || strcmp(field->key, "Operand") == 0));
}

static void config_attribute_decode(struct body *body, const struct field *field,
                                    const struct item *item)
{
    struct value value = item_value(&body->source->evaluator, item);
    json_auto_t *json = config_value_decode(body->source, field, &value);

    if (field->type != FIELD_BLOCKS)
        field_store(body, item, field, json_incref(json), value.at);
    for (size_t i = 0; i < json_array_size(json); i++)
        field_store(body, item, field, json_incref(json_array_get(json, i)), value.at);
}

static void attribute_decode(struct body *body, const struct field *field, const struct item *item)
{
    struct evaluator *evaluator = &body->source->evaluator;

    if (body->source->is_in_config && (field->block || field->type == FIELD_MAP)) {
        config_attribute_decode(body, field, item);
        return;
    }
    if (field_is_block(field)) {
        evaluator_fail(evaluator, item->at, "%s is a block: write %s%s { ... }, without \"=\"",
                       field->name, field->name,
                       field->block && field->block->label_key ? " \"NAME\"" : "");
        body->meant |= field_bit(body, field);
        return;
    }

    struct value value = item_value(evaluator, item);
    if (!is_unsaid(field, &value))
        field_store(body, item, field, value_convert(body->source, field, &value), value.at);
}

bool field_is_task_config(const struct block *block, const struct field *field)
{
    return block == &task_block && strcmp(field->key, "Config") == 0;
}

bool task_config_may_round(const json_t *task)
{
    const char *driver = json_string_value(json_object_get(task, "Driver"));

    return !string_equal(driver, DRIVER_RAW_EXEC) && !string_equal(driver, DRIVER_EXEC);
}

/* The schema of `config` is that of the driver, so it cannot be judged without one. */
static json_t *config_decode(struct body *task, struct field config, const struct item *item)
{
    if (!json_object_get(task->object, "Driver"))
        return NULL;
    config.block = field_block(&config, task->object);
    task->source->is_in_config = true;

    json_t *json = block_decode(task->source, &config, item);
    task->source->is_in_config = false;
    return json;
}

static void inner_block_decode(struct body *body, const struct field *field,
                               const struct item *item)
{
    struct source *source = body->source;
    struct opaque opaque = {&source->evaluator, .wraps_objects = source->is_inspected};
    bool takes_label = field->block && field->block->label_key;
    bool is_config = field_is_task_config(body->block, field);
    json_t *json = NULL;

    if (!field_is_block(field) && field->type != FIELD_MAP)
        evaluator_fail(opaque.evaluator, item->at, "%s is an attribute: write %s = VALUE",
                       field->name, field->name);
    else if (takes_label && item->labels.count != 1)
        evaluator_fail(opaque.evaluator, item->at, "%s takes one label: write %s \"NAME\" { ... }",
                       field->name, field->name);
    else if (!takes_label && item->labels.count > 0)
        evaluator_fail(opaque.evaluator, item->at, "%s takes no label: write %s { ... }",
                       field->name, field->name);

    opaque.may_round =
        is_config ? task_config_may_round(body->object) : field->fate == FATE_HONOURED;
    if (field->type == FIELD_MAP)
        json = map_decode(source, field, item->node);
    else if (field->type == FIELD_OPAQUE || (is_config && source->is_inspected))
        json = opaque_decode(opaque, item->node);
    else if (is_config)
        json = config_decode(body, *field, item);
    else if (field->block)
        json = block_decode(source, field, item);
    field_store(body, item, field, json, item->at);
}

bool field_refuse_unread(struct source *source, const struct field *field, uint32_t at)
{
    if (source->is_inspected ? field->type != FIELD_UNREAD : !field_is_unread(field))
        return false;
    evaluator_fail(&source->evaluator, at, "%s is not supported by jobfs%s%s",
                   field->name ? field->name : field->key, field->why ? "; " : "",
                   field->why ? field->why : "");
    return true;
}

static void item_decode(void *context, const struct item *item)
{
    struct body *body = context;
    struct evaluator *evaluator = &body->source->evaluator;
    const struct field *field = block_field(body->block, item->name);
    uint64_t bit = field_bit(body, field);

    if (!item->node) {
        body->meant = UINT64_MAX;
        return;
    }
    if (!field)
        unknown_explain(body, item);
    else if (!body->name && field->type == FIELD_UNREAD && !item->is_block)
        evaluator_fail(evaluator, item->at, "%s is a block: write it without \"=\"", item->name);
    else if (!body->name && is_declaration(evaluator, item->node))
        return;
    else if (field_refuse_unread(body->source, field, item->at))
        body->meant |= bit;
    else if (body->given & bit && field->type != FIELD_BLOCKS &&
             !(field->type == FIELD_MAP && body->source->is_in_config))
        evaluator_fail(evaluator, item->at, "%s is given twice in this %s", item->name,
                       body->name ? body->name : "file");
    else if (item->is_block)
        inner_block_decode(body, field, item);
    else
        attribute_decode(body, field, item);
    body->given |= bit;
}

/* Nomad lets `id` override a job's label. */
static void label_decode(struct body *body, const struct value *label)
{
    struct source *source = body->source;
    const char *key = body->block->label_key;
    const char *id = json_string_value(json_object_get(body->object, key));

    if (id && strcmp(id, label->text) != 0 && !source->is_inspected)
        source_fault(source, (struct view){.block = body->block, .object = body->object}, "id",
                     "id must equal the job's label, which names its directory");
    if (!id || !source->is_inspected)
        json_object_set_new(body->object, key, json_string(label->text));
    if (body->block != &job_block)
        return;
    source_place(source, body->object, "id", label->at);
    if (!json_object_get(body->object, "Name"))
        json_object_set_new(body->object, "Name", json_string(label->text));
}

/* A task outside a group gets a group of its own name. Nomad puts those first. */
static void loose_tasks_group(struct body *body, uint32_t at)
{
    json_t *job = body->object;
    json_t *tasks = json_object_get(job, "Tasks");
    json_auto_t *groups = json_array();

    for (size_t i = 0; i < json_array_size(tasks); i++) {
        json_t *task = json_array_get(tasks, i);
        json_t *name = json_object_get(task, "Name");
        json_t *group = json_pack("{sO*s[O]}", "Name", name, "Tasks", task);

        source_place(body->source, group, "", at);
        json_array_append_new(groups, group);
    }
    json_array_extend(groups, json_object_get(job, "TaskGroups"));
    if (json_array_size(groups) > 0)
        json_object_set(job, "TaskGroups", groups);
    json_object_del(job, "Tasks");
}

static void absences_decode(struct body *body, uint32_t at)
{
    for (size_t i = 0; i < body->block->n_fields; i++) {
        const struct field *field = &body->block->fields[i];

        if (!(field->flags & (PRINTED | REQUIRED)) || body->meant & field_bit(body, field) ||
            json_object_get(body->object, field->key))
            continue;
        if (field->flags & PRINTED)
            json_object_set_new_nocheck(body->object, field->key,
                                        field_default(field, JOB_SERVICE));
        else if (!body->source->is_inspected)
            evaluator_fail(&body->source->evaluator, at, "this %s needs %s%s%s", body->name,
                           field->block ? "a " : "", field->name,
                           field->block ? " block" : " = VALUE");
        else if (field->type == FIELD_STRING)
            json_object_set_new(body->object, field->key, json_string(""));
    }
}

static json_t *block_decode(struct source *source, const struct field *field,
                            const struct item *item)
{
    struct body body = {source, field->block, field->name, .object = json_object()};
    size_t n_found = source->evaluator.faults->n_found;

    source_place(source, body.object, "", item->at);
    body_visit(&source->evaluator, item->node, item_decode, &body);
    if (body.block->label_key && item->labels.count > 0)
        label_decode(&body, item->labels.items);
    if (body.block == &job_block)
        loose_tasks_group(&body, item->at);
    absences_decode(&body, item->at);
    if (body.block->complete)
        body.block->complete(body.object);
    if (source->evaluator.faults->n_found > n_found)
        source_mark_unsure(source, body.object);
    return body.object;
}

json_t *file_decode(struct source *source, const struct hcl_node *root)
{
    struct body body = {source, &file_block, .object = json_object()};

    body_visit_unexpanded(&source->evaluator, root, item_decode, &body);
    return body.object;
}
