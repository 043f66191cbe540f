/* sched/node/machine/chronicle.h: an alloc's event lines, of which the oldest are dropped. */
#pragma once

#include "sched/core/records.h"

#define CHRONICLE_MAX_BYTES 4096

struct chronicle {
    int64_t offset;
    struct text text;
};

struct chronicle chronicle_resume(struct tail tail);
void chronicle_release(struct chronicle *chronicle);

/* Adds "INSTANT TEXT" as one printable line. */
__attribute__((format(printf, 3, 4))) void chronicle_add(struct chronicle *chronicle, int64_t at_ms,
                                                         const char *format, ...);

/* Good until the next line is added. */
struct tail chronicle_tail(const struct chronicle *chronicle);
