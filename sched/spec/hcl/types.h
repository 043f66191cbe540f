/* sched/spec/hcl/types.h: HCL's types, and conversion between them. */
#pragma once

#include "sched/spec/hcl/evaluator.h"

struct type {
    enum value_type base; /* VALUE_NULL stands for `any`, and VALUE_FAILED for no type. */
    enum shape shape;
    const char *key; /* Of an object's member. */
    const struct type *items; /* One for each item if it is mixed, else one for all. */
    size_t n_items;
};

#define TYPE_OF(base_) (&(const struct type){.base = (base_)})
#define COLLECTION_OF(base_, shape_, item) \
    (&(const struct type){(base_), (shape_), NULL, TYPE_OF(item), 1})

/* Reads `list(object({ name = string }))` and the like. */
struct type type_read(struct evaluator *evaluator, const struct hcl_node *node);

struct type type_of(struct evaluator *evaluator, const struct value *value);

/* The type that both convert to, if there is one. */
struct type type_unify(struct arena *arena, const struct type *a, const struct type *b);

/* Null converts to every type. A fault reads "`what` must be a number, not a list". */
struct value value_cast(struct evaluator *evaluator, struct value value, const struct type *type,
                        const char *what);

/* The same for a string, a number or a bool that cannot be null. */
struct value value_require(struct evaluator *evaluator, struct value value, enum value_type type,
                           const char *what);
