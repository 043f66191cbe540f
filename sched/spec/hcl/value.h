/* sched/spec/hcl/value.h: what expressions yield.
 *
 * Values are immutable and share their parts, so a small one in memory can be huge when written
 * out. `size` tells which, and whoever walks a value pays that much from the evaluator's budget. */
#pragma once

#include <stdint.h>

#include "sched/base/text.h"

struct evaluator;

enum value_type {
    VALUE_FAILED, /* Its fault has been added, unless faults are muted. */
    VALUE_NULL,
    VALUE_BOOL,
    VALUE_NUMBER,
    VALUE_STRING,
    VALUE_LIST,
    VALUE_OBJECT,
};

enum shape {
    SHAPE_MIXED, /* HCL's tuple or object. */
    SHAPE_UNIFORM, /* Its list or map, which never equals a mixed one. */
    SHAPE_SET, /* Sorted, without repeats. */
};

struct value {
    uint8_t type; /* enum value_type */
    uint8_t shape; /* enum shape */
    uint8_t depth;
    uint32_t at;
    uint32_t size; /* In bytes, with every shared part counted each time. */
    uint32_t n_items;
    /* A string, a bool or a number as HCL converts it to a string: "true", "-1.5", never with an
     * exponent. UTF-8. NULL for the other types. */
    const char *text;
    const char *key; /* Of an object's member. Members are sorted by key. */
    struct value *items;
};

/* A list or an object that is being built. Zeroed means empty. */
struct values {
    struct value *items;
    size_t count;
};

struct value value_scalar(uint32_t at, enum value_type type, const char *text); /* Borrows it. */
struct value value_failed(uint32_t at);
struct value value_bool(uint32_t at, bool truth);
struct value value_integer(struct arena *arena, uint32_t at, int64_t integer);
struct value value_string(struct arena *arena, uint32_t at, struct bytes bytes); /* Copies them. */

void values_add(struct arena *arena, struct values *values, struct value value);
void values_put(struct arena *arena, struct values *values, const char *key, struct value value);

/* Both take the items, and fail if one of them has, or if the whole is too large or too deep. Where
 * keys repeat, the last counts. */
struct value value_list(struct evaluator *evaluator, uint32_t at, struct values items,
                        enum shape shape);
struct value value_object(struct evaluator *evaluator, uint32_t at, struct values members,
                          enum shape shape);

/* An object as a text writes it out, where each key that repeats adds a fault. */
struct value value_written_object(struct evaluator *evaluator, uint32_t at, struct values members);

/* Pointers to the items, sorted by `compare`, and in their own order where that ties. */
const struct value **values_sort(struct arena *arena, struct values values,
                                 int (*compare)(const struct value *, const struct value *));

struct values value_items(const struct value *value);
const struct value *value_member(const struct value *object, const char *key); /* Or NULL. */
/* What `for` binds beside the item: its name, its index, or in a set the item itself. */
struct value value_key(struct arena *arena, const struct value *collection, size_t index);
bool value_is_true(const struct value *value);
bool value_is_collection(const struct value *value);

/* A total order, in which 0 means equal as `==` has it. */
int value_compare(const struct value *a, const struct value *b);
int value_compare_keys(const struct value *a, const struct value *b);

/* "a string", "a list" */
const char *value_type_name(enum value_type type);
