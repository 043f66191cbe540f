#include "sched/spec/settings.h"

#include "sched/spec/hcl/eval.h"
#include "sched/spec/hcl/json.h"
#include "sched/spec/reading.h"

static struct value attribute_value(struct evaluator *evaluator, const struct hcl_node *item)
{
    if (item->kind != HCL_ATTRIBUTE)
        return evaluator_fail(evaluator, item->span.at, "write NAME = VALUE here");
    return hcl_evaluate_constant(evaluator, item->children, "a setting");
}

static struct value block_value(struct evaluator *evaluator, const struct hcl_node *block)
{
    struct values members = {0};

    if (block->n_labels > 0)
        return evaluator_fail(evaluator, block->children->span.at,
                              "a setting takes no label; write NAME = VALUE");
    for (size_t i = 0; i < block->n_children; i++)
        values_put(evaluator->arena, &members, hcl_word(evaluator, &block->children[i]),
                   attribute_value(evaluator, &block->children[i]));
    return value_written_object(evaluator, block->span.at, members);
}

typedef struct value item_reader(struct evaluator *evaluator, const struct hcl_node *item);

static struct value setting_value(struct evaluator *evaluator, const struct hcl_node *item)
{
    return (item->kind == HCL_BLOCK ? block_value : attribute_value)(evaluator, item);
}

static struct value variable_value(struct evaluator *evaluator, const struct hcl_node *item)
{
    if (item->kind == HCL_BLOCK)
        return evaluator_fail(evaluator, item->span.at,
                              "a file of variables holds only lines of NAME = VALUE");
    return hcl_evaluate_constant(evaluator, item->children, "a file of variables");
}

static void hcl_visit(struct evaluator *evaluator, item_reader *read, setting_visitor *visit,
                      void *context)
{
    struct hcl_file file = hcl_parse(evaluator->arena, evaluator->text);
    const char *fault = syntax_fault(evaluator->text, &file);

    if (fault)
        evaluator_fail(evaluator, file.fault_at, "%s", fault);
    for (size_t i = 0; !fault && i < file.root.n_children; i++) {
        const struct hcl_node *item = &file.root.children[i];
        struct setting setting = {hcl_word(evaluator, item), item->span.at, read(evaluator, item)};

        visit(context, evaluator, &setting);
    }
}

static void json_visit(struct evaluator *evaluator, setting_visitor *visit, void *context)
{
    struct json_text json = json_text_read(evaluator, evaluator->text, NULL);

    if (json.fault)
        evaluator_fail(evaluator, json.fault_at, "%s", json.fault);
    for (size_t i = 0; !json.fault && i < json.value.n_items; i++) {
        const struct value *member = &json.value.items[i];

        visit(context, evaluator, &(struct setting){member->key, member->at, *member});
    }
}

static void file_visit(struct evaluator *evaluator, item_reader *read, setting_visitor *visit,
                       void *context)
{
    if (evaluator->text.length > SPEC_MAX_BYTES)
        evaluator_fail(evaluator, 0, "a file has at most 1 MiB");
    else if (text_is_json(evaluator->text, 0))
        json_visit(evaluator, visit, context);
    else
        hcl_visit(evaluator, read, visit, context);
}

struct spec_result settings_read(struct arena *arena, struct bytes text, setting_visitor *visit,
                                 void *context)
{
    struct faults faults = {.arena = arena};

    file_visit(&(struct evaluator){arena, text, .faults = &faults}, setting_value, visit, context);
    return faults.n_items > 0 ? result_of_faults(arena, text, &faults, SPEC_INVALID)
                              : (struct spec_result){.verdict = SPEC_VALID};
}

static void member_add(void *members, struct evaluator *evaluator, const struct setting *setting)
{
    values_put(evaluator->arena, members, setting->name, setting->value);
}

struct value var_file_read(struct faults *faults, struct bytes text)
{
    struct evaluator evaluator = {faults->arena, text, .faults = faults};
    struct values members = {0};

    file_visit(&evaluator, variable_value, member_add, &members);
    return value_written_object(&evaluator, 0, members);
}
