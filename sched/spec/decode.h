/* sched/spec/decode.h: from a syntax tree or a JSON text to the job as Nomad's JSON, by the schema.
 */
#pragma once

#include "sched/spec/source.h"

/* A new reference to `{"Job": ...}`, or to `{}` if there is no job. Judges names, types and the
 * range of each value. What is wrong gets a fault and is left out, so the rest can still be
 * validated. */
json_t *file_decode(struct source *source, const struct hcl_node *root);

/* The same from an object of Nomad's JSON, with or without the "Job" around it. */
json_t *json_file_decode(struct source *source, const struct value *root);

/* What both share. */
bool field_refuse_unread(struct source *source, const struct field *field, uint32_t at);
/* A map or the blocks of a driver's config, from an object or a list of objects. NULL after a
 * fault, or if there is nothing in it. */
json_t *config_value_decode(struct source *source, const struct field *field,
                            const struct value *value);
bool field_is_task_config(const struct block *block, const struct field *field);
bool task_config_may_round(const json_t *task); /* Unless it is a command of the node. */
