/* Names, and the members, indexes and splats that follow a value. */
#include <errno.h>
#include <string.h>

#include "sched/spec/hcl/eval.h"
#include "sched/spec/hcl/number.h"
#include "sched/spec/hcl/types.h"
#include "sched/spec/hcl/variables.h"

static const struct scope *scope_find(const struct evaluator *evaluator,
                                      const struct hcl_node *name)
{
    const struct scope *scope = evaluator->context.scope;

    while (scope && !bytes_equal(scope->name, hcl_span_bytes(evaluator->text, name->word)))
        scope = scope->outer;
    return scope;
}

static bool name_is_keyword(const struct evaluator *evaluator, const struct hcl_node *name)
{
    return hcl_word_is(evaluator, name, "true") || hcl_word_is(evaluator, name, "false") ||
           hcl_word_is(evaluator, name, "null");
}

static bool name_is_declared(const struct evaluator *evaluator, const struct hcl_node *name)
{
    return name->kind == HCL_NAME && !evaluator->context.constant &&
           (hcl_word_is(evaluator, name, "var") || hcl_word_is(evaluator, name, "local")) &&
           !scope_find(evaluator, name);
}

static bool name_is_for_runtime(const struct evaluator *evaluator, const struct hcl_node *name)
{
    return name->kind == HCL_NAME && !evaluator->context.constant &&
           !name_is_keyword(evaluator, name) && !name_is_declared(evaluator, name) &&
           !scope_find(evaluator, name);
}

static bool step_is_constant(const struct hcl_node *step)
{
    if (step->kind != HCL_INDEX)
        return step->kind == HCL_MEMBER;

    const struct hcl_node *key = step->children;
    return key->kind == HCL_NUMBER ||
           (key->kind == HCL_QUOTED && key->n_children == 1 && key->children->kind == HCL_LITERAL);
}

bool reference_is_for_runtime(const struct evaluator *evaluator, const struct hcl_node *node)
{
    if (node->kind != HCL_TRAVERSAL)
        return name_is_for_runtime(evaluator, node);
    for (size_t i = 1; i < node->n_children; i++)
        if (!step_is_constant(&node->children[i]))
            return false;
    return name_is_for_runtime(evaluator, node->children);
}

struct value value_index(struct evaluator *evaluator, const struct value *collection,
                         struct value key)
{
    bool is_list = collection->type == VALUE_LIST;
    int64_t index = 0;

    if (collection->type == VALUE_FAILED || !evaluator_spend(evaluator, key.at, key.size))
        return value_failed(key.at);
    if (!value_is_collection(collection))
        return evaluator_fail(evaluator, key.at, "%s has no members and no items",
                              value_type_name(collection->type));
    if (collection->shape == SHAPE_SET)
        return evaluator_fail(evaluator, key.at,
                              "a set has no order to index; use sort or \"for\"");
    key = value_require(evaluator, key, is_list ? VALUE_NUMBER : VALUE_STRING,
                        is_list ? "a list's index" : "a key");
    if (key.type == VALUE_FAILED)
        return key;
    if (!is_list) {
        const struct value *member = value_member(collection, key.text);

        return member ? *member
                      : evaluator_fail_as(evaluator, EINVAL, key.at, key.text,
                                          "the object has no such member");
    }
    if (!number_to_integer(key.text, &index) || index < 0 || index >= collection->n_items)
        return evaluator_fail_as(evaluator, EINVAL, key.at, key.text,
                                 "the list has no such index: it has %u item%s, counted from 0",
                                 collection->n_items, plural(collection->n_items));
    return collection->items[index];
}

static struct value step_key(struct evaluator *evaluator, const struct hcl_node *step)
{
    if (step->kind == HCL_INDEX)
        return hcl_evaluate(evaluator, step->children);
    return value_scalar(step->span.at, VALUE_STRING, hcl_word(evaluator, step));
}

static struct value steps_apply(struct evaluator *evaluator, struct value value,
                                const struct hcl_node *step, const struct hcl_node *end);

