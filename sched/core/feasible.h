/* sched/core/feasible.h: whether a node may run a group at all, whatever else runs there. */
#pragma once

#include "sched/core/census.h"
#include "sched/core/model.h"

/* NULL if the node's datacenter, pool, drivers, host volumes and properties suit the group.
 * Otherwise what rules it out, as a phrase that quotes no spec value: "the constraint on
 * ${meta.rack}". */
const char *node_mismatch(struct arena *arena, const struct node *node, const struct job_spec *spec,
                          const struct group_spec *group);

/* For a new alloc: node_mismatch(), or else that the node cannot run tasks as the job's users. A
 * user that it has not answered for rules nothing out, so ask nodes_owe_answer() first. */
const char *node_unfitness(struct arena *arena, const struct node *node,
                           const struct intent *intent, const struct job_spec *spec,
                           const struct group_spec *group);

/* Whether a ready node has yet to say if it has the job's owner, or a user that `spec` names. */
bool nodes_owe_answer(const struct model *model, const struct intent *intent,
                      const struct job_spec *spec);

/* The user of its node that the task names, if that is not the job's owner; else NULL. */
const char *task_other_user(const struct intent *intent, const struct task_spec *task);

/* NULL until the node has answered. */
const struct owner_answer *node_users_owner(const struct node_users *users, uint32_t uid);
const struct task_user_answer *node_users_task_user(const struct node_users *users,
                                                    const char *user);

/* NULL if the node is ready for new allocs; otherwise such a phrase. */
const char *node_unreadiness(const struct node *node);

/* An operand of a constraint: a literal, or what the node has for `${...}`, which may be NULL. */
const char *operand_value(struct arena *arena, const struct node *node, const char *operand);

bool node_satisfies(struct arena *arena, const struct node *node,
                    const struct constraint *constraint);

const char *constraint_phrase(struct arena *arena, const struct constraint *constraint);

/* "too little memory rules out 2 nodes; the datacenter rules out 1 node" */
const char *obstacles_format(struct arena *arena, const struct census *obstacles);
