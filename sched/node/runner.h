/* sched/node/runner.h: makes this host's processes match its allocs, and reports what it sees.
 *
 * Tasks belong to their shims, not to the daemon. What the runner knows can be rebuilt from the
 * last committed report and the attempt folders, so it may be killed at any moment: the next one
 * adopts the same processes, learns the exits that it missed, and starts no attempt twice.
 *
 * Everything here runs on the thread of the loop, and nothing blocks it. */
#pragma once

#include <uv.h>

#include "sched/base/error.h"
#include "sched/core/model.h"
#include "sched/node/errand.h"

struct runner;

/* What tasks need to know of this host, beyond the node's facts. */
struct task_setting {
    const char *cgroup_parent; /* NULL where limits are not enforced. */
    const char *docker_host;
    const char *cgroup_shims; /* Or NULL. */
};

struct runner_config {
    const char *state_dir; /* Absolute. It exists, and the caller holds its lock. */
    const char *shim_path;
    /* Called when runner_take_reports() has something new; perhaps from within any function here.
     */
    void (*on_reports)(void *context);
    void *context;
    struct task_setting setting; /* These two are borrowed. */
    const struct model *model; /* For what templates ask. */
};

int runner_open(uv_loop_t *loop, const struct runner_config *config, struct runner **runner,
                struct error *err);

/* Lets go of the tasks, which keep running. The loop must run once more to release the runner. */
void runner_close(struct runner *runner);

/* Acts on alloc->want. Call it for each alloc of this node at the start, and after each change of
 * its assignment, of its job's secrets, or of whether the node is cut off. The first call picks up
 * from alloc->seen, and has learned what became of earlier attempts when it returns. `alloc` is
 * borrowed until runner_forget(); what it points to changes between turns of the loop. */
void runner_sync(struct runner *runner, const struct alloc *alloc);

/* Whether runner_sync() has begun to act on the alloc. */
bool runner_has_begun(const struct runner *runner, const char *alloc_id);

/* Some service has changed, and with it perhaps a template. */
void runner_note_services(struct runner *runner);

/* The alloc is about to leave the model. Kills what it still runs, and deletes its files. */
void runner_forget(struct runner *runner, const char *alloc_id);

/* Forgets every alloc that has files here and was not given to runner_sync(), and says on stderr
 * how many. */
void runner_sweep(struct runner *runner);

/* The current reports of up to `limit` allocs that have news, in `arena`. Call runner_settle() once
 * they are committed, or could not be, and before taking more. */
size_t runner_take_reports(struct runner *runner, struct arena *arena, size_t limit,
                           const struct report **reports);
void runner_settle(struct runner *runner, bool committed);

/* Asks the container engine about itself; see errand.h. Cancel it before runner_close(). */
struct errand *runner_probe_docker(struct runner *runner, answer_fn *done, void *context);

/* How many tasks have processes. */
size_t runner_count_tasks(const struct runner *runner);

/* Stops every task with its kill signal and timeout, starts no more, and calls `done` when all have
 * gone. Their allocs do not end: the next runner treats them as after a reboot. */
void runner_halt(struct runner *runner, void (*done)(void *context), void *context);
