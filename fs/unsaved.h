/* fs/unsaved.h: refusals that the store could not take, so that `error` can still show them. */
#pragma once

#include <stdint.h>

/* Before an owner, for the faults of watched files, which are shown beside its refusal. */
#define UNSAVED_WATCHED "watched:"

/* Likewise, for why a log on another node could not be read. */
#define UNSAVED_LOGS "logs:"

/* Zeroed means empty. */
struct unsaved {
    struct unsaved_refusal *refusals;
    uint64_t stamp;
};

/* `owner` is a job's id, or TOP_KEY. Each has at most one message. */
void unsaved_set(struct unsaved *unsaved, const char *owner, const char *message);
const char *unsaved_get(const struct unsaved *unsaved, const char *owner); /* Or NULL. */
void unsaved_clear(struct unsaved *unsaved, const char *owner);
void unsaved_release(struct unsaved *unsaved);
