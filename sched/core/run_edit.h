/* sched/core/run_edit.h: changes to a run's record, which commands and the leader both make. */
#pragma once

#include "sched/core/changes.h"
#include "sched/core/runs.h"

/* Each puts a record for the caller to alter, guarded against the other writer. */
struct run_record *run_record_new(struct changes *changes, const struct model *model,
                                  const struct job *job, const char *name);
struct run_record *run_edit(struct changes *changes, const struct run *run);

/* Likewise, with the run ended and its payload deleted. */
struct run_record *run_edit_end(struct changes *changes, const struct run *run,
                                enum run_state state);

/* Higher than that of any run which the job has had. */
int64_t run_next_serial(const struct model *model, const struct job *job);
