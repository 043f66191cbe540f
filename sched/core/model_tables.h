/* sched/core/model_tables.h: the model's private tables. */
#pragma once

#include "sched/core/model.h"

struct namesakes {
    char *name;
    struct job *jobs; /* Through `namesake_next`. */
    UT_hash_handle hh;
};

/* A text record, and the spec record of the same key if there is one. */
struct source {
    char *key;
    struct text_record *text;
    const struct job_spec *spec;
    struct arena spec_arena;
    UT_hash_handle hh;
};
