/* sched/spec/hcl/json.h: JSON as values that know their places.
 *
 * Like the parser of HCL, the reader can stop after any byte and go on when more text arrives. */
#pragma once

#include "sched/spec/hcl/evaluator.h"

/* Zeroed means at the start. */
struct json_reader {
    uint32_t at;
    uint32_t token_at;
    enum json_token { JSON_BETWEEN, JSON_IN_WORD, JSON_IN_STRING, JSON_IN_ESCAPE } token;
    enum json_wants { JSON_VALUE, JSON_KEY, JSON_COLON, JSON_COMMA, JSON_END } wants;
    bool may_close;
    int depth;
    bool in_object[HCL_NESTING_MAX + 1];
    const char *fault; /* A constant. */
    uint32_t fault_at;
    struct json_tree *tree; /* Private. */
};

/* `text` begins with what the previous call was given. Builds nothing. */
enum hcl_state json_reader_advance(struct json_reader *reader, struct bytes text);

struct json_text {
    enum hcl_state state;
    struct value value; /* If whole. It can still have failed, for its size. */
    const char *fault; /* Otherwise. */
    uint32_t fault_at;
};

/* Reads `text`, which is the evaluator's own if `at` is NULL. Else every value is placed at `*at`.
 * Only in the evaluator's own text is a key that repeats a fault. */
struct json_text json_text_read(struct evaluator *evaluator, struct bytes text, const uint32_t *at);

/* As Go writes it: compact, and with < > & escaped. False once the budget is gone. */
bool json_text_write(struct evaluator *evaluator, struct text *out, const struct value *value);
