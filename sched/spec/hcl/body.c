#include "sched/spec/hcl/body.h"

#include <string.h>

#include "sched/base/suggest.h"
#include "sched/spec/hcl/eval.h"
#include "sched/spec/hcl/types.h"

/* What a repeated block or attribute comes to in the job's JSON and structs. */
#define REPEATED_BLOCK_COST 1024
#define REPEATED_ATTRIBUTE_COST 256

static bool item_pick(struct evaluator *evaluator, const struct hcl_node *block,
                      const struct hcl_node *item, const char *const *names,
                      const struct hcl_node **found)
{
    struct suggestion suggestion = {.word = hcl_word(evaluator, item)};

    for (size_t i = 0; item->kind == HCL_ATTRIBUTE && names[i]; i++) {
        if (strcmp(names[i], suggestion.word) != 0)
            continue;
        if (found[i]) {
            evaluator_fail(evaluator, item->span.at, "%s is given twice in this %s", names[i],
                           hcl_word(evaluator, block));
            return false;
        }
        found[i] = item->children;
        return true;
    }
    for (size_t i = 0; item->kind == HCL_ATTRIBUTE && names[i]; i++)
        suggestion_offer(&suggestion, names[i]);
    evaluator_fail(evaluator, item->span.at, "unknown %s \"%s\" in %s%s",
                   item->kind == HCL_BLOCK ? "block" : "attribute",
                   hcl_name_shown(evaluator, suggestion.word), hcl_word(evaluator, block),
                   hcl_hint(evaluator, suggestion.best));
    return false;
}

bool body_pick(struct evaluator *evaluator, const struct hcl_node *block, const char *const *names,
               const struct hcl_node **found, const char *inner)
{
    bool is_sound = true;

    for (size_t i = block->n_labels; i < block->n_children; i++) {
        const struct hcl_node *item = &block->children[i];

        if (!inner || item->kind != HCL_BLOCK || item->n_labels > 0 ||
            !hcl_word_is(evaluator, item, inner))
            is_sound &= item_pick(evaluator, block, item, names, found);
    }
    return is_sound;
}

static bool item_pay(struct evaluator *evaluator, const struct item *item)
{
    size_t cost = item->is_block ? REPEATED_BLOCK_COST : REPEATED_ATTRIBUTE_COST;

    for (size_t i = 0; i < item->labels.count; i++)
        cost += (size_t)4 * item->labels.items[i].size;
    return evaluator_spend(evaluator, item->at,
                           evaluator->context.scope ? cost + 4 * strlen(item->name) : 0);
}

/* NULL unless there is exactly one. */
static const struct hcl_node *content_find(const struct hcl_node *dynamic)
{
    const struct hcl_node *content = NULL;
    size_t n_found = 0;

    for (size_t i = dynamic->n_labels; i < dynamic->n_children; i++) {
        if (dynamic->children[i].kind == HCL_BLOCK) {
            content = &dynamic->children[i];
            n_found++;
        }
    }
    return n_found == 1 ? content : NULL;
}

static bool labels_evaluate(struct evaluator *evaluator, const struct hcl_node *node,
                            struct values *labels)
{
    struct value list = hcl_evaluate(evaluator, node);

    list = value_require(evaluator, list, VALUE_LIST, "labels");
    *labels = (struct values){0};
    for (size_t i = 0; i < list.n_items; i++)
        values_add(evaluator->arena, labels,
                   value_require(evaluator, list.items[i], VALUE_STRING, "a label"));
    return list.type != VALUE_FAILED &&
           value_list(evaluator, list.at, *labels, SHAPE_MIXED).type != VALUE_FAILED;
}

static struct value iterator_value(struct evaluator *evaluator, const struct value *collection,
                                   size_t index)
{
    struct values members = {0};

    values_put(evaluator->arena, &members, "key", value_key(evaluator->arena, collection, index));
    values_put(evaluator->arena, &members, "value", collection->items[index]);
    return value_object(evaluator, collection->at, members, SHAPE_MIXED);
}

/* False after a fault. */
static bool dynamic_expand(struct evaluator *evaluator, const struct hcl_node *node,
                           struct item item, item_visitor *visit, void *context)
{
    enum { FOR_EACH, ITERATOR, LABELS, N_SETTINGS };
    static const char *const names[] = {"for_each", "iterator", "labels", NULL};
    const struct hcl_node *settings[N_SETTINGS + 1] = {0};