static struct value splat_apply(struct evaluator *evaluator, struct value value,
                                const struct hcl_node *splat, const struct hcl_node *end)
{
    bool is_list = value.type == VALUE_LIST;
    size_t n_items = is_list ? value.n_items : value.type != VALUE_NULL;
    struct scope repetition = {.outer = evaluator->context.scope};
    struct values items = {0};

    if (repetition.outer == NULL)
        evaluator->context.scope = &repetition;
    for (size_t i = 0; i < n_items; i++) {
        struct value item = value_failed(splat->span.at);

        if (evaluator->depth >= 4 * HCL_NESTING_MAX) {
            evaluator_exhaust(evaluator, splat->span.at);
        } else if (evaluator_spend(evaluator, splat->span.at, 4 * sizeof item)) {
            evaluator->depth++;
            item = steps_apply(evaluator, is_list ? value.items[i] : value, splat + 1, end);
            evaluator->depth--;
        }
        values_add(evaluator->arena, &items, item);
        if (item.type == VALUE_FAILED)
            break;
    }
    evaluator->context.scope = repetition.outer;
    return value_list(evaluator, splat->span.at, items,
                      is_list && value.shape != SHAPE_MIXED ? SHAPE_UNIFORM : SHAPE_MIXED);
}

/* [*] applies all later steps to each item, and .* only the members that follow it directly. */
static struct value steps_apply(struct evaluator *evaluator, struct value value,
                                const struct hcl_node *step, const struct hcl_node *end)
{
    while (step < end && value.type != VALUE_FAILED) {
        const struct hcl_node *next = step + 1;

        if (step->kind == HCL_MEMBER || step->kind == HCL_INDEX) {
            value = value_index(evaluator, &value, step_key(evaluator, step));
        } else {
            if (step->kind == HCL_FULL_SPLAT)
                next = end;
            while (next < end && next->kind == HCL_MEMBER)
                next++;
            value = splat_apply(evaluator, value, step, next);
        }
        step = next;
    }
    return value;
}

static struct value name_evaluate(struct evaluator *evaluator, const struct hcl_node *name)
{
    const struct scope *scope = scope_find(evaluator, name);

    if (hcl_word_is(evaluator, name, "null"))
        return value_scalar(name->span.at, VALUE_NULL, NULL);
    if (name_is_keyword(evaluator, name))
        return value_bool(name->span.at, hcl_word_is(evaluator, name, "true"));
    if (scope)
        return scope->value;
    if (name_is_declared(evaluator, name))
        return variables_gather(evaluator, hcl_word_is(evaluator, name, "local"), name->span.at);
    return evaluator_fail(evaluator, name->span.at,
                          "%s cannot refer to anything; quote text, and write $${ for ${",
                          evaluator->context.constant);
}

static struct value traversal_evaluate(struct evaluator *evaluator, const struct hcl_node *node)
{
    const struct hcl_node *root = node->children;
    const struct hcl_node *step = root + 1;
    struct value value;

    if (name_is_for_runtime(evaluator, root))
        return evaluator_fail(evaluator, root->span.at,
                              "\"%s\" is no variable here, and a reference for run time takes "
                              "neither a computed index nor a splat",
                              hcl_name_shown(evaluator, hcl_word(evaluator, root)));
    if (name_is_declared(evaluator, root) &&
        (step->kind == HCL_MEMBER || step->kind == HCL_INDEX)) {
        value = value_require(evaluator, step_key(evaluator, step++), VALUE_STRING, "a name");
        if (value.text && evaluator_spend(evaluator, value.at, value.size))
            value = variable_get(evaluator, hcl_word_is(evaluator, root, "local"), value.text,
                                 root->span.at);
    } else {
        value = hcl_evaluate(evaluator, root);
    }
    return steps_apply(evaluator, value, step, root + node->n_children);
}

/* As it is written, but for the CR of a line end. */
static struct value runtime_reference(struct evaluator *evaluator, struct hcl_span span)
{
    char *text = arena_alloc(evaluator->arena, span.end - span.at + sizeof "${}", 1);
    char *end = stpcpy(text, "${");

    for (uint32_t at = span.at; at < span.end; at++)
        if (evaluator->text.data[at] != '\r')
            *end++ = evaluator->text.data[at];
    *end = '}';
    return value_scalar(span.at, VALUE_STRING, text);
}

struct value reference_evaluate(struct evaluator *evaluator, const struct hcl_node *node)
{
    if (reference_is_for_runtime(evaluator, node))
        return runtime_reference(evaluator, node->span);

    struct value value = node->kind == HCL_NAME ? name_evaluate(evaluator, node)
                                                : traversal_evaluate(evaluator, node);
    value.at = node->span.at;
    return value;
}
