/* sched/spec/settings.h: a file of NAME = VALUE that is no job, in HCL or JSON. Pure. */
#pragma once

#include "sched/spec/hcl/evaluator.h"
#include "sched/spec/spec.h"

struct setting {
    const char *name;
    uint32_t at;
    struct value value; /* A constant, which may have failed. A block is an object. */
};

/* May add faults with evaluator_fail(). */
typedef void setting_visitor(void *context, struct evaluator *evaluator,
                             const struct setting *setting);

/* Visits nothing after a syntax error. The result has only a verdict and faults. */
struct spec_result settings_read(struct arena *arena, struct bytes text, setting_visitor *visit,
                                 void *context);

/* A file of variables, which takes no blocks, as an object. It lives in the arena of `faults`. */
struct value var_file_read(struct faults *faults, struct bytes text);
