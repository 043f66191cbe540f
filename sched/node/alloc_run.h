/* sched/node/alloc_run.h: joins one alloc's machine to its shims and its timer. For the runner. */
#pragma once

#include <uv.h>

#include "sched/node/attempt.h"
#include "sched/node/machine/alloc_machine.h"
#include "sched/node/runner.h"

struct alloc_run;

/* What all allocs of a runner share. */
struct run_host {
    uv_loop_t *loop;
    struct spawner *spawner;
    struct transfers *transfers; /* NULL until a check needs it. */
    const struct model *model;
    const char *state_dir;
    struct task_setting setting;
    struct random random;
    size_t n_attempts; /* That have processes. */
    bool is_halting; /* The machines stand still, and each attempt is only waited for. */
    /* Called whenever the answer to alloc_run_is_due() or alloc_run_has_report() may have changed,
     * or an attempt has ended; `owner` is that of alloc_run_open(). It must not close the run. */
    void (*on_change)(void *owner);
};

/* Borrows `host` and `alloc`. Learns what became of the attempts since alloc->seen. */
struct alloc_run *alloc_run_open(struct run_host *host, const struct alloc *alloc, void *owner);

/* Lets go of its shims, which with `kills` are first told to kill their tasks. */
void alloc_run_close(struct alloc_run *run, bool kills);

/* Acts on the alloc as it is now, but starts nothing. */
void alloc_run_step(struct alloc_run *run, const struct alloc *alloc);

/* Starting is left to the runner, which spreads it over turns of the loop. One task or errand
 * a call. */
bool alloc_run_is_due(const struct alloc_run *run);
void alloc_run_start(struct alloc_run *run);

/* Whether it wants a step when a service changes. */
bool alloc_run_watches_services(const struct alloc_run *run);

/* Whether its tasks may have been given secrets or templates. */
bool alloc_run_was_supplied(const struct alloc_run *run);

/* Stops its tasks; for a host that is halting. */
void alloc_run_halt(struct alloc_run *run);

bool alloc_run_has_report(const struct alloc_run *run);
struct report alloc_run_take_report(struct alloc_run *run, struct arena *arena);

/* For the report taken last. Returns whether the alloc's final report is now committed. */
bool alloc_run_settle(struct alloc_run *run, bool committed);
