/* sched/template/spelling.h: strings and numbers as Go spells them. */
#pragma once

#include "sched/template/datum.h"

/* Reads what is between the quotes of a literal. False if an escape is wrong. */
bool spelling_unquote(struct text *out, struct bytes body, char quote);
void spelling_quote(struct work *work, struct text *out, struct bytes string, char quote,
                    bool only_ascii);
bool spelling_is_printable(uint32_t code);

/* Base 0 takes the prefixes 0x, 0o, 0b and 0, and underscores. False if it does not fit. */
bool spelling_read_integer(struct bytes text, unsigned base, int64_t *integer);
bool spelling_read_float(struct bytes text, double *real);

/* `verb` is one of e, f and g. A negative `precision` asks for the fewest digits that read back
 * the same. */
void spelling_float(struct work *work, struct text *out, double real, char verb, int precision);
