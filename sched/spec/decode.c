#include "sched/spec/decode.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "sched/base/suggest.h"
#include "sched/spec/convert.h"

#define NAME_SHOWN_BYTES 64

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
                            const struct hcl_node *node);

static uint64_t field_bit(const struct body *body, const struct field *field)
{
    assert(body->block->n_fields <= 64);
    return field ? UINT64_C(1) << (field - body->block->fields) : 0;
}

__attribute__((format(printf, 3, 4))) static void
node_fault(struct source *source, const struct hcl_node *node, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    faults_vadd(source->evaluator.faults, EINVAL, node->span.at, NULL, format, arguments);
    va_end(arguments);
}

/* Lists the blocks below `block` that have a field `name`, each once. */
static void homes_list(struct text *homes, const struct block *block, const char *name)
{
    for (size_t i = 0; i < block->n_fields; i++) {
        const struct field *field = &block->fields[i];

        if (!field->block)
            continue;
        if (block_field(field->block, name) && !strstr(text_string(homes), field->name))
            text_printf(homes, "%s%s", homes->length ? " or " : "", field->name);
        homes_list(homes, field->block, name);
    }
}

static void unknown_explain(struct body *body, const struct hcl_node *node, const char *name)
{
    struct suggestion suggestion = {.word = name};
    struct arena *arena = body->source->evaluator.arena;
    const char *hint = body->name ? "" : "; a job file holds one job \"NAME\" { ... }";
    SCOPED_TEXT homes = {0};

    /* Hints are costly, and nobody would see them. */
    if (body->source->evaluator.faults->has_more)
        return;
    homes_list(&homes, &file_block, name);
    for (size_t i = 0; i < body->block->n_fields; i++)
        if (body->block->fields[i].name)
            suggestion_offer(&suggestion, body->block->fields[i].name);
    if (homes.length > 0) {
        hint = arena_printf(arena, "; it belongs in %s", text_string(&homes));
    } else if (suggestion.best) {
        hint = arena_printf(arena, "; did you mean \"%s\"?", suggestion.best);
        body->meant |= field_bit(body, block_field(body->block, suggestion.best));
    }
    node_fault(body->source, node, "unknown %s \"%s\" %s%s%s",
               node->kind == HCL_BLOCK ? "block" : "attribute",
               printable(arena, bytes_of(name), NAME_SHOWN_BYTES),
               body->name ? "in " : "at the top level", body->name ? body->name : "", hint);
}

static bool dynamic_refuse(struct source *source, const struct hcl_node *node, const char *name)
{
    if (node->kind != HCL_BLOCK || strcmp(name, "dynamic") != 0)
        return false;
    node_fault(source, node, "dynamic is not supported by jobfs; write the blocks out");
    return true;
}