    if (!body_pick(evaluator, node, names, settings, "content"))
        return false;
    item.node = content_find(node);
    if (node->n_labels != 1 || !settings[FOR_EACH] || !item.node) {
        evaluator_fail(evaluator, item.at,
                       "write dynamic \"BLOCK\" { ... } with for_each and one content block in it");
        return false;
    }
    if (settings[ITERATOR] && settings[ITERATOR]->kind != HCL_NAME) {
        evaluator_fail(evaluator, settings[ITERATOR]->span.at, "iterator is a name without quotes");
        return false;
    }

    struct value collection = hcl_evaluate(evaluator, settings[FOR_EACH]);
    struct scope scope = {
        .name = bytes_of(settings[ITERATOR] ? hcl_word(evaluator, settings[ITERATOR]) : item.name),
        .outer = evaluator->context.scope,
    };
    bool is_sound = value_is_collection(&collection);

    if (!is_sound && collection.type != VALUE_FAILED)
        evaluator_fail(evaluator, collection.at, "for_each must be a list or an object, not %s",
                       value_type_name(collection.type));
    evaluator->context.scope = &scope;
    for (size_t i = 0; is_sound && i < collection.n_items; i++) {
        scope.value = iterator_value(evaluator, &collection, i);
        is_sound =
            (!settings[LABELS] || labels_evaluate(evaluator, settings[LABELS], &item.labels)) &&
            item_pay(evaluator, &item);
        if (is_sound)
            visit(context, &item);
    }
    evaluator->context.scope = scope.outer;
    return is_sound;
}

static void item_visit(struct evaluator *evaluator, const struct hcl_node *node, bool expands,
                       item_visitor *visit, void *context)
{
    struct item item = {hcl_word(evaluator, node), node->span.at, node->kind == HCL_BLOCK, node,
                        .labels.count = node->n_labels};

    item.labels.items = arena_alloc(evaluator->arena, node->n_labels, sizeof *item.labels.items);
    for (size_t i = 0; i < node->n_labels; i++)
        item.labels.items[i] = value_scalar(node->children[i].span.at, VALUE_STRING,
                                            hcl_label(evaluator, &node->children[i]));
    if (!item_pay(evaluator, &item))
        return;
    if (expands && item.is_block && strcmp(item.name, "dynamic") == 0) {
        item.name = node->n_labels > 0 ? item.labels.items[0].text : "";
        item.labels.count = 0;
        if (dynamic_expand(evaluator, node, item, visit, context))
            return;
        item.node = NULL;
        evaluator->faults->n_found++;
    }
    visit(context, &item);
}

static bool is_worth_going_on(const struct evaluator *evaluator)
{
    return !evaluator->is_exhausted && !evaluator->faults->has_more;
}

static void items_visit(struct evaluator *evaluator, const struct hcl_node *block, bool expands,
                        item_visitor *visit, void *context)
{
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = block->n_labels; i < block->n_children && is_worth_going_on(evaluator); i++)
            if (block->children[i].kind == (pass == 0 ? HCL_ATTRIBUTE : HCL_BLOCK))
                item_visit(evaluator, &block->children[i], expands, visit, context);
}

void body_visit(struct evaluator *evaluator, const struct hcl_node *block, item_visitor *visit,
                void *context)
{
    items_visit(evaluator, block, true, visit, context);
}

void body_visit_unexpanded(struct evaluator *evaluator, const struct hcl_node *block,
                           item_visitor *visit, void *context)
{
    items_visit(evaluator, block, false, visit, context);
}

struct value item_value(struct evaluator *evaluator, const struct item *item)
{
    const struct hcl_node *node = item->node->children;
    struct value value = hcl_evaluate(evaluator, node);
    /* It is copied several times on its way to the store, unless the text is that large too. */
    size_t written = evaluator->context.scope ? 0 : sizeof value * (node->span.end - node->span.at);

    if (value.size > written && !evaluator_spend(evaluator, value.at, 6 * (value.size - written)))
        value = value_failed(value.at);
    /* Its fault may be that of a local, and told long ago. */
    evaluator->faults->n_found += value.type == VALUE_FAILED;
    return value;
}
