/* fs/fuse/parsing.h: evaluating a spec beside the loop.
 *
 * Even a short text can take some tenths of a second, so all go to libuv's pool. Its four threads
 * also bound the memory that many writers take at once. */
#pragma once

#include "sched/spec/spec.h"

struct call;

/* The latest text of one writer, and what it means. Zeroed means none. */
struct parsing {
    struct arena arena; /* For its owner to release. */
    struct bytes text;
    struct spec_result result;
};

/* Makes `parsing` that of the call's `command.text`, unless it is already, and sets `command.spec`,
 * which is NULL unless it is valid. Nothing else may use `parsing` until `next`. */
void call_parse(struct call *call, struct parsing *parsing,
                void (*next)(struct call *call, int code));
