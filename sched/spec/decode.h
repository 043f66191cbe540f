/* sched/spec/decode.h: from a syntax tree to the job as Nomad's JSON, by the schema. */
#pragma once

#include "sched/spec/source.h"

/* A new reference to `{"Job": ...}`, or to `{}` if there is no job. Judges names, types and the
 * range of each value. What is wrong gets a fault and is left out, so the rest can still be
 * validated. */
json_t *file_decode(struct source *source, const struct hcl_node *root);
