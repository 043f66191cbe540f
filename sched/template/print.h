/* sched/template/print.h: values as text, in the manner of Go's package fmt. */
#pragma once

#include "sched/template/datum.h"

/* With the verb %v. */
void print_datum(struct work *work, struct text *out, struct datum datum);
/* The same as a string. */
struct datum print_to_string(struct work *work, struct datum datum);
/* With a space between two values if neither is a string, or else `always_spaced`. */
void print_list(struct work *work, struct text *out, struct list values, bool always_spaced);
/* As in Go, a verb that does not fit its value is no failure but shows in the text. */
void print_formatted(struct work *work, struct text *out, struct bytes format, struct list values);
