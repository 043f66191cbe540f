#include "sched/spec/hcl/eval.h"

#include <string.h>

#include "sched/spec/hcl/literal.h"

const char *value_type_name(enum value_type type)
{
    static const char *const names[] = {
        [VALUE_FAILED] = "a fault",   [VALUE_NULL] = "null",       [VALUE_BOOL] = "a bool",
        [VALUE_NUMBER] = "a number",  [VALUE_STRING] = "a string", [VALUE_LIST] = "a list",
        [VALUE_OBJECT] = "an object",
    };

    return names[type];
}

static const char *span_string(const struct evaluator *evaluator, struct hcl_span span)
{
    struct bytes bytes = hcl_span_bytes(evaluator->text, span);

    return arena_strndup(evaluator->arena, bytes.data, bytes.length);
}

const char *hcl_word(const struct evaluator *evaluator, const struct hcl_node *node)
{
    return span_string(evaluator, node->word);
}

const char *hcl_label(const struct evaluator *evaluator, const struct hcl_node *label)
{
    return label->kind == HCL_NAME ? hcl_word(evaluator, label)
                                   : hcl_evaluate(evaluator, label).text;
}

static bool word_is(const struct evaluator *evaluator, const struct hcl_node *node,
                    const char *word)
{
    return bytes_equal(hcl_span_bytes(evaluator->text, node->word), bytes_of(word));
}

static struct value scalar(const struct hcl_node *node, enum value_type type, const char *text)
{
    return (struct value){.type = type, .at = node->span.at, .text = text};
}

static struct value fail(const struct evaluator *evaluator, const struct hcl_node *node,
                         const char *message)
{
    faults_add(evaluator->faults, node->span.at, NULL, "%s", message);
    return scalar(node, VALUE_FAILED, NULL);
}

/* `what` is followed by the node's word if `is_named`. */
static struct value refuse(const struct evaluator *evaluator, const struct hcl_node *node,
                           const char *what, bool is_named)
{
    faults_add(evaluator->faults, node->span.at, NULL,
               "%s%s is not supported by jobfs; write the value out", what,
               is_named ? hcl_word(evaluator, node) : "");
    return scalar(node, VALUE_FAILED, NULL);
}

static bool name_is_keyword(const struct evaluator *evaluator, const struct hcl_node *name)
{
    return word_is(evaluator, name, "true") || word_is(evaluator, name, "false") ||
           word_is(evaluator, name, "null");
}

static bool name_is_variable(const struct evaluator *evaluator, const struct hcl_node *name)
{
    return word_is(evaluator, name, "var") || word_is(evaluator, name, "local");
}

static bool step_is_constant(const struct hcl_node *step)
{
    if (step->kind != HCL_INDEX)
        return step->kind == HCL_MEMBER;

    const struct hcl_node *key = step->children;
    return key->kind == HCL_NUMBER ||
           (key->kind == HCL_QUOTED && key->n_children == 1 && key->children->kind == HCL_LITERAL);
}

static bool is_runtime_reference(const struct evaluator *evaluator, const struct hcl_node *node)
{
    if (node->kind == HCL_NAME)
        return !name_is_keyword(evaluator, node) && !name_is_variable(evaluator, node);
    if (node->kind != HCL_TRAVERSAL)
        return false;
    for (size_t i = 1; i < node->n_children; i++)
        if (!step_is_constant(&node->children[i]))
            return false;
    return is_runtime_reference(evaluator, node->children);
}

static struct value reference_evaluate(const struct evaluator *evaluator,
                                       const struct hcl_node *node)
{
    const struct hcl_node *root = node->kind == HCL_NAME ? node : node->children;

    if (is_runtime_reference(evaluator, node)) {
        const char *source = span_string(evaluator, node->span);

        return scalar(node, VALUE_STRING, arena_printf(evaluator->arena, "${%s}", source));
    }
    if (root->kind == HCL_NAME && name_is_variable(evaluator, root))
        return refuse(evaluator, root, "a variable from ", true);
    if (node->kind == HCL_TRAVERSAL)
        return refuse(evaluator, node, "an index, member or splat of a value", false);
    if (word_is(evaluator, node, "null"))
        return scalar(node, VALUE_NULL, NULL);
    return scalar(node, VALUE_BOOL, hcl_word(evaluator, node));
}

static struct value number_evaluate(const struct evaluator *evaluator, const struct hcl_node *node)
{
    struct bytes source = hcl_span_bytes(evaluator->text, node->span);
    const char *number = number_normalize(evaluator->arena, source);

