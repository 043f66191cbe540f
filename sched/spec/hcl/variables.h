/* sched/spec/hcl/variables.h: the `variable`, `variables` and `locals` blocks of a file. */
#pragma once

#include "sched/spec/hcl/evaluator.h"

/* A value for a variable, from outside the file. */
struct assignment {
    const char *name;
    const char *origin; /* For messages: "--var", a file's name. */
    bool may_be_unused; /* As in the environment, which serves many files. */
    const char *text; /* Taken as it stands for a string or a number, and else as HCL. */
    struct value value; /* If there is no text. */
};

bool is_declaration(const struct evaluator *evaluator, const struct hcl_node *item);

/* Reads the declarations in `root`, and evaluates and validates them all. The last assignment to a
 * name counts. */
void variables_declare(struct evaluator *evaluator, const struct hcl_node *root,
                       const struct assignment *assignments, size_t n_assignments);

/* `var.NAME` or `local.NAME`. One that is not declared gives a fault with the code ENOENT. */
struct value variable_get(struct evaluator *evaluator, bool is_local, const char *name,
                          uint32_t at);

/* `var` or `local` as an object. */
struct value variables_gather(struct evaluator *evaluator, bool is_local, uint32_t at);
