/* fs/hidden.h: names that were removed although what they stand for stays.
 *
 * Tools that remove or replace a file expect its name to be gone, so it is, for a moment. Times are
 * on any clock that does not jump. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define HIDDEN_MS 2000
#define HIDDEN_FROM_ALL (-1)

/* Zeroed means empty. */
struct hidden {
    struct hidden_name *names;
};

/* `viewer` is a thread's id, or HIDDEN_FROM_ALL. Adding a name again prolongs it. */
void hidden_add(struct hidden *hidden, const char *key, pid_t viewer, int64_t now_ms);
bool hidden_has(const struct hidden *hidden, const char *key, pid_t viewer, int64_t now_ms);

/* Undoes the hiding from all, and from `viewer`. */
void hidden_remove(struct hidden *hidden, const char *key, pid_t viewer);

/* Every key that begins so; "" releases all. */
void hidden_remove_prefix(struct hidden *hidden, const char *prefix);
