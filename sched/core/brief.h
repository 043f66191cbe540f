/* sched/core/brief.h: what every plan asks of every alloc, in one array for each job.
 *
 * Nearly all allocs of a large job are calm: they are coming up or healthy, and nothing about them
 * or their node calls for a step. The roster takes their briefs' word for that, and never reads
 * their records. Like a node's totals, a brief is derived anew with each record that it rests on.
 */
#pragma once

#include "sched/core/model.h"

struct brief {
    struct alloc *alloc;
    const struct node *node;
    const struct group_spec *group;
    int64_t serial;
    int64_t first_healthy_at_ms;
    int index;
    /* Only ever of a service or system job, and by the intent that the model has for it. */
    enum calm { CALM_NOT, CALM_STARTING, CALM_HEALTHY } calm;
};

/* For the model. The first two also count job->n_allocs. */
void brief_add(struct alloc *alloc);
void brief_remove(const struct alloc *alloc);
void brief_derive(struct alloc *alloc);

/* What the alloc's brief must be. */
struct brief brief_of(struct alloc *alloc);
