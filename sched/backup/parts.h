/* sched/backup/parts.h: what taking a backup and restoring one share. */
#pragma once

#include "sched/backup/backup.h"

/* The path of the database, or "the prefix PREFIX of etcd". */
const char *backup_store_name(struct arena *arena, const struct engine_config *config);

/* Counts the jobs and nodes. */
void backup_summarize(const struct model *model, struct backup_summary *summary);
