#include "sched/core/brief.h"

#include <sys/param.h>

#include "sched/core/feasible.h"
#include "sched/core/query.h"
#include "sched/core/trouble.h"

static bool assignment_is_plain(const struct assignment *want, const struct intent *intent)
{
    return want->desire == DESIRE_RUN && want->stop_cause == STOP_NONE && !want->is_canary &&
           !want->is_update && !want->restarted_at_ms && want->refresh == REFRESH_NONE &&
           want->uid == intent->directory.uid && want->restart_round >= intent->restart_round;
}

static bool node_keeps(const struct alloc *alloc)
{
    SCOPED_ARENA arena = {0};
    enum node_state state = node_state(alloc->node);

    return (state == NODE_READY || state == NODE_CORDONED) &&
           (alloc->spec->type == JOB_SERVICE ||
            !node_mismatch(&arena, alloc->node, alloc->spec, alloc->group));
}

static enum calm alloc_calm(const struct alloc *alloc)
{
    if (!alloc->group || job_type_is_batch(alloc->spec->type) || alloc_is_gone(alloc) ||
        !assignment_is_plain(alloc->want, alloc->job->intent) || alloc->seen->overdue ||
        (alloc->want->is_migration && !alloc->seen->first_healthy_at_ms) ||
        alloc_is_troubled(alloc) || alloc_is_stale(alloc) || !node_keeps(alloc))
        return CALM_NOT;
    return alloc_is_healthy(alloc) ? CALM_HEALTHY : CALM_STARTING;
}

struct brief brief_of(struct alloc *alloc)
{
    return (struct brief){
        .alloc = alloc,
        .node = alloc->node,
        .group = alloc->group,
        .serial = alloc->want->serial,
        .first_healthy_at_ms = alloc->seen->first_healthy_at_ms,
        .index = alloc->want->index,
        .calm = alloc_calm(alloc),
    };
}

void brief_derive(struct alloc *alloc)
{
    alloc->job->briefs[alloc->brief_index] = brief_of(alloc);
}

/* The capacity is not stored: it is at least the next power of two. */
void brief_add(struct alloc *alloc)
{
    struct job *job = alloc->job;

    if ((job->n_allocs & (job->n_allocs - 1)) == 0)
        job->briefs = heap_resize(job->briefs, MAX(1, 2 * job->n_allocs), sizeof *job->briefs);
    alloc->brief_index = (uint32_t)job->n_allocs++;
    job->briefs[alloc->brief_index] = (struct brief){.alloc = alloc};
}

void brief_remove(const struct alloc *alloc)
{
    struct job *job = alloc->job;
    struct brief *hole = &job->briefs[alloc->brief_index];

    *hole = job->briefs[--job->n_allocs];
    hole->alloc->brief_index = alloc->brief_index;
}
