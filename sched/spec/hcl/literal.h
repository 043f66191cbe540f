/* sched/spec/hcl/literal.h: what the literals of a parsed text stand for. */
#pragma once

#include "sched/spec/hcl/syntax.h"

/* Plain decimal, exact, with no needless zero: "1.50e3" gives "1500". NULL for a huge exponent. */
const char *number_normalize(struct arena *arena, struct bytes number);

/* How many blanks to remove from the start of each line of a template: 0 unless it is `<<-`. */
size_t template_indent(struct bytes text, const struct hcl_node *template);

/* Appends a template's part of kind HCL_LITERAL, with its escapes resolved, CRLF as LF, and without
 * the indent and the blanks that a neighbour's `~` strips. */
void literal_append(struct text *out, struct bytes text, const struct hcl_node *template,
                    const struct hcl_node *literal, size_t indent);
