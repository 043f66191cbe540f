/* sched/core/membership.h: who takes part in a cluster, who leads it, and who has fallen silent.
 *
 * A daemon holds its name by a presence, and the leader its office by another record; both last as
 * long as its lease. What it commits as a node or as the leader is guarded by them, so a daemon
 * that was stopped or cut off can do no harm when it wakes. `self` is the daemon's own presence. */
#pragma once

#include "sched/base/error.h"
#include "sched/core/changes.h"

bool record_kind_is_leased(enum record_kind kind);

bool member_is_present(const struct model *model, const struct presence *self);
bool member_leads(const struct model *model, const struct presence *self);

/* EBUSY if the name is another daemon's, or has allocs that this one cannot answer for. */
int member_check(const struct model *model, const struct presence *self, bool runs_tasks,
                 struct error *err);

/* Adds whatever is missing: its presence, its facts (NULL for an admin host), and its claim to lead
 * if nobody does. The first one founds the cluster, as `cluster_id`. Call member_check() first. */
void member_assert(const struct model *model, const struct presence *self,
                   const struct node_facts *facts, const char *cluster_id, struct changes *changes);

/* Hands over the lead. The presence stays, so that a quick restart goes unnoticed. */
void member_leave(const struct model *model, const struct presence *self, struct changes *changes);

/* Each adds the guards that `changes` need in a cluster. */
void reports_fence(const struct model *model, const struct presence *self, struct changes *changes);
void plan_fence(const struct model *model, struct changes *changes);

/* Whether no daemon answers for the node, and its facts do not say so yet. */
bool node_is_absent(const struct model *model, const struct node *node);

/* For the leader. */
void node_silence(const struct model *model, const struct node *node, struct changes *changes);
