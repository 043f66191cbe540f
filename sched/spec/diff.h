/* sched/spec/diff.h: what differs between two versions of a job. */
#pragma once

#include "sched/base/text.h"
#include "sched/spec/job.h"

/* Whether an alloc of `old` must be replaced to become one of `new`: a change that Nomad calls
 * destructive. Constraints and datacenters are not judged here, since that takes a node. Cheap
 * enough to call for every alloc. */
bool group_change_is_destructive(const struct group_spec *old, const struct group_spec *new);

/* Appends one line for each field that was added, removed or changed, in the names of the job
 * file, and marks those that replace allocs. `old` is NULL for a job's first version. */
void spec_diff(struct text *out, const struct job_spec *old, const struct job_spec *new);
