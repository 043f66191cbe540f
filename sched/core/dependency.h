/* sched/core/dependency.h: depends_on.
 *
 * Dependencies are a gate, not a leash: they hold a job's first start, each new version, a start
 * after a pause that stopped it, and each run of a launcher. What has passed goes on, scales and
 * repairs itself whatever becomes of them. */
#pragma once

#include "sched/core/model.h"

/* Whether the job's goal has yet to pass the gate. Never so for a launcher or a run. */
bool job_is_gated(const struct job *job);

/* NULL if every dependency of the spec holds. Otherwise what is awaited, as in "the job db to be
 * healthy (it is failed)". */
const char *dependencies_unmet(struct arena *arena, const struct model *model,
                               const struct job_spec *spec, int64_t now_ms);

/* The spec whose dependencies count: the goal's. NULL if there is none, or the job is removed. */
const struct job_spec *job_aimed_spec(const struct job *job);
