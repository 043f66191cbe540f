/* sched/spec/build.h: from the evaluated job to the structs of job.h. Applies defaults and
 * inheritance, and judges nothing. */
#pragma once

#include "sched/spec/view.h"

/* `file` has the shape that the schema describes. The result lives in `arena`. NULL if it names a
 * signal or an operator that this release does not know. */
const struct job_spec *job_build(struct arena *arena, json_t *file);

/* The parts that validation looks at. */
void counts_build(struct group_spec *spec, struct view group); /* has_count to count_max. */
int kill_signal_build(struct view task); /* 0 if unknown. */
