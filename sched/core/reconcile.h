/* sched/core/reconcile.h: what must change for a job to match its intent. One reconciler for every
 * job type, on one host or many.
 *
 * It is level-triggered: it compares what is wanted with what is there, and remembers nothing but
 * what it commits. Equal arguments give equal plans. Only one plan that changes allocs or runs may
 * be in flight at a time, since each takes for granted the room that the model shows. */
#pragma once

#include "sched/core/agenda.h"
#include "sched/core/changes.h"

/* In a cluster each new alloc adds a guard, and a transaction takes only so many of those. */
#define PLAN_CHANGES_DEFAULT 96

struct reconcile_options {
    unsigned preempt_types; /* A bit, 1 << type, for each job type that may preempt. */
    int64_t leader_since_ms; /* A deadline that passed while nobody led starts again. */
    size_t max_changes; /* With guards, about where a plan is cut. Each piece is safe alone. */
};

/* Adds the job's next steps to `changes`, guarded by its intent. If `changes` already holds a
 * command's, the plan builds on that command's intent. Ask again after each plan that is committed;
 * after an empty one, not before the reminder says so or the job is marked. */
struct reminder job_reconcile(const struct model *model, const struct job *job,
                              const struct reconcile_options *options, struct changes *changes);
