#include "sched/spec/hcl/eval.h"

#include <errno.h>
#include <string.h>

#include "sched/spec/hcl/literal.h"
#include "sched/spec/hcl/number.h"
#include "sched/spec/hcl/types.h"

#define STEP_COST 64
/* One expression stays far below this, but locals that lead to later ones add up. It must fit a
 * thread's stack of 2 MiB, also under sanitizers. */
#define DEPTH_MAX 400

const char *hcl_label(struct evaluator *evaluator, const struct hcl_node *label)
{
    const char *text =
        label->kind == HCL_NAME ? hcl_word(evaluator, label) : hcl_evaluate(evaluator, label).text;

    return text ? text : "";
}

static struct value number_evaluate(struct evaluator *evaluator, const struct hcl_node *node)
{
    const char *number =
        number_parse_decimal(evaluator->arena, hcl_span_bytes(evaluator->text, node->span));

    if (!number)
        return evaluator_fail(evaluator, node->span.at,
                              "a number's exponent must be from -100 to 100");
    return value_scalar(node->span.at, VALUE_NUMBER, number);
}

/* Fails, saying that it cannot be `role`, unless the value converts to a string. */
static struct value text_evaluate(struct evaluator *evaluator, const struct hcl_node *node,
                                  const char *role)
{
    struct value value = hcl_evaluate(evaluator, node);

    if (value.text || value.type == VALUE_FAILED)
        return value;
    return evaluator_fail(evaluator, value.at, "%s cannot be %s", value_type_name(value.type),
                          role);
}

/* NULL after a fault. Sorting reads a key many times. */
static const char *key_pay(struct evaluator *evaluator, struct value key)
{
    return evaluator_spend(evaluator, key.at, key.size) ? key.text : NULL;
}

static const char *key_evaluate(struct evaluator *evaluator, const struct hcl_node *key)
{
    if (key->kind == HCL_NAME)
        return key_pay(evaluator,
                       value_scalar(key->span.at, VALUE_STRING, hcl_word(evaluator, key)));
    if (key->kind == HCL_TRAVERSAL)
        return evaluator_fail(evaluator, key->span.at,
                              "a key with dots or brackets needs quotes, or parentheses to be "
                              "evaluated")
            .text;
    return key_pay(evaluator, text_evaluate(evaluator, key, "a key"));
}

static struct value collection_evaluate(struct evaluator *evaluator, const struct hcl_node *node)
{
    bool is_object = node->kind == HCL_OBJECT;
    struct values items = {.count = node->n_children / (is_object ? 2 : 1)};
    const struct hcl_node *child = node->children;

    items.items = arena_alloc(evaluator->arena, items.count, sizeof *items.items);
    for (size_t i = 0; i < items.count; i++) {
        const char *key = is_object ? key_evaluate(evaluator, child++) : NULL;

        items.items[i] = hcl_evaluate(evaluator, child++);
        items.items[i].key = key;
        if (is_object && !key)
            items.items[i].type = VALUE_FAILED;
    }
    return (is_object ? value_object : value_list)(evaluator, node->span.at, items, SHAPE_MIXED);
}

/* The walk of a `for` over its collection. */
struct loop {
    struct value collection;
    struct scope key;
    struct scope item;
    size_t index;
    bool has_failed;
};

static void loop_begin(struct evaluator *evaluator, struct loop *loop,
                       const struct hcl_node *binding)
{
    const struct hcl_node *source = &binding->children[binding->n_children - 1];

    *loop = (struct loop){.collection = hcl_evaluate(evaluator, source)};
    loop->key.outer = evaluator->context.scope;
    if (binding->n_children == 3)
        loop->key.name = hcl_span_bytes(evaluator->text, binding->children->word);
    loop->item.name = hcl_span_bytes(evaluator->text, source[-1].word);
    loop->item.outer = &loop->key;
    loop->has_failed = !value_is_collection(&loop->collection);
    if (loop->has_failed && loop->collection.type != VALUE_FAILED)
        evaluator_fail(evaluator, source->span.at, "\"for\" needs a list or an object, not %s",
                       value_type_name(loop->collection.type));
}

/* Binds the names to the next item, or unbinds them and returns false. */
static bool loop_next(struct evaluator *evaluator, struct loop *loop)
{
    loop->has_failed |= !evaluator_spend(evaluator, loop->collection.at, STEP_COST);
    if (loop->has_failed || loop->index == loop->collection.n_items) {
        evaluator->context.scope = loop->key.outer;
        return false;
    }
    if (loop->key.name.length > 0)
        loop->key.value = value_key(evaluator->arena, &loop->collection, loop->index);
    loop->item.value = loop->collection.items[loop->index++];
    evaluator->context.scope = &loop->item;
    return true;
}

