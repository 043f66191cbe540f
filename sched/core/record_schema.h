/* sched/core/record_schema.h: the records as tables, which copying, encoding and decoding walk.
 *
 * The names here are the store's format. A field that is absent reads as zero, so a new one needs
 * no migration as long as zero means what older releases did. */
#pragma once

#include "sched/core/records.h"

#define ID_NAME_SUFFIX "_name"

enum field_type {
    FIELD_BOOL,
    FIELD_INT,
    FIELD_UINT32,
    FIELD_UID, /* In a cluster, these two have their name beside them, under ID_NAME_SUFFIX. */
    FIELD_GID,
    FIELD_INT64,
    FIELD_ENUM,
    FIELD_STRING,
    FIELD_OPTIONAL_STRING,
    FIELD_BYTES,
    FIELD_STRUCT,
    FIELD_ARRAY,
};

struct field {
    const char *name; /* NULL ends a table. */
    enum field_type type;
    size_t offset;
    size_t count_offset; /* Arrays: where their size_t length is. */
    const struct shape *shape; /* Structs, and the items of arrays. */
    const char *const *words; /* Enums: by value, up to a NULL. */
};

struct shape {
    size_t size;
    const struct field *fields;
};

struct record_type {
    const char *name;
    const struct shape *shape;
    /* For a record that has a member "owner": where that and its uid are. Else both 0. */
    size_t owner_offset;
    size_t owner_uid_offset;
};

extern const struct record_type record_types[N_RECORD_KINDS];
