/* Operators and conditionals. As in Nomad, && and || evaluate both their sides. */
#include <string.h>

#include "sched/spec/hcl/eval.h"
#include "sched/spec/hcl/number.h"
#include "sched/spec/hcl/types.h"

struct value value_compute(struct evaluator *evaluator, uint32_t at, const char *a, char symbol,
                           const char *b)
{
    size_t cost = 0;
    const char *number = number_compute(evaluator->arena, a, symbol, b, &cost);

    if (!evaluator_spend(evaluator, at, cost))
        return value_failed(at);
    if (number)
        return value_scalar(at, VALUE_NUMBER, number);
    if ((symbol == '/' || symbol == '%') && strcmp(b, "0") == 0)
        return evaluator_fail(evaluator, at, "this divides by zero");
    return evaluator_fail(evaluator, at, "arithmetic takes and gives at most %d digits",
                          NUMBER_DIGITS_MAX);
}

struct value unary_evaluate(struct evaluator *evaluator, const struct hcl_node *node)
{
    bool is_minus = hcl_word_is(evaluator, node, "-");
    struct value value = value_require(evaluator, hcl_evaluate(evaluator, node->children),
                                       is_minus ? VALUE_NUMBER : VALUE_BOOL,
                                       is_minus ? "what follows -" : "what follows !");

    if (value.type == VALUE_FAILED || !evaluator_spend(evaluator, node->span.at, value.size))
        return value_failed(node->span.at);
    if (!is_minus)
        return value_bool(node->span.at, !value_is_true(&value));
    if (*value.text == '-')
        value.text++;
    else if (strcmp(value.text, "0") != 0)
        value.text = arena_printf(evaluator->arena, "-%s", value.text);
    return value_scalar(node->span.at, VALUE_NUMBER, value.text);
}

static struct value binary_evaluate(struct evaluator *evaluator, struct value a,
                                    const struct hcl_node *symbol, struct value b)
{
    char first = evaluator->text.data[symbol->word.at];
    bool is_long = symbol->word.end - symbol->word.at == 2;
    bool is_logical = first == '&' || first == '|';

    if (first != '=' && first != '!') {
        enum value_type type = is_logical ? VALUE_BOOL : VALUE_NUMBER;
        const char *what = is_logical ? "each side of && and ||" : "each side of this operator";

        if (first == '+' && (a.type == VALUE_STRING || b.type == VALUE_STRING))
            what = "strings are joined as \"${a}${b}\"; each side of +";
        a = value_require(evaluator, a, type, what);
        b = value_require(evaluator, b, type, what);
    }
    if (a.type == VALUE_FAILED || b.type == VALUE_FAILED ||
        !evaluator_spend(evaluator, symbol->span.at, ((size_t)a.size + b.size) / 4))
        return value_failed(a.at);
    if (is_logical)
        return value_bool(a.at, first == '&' ? value_is_true(&a) && value_is_true(&b)
                                             : value_is_true(&a) || value_is_true(&b));
    if (!strchr("=!<>", first))
        return value_compute(evaluator, a.at, a.text, first, b.text);

    int order = value_compare(&a, &b);
    if (first == '=' || first == '!')
        return value_bool(a.at, (order == 0) == (first == '='));
    return value_bool(a.at, order == 0 ? is_long : (order < 0) == (first == '<'));
}

struct value chain_evaluate(struct evaluator *evaluator, const struct hcl_node *node)
{
    struct value value = hcl_evaluate(evaluator, node->children);

    for (size_t i = 1; i < node->n_children; i += 2)
        value = binary_evaluate(evaluator, value, &node->children[i],
                                hcl_evaluate(evaluator, &node->children[i + 1]));
    return value;
}

/* The branch that is not taken may fail, and otherwise has a say in the result's type. */
struct value conditional_evaluate(struct evaluator *evaluator, const struct hcl_node *node)
{
    struct value condition = value_require(evaluator, hcl_evaluate(evaluator, node->children),
                                           VALUE_BOOL, "a condition");

    if (condition.type == VALUE_FAILED)
        return condition;

    bool is_true = value_is_true(&condition);
    struct value taken = hcl_evaluate(evaluator, &node->children[is_true ? 1 : 2]);
    bool was_trying = evaluator->context.is_trying;

    evaluator->context.is_trying = false;

    struct value other = hcl_evaluate_muted(evaluator, &node->children[is_true ? 2 : 1]);
    evaluator->context.is_trying = was_trying;
    if (taken.type == VALUE_FAILED || other.type == VALUE_FAILED)
        return taken;

    struct type types[] = {type_of(evaluator, &taken), type_of(evaluator, &other)};
    struct type common = types_unify(evaluator->arena, types, COUNT_OF(types));
    if (common.base == VALUE_FAILED)
        return evaluator_fail(evaluator, node->span.at,
                              "the two results of this conditional, %s and %s, have no type in "
                              "common",
                              value_type_name(taken.type), value_type_name(other.type));
    return value_cast(evaluator, taken, &common, "the result of this conditional");
}
