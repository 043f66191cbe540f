/* sched/base/unicode.h: the characters of UTF-8 text. Independent of the process's locale. */
#pragma once

#include <stdint.h>

#include "sched/base/text.h"

#define CODE_REPLACEMENT 0xfffd

/* The character at `*at`, which moves past it. A byte that is not UTF-8 gives CODE_REPLACEMENT. */
uint32_t code_read(struct bytes text, size_t *at);
void utf8_append(struct text *out, unsigned long code);

/* Half of a pair of UTF-16, and so no character. */
bool code_is_surrogate(uint32_t code);
uint32_t code_lower(uint32_t code);
uint32_t code_upper(uint32_t code);
bool code_is_space(uint32_t code);
/* `class` is one of wctype(3), or "combining". */
bool code_is(uint32_t code, const char *class);
