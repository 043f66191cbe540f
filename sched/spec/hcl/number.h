/* sched/spec/hcl/number.h: numbers as plain decimal text, with no needless zero: "-1.5", "1500".
 *
 * Sums, differences and products are exact. A quotient has 155 digits, as many as Nomad's. */
#pragma once

#include <stdint.h>

#include "sched/base/text.h"

#define NUMBER_DIGITS_MAX 400

/* From any decimal spelling: "+1.50e3". NULL if it is none, or has an exponent beyond 100. */
const char *number_parse_decimal(struct arena *arena, struct bytes text);

/* The shortest that reads back the same. NULL if it is not finite, or as above. */
const char *number_of_double(struct arena *arena, double real);

/* False if it has a fraction or does not fit. */
bool number_to_integer(const char *number, int64_t *integer);

int number_compare(const char *a, const char *b);

/* `symbol` is one of + - * / %. NULL for a division by zero, and past NUMBER_DIGITS_MAX. Adds
 * the work that it took to `*cost`. */
const char *number_compute(struct arena *arena, const char *a, char symbol, const char *b,
                           size_t *cost);
