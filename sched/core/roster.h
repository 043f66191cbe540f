/* sched/core/roster.h: a job's allocs, sorted into the slots that its groups want.
 *
 * This is where job types differ: in which slots they want and in what ends a slot. The reconciler
 * and the health report both read a roster, so they cannot disagree. It holds copies of the model's
 * allocs, which the reconciler updates as it plans; but for those in calm slots, which it never
 * alters. */
#pragma once

#include "sched/core/brief.h"
#include "sched/core/feasible.h"
#include "sched/core/query.h"

struct slot {
    const struct node *node; /* For a job that runs once a node; else NULL. */
    int index;
    bool is_wanted;
    /* A service's canary has a slot of its own, beside the one that it will take over. A system
     * job's canary takes its node's only slot. */
    bool is_canary;
    struct alloc **allocs;
    size_t n_allocs;
    /* Set if the slot is wanted, its only alloc is calm and of the version being run, and no pause,
     * verb or canary could touch that. */
    const struct brief *calm;

    /* Derived from `allocs` by slot_refresh(). */
    struct alloc *current; /* The newest that is meant to run. */
    struct alloc *outgoing; /* An older one that runs until `current` is healthy. */
    struct alloc *last; /* The newest in any state. */
    struct alloc *last_failed;
    int n_leaving; /* Stopped, but not yet gone. */
};

/* The slots of one group of the version being run. */
struct crew {
    const struct group_spec *spec;
    struct group_progress *progress;
    int count;
    struct slot *slots; /* By index or node name, and then a service's canary slots. */
    size_t n_slots;
    /* In the same order, those that are not calm and had allocs when the roster was built. All of
     * them, if the group has canaries. Only filling concerns the others. */
    struct slot **busy;
    size_t n_busy;
    struct census mismatches; /* Once a node: why the others have no slot. */
};

struct roster {
    struct arena *arena;
    const struct job *job;
    struct deployment *deployment;
    const struct job_spec *spec; /* Of deployment->version. */
    bool is_batch;
    bool is_per_node;
    struct crew *crews;
    size_t n_crews;
    /* Allocs without a slot: of a group or a node that is no more, of another batch run, or
     * canaries of another rollout. */
    struct alloc **strays;
    size_t n_strays;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the second argument is a name to declare. */
#define EACH_CREW(roster, name) \
    for (struct crew *name = (roster)->crews; name < (roster)->crews + (roster)->n_crews; name++)
#define EACH_SLOT(crew, name) \
    for (struct slot *name = (crew)->slots; name < (crew)->slots + (crew)->n_slots; name++)
#define EACH_BUSY_SLOT(crew, name)                       \
    for (struct slot **at_ = (crew)->busy, *name = NULL; \
         at_ < (crew)->busy + (crew)->n_busy && (name = *at_); at_++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* `deployment` has a progress entry for each group of its version, in the same order. */
struct roster roster_build(struct arena *arena, const struct model *model, const struct job *job,
                           struct deployment *deployment);

void slot_refresh(struct slot *slot);

/* Takes the alloc out of one slot and puts it into another; either may be NULL. */
void slot_move(struct arena *arena, struct slot *from, struct slot *to, struct alloc *alloc);

/* Whether an earlier batch run still has allocs. */
bool roster_has_older_run(const struct roster *roster);

/* Whether the group should run once a node, and no node suits it; or whether that is so of any. */
bool crew_lacks_nodes(const struct roster *roster, const struct crew *crew);
bool roster_lacks_nodes(const struct roster *roster);

/* Whether every group that runs canaries has auto_promote. */
bool roster_promotes_itself(const struct roster *roster);