static struct value condition_evaluate(struct evaluator *evaluator, const struct hcl_node *node)
{
    return value_require(evaluator, hcl_evaluate(evaluator, node), VALUE_BOOL, "a condition");
}

static struct value members_group(struct evaluator *evaluator, const struct hcl_node *node,
                                  struct values members)
{
    const struct value **sorted = values_sort(evaluator->arena, members, value_compare_keys);
    struct values groups = {0};
    struct values group = {0};

    for (size_t i = 0; i < members.count; i++) {
        bool is_last = i + 1 == members.count || value_compare_keys(sorted[i], sorted[i + 1]) != 0;

        if (!node->has_ellipsis && !is_last)
            return evaluator_fail_as(evaluator, EINVAL, node->children[1].span.at, sorted[i]->key,
                                     "two items give the same key; write ... after the value to "
                                     "group them");
        if (node->has_ellipsis)
            values_add(evaluator->arena, &group, *sorted[i]);
        if (node->has_ellipsis && is_last) {
            values_put(evaluator->arena, &groups, sorted[i]->key,
                       value_list(evaluator, node->span.at, group, SHAPE_MIXED));
            group = (struct values){0};
        }
    }
    return value_object(evaluator, node->span.at, node->has_ellipsis ? groups : members,
                        SHAPE_MIXED);
}

static struct value for_evaluate(struct evaluator *evaluator, const struct hcl_node *node)
{
    bool is_object = node->kind == HCL_FOR_OBJECT;
    size_t n_parts = is_object ? 3 : 2;
    struct values items = {0};
    struct loop loop;

    for (loop_begin(evaluator, &loop, node->children); loop_next(evaluator, &loop);) {
        if (node->n_children > n_parts) {
            struct value condition = condition_evaluate(evaluator, &node->children[n_parts]);

            loop.has_failed = condition.type == VALUE_FAILED;
            if (!value_is_true(&condition))
                continue;
        }

        const char *key =
            is_object ? key_pay(evaluator, text_evaluate(evaluator, &node->children[1], "a key"))
                      : "";
        struct value item = hcl_evaluate(evaluator, &node->children[n_parts - 1]);
        loop.has_failed = !key || item.type == VALUE_FAILED;
        values_put(evaluator->arena, &items, key, item);
    }
    if (loop.has_failed)
        return value_failed(node->span.at);
    return is_object ? members_group(evaluator, node, items)
                     : value_list(evaluator, node->span.at, items, SHAPE_MIXED);
}

struct rendering {
    struct evaluator *evaluator;
    struct template_layout layout;
    struct text *out;
};

static bool parts_render(struct rendering *rendering, const struct hcl_node *parts);

static bool part_render(struct rendering *rendering, const struct hcl_node *part)
{
    struct evaluator *evaluator = rendering->evaluator;
    struct loop loop;

    if (part->kind == HCL_LITERAL) {
        literal_append(rendering->out, evaluator->text, &rendering->layout, part);
        return evaluator_spend(evaluator, part->span.at,
                               8 + (size_t)3 * (part->span.end - part->span.at));
    }
    if (part->kind == HCL_INTERPOLATION) {
        const char *text = text_evaluate(evaluator, part, "part of a string").text;

        return text && evaluator_append(evaluator, part->span.at, rendering->out, bytes_of(text));
    }
    if (part->kind == HCL_IF_DIRECTIVE) {
        struct value condition = condition_evaluate(evaluator, part->children);
        size_t branch = value_is_true(&condition) ? 1 : 2;

        return condition.type != VALUE_FAILED &&
               (branch == part->n_children || parts_render(rendering, &part->children[branch]));
    }
    for (loop_begin(evaluator, &loop, part->children); loop_next(evaluator, &loop);)
        loop.has_failed = !parts_render(rendering, &part->children[1]);
    return !loop.has_failed;
}

static bool parts_render(struct rendering *rendering, const struct hcl_node *parts)
{
    bool is_whole = true;

    rendering->evaluator->depth++;
    for (size_t i = 0; i < parts->n_children && !rendering->evaluator->is_exhausted; i++)
        is_whole &= part_render(rendering, &parts->children[i]);
    rendering->evaluator->depth--;
    return is_whole;
}

