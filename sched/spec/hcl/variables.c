#include "sched/spec/hcl/variables.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sched/base/suggest.h"
#include "sched/spec/hcl/body.h"
#include "sched/spec/hcl/eval.h"
#include "sched/spec/hcl/types.h"

#define MESSAGE_MAX_BYTES 1000

struct declaration {
    const char *name;
    const struct hcl_node *node; /* A `variable` block, or an attribute. */
    const struct assignment *assignment;
    enum { UNTOUCHED, UNDER_WAY, EVALUATED } state;
    struct value value;
};

struct declarations {
    struct names {
        struct declaration *items; /* Sorted by name. */
        size_t count;
    } of[2]; /* Variables, then locals. */
};

bool is_declaration(const struct evaluator *evaluator, const struct hcl_node *item)
{
    return item->kind == HCL_BLOCK &&
           (hcl_word_is(evaluator, item, "variable") || hcl_word_is(evaluator, item, "variables") ||
            hcl_word_is(evaluator, item, "locals"));
}

static int name_compare(const void *name, const void *declaration)
{
    return strcmp(name, ((const struct declaration *)declaration)->name);
}

static int declaration_compare(const void *a, const void *b)
{
    const struct declaration *first = a;
    const struct declaration *second = b;
    int order = strcmp(first->name, second->name);

    return order ? order : first->node->span.at < second->node->span.at ? -1 : 1;
}

static struct names names_of(const struct evaluator *evaluator, bool is_local)
{
    return evaluator->declarations ? evaluator->declarations->of[is_local] : (struct names){0};
}

static struct declaration *names_find(struct names names, const char *name)
{
    if (names.count == 0)
        return NULL;
    return bsearch(name, names.items, names.count, sizeof *names.items, name_compare);
}

static const char *names_hint(struct evaluator *evaluator, struct names names, const char *name)
{
    struct suggestion suggestion = {.word = name};
    const size_t searched_max = 1000;

    if (!evaluator_is_heard(evaluator) || names.count > searched_max ||
        !evaluator_spend(evaluator, 0, names.count * 256))
        return "";
    for (size_t i = 0; i < names.count; i++)
        suggestion_offer(&suggestion, names.items[i].name);
    return hcl_hint(evaluator, suggestion.best);
}

/* Locals are evaluated when they are first needed, so their order does not matter. */
static struct value declaration_value(struct evaluator *evaluator, struct declaration *declaration,
                                      uint32_t at)
{
    struct context outer = evaluator->context;

    if (declaration->state == UNDER_WAY)
        return evaluator_fail(evaluator, at, "local.%s depends on itself",
                              hcl_name_shown(evaluator, declaration->name));
    if (declaration->state == UNTOUCHED) {
        declaration->state = UNDER_WAY;
        evaluator->context = (struct context){0};
        declaration->value = hcl_evaluate(evaluator, declaration->node->children);
        evaluator->context = outer;
        declaration->state = EVALUATED;
    }
    return declaration->value;
}

struct value variable_get(struct evaluator *evaluator, bool is_local, const char *name, uint32_t at)
{
    struct names names = names_of(evaluator, is_local);
    struct declaration *declaration = names_find(names, name);

    if (declaration)
        return declaration_value(evaluator, declaration, at);
    evaluator->lacks_declaration = true;
    return evaluator_fail_as(evaluator, ENOENT, at, NULL, "%s.%s is not declared in %s block%s",
                             is_local ? "local" : "var", hcl_name_shown(evaluator, name),
                             is_local ? "a locals" : "a variable",
                             names_hint(evaluator, names, name));
}

struct value variables_gather(struct evaluator *evaluator, bool is_local, uint32_t at)
{
    struct names names = names_of(evaluator, is_local);
    struct values members = {0};

    /* A later declaration would be part of it. */
    evaluator->is_provisional = true;
    for (size_t i = 0; i < names.count; i++) {
        if (!evaluator_spend(evaluator, at, 256 + strlen(names.items[i].name)))
            return value_failed(at);
        values_put(evaluator->arena, &members, names.items[i].name,
                   declaration_value(evaluator, &names.items[i], at));
    }
    return value_object(evaluator, at, members, SHAPE_MIXED);
}

static void names_add(struct evaluator *evaluator, struct names *names, const char *name,
                      const struct hcl_node *node)
{
    *ARENA_PUSH(evaluator->arena, names->items, names->count) =
        (struct declaration){.name = name, .node = node};
}

