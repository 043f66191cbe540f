/* sched/spec/hcl/eval.h: from an expression to its value.
 *
 * A reference that HCL does not own, such as `node.class` or `NOMAD_TASK_DIR`, becomes the string
 * "${...}", to be resolved when a task is placed or started. */
#pragma once

#include "sched/spec/hcl/evaluator.h"

struct value hcl_evaluate(struct evaluator *evaluator, const struct hcl_node *node);

/* The same, but a failure adds no fault. */
struct value hcl_evaluate_muted(struct evaluator *evaluator, const struct hcl_node *node);

/* The same without variables and functions. `what` names it in a fault: "a default". */
struct value hcl_evaluate_constant(struct evaluator *evaluator, const struct hcl_node *node,
                                   const char *what);

/* The text of a block's label. */
const char *hcl_label(struct evaluator *evaluator, const struct hcl_node *label);

/* The kinds of expression that have files of their own. */
struct value reference_evaluate(struct evaluator *evaluator, const struct hcl_node *node);
bool reference_is_for_runtime(const struct evaluator *evaluator, const struct hcl_node *node);
struct value unary_evaluate(struct evaluator *evaluator, const struct hcl_node *node);
struct value chain_evaluate(struct evaluator *evaluator, const struct hcl_node *node);
struct value conditional_evaluate(struct evaluator *evaluator, const struct hcl_node *node);
struct value call_evaluate(struct evaluator *evaluator, const struct hcl_node *node);

/* `collection[key]` and `a + b`, which functions need too. */
struct value value_index(struct evaluator *evaluator, const struct value *collection,
                         struct value key);
struct value value_compute(struct evaluator *evaluator, uint32_t at, const char *a, char symbol,
                           const char *b);
