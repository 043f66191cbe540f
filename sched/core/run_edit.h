/* sched/core/run_edit.h: changes to a run's record, which commands and the leader both make. */
#pragma once

#include "sched/core/changes.h"
#include "sched/core/runs.h"

/* Each puts a record for the caller to alter, guarded against the other writer. */
struct run_record *run_record_new(struct changes *changes, const struct model *model,
                                  const struct job *job, const char *name);
struct run_record *run_edit(struct changes *changes, const struct run *run);

/* Also deletes its payload. */
void run_record_end(struct changes *changes, struct run_record *record, enum run_state state);
