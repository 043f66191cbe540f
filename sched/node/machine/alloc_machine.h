/* sched/node/machine/alloc_machine.h: one alloc: its tasks together, its health and its deadlines.
 * No I/O, and no clock of its own.
 *
 * Tell it each status that a shim gives, step it, and act on the tasks' `wish` and `is_due`. After
 * a step, its report is a point from which a new machine can take over. */
#pragma once

#include "sched/core/model.h"
#include "sched/node/machine/offer.h"
#include "sched/node/machine/task_machine.h"

struct alloc_machine {
    struct report report; /* Owns its strings. Its tasks, services and events are kept below. */
    struct task_machine *tasks;
    size_t n_tasks;
    struct offer offer;
    struct chronicle events;
    struct random random;
    bool is_batch;
    int64_t awake_since_ms; /* Its first step. */
    int64_t cut_off_at_ms; /* Since when its node has no quorum, or 0. For the caller to set. */
    bool may_move; /* It is in a cluster, where another node could replace it. Likewise. */
    bool is_forsaken; /* That has lasted too long, so it stops as if it had been told to. */
    bool has_news; /* The report has changed. For the caller to clear. */
};

/* Picks up from alloc->seen. */
void alloc_machine_init(struct alloc_machine *machine, const struct alloc *alloc, uint64_t seed);
void alloc_machine_release(struct alloc_machine *machine);

/* Attempts come in order, and each ends before the next. A zeroed status says that one was begun.
 */
void alloc_machine_observe(struct alloc_machine *machine, size_t task, int attempt,
                           const struct attempt_status *status, int64_t now_ms);

/* Work on a first start has begun, and so have the alloc's deadlines. */
void alloc_machine_begin(struct alloc_machine *machine, int64_t now_ms);

/* The result of a check of `offer` that was due. */
void alloc_machine_checked(struct alloc_machine *machine, const struct offered *service,
                           struct check_machine *check, const struct check_result *result,
                           int64_t now_ms);

/* After a replay: the alloc was frozen at that time, whether or not the last report knew. */
void alloc_machine_found_frozen(struct alloc_machine *machine, int64_t frozen_at_ms);

/* Instead of a replay: a batch alloc that has run has no files here. It ends with the next step. */
void alloc_machine_found_gone(struct alloc_machine *machine);

/* Returns when to step again, or TIME_NEVER. Does nothing once the report is final. */
int64_t alloc_machine_step(struct alloc_machine *machine, const struct alloc *alloc,
                           int64_t now_ms);

/* Whether the report is about to be overtaken: a task is starting, stopping or being frozen. */
bool alloc_machine_is_in_passing(const struct alloc_machine *machine);

/* A copy that lives in `arena`. */
struct report alloc_machine_report(const struct alloc_machine *machine, struct arena *arena);

bool report_is_final(const struct report *report);
