/* sched/backup/refill.h: puts the records of a restore into an empty store. Private to this folder.
 *
 * That takes many commits. The first puts an unfinished restore_record, which daemons refuse; each
 * later one is guarded by it, and the last finishes it. Another restore takes that record over, and
 * begins by deleting what is there. */
#pragma once

#include "sched/engine/engine.h"

/* `name` is the store's. `records` keep their order. */
int store_refill(const struct engine_config *config, const char *name,
                 struct restore_record restore, const struct store_record *records,
                 size_t n_records, struct error *err);
