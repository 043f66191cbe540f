/* sched/spec/hcl/eval.h: from an expression to its value.
 *
 * Evaluates literals, lists, objects and templates. A reference that HCL does not own, such as
 * `node.class` or `NOMAD_TASK_DIR`, becomes the string "${...}", to be resolved when a task is
 * placed or started. Every other kind of expression is refused by name. */
#pragma once

#include "sched/spec/hcl/faults.h"
#include "sched/spec/hcl/syntax.h"

struct value {
    enum value_type {
        VALUE_FAILED, /* Its fault has been added. */
        VALUE_NULL,
        VALUE_BOOL,
        VALUE_NUMBER,
        VALUE_STRING,
        VALUE_LIST,
        VALUE_OBJECT,
    } type;
    uint32_t at;
    /* A string, a bool or a number as HCL converts it to a string: "true", "-1.5", never with an
     * exponent. UTF-8. NULL for the other types. */
    const char *text;
    const char *key; /* Of an object's member. Where keys repeat, the last counts. */
    struct value *items;
    size_t n_items;
};

struct evaluator {
    struct arena *arena; /* For the values. */
    struct bytes text;
    struct faults *faults;
};

struct value hcl_evaluate(const struct evaluator *evaluator, const struct hcl_node *node);

/* A node's `word`. */
const char *hcl_word(const struct evaluator *evaluator, const struct hcl_node *node);

/* The text of a block's label. */
const char *hcl_label(const struct evaluator *evaluator, const struct hcl_node *label);

/* "a string", "a list" */
const char *value_type_name(enum value_type type);
