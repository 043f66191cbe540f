/* sched/template/datum.h: the values of a template. They live in the work's arena. */
#pragma once

#include "sched/template/work.h"

enum datum_kind {
    DATUM_NIL, /* Prints as <no value>. */
    DATUM_BOOL,
    DATUM_INTEGER,
    DATUM_FLOAT,
    DATUM_COMPLEX,
    DATUM_STRING,
    DATUM_ITEM, /* Of a variable: prints as its value, and has .Key and .Value. */
    DATUM_LIST,
    DATUM_COUNTER, /* What `loop` gives: the integers from `from` up to `to`. */
    DATUM_MAP,
    DATUM_RECORD,
};

struct datum {
    enum datum_kind kind;
    union {
        bool truth;
        int64_t integer;
        double real;
        struct {
            double real, imaginary;
        } parts;
        struct bytes string; /* Its data is never NULL, and need not end in a NUL. */
        const struct entry *item;
        struct list {
            const struct datum *items;
            size_t count;
        } list;
        struct {
            int64_t from, to;
        } counter;
        struct map *map;
        struct {
            const struct record_type *type;
            const struct datum *fields;
        } record;
    };
};

struct entry {
    struct datum key; /* A string or an integer. */
    struct datum value;
};

/* As in Go, whoever holds a map sees its changes. */
struct map {
    enum map_kind { MAP_OF_ANY, MAP_OF_STRINGS, MAP_OF_LISTS, MAP_OF_ITEMS, MAP_SCRATCH } kind;
    size_t count;
    struct datum path; /* Of the variable, for MAP_OF_ITEMS. */
    struct map_node *root;
    const struct entry **sorted; /* NULL once a key is added. */
};

struct record_type {
    const char *name;
    const char *const *fields; /* Ends with NULL. */
    const char *printed; /* The field that it prints as, or NULL for all of them. */
};

/* A list under construction. Zeroed means empty. */
struct data {
    struct datum *items;
    size_t count;
};

#define NO_DATUM ((struct datum){.kind = DATUM_NIL})

struct datum datum_bool(bool truth);
struct datum datum_integer(int64_t integer);
struct datum datum_float(double real);
struct datum datum_bytes(struct bytes bytes); /* Borrows. */
struct datum datum_string(const char *string); /* Borrows. NULL gives "". */
struct datum datum_text(struct work *work, const struct text *text); /* Copies. */
struct datum datum_list(struct data data);
struct datum datum_map(struct work *work, enum map_kind kind);
struct datum datum_record(struct work *work, const struct record_type *type,
                          const struct datum *fields); /* Copies. */

bool data_add(struct work *work, struct data *data, struct datum datum);
/* By datum_order. */
void data_sort(struct work *work, struct data data);

/* An item's value; anything else as it is. */
struct datum datum_plain(struct datum datum);
/* For messages: "a string". */
const char *datum_describe(struct datum datum);
bool datum_is_true(struct datum datum);
/* Deeply. Values of two kinds differ. */
bool datum_equal(struct work *work, struct datum a, struct datum b);
/* Of strings and integers. */
int datum_order(struct datum a, struct datum b);
/* What one comparison with it costs. */
size_t datum_weight(struct datum datum);

/* False, and a failure, if a walk has gone so deep into a value that it may contain itself. */
bool datum_may_descend(struct work *work, unsigned depth);

/* These give NULL if there is none. */
const struct datum *record_field(struct datum record, struct bytes name);
struct datum *map_find(struct work *work, const struct map *map, struct datum key);

/* What a missing key reads as. */
struct datum map_zero(struct work *work, const struct map *map);
void map_set(struct work *work, struct map *map, struct datum key, struct datum value);
/* All `count` of them, by key. The array stays as it is when the map grows. */
const struct entry *const *map_entries(struct work *work, struct map *map);
struct datum map_keys(struct work *work, struct map *map);
struct datum map_values(struct work *work, struct map *map);
