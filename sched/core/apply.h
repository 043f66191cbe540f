/* sched/core/apply.h: the one way into the model. */
#pragma once

#include "sched/base/error.h"
#include "sched/core/changes.h"

struct committed_change {
    struct change change;
    int64_t revision;
};

/* Puts changes in an order in which each can be applied: those of one commit, or a whole store. */
void committed_changes_sort(struct committed_change *changes, size_t n_changes);

/* Copies the record in, or deletes it, and marks on the agenda whom that concerns. Fails only on
 * records that contradict each other, which means a damaged store. */
int model_apply(struct model *model, const struct committed_change *committed, struct error *err);

/* Sets model->outage; true if that changes it. */
bool model_note_outage(struct model *model, const char *cause, enum lag lag, int64_t now_ms);

/* The id of the job that the change belongs to, in `arena`; else NULL. For a run that is its
 * launcher. Ask just before applying it. */
const char *change_job_id(struct arena *arena, const struct model *model,
                          const struct change *change);
