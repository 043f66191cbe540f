/* sched/core/plan/place.h: chooses the node for an alloc. Private to the reconciler. */
#pragma once

#include "sched/core/plan/planner.h"

struct placement {
    const struct crew *crew;
    const struct refill *refill;
    const struct node *only; /* These three may be NULL. */
    const struct node *avoid; /* Where the slot just failed. */
    const struct alloc *replaces; /* Counts as gone. */
};

/* The best node with room. Failing that, and if the job may preempt, one where the plan now evicts
 * enough. Failing that NULL, and `obstacles` says what ruled out how many nodes; or the plan is now
 * cut, in the midst of an eviction. The caller must create the alloc on the node that it is given.
 */
const struct node *placement_choose(struct planner *planner, const struct placement *placement,
                                    struct census *obstacles);

/* preempt.c */

struct eviction {
    const struct alloc **victims;
    size_t n_victims; /* 0 if no eviction makes enough room. */
    int top_priority;
    int *n_fellows; /* While they are chosen: for each who may be next, the victims of its group. */
};

/* A host as a placement finds it. */
struct vacancy {
    const struct host *host;
    struct resources load; /* What is promised there, but for */
    const struct assignment *leaving; /* the alloc being replaced. NULL if that is elsewhere. */
};

/* The allocs of other jobs to evict so that the group has its room and its static ports. */
struct eviction eviction_find(struct planner *planner, const struct job_spec *spec,
                              const struct group_spec *group, struct vacancy vacancy);

/* False if the plan was cut before the last victim; the job's next one goes on from there. */
bool eviction_carry_out(struct planner *planner, const struct eviction *eviction);