/* The array `key` of `object`, made if need be. */
static json_t *array_ensure(json_t *object, const char *key)
{
    if (!json_is_array(json_object_get(object, key)))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

/* A block without a schema. Nomad nests an array of one object for its name and for each label. */
static json_t *opaque_decode(struct source *source, const struct hcl_node *node)
{
    json_t *object = json_object();

    for (size_t i = node->n_labels; i < node->n_children; i++) {
        const struct hcl_node *item = &node->children[i];
        const char *name = hcl_word(&source->evaluator, item);

        if (item->kind == HCL_ATTRIBUTE) {
            struct value value = hcl_evaluate(&source->evaluator, item->children);

            json_object_set_new(object, name, value_json(&value));
        } else if (item->n_labels > 1) {
            node_fault(source, item, "a block here takes at most one label");
        } else if (!dynamic_refuse(source, item, name)) {
            json_t *inner = opaque_decode(source, item);

            if (item->n_labels == 1)
                inner = json_pack("{s[o]}", hcl_label(&source->evaluator, item->children), inner);
            json_array_append_new(array_ensure(object, name), inner);
        }
    }
    return object;
}

static json_t *map_decode(struct source *source, const struct field *field,
                          const struct hcl_node *node)
{
    struct value map = {.type = VALUE_OBJECT};
    SCOPED_JSON *seen = json_object();

    for (size_t i = node->n_labels; i < node->n_children; i++) {
        const struct hcl_node *item = &node->children[i];
        const char *name = hcl_word(&source->evaluator, item);

        if (item->kind == HCL_BLOCK) {
            if (!dynamic_refuse(source, item, name))
                node_fault(source, item, "%s holds only lines of NAME = VALUE", field->name);
            continue;
        }
        if (json_object_get(seen, name))
            node_fault(source, item, "%s is given twice in this %s", name, field->name);
        json_object_set_new(seen, name, json_true());

        struct value value = hcl_evaluate(&source->evaluator, item->children);
        value.key = name;
        *ARENA_PUSH(source->evaluator.arena, map.items, map.n_items) = value;
    }
    return value_convert(source->evaluator.faults, field, &map);
}

/* A shorthand and the fields that it stands for may both be given, if they agree. */
static void member_set(struct body *body, const struct hcl_node *node, const struct field *field,
                       const char *key, json_t *value)
{
    const json_t *earlier = json_object_get(body->object, key);

    if (earlier && !json_equal(earlier, value))
        node_fault(body->source, node, "%s contradicts an earlier line of this %s", field->name,
                   body->name);
    json_object_set_new(body->object, key, value);
}

static void shorthand_expand(struct body *body, const struct hcl_node *node,
                             const struct field *field, uint32_t at)
{
    member_set(body, node, field, "Operand", json_string(field->name));
    source_place(body->source, body->object,
                 strcmp(field->key, "LTarget") == 0 ? "attribute" : "value", at);
}

/* Takes `json`, which is NULL after a fault. An empty map is the same as none. */
static void field_store(struct body *body, const struct hcl_node *node, const struct field *field,
                        json_t *json, uint32_t at)
{
    if (!json) {
        body->meant |= field_bit(body, field);
        return;
    }
    source_place(body->source, body->object, field->name, at);
    if (field->type == FIELD_BLOCKS)
        json_array_append_new(array_ensure(body->object, field->key), json);
    else if (field->type == FIELD_MAP && json_object_size(json) == 0)
        json_decref(json);
    else
        member_set(body, node, field, field->key, json);
    if (field->flags & SHORTHAND && field->type == FIELD_STRING)
        shorthand_expand(body, node, field, at);
}

static void attribute_decode(struct body *body, const struct field *field,
                             const struct hcl_node *node)
{
    const struct evaluator *evaluator = &body->source->evaluator;

    if (field_is_block(field)) {
        node_fault(body->source, node, "%s is a block: write %s%s { ... }, without \"=\"",
                   field->name, field->name,
                   field->block && field->block->label_key ? " \"NAME\"" : "");
        body->meant |= field_bit(body, field);
        return;
    }

    struct value value = hcl_evaluate(evaluator, node->children);
    if (value.type != VALUE_NULL)
        field_store(body, node, field, value_convert(evaluator->faults, field, &value), value.at);
}

static void inner_block_decode(struct body *body, const struct field *field,
                               const struct hcl_node *node)
{
    struct source *source = body->source;
    bool takes_label = field->block && field->block->label_key;
    json_t *json = NULL;

    if (!field_is_block(field) && field->type != FIELD_MAP)
        node_fault(source, node, "%s is an attribute: write %s = VALUE", field->name, field->name);
    else if (takes_label && node->n_labels != 1)
        node_fault(source, node, "%s takes one label: write %s \"NAME\" { ... }", field->name,
                   field->name);
    else if (!takes_label && node->n_labels > 0)
        node_fault(source, node, "%s takes no label: write %s { ... }", field->name, field->name);

    if (field->type == FIELD_MAP)
        json = map_decode(source, field, node);
    else if (field->type == FIELD_OPAQUE)
        json = opaque_decode(source, node);
    else if (field->block)
        json = block_decode(source, field, node);
    field_store(body, node, field, json, node->span.at);
}

/* The schema of `config` is that of the driver, so it cannot be judged without one. */
static bool lacks_schema(const struct body *body, const struct field *field)
{
    return body->block == &task_block && strcmp(field->name, "config") == 0 &&
           !json_object_get(body->object, "Driver");
}

static void item_decode(struct body *body, const struct hcl_node *node)
{
    const struct evaluator *evaluator = &body->source->evaluator;
    const char *name = hcl_word(evaluator, node);
    const struct field *field = block_field(body->block, name);
    uint64_t bit = field_bit(body, field);

    if (dynamic_refuse(body->source, node, name))
        body->meant = UINT64_MAX;
    else if (!field)
        unknown_explain(body, node, name);
    else if (field->type == FIELD_UNREAD)
        node_fault(body->source, node, "%s is not supported by jobfs%s%s", name,
                   field->why ? "; " : "", field->why ? field->why : "");
    else if (body->given & bit && field->type != FIELD_BLOCKS)
        node_fault(body->source, node, "%s is given twice in this %s", name,
                   body->name ? body->name : "file");
    else if (lacks_schema(body, field) && node->kind == HCL_BLOCK)
        body->meant |= bit;
    else if (node->kind == HCL_ATTRIBUTE)
        attribute_decode(body, field, node);
    else
        inner_block_decode(body, field, node);
    body->given |= bit;
}

/* Attributes go first, since they can decide how a block is read. */
static void items_decode(struct body *body, const struct hcl_node *node)
{
    for (size_t i = node->n_labels; i < node->n_children; i++)
        if (node->children[i].kind == HCL_ATTRIBUTE)
            item_decode(body, &node->children[i]);
    for (size_t i = node->n_labels; i < node->n_children; i++)
        if (node->children[i].kind == HCL_BLOCK)
            item_decode(body, &node->children[i]);
}

static void label_decode(struct body *body, const struct hcl_node *node)
{
    const char *key = body->block->label_key;
    const char *label = hcl_label(&body->source->evaluator, node->children);
    const char *id = json_string_value(json_object_get(body->object, key));

    if (id && strcmp(id, label) != 0)
        source_fault(body->source, (struct view){.block = body->block, .object = body->object},
                     "id", "id must equal the job's label, which names its directory");
    json_object_set_new(body->object, key, json_string(label));
    source_place(body->source, body->object, "id", node->children->span.at);
}

/* A task outside a group gets a group of its own name. Nomad puts those first. */
static void job_complete(struct body *body, const struct hcl_node *node)
{
    json_t *job = body->object;
    json_t *groups = json_array();
    json_t *tasks = json_object_get(job, "Tasks");

    for (size_t i = 0; i < json_array_size(tasks); i++) {
        json_t *task = json_array_get(tasks, i);
        json_t *name = json_object_get(task, "Name");
        json_t *group = json_pack("{sO*s[O]}", "Name", name, "Tasks", task);

        source_place(body->source, group, "", node->span.at);
        json_array_append_new(groups, group);
    }
    json_array_extend(groups, json_object_get(job, "TaskGroups"));
    if (json_array_size(groups) > 0)
        json_object_set(job, "TaskGroups", groups);
    json_decref(groups);
    json_object_del(job, "Tasks");
    if (!json_object_get(job, "Name"))
        json_object_set(job, "Name", json_object_get(job, "ID"));
}

static void absences_decode(struct body *body, const struct hcl_node *node)
{
    for (size_t i = 0; i < body->block->n_fields; i++) {
        const struct field *field = &body->block->fields[i];

        if (json_object_get(body->object, field->key) || body->meant & field_bit(body, field))
            continue;
        if (field->flags & PRINTED)
            json_object_set_new(body->object, field->key, field_default(field, JOB_SERVICE));
        else if (field->flags & REQUIRED)
            node_fault(body->source, node, "this %s needs %s%s%s", body->name,
                       field->block ? "a " : "", field->name, field->block ? " block" : " = VALUE");
    }
}

static json_t *block_decode(struct source *source, const struct field *field,
                            const struct hcl_node *node)
{
    struct body body = {source, field->block, field->name, .object = json_object()};
    size_t n_found = source->evaluator.faults->n_found;

    source_place(source, body.object, "", node->span.at);
    items_decode(&body, node);
    if (body.block->label_key && node->n_labels > 0)
        label_decode(&body, node);
    if (body.block == &job_block)
        job_complete(&body, node);
    absences_decode(&body, node);
    if (source->evaluator.faults->n_found > n_found)
        source_mark_unsure(source, body.object);
    return body.object;
}

json_t *file_decode(struct source *source, const struct hcl_node *root)
{
    struct body body = {source, &file_block, .object = json_object()};

    items_decode(&body, root);
    return body.object;
}