    return number ? scalar(node, VALUE_NUMBER, number)
                  : fail(evaluator, node, "a number's exponent must be from -100 to 100");
}

static struct value unary_evaluate(const struct evaluator *evaluator, const struct hcl_node *node)
{
    if (!word_is(evaluator, node, "-") || node->children->kind != HCL_NUMBER)
        return refuse(evaluator, node, "the operator ", true);

    struct value value = number_evaluate(evaluator, node->children);
    if (value.text && strcmp(value.text, "0") != 0)
        value.text = arena_printf(evaluator->arena, "-%s", value.text);
    value.at = node->span.at;
    return value;
}

/* Fails, saying that it cannot be `role`, unless the value converts to a string. */
static struct value text_evaluate(const struct evaluator *evaluator, const struct hcl_node *node,
                                  const char *role)
{
    struct value value = hcl_evaluate(evaluator, node);

    if (value.text || value.type == VALUE_FAILED)
        return value;
    faults_add(evaluator->faults, value.at, NULL, "%s cannot be %s", value_type_name(value.type),
               role);
    return scalar(node, VALUE_FAILED, NULL);
}

static struct value key_evaluate(const struct evaluator *evaluator, const struct hcl_node *key)
{
    if (key->kind == HCL_NAME)
        return scalar(key, VALUE_STRING, hcl_word(evaluator, key));
    if (key->kind == HCL_TRAVERSAL)
        return fail(evaluator, key, "a key with dots or brackets needs quotes");
    return text_evaluate(evaluator, key, "a key");
}

static struct value collection_evaluate(const struct evaluator *evaluator,
                                        const struct hcl_node *node)
{
    bool is_object = node->kind == HCL_OBJECT;
    struct value value = scalar(node, is_object ? VALUE_OBJECT : VALUE_LIST, NULL);
    const struct hcl_node *child = node->children;

    value.n_items = node->n_children / (is_object ? 2 : 1);
    value.items = arena_alloc(evaluator->arena, value.n_items, sizeof value);
    for (size_t i = 0; i < value.n_items; i++) {
        const char *key = is_object ? key_evaluate(evaluator, child++).text : NULL;

        value.items[i] = hcl_evaluate(evaluator, child++);
        value.items[i].key = key;
        if (value.items[i].type == VALUE_FAILED || (is_object && !key))
            value.type = VALUE_FAILED;
    }
    return value;
}

static struct value template_evaluate(const struct evaluator *evaluator,
                                      const struct hcl_node *node)
{
    size_t indent = template_indent(evaluator->text, node);
    bool has_failed = false;
    SCOPED_TEXT out = {0};

    /* A lone interpolation keeps its value's type. */
    if (node->n_children == 1 && node->children->kind == HCL_INTERPOLATION) {
        struct value value = hcl_evaluate(evaluator, node->children);

        value.at = node->span.at;
        return value;
    }
    for (size_t i = 0; i < node->n_children; i++) {
        const struct hcl_node *part = &node->children[i];

        if (part->kind == HCL_LITERAL) {
            literal_append(&out, evaluator->text, node, part, indent);
            continue;
        }
        const char *text = text_evaluate(evaluator, part, "part of a string").text;
        if (text)
            text_puts(&out, text);
        else
            has_failed = true;
    }
    if (has_failed)
        return scalar(node, VALUE_FAILED, NULL);
    return scalar(node, VALUE_STRING, arena_strdup(evaluator->arena, text_string(&out)));
}

struct value hcl_evaluate(const struct evaluator *evaluator, const struct hcl_node *node)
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
        if (is_runtime_reference(evaluator, node->children))
            return scalar(node, VALUE_STRING, span_string(evaluator, node->span));
        return hcl_evaluate(evaluator, node->children);
    case HCL_PARENTHESES:
        return hcl_evaluate(evaluator, node->children);
    case HCL_UNARY:
        return unary_evaluate(evaluator, node);
    case HCL_CHAIN:
        return refuse(evaluator, &node->children[1], "the operator ", true);
    case HCL_CALL:
        return refuse(evaluator, node, "the function ", true);
    case HCL_CONDITIONAL:
        return refuse(evaluator, node, "a conditional (? :)", false);
    case HCL_FOR_LIST:
    case HCL_FOR_OBJECT:
        return refuse(evaluator, node, "a \"for\" expression", false);
    case HCL_IF_DIRECTIVE:
    case HCL_FOR_DIRECTIVE:
        return refuse(evaluator, node, "the template directive ", true);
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
        break;
    }
    return fail(evaluator, node, "this is not an expression");
}
