/* sched/core/query.h: small questions about jobs, allocs and nodes. */
#pragma once

#include "sched/core/model.h"

/* NULL if there is none. */
const struct version *intent_version(const struct intent *intent, int number);
const struct secret_file *intent_secret(const struct intent *intent, const char *name);
const struct version *intent_newest(const struct intent *intent);
const struct group_intent *intent_group(const struct intent *intent, const char *name);

/* Time as the job's deadlines count it: without its pauses. */
int64_t intent_clock_ms(const struct intent *intent, int64_t now_ms);

/* Whether the hold that follows a resume still lasts. */
bool intent_is_held(const struct intent *intent, int64_t now_ms);

/* The newest version's; NULL while there is no spec. */
const struct job_spec *job_spec(const struct job *job);

/* The newest alloc that is more than a reservation, or NULL. Its batch run is the last that began.
 */
const struct alloc *job_last_begun(const struct job *job);

/* Whether the job runs that version, or may go back to it without being asked. */
bool job_relies_on_version(const struct job *job, int number);

/* The same, or that it is the goal's version or the newest. */
bool job_may_run_version(const struct job *job, int number);

/* Why a group of it cannot be placed, or NULL. */
const char *job_blocked_reason(const struct job *job);

/* A removed job of the same name that still has allocs, or NULL. */
const struct job *job_predecessor(const struct model *model, const struct job *job);

/* Whether the group has a directory under groups/: it is in the newest version or in the one being
 * run, or there is no spec yet. */
bool job_has_group(const struct job *job, const struct group_intent *group);

/* The group that `count` stands for: the only one of the newest version, or of the one that the job
 * was reverted to. Else NULL. */
const char *job_sole_group(const struct job *job);

/* What the job's `count` file holds; NULL when the job has no such file. */
const struct control_file *job_count_file(const struct job *job);

/* Whether it has no processes and never will again. Until then its resources are taken. */
bool alloc_is_gone(const struct alloc *alloc);
bool alloc_is_healthy(const struct alloc *alloc);
/* Whether it is not gone, nor given up as lost on a silent node. */
bool alloc_is_present(const struct alloc *alloc);

/* Whether it is present and not being stopped; and whether, besides, it has been let run. */
bool alloc_is_live(const struct alloc *alloc);
bool alloc_has_started(const struct alloc *alloc);
/* Whether it was preempted, drained or lost, which is no fault of its version. */
bool alloc_was_taken_away(const struct alloc *alloc);
/* Whether its node is silent, so that its report may be out of date. */
bool alloc_is_unknown(const struct alloc *alloc);
/* Whether it may execute something: it is present, and not known to be held. */
bool alloc_may_execute(const struct alloc *alloc);

/* Its status word: pending, running, frozen, stopping, complete, failed, stopped, lost or unknown.
 */
const char *alloc_word(const struct alloc *alloc);

/* "GROUP.INDEX", or "GROUP.NODE" for a system job. */
const char *alloc_slot_name(struct arena *arena, const struct alloc *alloc);

/* "web.1 (1a2b3c4d)" */
const char *alloc_label(struct arena *arena, const struct alloc *alloc);

/* A slot's newest alloc, and its last failed one or NULL. The two may be the same. A canary that
 * has ended does not hide the alloc that still serves the slot. */
struct slot_link {
    const char *name;
    const struct alloc *newest;
    const struct alloc *failed;
};

/* The slots that are wanted or still in use, by group and index. */
const struct slot_link *job_slot_links(struct arena *arena, const struct job *job, size_t *n_links);

enum node_state { NODE_READY, NODE_CORDONED, NODE_DRAINING, NODE_DRAINED, NODE_DOWN };

enum node_state node_state(const struct node *node);
const char *node_state_word(enum node_state state);

/* The value of "node.datacenter", "attr.KEY", "meta.KEY" and their kin; NULL if the node has none.
 * The result lives in `arena` or in the model. */
const char *node_property(struct arena *arena, const struct node *node, const char *name);

/* All of those, in `arena`. */
const struct pair *node_properties(struct arena *arena, const struct node *node,
                                   size_t *n_properties);

/* Where its ports are reached. */
const char *node_address(const struct node *node);

/* "10.0.0.1:80", "[fd00::1]:80" */
const char *endpoint_format(struct arena *arena, const char *address, int port);

/* Adds `amount` to `total`, `times` times. */
static inline void resources_add(struct resources *total, struct resources amount, int times)
{
    total->cpu_mhz += amount.cpu_mhz * times;
    total->memory_mb += amount.memory_mb * times;
}

/* NULL if `need` fits into `capacity` beside `load`; else "too little memory" or "too little CPU".
 */
const char *resources_shortage(struct resources capacity, struct resources load,
                               struct resources need);
