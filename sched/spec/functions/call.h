/* sched/spec/functions/call.h: the functions of Nomad's job files.
 *
 * A function is a row. Its arguments arrive counted, converted and paid for, so it may spend time
 * and memory in proportion to them; for more than that it pays itself. */
#pragma once

#include "sched/spec/hcl/evaluator.h"

struct call {
    struct evaluator *evaluator;
    struct arena *arena;
    const char *name;
    uint32_t at;
    struct value *args;
    size_t n_args;
};

struct function {
    const char *name;
    /* A letter for each parameter: s string, n number, i integer, S list of strings, L list of one
     * type, T set, l any list, a anything but null, ? anything. A final * lets the last repeat, or
     * be left out. */
    const char *parameters;
    struct value (*run)(struct call *call); /* NULL if it is refused. */
    enum { PURE, PEEKS /* Does not walk its arguments. */, NEEDS_HOST } kind;
};

/* Each ends with a row of zeros. */
extern const struct function collection_functions[], digest_functions[], encoding_functions[],
    file_functions[], format_functions[], network_functions[], number_functions[],
    pattern_functions[], string_functions[], time_functions[], yaml_functions[];

bool call_is(const struct call *call, const char *name);
int64_t call_integer(const struct call *call, size_t index); /* Of a parameter `i`. */
bool call_spend(struct call *call, size_t cost);
bool call_append(struct call *call, struct text *out, struct bytes bytes);

/* The message follows the function's name, and quotes no value. */
__attribute__((format(printf, 2, 3))) struct value call_fail(struct call *call, const char *format,
                                                             ...);

/* A copy. Fails unless it is UTF-8 without a NUL. */
struct value call_string(struct call *call, struct bytes bytes);
struct value call_list(struct call *call, struct values items, enum shape shape);

/* A character includes its accents and modifiers. */
size_t characters_count(struct bytes text);
size_t characters_skip(struct bytes text, size_t at, size_t n_characters);
