/* sched/spec/schema.h: every name of a job file, as one table.
 *
 * Inspecting, decoding, defaults, warnings, loading, diffs and the choice between updating an alloc
 * and replacing it all follow these rows. A key and a default are for ever: stored jobs hold the
 * keys, and leave out the defaults. */
#pragma once

#include <jansson.h>

#include "sched/spec/job.h"

enum field_type {
    FIELD_UNREAD, /* Nobody needs to know what it holds. */
    FIELD_STRING,
    FIELD_BOOL,
    FIELD_INT,
    FIELD_DURATION, /* Nanoseconds in JSON. */
    FIELD_STRINGS,
    FIELD_MAP, /* Of strings; written as a block or as an object. */
    FIELD_OPAQUE, /* A block of any content. */
    FIELD_BLOCK,
    FIELD_BLOCKS,
};

enum fate { FATE_HONOURED, FATE_WARNING, FATE_REFUSED };

enum field_flag {
    REQUIRED = 1 << 0,
    REPLACES = 1 << 1, /* A change replaces allocs; of a block, any change in it. */
    PRINTED = 1 << 2, /* Nomad's JSON has its default even when the file says nothing. */
    UNCONVERTED = 1 << 3, /* Nomad's JSON keeps a number or a bool that stands for a string. */
    SHORTHAND = 1 << 4, /* Another spelling of other fields, which the JSON has instead. */
    COUNTS_ALLOCS = 1 << 5, /* Too large a value is ERANGE. */
    KEYED = 1 << 6, /* Blocks that Nomad's JSON has in an object, by their labels. */
    OF_NUMBERS = 1 << 7, /* A list that holds whole numbers instead of strings. */
    OF_LISTS = 1 << 8, /* A map that holds lists of strings. */
    DROPPED = 1 << 9, /* Its value is no part of the job, as with a Nomad server's own notes. */
    BLANK = 1 << 10, /* Nomad's JSON has "" for its default, and a file may say so too. */
    ANY_CASE = 1 << 11, /* Of its choices. */
    MOVED = 1 << 12, /* Holds blocks of the row above, which Nomad's JSON keeps apart. */
    BY_DRIVER = 1 << 13, /* Its rows are those of the task's driver. */
    IDENTIFIES = 1 << 14, /* Tells a diff which blocks without labels are the same one. */
};

#define JOBS_SERVICE (1U << JOB_SERVICE)
#define JOBS_BATCH (1U << JOB_BATCH | 1U << JOB_SYSBATCH)
#define JOBS_SYSTEM (1U << JOB_SYSTEM | 1U << JOB_SYSBATCH)

struct field {
    const char *name; /* NULL for a member that only Nomad's JSON has. */
    const char *key; /* In Nomad's JSON. */
    enum field_type type;
    unsigned flags;
    const char *fallback; /* The default as a file would spell it; NULL is "", 0 or false. */
    const char *batch_fallback; /* For batch and sysbatch jobs, where it differs. */
    const char *const *choices; /* Up to a NULL, in the order of the enum that they become. */
    const char *unknown_choice; /* The end of the message about any other word, or NULL. */
    int min; /* Of a FIELD_INT. A `max` of 0 is no bound. */
    int max;
    const struct block *block;
    /* In the job types of `fate_in`, or in all if that is 0. A file may spell out the default; for
     * that, a field that is refused in all needs a `fallback`, if only "". */
    enum fate fate;
    unsigned fate_in;
    const char *why; /* The end of a message about the fate. */
};

struct block {
    const struct field *fields;
    size_t n_fields;
    const char *label_key; /* Where its one label goes, or NULL if it takes none. */
    void (*complete)(json_t *object); /* From complete.h, or NULL. */
};

extern const struct block file_block, job_block, group_block, task_block;

/* NULL if there is none. */
const struct field *block_field(const struct block *block, const char *name);

/* The rows of the block `field` in `owner`, which is the JSON of the block around it. */
const struct block *field_block(const struct field *field, const json_t *owner);

/* As a file has it. NULL for a member that only Nomad's JSON has. */
const char *field_name(const struct field *field);

/* Whether it is refused whatever it holds, so that only inspecting a job reads it. */
bool field_is_unread(const struct field *field);

/* Whether it is written with braces and no `=`. A map may be written either way. */
bool field_is_block(const struct field *field);

/* -1 if `word` is none of them. */
int field_choice(const struct field *field, const char *word);
bool field_allows(const struct field *field, const char *word);

enum fate field_fate(const struct field *field, enum job_type type);
