/* sched/template/syntax.h: a template as a tree. Functions and variables are already resolved. */
#pragma once

#include "sched/template/datum.h"

/* One word of a command, such as `"text"`, `env`, `$service.Port` or `(len .Tags)`. */
struct term {
    enum { TERM_CONSTANT, TERM_DOT, TERM_VARIABLE, TERM_FUNCTION, TERM_PIPELINE } kind;
    size_t at;
    union {
        struct datum constant;
        size_t slot;
        const struct builtin *function;
        const struct pipeline *pipeline;
    };
    struct bytes fields; /* Those that follow it, as ".a.b". */
    const struct term *next; /* Its first argument, or else the one after itself. */
};

struct stage {
    const struct term *head;
    size_t n_arguments; /* Without the one that is piped in. */
    const struct stage *next;
};

struct pipeline {
    const struct stage *stages;
    size_t slots[2]; /* Of the variables that it sets. */
    size_t n_slots;
};

struct statement {
    enum statement_kind {
        STATEMENT_TEXT,
        STATEMENT_PRINT,
        STATEMENT_IF,
        STATEMENT_WITH,
        STATEMENT_RANGE,
        STATEMENT_TEMPLATE,
        STATEMENT_BREAK,
        STATEMENT_CONTINUE,
    } kind;
    size_t at;
    struct bytes text; /* Or the name of a template. */
    const struct pipeline *pipeline; /* A call of a template may have none. */
    const struct statement *body;
    const struct statement *otherwise;
    const struct statement *next;
};

struct definition {
    const struct statement *body;
    size_t n_slots; /* One for each variable; the first is $. */
};

struct program {
    struct definition main;
    struct definition *definitions;
    size_t n_definitions;
    struct map names; /* To indexes of definitions. */
};

/* Parses work->source, which the tree borrows. */
bool syntax_parse(struct work *work, const struct template_options *options,
                  struct program *program);
