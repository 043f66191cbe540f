/* sched/template/builtin.h: the functions and methods that a template calls.
 *
 * A function is a row. Its arguments arrive counted and converted, and one quick pass over its
 * strings is paid for; for more than that it pays itself. */
#pragma once

#include "sched/template/datum.h"

#define KEPT_PATTERNS_MAX 8

/* What one rendering remembers. */
struct session {
    const struct template_world *world;
    struct map scratch;
    struct map variables; /* By path. */
    struct catalog_answer {
        const struct template_service *instances;
        size_t count;
    } * answers;
    size_t n_answers;
    struct map answer_indexes; /* By the name of the service. */
    struct map queries[2]; /* The answers of `service` and `nomadService`. */
    struct kept_pattern {
        struct bytes source;
        struct regexp *regexp;
    } patterns[KEPT_PATTERNS_MAX];
    size_t n_compiled;
};

struct invocation {
    struct session *session;
    struct work *work;
    const char *name;
    int variant;
    struct datum receiver; /* Of a method. */
    struct datum *args;
    size_t n_args;
};

struct builtin {
    const char *name;
    /* A letter for each parameter: s string, i integer, b bool, l list, m map, a anything, A the
     * same but an item stays one. S, I and F make a string, an integer or a float out of anything,
     * as Sprig does. A final * lets the last repeat or be left out; a final ? only the latter. */
    const char *parameters;
    struct datum (*run)(struct invocation *call); /* NULL for `and` and `or`. */
    int variant; /* Tells rows with one `run` apart. For `and` and `or`, the truth that ends them.
                  */
};

/* Each ends with a row of zeros. */
extern const struct builtin builtins_of_go[], builtins_for_choices[], builtins_for_encodings[],
    builtins_for_environment[], builtins_for_groups[], builtins_for_json[], builtins_for_lists[],
    builtins_for_maps[], builtins_for_numbers[], builtins_for_patterns[], builtins_for_services[],
    builtins_for_strings[], builtins_for_times[], builtins_for_variables[], methods_of_scratch[],
    methods_of_variables[];

/* Fails for a function that is unknown or refused. */
const struct builtin *builtin_find(struct work *work, struct bytes name);
/* NULL if it has none of that name. */
const struct builtin *builtin_find_method(struct datum receiver, struct bytes name);
/* Converts `call->args` in place. */
struct datum builtin_invoke(const struct builtin *builtin, struct invocation *call);

/* Fails. The message follows the function's name, and quotes no value. */
__attribute__((format(printf, 2, 3))) struct datum builtin_fail(struct invocation *call,
                                                                const char *format, ...);
/* As a C string for the world. NULL if it has a NUL, and after a failure. */
const char *builtin_name(struct invocation *call, struct bytes name);

/* Sprig's conversions, which give zero for what is no number. */
int64_t loose_integer(struct work *work, struct datum datum);
double loose_float(struct work *work, struct datum datum);

/* As Go's strings.Split: an empty separator gives the characters. */
struct data pieces_split(struct work *work, struct bytes string, struct bytes separator);
struct bytes spaces_trim(struct work *work, struct bytes string);

void session_release(struct session *session);
