/* sched/engine/backup_parts.h: what taking a backup and restoring one share. */
#pragma once

#include "sched/engine/backup.h"

/* The path of the database, or "etcd, under PREFIX". */
const char *backup_store_name(struct arena *arena, const struct engine_config *config);

/* Counts the jobs and nodes. */
void backup_summarize(const struct model *model, struct backup_summary *summary);
