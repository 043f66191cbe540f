/* sched/core/apply/parts.h: what the parts of model_apply() ask of each other. Private to them.
 *
 * Each *_apply() takes one kind of record in, or deletes it. A record that does not exist has a
 * static stand-in, so that readers need not check. */
#pragma once

#include "sched/core/apply.h"

/* Frees `old` unless it is the stand-in, and returns what takes its place. */
const void *record_replace(const void *old, const struct change *change, const void *stand_in);

/* ---- jobs.c ---- */

extern const struct deployment no_deployment;

int intent_apply(struct model *model, const struct change *change, int64_t revision,
                 struct error *err);
void deployment_apply(struct model *model, const struct change *change, int64_t revision);

/* Keys of several kinds begin with a job's id and a dot. NULL if there is no such job. */
struct job *key_job(const struct model *model, const char *key);

/* Both tell readers that the job has changed; the second also asks for the plans that this needs.
 */
void job_stamp(const struct model *model, struct job *job);
void job_touch(struct model *model, struct job *job);

void job_delete(struct model *model, struct job *job);

/* The part of that which a job and the work of a run have in common. */
void job_free(struct model *model, struct job *job);

/* ---- dependents.c ---- */

/* After the job's intent has changed; and before the job is deleted. */
void dependents_index(struct model *model, struct job *job);
void dependents_drop(struct model *model, struct job *job);

/* Marks the jobs that wait for one of this name. */
void dependents_wake(struct model *model, const char *name);

/* ---- members.c ---- */

void membership_apply(struct model *model, const struct change *change, int64_t revision);
void member_delete(struct model *model, struct member *member);

/* ---- runs.c ---- */

int run_apply(struct model *model, const struct committed_change *committed, struct error *err);

/* After the job's intent was replaced, and before the old one is freed. */
void works_derive(struct model *model, const struct job *job, bool has_new_owner);
void runs_delete(struct model *model, struct job *job);

/* ---- allocs.c ---- */

int assignment_apply(struct model *model, const struct change *change, int64_t revision,
                     struct error *err);
void report_apply(struct model *model, const struct change *change);

/* Adds the alloc to its node's list and totals, or with a `sign` of -1 takes it off again. */
void alloc_account(struct model *model, struct alloc *alloc, int sign);
void alloc_delete(struct model *model, struct alloc *alloc);

/* After the job's intent was replaced. */
void job_link_allocs(struct model *model, struct job *job, bool has_new_owner);

/* ---- nodes.c ---- */

void node_apply(struct model *model, const struct change *change, int64_t revision);
void node_delete(struct model *model, struct node *node);
