/* sched/core/plan/planner.h: a plan in the making, and the few ways to alter an alloc. Private to
 * the reconciler, whose steps are declared at the end.
 *
 * Each function here keeps the changes, the roster and the nodes' totals in step, so that a later
 * step of the same plan sees what earlier ones did. */
#pragma once

#include "sched/base/times.h"
#include "sched/core/reconcile.h"
#include "sched/core/rollout.h"
#include "sched/core/slot.h"
#include "sched/core/tally.h"

/* A node's load, with this plan. */
struct host {
    const struct node *node;
    struct resources capacity;
    struct resources promised; /* Once what is leaving has gone: this decides where allocs go, */
    struct resources in_use; /* and this, when they may start. */
    struct port_table ports;
};

struct planner {
    const struct model *model;
    const struct job *job;
    const struct deployment *stored; /* As the model has it. */
    const struct reconcile_options *options;
    struct changes *changes;
    struct arena *arena;
    int64_t now_ms;
    int64_t leader_since_ms; /* 0 if the clock has been set back to before then. */

    struct rollout rollout;
    struct roster roster;
    struct reminder reminder;
    bool is_cut; /* Some step had to be left to the next plan. */
    bool is_behind_namesake; /* A removed job of the same name still has allocs. */
    bool is_behind_dependency; /* Which holds the whole job's start, not just a new version. */
    bool may_start; /* Not paused, held, or behind any of these or an older run. */
    int64_t last_serial;

    struct host *hosts; /* By the nodes' ranks; see planner_host(). */
    struct placer *placer; /* The last placement's, until anything else changes a load. */
};

/* Ask before each step that alters allocs. Once false, it stays false. */
bool plan_has_room(struct planner *planner);

/* Whether the time has come; if not, the plan asks to be woken then. */
bool plan_is_due(struct planner *planner, int64_t at_ms);

/* The same for giving up a service's alloc whose node is silent. */
bool plan_is_loss_due(struct planner *planner, const struct alloc *alloc);

/* Whether the job is paused, or in the hold that follows a resume. */
bool plan_is_held(struct planner *planner);

struct host *planner_host(struct planner *planner, const struct node *node);

/* The alloc's assignment, to alter: for the leader's bookkeeping, or for its node to act on. */
struct assignment *plan_edit(struct planner *planner, struct alloc *alloc);
struct assignment *plan_instruct(struct planner *planner, struct alloc *alloc);
void plan_order(struct planner *planner, struct alloc *alloc, struct order order);

/* An alloc that only reserves room is deleted instead. `slot` is NULL for a stray, or for a copy of
 * another job's alloc. `note` completes "stopping web.1: ". */
void plan_stop(struct planner *planner, struct slot *slot, struct alloc *alloc,
               enum stop_cause cause, const char *note);
void plan_delete(struct planner *planner, const struct alloc *alloc);

/* Adds an alloc that reserves room on `node`; plan_release() lets it start when it can. */
struct assignment *plan_create(struct planner *planner, const struct crew *crew, struct slot *slot,
                               const struct refill *refill, const struct node *node);
void plan_release(struct planner *planner, struct slot *slot);

/* Tells the node how to judge the alloc's health: by the group's update policy. */
void assignment_set_health(struct assignment *want, const struct group_spec *group);

/* ---- The steps, in order ---- */

/* judge.c: canary phases, deadlines, success and failure. May rebuild the roster. */
void plan_judge_rollout(struct planner *planner);
/* judge_batch.c: instead of that, whether a batch run has ended, and how. */
void plan_judge_batch(struct planner *planner);

/* tend.c: what concerns single allocs: silent nodes, verbs, pauses, and drains that are due. */
void plan_tend(struct planner *planner);

/* converge.c: stops, updates, moves and places the allocs of every group. */
void plan_converge(struct planner *planner);

/* collect.c: bounds the history; and all that is left to do for a removed job. */
void plan_collect(struct planner *planner);
void plan_retire(struct planner *planner);

/* Stops an alloc of a job or run that is over, or gives it up on a silent node. */
void plan_retire_alloc(struct planner *planner, const struct alloc *original, const char *note);

/* run.c: before the steps above. True if the run goes back into the queue instead. */
bool plan_run_requeue(struct planner *planner);

/* run.c: ends a run whose work has, after the steps above; or stops it, instead of them. */
void plan_run_verdict(struct planner *planner);
void plan_run_cancel(struct planner *planner);

/* launch.c: all that there is to do for a launcher, instead of them. */
void plan_launches(struct planner *planner);

/* Deletes a run that is not under way, or all of it but its name. False until that is done. */
bool run_put_away(struct planner *planner, const struct run *run, bool keeps_name);
