#include "sched/base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Under AddressSanitizer every allocation is a block of its own, so that overruns are seen. */
#ifdef __SANITIZE_ADDRESS__
#define BLOCK_MIN_BYTES 0
#define BLOCK_MAX_BYTES 0
#else
#define BLOCK_MIN_BYTES 1024
#define BLOCK_MAX_BYTES 65536
#endif

#define GROW_MIN_ITEMS 4

struct arena_block {
    struct arena_block *next;
    size_t used;
    size_t size;
    alignas(max_align_t) char data[];
};

static _Noreturn void memory_exhausted(void)
{
    (void)fputs("jobfs: out of memory\n", stderr);
    abort();
}

static size_t size_multiply(size_t count, size_t size)
{
    size_t bytes = 0;

    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        memory_exhausted();
    return bytes;
}

void *heap_alloc(size_t count, size_t size)
{
    size_t bytes = size_multiply(count, size);
    void *memory = calloc(1, bytes ? bytes : 1);

    if (!memory)
        memory_exhausted();
    return memory;
}

void *heap_resize(void *items, size_t count, size_t size)
{
    size_t bytes = size_multiply(count, size);
    void *memory = realloc(items, bytes ? bytes : 1);

    if (!memory)
        memory_exhausted();
    return memory;
}

char *heap_strdup(const char *string)
{
    size_t size = strlen(string) + 1;

    return memcpy(heap_alloc(size, 1), string, size);
}

static struct arena_block *block_add(struct arena *arena, size_t bytes)
{
    size_t size = arena->bytes + BLOCK_MIN_BYTES;

    if (size > BLOCK_MAX_BYTES)
        size = BLOCK_MAX_BYTES;
    if (size < bytes)
        size = bytes;

    struct arena_block *block = heap_resize(NULL, 1, sizeof *block + size);
    *block = (struct arena_block){.next = arena->blocks, .size = size};
    arena->blocks = block;
    arena->bytes += size;
    return block;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    const size_t align = alignof(max_align_t);
    size_t bytes = size_multiply(count, size);
    struct arena_block *block = arena->blocks;

    if (!block || block->used + bytes > block->size)
        block = block_add(arena, bytes);

    char *memory = block->data + block->used;
    block->used += (bytes + align - 1) / align * align;
    return memset(memory, 0, bytes);
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_alloc(arena, count, size);

    if (count > 0)
        memcpy(copy, items, count * size);
    return copy;
}

char *arena_strndup(struct arena *arena, const char *data, size_t length)
{
    char *copy = arena_alloc(arena, length + 1, 1);

    if (length > 0)
        memcpy(copy, data, length);
    return copy;
}

char *arena_strdup(struct arena *arena, const char *string)
{
    return string ? arena_strndup(arena, string, strlen(string)) : NULL;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    char first_try[256];
    va_list again;

    va_copy(again, arguments);
    int length = vsnprintf(first_try, sizeof first_try, format, arguments);
    if (length < 0)
        memory_exhausted();

    char *string = arena_alloc(arena, (size_t)length + 1, 1);
    if ((size_t)length < sizeof first_try)
        memcpy(string, first_try, (size_t)length);
    else
        (void)vsnprintf(string, (size_t)length + 1, format, again);
    va_end(again);
    return string;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *string = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return string;
}

char *arena_join(struct arena *arena, const char *left, const char *middle, const char *right)
{
    char *string = arena_alloc(arena, strlen(left) + strlen(middle) + strlen(right) + 1, 1);

    stpcpy(stpcpy(stpcpy(string, left), middle), right);
    return string;
}

/* The capacity is not stored: it is the next power of two. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t size)
{
    if (!items)
        return arena_alloc(arena, GROW_MIN_ITEMS, size);
    if (count < GROW_MIN_ITEMS || (count & (count - 1)) != 0)
        return items;
    return memcpy(arena_alloc(arena, count * 2, size), items, count * size);
}

void *arena_append(struct arena *arena, const void *items, size_t *count, const void *item,
                   size_t size)
{
    char *copy = arena_alloc(arena, *count + 1, size);

    if (*count > 0)
        memcpy(copy, items, *count * size);
    memcpy(copy + *count * size, item, size);
    ++*count;
    return copy;
}

void arena_release(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;

        arena->blocks = block->next;
        free(block);
    }
    arena->bytes = 0;
}
