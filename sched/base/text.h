/* sched/base/text.h: byte strings, and a buffer to build them in. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sched/base/arena.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Borrowed bytes of any value. `data` may be NULL when `length` is 0. */
struct bytes {
    const char *data;
    size_t length;
};

struct pair {
    const char *key;
    const char *value;
};

struct bytes bytes_of(const char *string);
bool bytes_equal(struct bytes a, struct bytes b);
/* From `start` up to `end`, which is at most bytes.length. Empty unless `start` is before it. */
struct bytes bytes_between(struct bytes bytes, size_t start, size_t end);
bool bytes_start_with(struct bytes bytes, struct bytes prefix);
bool bytes_end_with(struct bytes bytes, struct bytes suffix);
/* The first place of `part` at or after `from`, or else bytes.length. */
size_t bytes_search(struct bytes bytes, size_t from, struct bytes part);
int bytes_order(struct bytes a, struct bytes b);
bool bytes_are_utf8(struct bytes bytes);
/* The length of the character at `at`, or 0 where the bytes are not UTF-8. */
size_t utf8_decode(struct bytes bytes, size_t at, uint32_t *code);
/* Without a leading byte order mark, and without blanks and line ends on either side. */
struct bytes bytes_trim(struct bytes bytes);

/* NULL equals only NULL. */
bool string_equal(const char *a, const char *b);
void strings_sort(const char **strings, size_t n_strings);
/* The value of `key`, or NULL. */
const char *pairs_find(const struct pair *pairs, size_t n_pairs, const char *key);
/* "" for one, else "s". */
const char *plural(long long count);

/* A growing buffer on the heap. Zeroed means empty; `data`, once set, ends in a NUL. */
struct text {
    char *data;
    size_t length;
    size_t capacity;
};

void text_append(struct text *text, const char *data, size_t length);
void text_puts(struct text *text, const char *string);
__attribute__((format(printf, 2, 3))) void text_printf(struct text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void text_vprintf(struct text *text, const char *format,
                                                        va_list arguments);
/* Cuts the text, or pads it with zero bytes. */
void text_resize(struct text *text, size_t length);
const char *text_string(const struct text *text); /* Never NULL. */
struct bytes text_bytes(const struct text *text);
void text_release(struct text *text);

#define SCOPED_TEXT __attribute__((cleanup(text_release))) struct text

/* A user's bytes as one line of UTF-8 that is safe on a terminal: control characters and bytes that
 * are not UTF-8 become \n, \t or \xNN. More than `limit` bytes are cut, and end in "...". */
const char *printable(struct arena *arena, struct bytes bytes, size_t limit);
