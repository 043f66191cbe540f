/* sched/base/arena.h: many allocations, one release. A zeroed arena is empty.
 *
 * Sizes are bounded where input enters, so nothing here fails: exhausted memory aborts. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

struct arena {
    struct arena_block *blocks;
    size_t bytes; /* Taken from the system so far. */
};

/* Zeroed and aligned for any type; never NULL. */
__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t count, size_t size);
__attribute__((returns_nonnull)) void *arena_copy(struct arena *arena, const void *items,
                                                  size_t count, size_t size);
char *arena_strdup(struct arena *arena, const char *string); /* NULL stays NULL. */
char *arena_strndup(struct arena *arena, const char *data, size_t length); /* Adds a NUL. */
/* The three in a row, for a fraction of what arena_printf() costs. */
char *arena_join(struct arena *arena, const char *left, const char *middle, const char *right);
__attribute__((format(printf, 2, 3))) char *arena_printf(struct arena *arena, const char *format,
                                                         ...);
__attribute__((format(printf, 2, 0))) char *arena_vprintf(struct arena *arena, const char *format,
                                                          va_list arguments);

/* Leaves the arena empty and reusable. */
void arena_release(struct arena *arena);

#define SCOPED_ARENA __attribute__((cleanup(arena_release))) struct arena

/* Returns `items`, moved if need be, with room for one more. `items` is NULL or came from here. */
__attribute__((returns_nonnull)) void *arena_grow(struct arena *arena, void *items, size_t count,
                                                  size_t size);

/* Appends to an array that starts as NULL and 0, and grows in no other way. Yields a pointer to the
 * new item: `*ARENA_PUSH(arena, plan->stops, plan->n_stops) = stop`. */
#define ARENA_PUSH(arena, items, count) \
    ((items) = arena_grow((arena), (items), (count), sizeof *(items)), &(items)[(count)++])

/* A copy of any array with `item` added, for one that ARENA_PUSH did not make. Raises `*count`. */
__attribute__((returns_nonnull)) void *arena_append(struct arena *arena, const void *items,
                                                    size_t *count, const void *item, size_t size);

/* calloc, realloc and strdup for what has a lifetime of its own. Release with free(). */
__attribute__((returns_nonnull)) void *heap_alloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *heap_resize(void *items, size_t count, size_t size);
__attribute__((returns_nonnull)) char *heap_strdup(const char *string);
