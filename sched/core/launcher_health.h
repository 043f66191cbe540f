/* sched/core/launcher_health.h: the health of a periodic or parameterized job. Private to health.c.
 */
#pragma once

#include "sched/core/health.h"
#include "sched/core/remarks.h"

/* All of it but the notes and hints that any job may have. Takes time linear in the runs that have
 * begun and not ended, however many are queued. */
struct health launcher_health(struct arena *arena, const struct model *model, const struct job *job,
                              int64_t now_ms, struct remarks *remarks, int *n_executing);