static void block_declare(struct evaluator *evaluator, const struct hcl_node *block)
{
    struct names *names = &evaluator->declarations->of[hcl_word_is(evaluator, block, "locals")];

    if (hcl_word_is(evaluator, block, "variable")) {
        if (block->n_labels == 1)
            names_add(evaluator, names, hcl_label(evaluator, block->children), block);
        else
            evaluator_fail(evaluator, block->span.at,
                           "variable takes one label: write variable \"NAME\" { ... }");
        return;
    }
    for (size_t i = 0; i < block->n_children; i++) {
        const struct hcl_node *item = &block->children[i];

        if (item->kind == HCL_ATTRIBUTE)
            names_add(evaluator, names, hcl_word(evaluator, item), item);
        else
            evaluator_fail(evaluator, item->span.at,
                           "%s takes no label, and holds only lines of NAME = VALUE",
                           hcl_word(evaluator, block));
    }
}

static void names_sort(struct evaluator *evaluator, struct names *names)
{
    size_t n_kept = 0;

    if (names->count > 0)
        qsort(names->items, names->count, sizeof *names->items, declaration_compare);
    for (size_t i = 0; i < names->count; i++) {
        const struct declaration *item = &names->items[i];

        if (n_kept > 0 && strcmp(names->items[n_kept - 1].name, item->name) == 0)
            evaluator_fail(evaluator, item->node->span.at, "\"%s\" is declared twice",
                           hcl_name_shown(evaluator, item->name));
        else
            names->items[n_kept++] = *item;
    }
    names->count = n_kept;
}

/* A value from another text has no place in this one. */
static void value_relocate(struct value *value, uint32_t at)
{
    value->at = at;
    for (size_t i = 0; i < value->n_items; i++)
        value_relocate(&value->items[i], at);
}

static struct value text_read(struct evaluator *evaluator, const char *text, const char *what,
                              uint32_t at)
{
    struct faults *faults = arena_alloc(evaluator->arena, 1, sizeof *faults);
    struct evaluator inner = {
        .arena = evaluator->arena, .faults = faults, .spent = evaluator->spent};
    struct value value = value_failed(at);

    faults->arena = evaluator->arena;
    inner.text = bytes_of(arena_printf(evaluator->arena, "value = (%s\n)", text));

    struct hcl_file file = hcl_parse(evaluator->arena, inner.text);
    if (file.progress.state == HCL_WHOLE && file.root.n_children == 1)
        value = hcl_evaluate_constant(&inner, file.root.children->children, "it");
    evaluator->spent = inner.spent;
    if (value.type != VALUE_FAILED)
        return value;
    return evaluator_fail_as(evaluator, EINVAL, at, text,
                             "%s must be written as in HCL, such as true, [\"a\"] or { a = 1 }",
                             what);
}

static struct value assignment_value(struct evaluator *evaluator,
                                     const struct declaration *variable, const struct type *type)
{
    const struct assignment *assignment = variable->assignment;
    uint32_t at = variable->node->span.at;
    const char *what = arena_printf(evaluator->arena, "var.%s from %s",
                                    hcl_name_shown(evaluator, variable->name), assignment->origin);
    struct value value = assignment->value;

    if (assignment->text && !bytes_are_utf8(bytes_of(assignment->text)))
        return evaluator_fail(evaluator, at, "%s is not UTF-8", what);
    if (assignment->text && (!type || type->base == VALUE_STRING || type->base == VALUE_NUMBER))
        value = value_scalar(at, VALUE_STRING, assignment->text);
    else if (assignment->text)
        value = text_read(evaluator, assignment->text, what, at);
    if (!evaluator_spend(evaluator, at, value.size))
        return value_failed(at);
    value_relocate(&value, at);
    return type ? value_cast(evaluator, value, type, what) : value;
}

/* Without a type, a variable has that of its default. */
static struct value variable_evaluate(struct evaluator *evaluator,
                                      const struct declaration *variable)
{
    enum { DEFAULT, TYPE, DESCRIPTION, N_SETTINGS };
    static const char *const names[] = {"default", "type", "description", NULL};
    const struct hcl_node *settings[N_SETTINGS + 1] = {0};
    const struct hcl_node *node = variable->node;
    struct value value = value_failed(node->span.at);
    struct type type = {.base = VALUE_NULL};

    if (node->kind == HCL_ATTRIBUTE)
        settings[DEFAULT] = node->children;
    else if (!body_pick(evaluator, node, names, settings, "validation"))
        return value;
    if (settings[DESCRIPTION])
        value_require(evaluator,
                      hcl_evaluate_constant(evaluator, settings[DESCRIPTION], "a description"),
                      VALUE_STRING, "description");
    if (settings[TYPE])
        type = type_read(evaluator, settings[TYPE]);
    if (settings[DEFAULT])
        value =
            value_cast(evaluator, hcl_evaluate_constant(evaluator, settings[DEFAULT], "a default"),
                       &type, "the default");
    if (variable->assignment && settings[DEFAULT] && !settings[TYPE])
        type = type_of(evaluator, &value);
    if (variable->assignment)
        return assignment_value(evaluator, variable,
                                settings[DEFAULT] || settings[TYPE] ? &type : NULL);
    if (settings[DEFAULT])
        return value;

    const char *name = hcl_name_shown(evaluator, variable->name);
    return evaluator_fail(evaluator, node->span.at,
                          "var.%s has no value; give it a default, or use %s--var %s=VALUE%s", name,
                          evaluator->host ? "" : "jobfs inspect ", name,
                          evaluator->host ? "" : " FILE > spec");
}

