/* sched/spec/convert.h: from a value to the JSON of a field, with Nomad's weak typing: "3" is a
 * number where one is wanted, and 3 a string. Results are new references. */
#pragma once

#include "sched/spec/source.h"

/* NULL, with a fault, if the value does not fit the field's type, range or choices. Inspecting
 * heeds only the type. */
json_t *value_convert(struct source *source, const struct field *field, const struct value *value);

/* With its own type. A number that JSON would round becomes a string, unless `may_round`. */
json_t *value_json(const struct value *value, bool may_round);
