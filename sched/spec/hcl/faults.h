/* sched/spec/hcl/faults.h: what is wrong with a text, collected so that all is told at once. */
#pragma once

#include <stdint.h>

#include "sched/base/text.h"

#define FAULTS_MAX 100

struct fault {
    uint32_t at; /* An offset into the text. */
    int code; /* A positive errno; EINVAL from faults_add(). */
    const char *message;
    const char *value; /* Printable, or NULL. */
};

/* Start with `{.arena = arena}`. */
struct faults {
    struct arena *arena;
    struct fault items[FAULTS_MAX]; /* In the order of the text. */
    size_t n_items;
    size_t n_found; /* Also counts repeats, and those that there was no room for. */
    bool has_more;
};

/* `value` may be NULL. A repeat, as of a setting that several groups inherit, is dropped. */
__attribute__((format(printf, 4, 5))) void faults_add(struct faults *faults, uint32_t at,
                                                      const char *value, const char *format, ...);
__attribute__((format(printf, 5, 0))) void faults_vadd(struct faults *faults, int code, uint32_t at,
                                                       const char *value, const char *format,
                                                       va_list arguments);
