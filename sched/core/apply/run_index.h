/* sched/core/apply/run_index.h: keeps a job's runs in their lines. Private to this folder. */
#pragma once

#include "sched/core/apply.h"
#include "sched/core/runs.h"

/* Adds the run or replaces its record. Its work is the caller's business. */
struct run *run_index_put(struct job *job, const struct committed_change *committed);
struct run *run_index_find(const struct job *job, const char *key); /* Or NULL. */
void run_index_delete(struct run *run);

/* An intent for the run's work, to be released with free(). It points into the run's record and the
 * launcher's intent, so it must be made again when either is replaced. */
struct intent *run_derive_intent(const struct run *run);
