/* sched/spec/build.h: from the evaluated job to the structs of job.h. Applies defaults and
 * inheritance, and judges nothing. */
#pragma once

#include "sched/spec/view.h"

/* `file` has the shape that the schema describes. The result lives in `arena`. NULL if it names a
 * signal, an operator or a schedule that this release does not know. */
const struct job_spec *job_build(struct arena *arena, json_t *file);

/* The parts that validation looks at. */
void counts_build(struct group_spec *spec, struct view group); /* has_count to count_max. */
int kill_signal_build(struct view task); /* -1 if unknown. */
int template_mode_build(struct view template); /* -1 unless `perms` is in octal. */
struct check_restart check_restart_build(struct view check, struct view service);

/* `task` does not exist for a group's service. A name far too long to be valid is cut. */
const char *service_name_build(struct arena *arena, struct view service, struct view task,
                               struct view group, struct view job);
