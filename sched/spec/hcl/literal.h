/* sched/spec/hcl/literal.h: what the literal parts of a template stand for. */
#pragma once

#include "sched/spec/hcl/syntax.h"

struct template_layout {
    bool has_escapes;
    size_t indent; /* How many blanks each line loses: 0 unless it is `<<-`. */
};

struct template_layout template_measure(struct bytes text, const struct hcl_node *template);

/* Appends a template's part of kind HCL_LITERAL, with its escapes resolved, CRLF as LF, and without
 * the indent and the blanks that a neighbour's `~` strips. */
void literal_append(struct text *out, struct bytes text, const struct template_layout *layout,
                    const struct hcl_node *literal);
