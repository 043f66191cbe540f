/* sched/engine/engine.h: joins core, store and node on one libuv loop. All that a front end needs.
 *
 * A front end reads the model and submits commands. Nothing is in the model, is answered or touches
 * a process before it is committed. Everything here runs on the thread of the loop. */
#pragma once

#include <uv.h>

#include "sched/base/error.h"
#include "sched/core/command.h"
#include "sched/core/health.h"
#include "sched/core/model.h"
#include "sched/core/query.h"
#include "sched/core/runs.h"
#include "sched/engine/meters.h"
#include "sched/node/common/logs.h"
#include "sched/spec/diff.h"
#include "sched/spec/spec.h"
#include "store/store.h"

struct engine;

/* Borrowed until the engine is closed. */
struct engine_config {
    const char *state_dir; /* Created if missing. */
    const char *shim_path;
    struct node_facts node; /* What is left NULL or 0 is measured or takes its default. */
    const char *address; /* These three may be NULL, for their defaults. */
    const char *cgroup_parent;
    const char *docker_host;
    unsigned preempt_types; /* A bit, 1 << type, for each job type that may preempt. */
    struct etcd_config etcd; /* Without endpoints, the store is SQLite. */
    bool runs_no_tasks; /* Then this daemon is no node. Only with etcd. */
};

/* Takes the lock of the state folder and loads the store. Touches no process and changes no record,
 * so a front end that then fails to start can close it again with nothing changed. */
int engine_open(uv_loop_t *loop, const struct engine_config *config, struct engine **opened,
                struct error *err);

/* This daemon cannot take part in its cluster any longer, so close the engine. Called once. */
typedef void engine_failed_fn(void *context, const struct error *err);

/* Registers this node, adopts its tasks and begins to schedule. Runs the loop until the node and
 * what became of its tasks are in the model, so call it before serving anything on that loop. */
void engine_start(struct engine *engine, engine_failed_fn *on_failed, void *context);

/* Finishes the commands that were submitted, stops the tasks if `stop_tasks` or if its name has
 * passed to another daemon, releases the engine, and calls `done` with the number of tasks that
 * keep running. Submit nothing after this. */
void engine_close(struct engine *engine, bool stop_tasks,
                  void (*done)(void *context, size_t n_running), void *context);

const struct model *engine_model(const struct engine *engine);
const struct meters *engine_meters(const struct engine *engine);
const char *engine_state_dir(const struct engine *engine); /* Absolute. */
const char *engine_node_name(const struct engine *engine);
bool engine_is_clustered(const struct engine *engine);
int64_t engine_now_ms(void);

/* `err` is NULL once the command is durable and in the model, with its first plan. A refusal has by
 * then been recorded in the model too, unless the store itself is what failed: ENOSPC, EIO, or in a
 * cluster EROFS (it was not applied) and ETIMEDOUT (it may have been). There, any answer takes into
 * account all that any mount was told before the command came. */
typedef void engine_done_fn(void *context, const struct error *err);

/* Borrows `command` and all that it points to until `done`, which is never called from within this
 * function. Commands on one job, or one node, are judged in the order given. */
void engine_submit(struct engine *engine, const struct command *command, engine_done_fn *done,
                   void *context);

/* Why commits fail; NULL once the store works, which the engine keeps trying. */
const struct error *engine_store_fault(const struct engine *engine);

/* Called after each commit has entered the model, and before its command is answered: once for each
 * job that it touched, and once with NULL if it touched anything else. The job may have been
 * removed or purged. The listener may read the model and submit commands. There is one listener. */
typedef void engine_listener_fn(void *context, const char *job_id);
void engine_listen(struct engine *engine, engine_listener_fn *listener, void *context);

/* Appends what registering `spec` would change, stop and place, for the job's `plan` file. */
void engine_preview(const struct engine *engine, const struct job *job, const struct job_spec *spec,
                    struct text *out);
