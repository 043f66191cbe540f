/* sched/spec/hcl/body.h: the attributes and blocks in a block, with `dynamic` blocks expanded. */
#pragma once

#include "sched/spec/hcl/evaluator.h"

struct item {
    const char *name;
    uint32_t at;
    bool is_block;
    /* An attribute, or the block that holds the contents. NULL for a dynamic block with a fault. */
    const struct hcl_node *node;
    struct values labels; /* Strings. */
};

/* Visits the attributes first, then the blocks in their order. What a dynamic block binds is in
 * scope only during the visit. */
typedef void item_visitor(void *context, const struct item *item);
void body_visit(struct evaluator *evaluator, const struct hcl_node *block, item_visitor *visit,
                void *context);

/* The same, with `dynamic` as a block like any other. */
void body_visit_unexpanded(struct evaluator *evaluator, const struct hcl_node *block,
                           item_visitor *visit, void *context);

/* An attribute's value, paid for so that it may be written out. */
struct value item_value(struct evaluator *evaluator, const struct item *item);

/* Finds the attributes `names`, which end in NULL, in a block whose other items can only be blocks
 * named `inner`, unless that is NULL. `found` gets their expressions, or NULL. False after a fault.
 */
bool body_pick(struct evaluator *evaluator, const struct hcl_node *block, const char *const *names,
               const struct hcl_node **found, const char *inner);
