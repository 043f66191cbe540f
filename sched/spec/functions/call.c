#include "sched/spec/functions/call.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sched/base/suggest.h"
#include "sched/spec/hcl/eval.h"
#include "sched/spec/hcl/number.h"
#include "sched/spec/hcl/types.h"

#define CALL_COST 256

static const struct function *const families[] = {
    collection_functions, string_functions, format_functions,  number_functions,
    encoding_functions,   digest_functions, pattern_functions, network_functions,
    time_functions,       yaml_functions,   file_functions,
};

bool call_is(const struct call *call, const char *name)
{
    return strcmp(call->name, name) == 0;
}

int64_t call_integer(const struct call *call, size_t index)
{
    return strtoll(call->args[index].text, NULL, 10);
}

bool call_spend(struct call *call, size_t cost)
{
    return evaluator_spend(call->evaluator, call->at, cost);
}

bool call_append(struct call *call, struct text *out, struct bytes bytes)
{
    return evaluator_append(call->evaluator, call->at, out, bytes);
}

struct value call_fail(struct call *call, const char *format, ...)
{
    SCOPED_TEXT message = {0};
    va_list arguments;

    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    return evaluator_fail(call->evaluator, call->at, "%s %s", call->name, text_string(&message));
}

struct value call_string(struct call *call, struct bytes bytes)
{
    if (!call_spend(call, sizeof(struct value) + bytes.length))
        return value_failed(call->at);
    if (bytes.length > 0 && (!bytes_are_utf8(bytes) || memchr(bytes.data, '\0', bytes.length)))
        return call_fail(call, "gives bytes that are not UTF-8 text, or a NUL");
    return value_string(call->arena, call->at, bytes);
}

struct value call_list(struct call *call, struct values items, enum shape shape)
{
    return value_list(call->evaluator, call->at, items, shape);
}

static const struct function *function_find(const char *name, struct suggestion *suggestion)
{
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        for (const struct function *function = families[i]; function->name; function++) {
            if (function->name[0] == name[0] && strcmp(function->name, name) == 0)
                return function;
            if (suggestion)
                suggestion_offer(suggestion, function->name);
        }
    }
    return NULL;
}

/* Not even `try` may hide it: the job would differ from Nomad's without a word. */
static struct value call_refuse(struct call *call, const char *why)
{
    struct context outer = call->evaluator->context;

    call->evaluator->context.is_muted &= !outer.is_trying;
    call_fail(call, "%s", why);
    call->evaluator->context = outer;
    return value_failed(call->at);
}

static struct value unknown_explain(struct call *call)
{
    struct suggestion suggestion = {.word = call->name};

    if (evaluator_is_heard(call->evaluator) && call_spend(call, (size_t)64 * CALL_COST))
        function_find(call->name, &suggestion);
    return evaluator_fail(call->evaluator, call->at, "Nomad has no function \"%s\"%s",
                          hcl_name_shown(call->evaluator, call->name),
                          hcl_hint(call->evaluator, suggestion.best));
}

static struct value argument_convert(struct call *call, struct value value, char letter)
{
    struct evaluator *evaluator = call->evaluator;
    char what[64] = "an argument of ";
    int64_t integer = 0;

    strncat(what, call->name, sizeof what - strlen(what) - 1);
    if (letter == '?')
        return value;
    if (value.type == VALUE_NULL)
        return evaluator_fail(evaluator, value.at, "%s cannot be null", what);
    if (letter == 'a')
        return value;
    value = value_require(evaluator, value,
                          letter == 's'                    ? VALUE_STRING
                          : letter == 'n' || letter == 'i' ? VALUE_NUMBER
                                                           : VALUE_LIST,
                          what);
    if (letter == 'i' && value.text && !number_to_integer(value.text, &integer))
        return evaluator_fail_as(evaluator, EINVAL, value.at, value.text,
                                 "%s must be a whole number of at most 64 bits", what);
    if (!strchr("SLT", letter))
        return value;
    value = value_cast(evaluator, value,
                       COLLECTION_OF(VALUE_LIST, letter == 'T' ? SHAPE_SET : SHAPE_UNIFORM,
                                     letter == 'S' ? VALUE_STRING : VALUE_NULL),
                       what);
    for (size_t i = 0; letter == 'S' && !call_is(call, "compact") && i < value.n_items; i++)
        if (value.items[i].type == VALUE_NULL)
            return evaluator_fail(evaluator, value.at, "%s cannot hold null", what);
    return value;
}