static void rule_check(struct evaluator *evaluator, const struct declaration *variable,
                       const struct hcl_node *rule)
{
    enum { CONDITION, MESSAGE, N_SETTINGS };
    static const char *const names[] = {"condition", "error_message", NULL};
    const struct hcl_node *settings[N_SETTINGS + 1] = {0};

    if (!body_pick(evaluator, rule, names, settings, NULL))
        return;
    if (!settings[CONDITION] || !settings[MESSAGE]) {
        evaluator_fail(evaluator, rule->span.at,
                       "this validation needs condition and error_message");
        return;
    }

    struct value condition = value_require(evaluator, hcl_evaluate(evaluator, settings[CONDITION]),
                                           VALUE_BOOL, "condition");
    if (condition.type == VALUE_FAILED || value_is_true(&condition))
        return;

    /* The message is spec text, which only an offline command may show to everyone. */
    const char *message = value_require(evaluator, hcl_evaluate(evaluator, settings[MESSAGE]),
                                        VALUE_STRING, "error_message")
                              .text;
    bool is_quoted = message && evaluator->host;
    evaluator_fail_as(
        evaluator, EINVAL, settings[CONDITION]->span.at, is_quoted ? variable->value.text : message,
        "var.%s fails this validation%s%s", hcl_name_shown(evaluator, variable->name),
        is_quoted ? ": " : "",
        is_quoted ? printable(evaluator->arena, bytes_of(message), MESSAGE_MAX_BYTES) : "");
}

static void variable_validate(struct evaluator *evaluator, const struct declaration *variable)
{
    const struct hcl_node *node = variable->node;

    if (node->kind != HCL_BLOCK || variable->value.type == VALUE_FAILED)
        return;
    for (size_t i = node->n_labels; i < node->n_children; i++)
        if (node->children[i].kind == HCL_BLOCK)
            rule_check(evaluator, variable, &node->children[i]);
}

static void assignment_match(struct evaluator *evaluator, struct names variables,
                             const struct assignment *assignment)
{
    struct declaration *variable = names_find(variables, assignment->name);

    if (variable)
        variable->assignment = assignment;
    else if (!assignment->may_be_unused)
        evaluator_fail_as(evaluator, ENOENT, 0, NULL,
                          "%s sets \"%s\", which this file does not declare%s", assignment->origin,
                          hcl_name_shown(evaluator, assignment->name),
                          names_hint(evaluator, variables, assignment->name));
}

void variables_declare(struct evaluator *evaluator, const struct hcl_node *root,
                       const struct assignment *assignments, size_t n_assignments)
{
    struct declarations *all = arena_alloc(evaluator->arena, 1, sizeof *all);
    struct names *variables = &all->of[0];
    struct names *locals = &all->of[1];

    evaluator->declarations = all;
    for (size_t i = 0; i < root->n_children; i++)
        if (is_declaration(evaluator, &root->children[i]))
            block_declare(evaluator, &root->children[i]);

    /* In the order of the text, where each local mostly needs only those before it. */
    struct names written = *locals;
    written.items =
        arena_copy(evaluator->arena, written.items, written.count, sizeof *written.items);
    names_sort(evaluator, variables);
    names_sort(evaluator, locals);
    for (size_t i = 0; i < n_assignments; i++)
        assignment_match(evaluator, *variables, &assignments[i]);
    for (size_t i = 0; i < variables->count; i++) {
        variables->items[i].value = variable_evaluate(evaluator, &variables->items[i]);
        variables->items[i].state = EVALUATED;
    }
    for (size_t i = 0; i < written.count; i++)
        variable_get(evaluator, true, written.items[i].name, 0);
    for (size_t i = 0; i < variables->count; i++)
        variable_validate(evaluator, &variables->items[i]);
}
