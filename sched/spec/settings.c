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

    struct value object = value_object(evaluator, block->span.at, members, SHAPE_MIXED);
    if (object.type == VALUE_OBJECT && object.n_items < members.count)
        return evaluator_fail(evaluator, block->span.at, "this block sets a key twice");
    return object;
}

static void hcl_visit(struct evaluator *evaluator, setting_visitor *visit, void *context)
{
    struct hcl_file file = hcl_parse(evaluator->arena, evaluator->text);
    const char *fault = syntax_fault(evaluator->text, &file);

    if (fault)
        evaluator_fail(evaluator, file.fault_at, "%s", fault);
    for (size_t i = 0; !fault && i < file.root.n_children; i++) {
        const struct hcl_node *item = &file.root.children[i];
        struct value value = item->kind == HCL_BLOCK ? block_value(evaluator, item)
                                                     : attribute_value(evaluator, item);

        visit(context, evaluator,
              &(struct setting){hcl_word(evaluator, item), item->span.at, value});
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

struct spec_result settings_read(struct arena *arena, struct bytes text, setting_visitor *visit,
                                 void *context)
{
    struct faults faults = {.arena = arena};
    struct evaluator evaluator = {arena, text, .faults = &faults};

    if (text.length > SPEC_MAX_BYTES)
        evaluator_fail(&evaluator, 0, "a file has at most 1 MiB");
    else
        (text_is_json(text, 0) ? json_visit : hcl_visit)(&evaluator, visit, context);
    return faults.n_items > 0 ? result_of_faults(arena, text, &faults, SPEC_INVALID)
                              : (struct spec_result){.verdict = SPEC_VALID};
}
