/* sched/spec/hcl/evaluator.h: the state of one evaluation: its faults, its budget and its names.
 *
 * The budget stands for time and memory both, in bytes. What is written out once in the text costs
 * nothing until it is repeated, walked or handed to the job, so no plain text exhausts it. */
#pragma once

#include "sched/spec/hcl/faults.h"
#include "sched/spec/hcl/host.h"
#include "sched/spec/hcl/syntax.h"
#include "sched/spec/hcl/value.h"

#ifndef EVALUATION_BUDGET_MIB
#define EVALUATION_BUDGET_MIB 64
#endif
#define EVALUATION_BUDGET ((size_t)EVALUATION_BUDGET_MIB * 1024 * 1024)

/* A name that a `for` or a `dynamic` block binds. */
struct scope {
    struct bytes name;
    struct value value;
    const struct scope *outer;
};

/* What depends on where an expression stands. */
struct context {
    const struct scope *scope; /* Set exactly while something repeats. */
    bool is_muted; /* A failure is expected, and adds no fault. */
    bool is_trying; /* A failure picks another value. */
    const char *constant; /* If no variable or function may be used: what is being read. */
};

/* Start with the first three, and `host` if there is one. */
struct evaluator {
    struct arena *arena; /* For the values. */
    struct bytes text;
    struct faults *faults;
    const struct hcl_host *host;
    struct declarations *declarations;
    struct context context;
    size_t spent;
    int depth;
    bool is_exhausted; /* From then on everything fails, and adds no fault. */
    bool lacks_declaration; /* A variable or a local was sought in vain. */
    bool is_provisional; /* For want of one, `try` or `can` may have gone the other way. */
};

/* Each adds a fault and returns a failed value. `shown` is an offending value, or NULL. */
__attribute__((format(printf, 3, 4))) struct value
evaluator_fail(struct evaluator *evaluator, uint32_t at, const char *format, ...);
__attribute__((format(printf, 5, 6))) struct value evaluator_fail_as(struct evaluator *evaluator,
                                                                     int code, uint32_t at,
                                                                     const char *shown,
                                                                     const char *format, ...);
struct value evaluator_exhaust(struct evaluator *evaluator, uint32_t at);

/* Whether a fault would be seen, and so is worth the search for a hint. */
bool evaluator_is_heard(const struct evaluator *evaluator);

/* False, with a fault, once the budget is gone. */
bool evaluator_spend(struct evaluator *evaluator, uint32_t at, size_t cost);

/* Appends only what the budget allows. */
bool evaluator_append(struct evaluator *evaluator, uint32_t at, struct text *out,
                      struct bytes bytes);

/* A node's `word`. */
const char *hcl_word(const struct evaluator *evaluator, const struct hcl_node *node);
bool hcl_word_is(const struct evaluator *evaluator, const struct hcl_node *node, const char *word);

/* A name from the text, fit for a message. */
const char *hcl_name_shown(const struct evaluator *evaluator, const char *name);
/* The end of a message: `; did you mean "NAME"?`, or "" if `meant` is NULL. */
const char *hcl_hint(const struct evaluator *evaluator, const char *meant);