static struct value template_evaluate(struct evaluator *evaluator, const struct hcl_node *node)
{
    /* A lone interpolation keeps its value's type. */
    if (node->n_children == 1 && node->children->kind == HCL_INTERPOLATION) {
        struct value value = hcl_evaluate(evaluator, node->children);

        value.at = node->span.at;
        return value;
    }

    SCOPED_TEXT out = {0};
    struct rendering rendering = {evaluator, template_measure(evaluator->text, node), &out};
    if (!parts_render(&rendering, node))
        return value_failed(node->span.at);
    return value_string(evaluator->arena, node->span.at, text_bytes(&out));
}

/* Around a reference for run time Nomad keeps spaces, but no ~, comment or line end. */
static struct value interpolation_evaluate(struct evaluator *evaluator, const struct hcl_node *node)
{
    const struct hcl_node *inner = node->children;
    const char *text = evaluator->text.data;

    if (reference_is_for_runtime(evaluator, inner) &&
        node->span.at + 2 + strspn(text + node->span.at + 2, " ") == inner->span.at &&
        inner->span.end + strspn(text + inner->span.end, " ") + 1 == node->span.end &&
        !memchr(text + inner->span.at, '\n', inner->span.end - inner->span.at))
        return value_string(evaluator->arena, node->span.at,
                            hcl_span_bytes(evaluator->text, node->span));
    return hcl_evaluate(evaluator, inner);
}

static struct value node_evaluate(struct evaluator *evaluator, const struct hcl_node *node)
{
    switch (node->kind) {
    case HCL_NUMBER:
        return number_evaluate(evaluator, node);
    case HCL_NAME:
    case HCL_TRAVERSAL:
        return reference_evaluate(evaluator, node);
    case HCL_LIST:
    case HCL_OBJECT:
        return collection_evaluate(evaluator, node);
    case HCL_QUOTED:
    case HCL_HEREDOC:
        return template_evaluate(evaluator, node);
    case HCL_INTERPOLATION:
        return interpolation_evaluate(evaluator, node);
    case HCL_PARENTHESES:
        return hcl_evaluate(evaluator, node->children);
    case HCL_UNARY:
        return unary_evaluate(evaluator, node);
    case HCL_CHAIN:
        return chain_evaluate(evaluator, node);
    case HCL_CALL:
        return call_evaluate(evaluator, node);
    case HCL_CONDITIONAL:
        return conditional_evaluate(evaluator, node);
    case HCL_FOR_LIST:
    case HCL_FOR_OBJECT:
        return for_evaluate(evaluator, node);
    case HCL_FILE:
    case HCL_BLOCK:
    case HCL_ATTRIBUTE:
    case HCL_OPERATOR:
    case HCL_BINDING:
    case HCL_MEMBER:
    case HCL_INDEX:
    case HCL_MEMBER_SPLAT:
    case HCL_FULL_SPLAT:
    case HCL_PARTS:
    case HCL_LITERAL:
    case HCL_IF_DIRECTIVE:
    case HCL_FOR_DIRECTIVE:
        break;
    }
    return evaluator_fail(evaluator, node->span.at, "this is not an expression");
}

struct value hcl_evaluate(struct evaluator *evaluator, const struct hcl_node *node)
{
    size_t cost = evaluator->context.scope ? STEP_COST + node->span.end - node->span.at : 0;

    if (evaluator->depth >= DEPTH_MAX)
        return evaluator_exhaust(evaluator, node->span.at);
    if (!evaluator_spend(evaluator, node->span.at, cost))
        return value_failed(node->span.at);
    evaluator->depth++;

    struct value value = node_evaluate(evaluator, node);
    evaluator->depth--;
    return evaluator->is_exhausted ? value_failed(node->span.at) : value;
}

struct value hcl_evaluate_muted(struct evaluator *evaluator, const struct hcl_node *node)
{
    struct context outer = evaluator->context;

    evaluator->context.is_muted = true;

    struct value value = hcl_evaluate(evaluator, node);
    evaluator->context = outer;
    return value;
}

struct value hcl_evaluate_constant(struct evaluator *evaluator, const struct hcl_node *node,
                                   const char *what)
{
    struct context outer = evaluator->context;

    evaluator->context = (struct context){.constant = what};

    struct value value = hcl_evaluate(evaluator, node);
    evaluator->context = outer;
    return value;
}
