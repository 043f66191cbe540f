/* sched/spec/hcl/types.h: HCL's types, and conversion between them. */
#pragma once

#include "sched/spec/hcl/evaluator.h"

struct type {
    enum value_type base; /* VALUE_NULL stands for `any`, and VALUE_FAILED for no type. */
    enum shape shape;
    const char *key; /* Of an object's member. */
    const struct type *items; /* One for each item if it is mixed, else one for all. */
    size_t n_items;
    bool awaits_string; /* While unifying: a number and a bool, which only a string can join. */
};

#define TYPE_OF(base_) (&(const struct type){.base = (base_)})
#define COLLECTION_OF(base_, shape_, item) \
    (&(const struct type){(base_), (shape_), .items = TYPE_OF(item), .n_items = 1})

/* Reads `list(object({ name = string }))` and the like. */
struct type type_read(struct evaluator *evaluator, const struct hcl_node *node);

struct type type_of(struct evaluator *evaluator, const struct value *value);

/* The type that all convert to, if there is one. */
struct type types_unify(struct arena *arena, const struct type *types, size_t n_types);

/* Null converts to every type. A fault reads "`what` must be a number, not a list". */
struct value value_cast(struct evaluator *evaluator, struct value value, const struct type *type,
                        const char *what);

/* The same for a value that cannot be null. Leaves the items of a list as they are. */
struct value value_require(struct evaluator *evaluator, struct value value, enum value_type type,
                           const char *what);
