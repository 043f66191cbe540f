/* sched/core/preview.h: a dry run of a registration, through the real command and reconciler. */
#pragma once

#include "sched/core/reconcile.h"

/* Appends what registering `spec` would change, stop and place. Commits nothing. */
void job_preview(struct text *out, const struct model *model, const struct job *job,
                 const struct job_spec *spec, const struct reconcile_options *options,
                 int64_t now_ms);