static bool arguments_convert(struct call *call, const struct function *function)
{
    size_t n_letters = strcspn(function->parameters, "*");
    bool repeats = function->parameters[n_letters] == '*';
    size_t n_needed = n_letters - repeats;

    if (call->n_args < n_needed || (!repeats && call->n_args > n_needed)) {
        call_fail(call, "takes %s%zu argument%s", repeats ? "at least " : "", n_needed,
                  plural((long long)n_needed));
        return false;
    }
    for (size_t i = 0; i < call->n_args; i++) {
        struct value *argument = &call->args[i];
        bool is_walked = function->kind != PEEKS || argument->text;

        if (!call_spend(call, is_walked ? (size_t)2 * argument->size : sizeof *argument))
            return false;
        *argument =
            argument_convert(call, *argument, function->parameters[i < n_letters ? i : n_needed]);
        if (argument->type == VALUE_FAILED)
            return false;
    }
    return true;
}

static bool arguments_evaluate(struct call *call, const struct hcl_node *node)
{
    struct values args = {0};
    bool is_sound = true;

    for (size_t i = 0; i < node->n_children; i++) {
        struct value value = hcl_evaluate(call->evaluator, &node->children[i]);
        bool expands = node->has_ellipsis && i + 1 == node->n_children;

        if (expands)
            value = value_require(call->evaluator, value, VALUE_LIST, "what stands before ...");
        else
            values_add(call->arena, &args, value);
        for (size_t j = 0; expands && j < value.n_items && call_spend(call, 2 * sizeof value); j++)
            values_add(call->arena, &args, value.items[j]);
        is_sound &= value.type != VALUE_FAILED;
    }
    call->args = args.items;
    call->n_args = args.count;
    return is_sound;
}

static struct value attempt(struct evaluator *evaluator, const struct hcl_node *node)
{
    struct context outer = evaluator->context;

    evaluator->context.is_trying |= !outer.is_muted;

    struct value value = hcl_evaluate_muted(evaluator, node);
    evaluator->context = outer;
    evaluator->is_provisional |= value.type == VALUE_FAILED && evaluator->lacks_declaration;
    return value;
}

/* try, can and convert take expressions, not values. */
static struct value form_evaluate(struct call *call, const struct hcl_node *node)
{
    size_t n_needed = call_is(call, "convert") ? 2 : 1;

    if (call_is(call, "try")) {
        for (size_t i = 0; i < node->n_children; i++) {
            struct value value = attempt(call->evaluator, &node->children[i]);

            if (value.type != VALUE_FAILED)
                return value;
        }
        return call_fail(call, "has no argument that succeeds");
    }
    if (node->n_children != n_needed)
        return call_fail(call, "takes %zu argument%s", n_needed, plural((long long)n_needed));
    if (call_is(call, "can"))
        return value_bool(call->at, attempt(call->evaluator, node->children).type != VALUE_FAILED);

    struct type type = type_read(call->evaluator, &node->children[1]);
    return value_cast(call->evaluator, hcl_evaluate(call->evaluator, node->children), &type,
                      "what is converted");
}

static struct value call_run(struct call *call, const struct hcl_node *node)
{
    struct evaluator *evaluator = call->evaluator;

    if (evaluator->context.constant)
        return evaluator_fail(evaluator, call->at, "%s cannot call a function; use a local",
                              evaluator->context.constant);
    if (call_is(call, "try") || call_is(call, "can") || call_is(call, "convert"))
        return form_evaluate(call, node);

    const struct function *function = function_find(call->name, NULL);
    if (!function)
        return unknown_explain(call);
    if (!function->run)
        return call_refuse(call, "is not supported by jobfs; pass its result in a variable");
    if (function->kind == NEEDS_HOST && !evaluator->host)
        return call_refuse(call,
                           "works only in the offline commands; use jobfs inspect FILE > spec");
    if (!arguments_evaluate(call, node) || !call_spend(call, CALL_COST) ||
        !arguments_convert(call, function))
        return value_failed(call->at);
    return function->run(call);
}

struct value call_evaluate(struct evaluator *evaluator, const struct hcl_node *node)
{
    struct call call = {evaluator, evaluator->arena, hcl_word(evaluator, node),
                        .at = node->span.at};
    struct value value = call_run(&call, node);

    value.at = call.at;
    return value;
}
