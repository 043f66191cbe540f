/* The engine's life: opening, starting and closing. */
#include "sched/engine/engine.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "sched/calendar/tzdata.h"
#include "sched/core/preview.h"
#include "sched/engine/internal.h"
#include "sched/node/allocs_folder.h"
#include "sched/node/common/cgroup_parent.h"

#define REPLICA_NAME "replica"

int64_t engine_now_ms(void)
{
    return host_wall_ms();
}

static void engine_free(struct engine *engine)
{
    if (engine->runner)
        runner_close(engine->runner);
    if (engine->store)
        store_close(engine->store);
    owners_close(engine->owners);
    if (engine->lock_fd >= 0)
        close(engine->lock_fd);
    model_free(engine->model);
    meters_release(&engine->meters);
    arena_release(&engine->scout.arena);
    arena_release(&engine->cluster.arena);
    free(engine->cluster.losing_job_id);
    arena_release(&engine->arena);
    free(engine);
}

/* ---- Opening ---- */

static int engine_open_store(struct engine *engine, struct error *err)
{
    const char *path = arena_printf(&engine->arena, "%s/%s", engine->state_dir,
                                    engine_is_clustered(engine) ? REPLICA_NAME : DATABASE_NAME);
    const struct store_owner owner = {engine_feed, cluster_on_touch, engine};

    engine->etcd.replica_path = engine->runs_no_tasks ? NULL : path;
    if (engine_is_clustered(engine))
        engine->owners = owners_open(engine);

    int rc = engine_is_clustered(engine)
                 ? store_open_etcd(engine->loop, &engine->etcd, &owner, &engine->store, err)
                 : store_open_sqlite(engine->loop, path, engine_feed, engine, &engine->store, err);
    if (rc < 0 && engine->failure.code == EBUSY) /* The store would call that damage. */
        return error_set(err, EBUSY, "%s", engine->failure.message);
    return rc;
}

static void runner_has_reports(void *context)
{
    struct engine *engine = context;

    engine->has_reports = true;
    engine->has_unsent_news |= engine->store_fault.code != 0;
    engine_wake(engine);
}

static int engine_open_parts(struct engine *engine, const struct engine_config *config,
                             struct error *err)
{
    if (getrandom(&engine->random, sizeof engine->random, 0) < 0)
        return error_from_errno(err, "cannot get random bytes");

    struct cgroup_parent cgroups;
    int rc = cgroup_parent_find(&engine->arena, config->cgroup_parent, &cgroups, err);
    if (rc < 0)
        return rc;
    engine->node.limits_fault = cgroups.fault;

    rc = state_dir_open(&engine->arena, config->state_dir, &engine->state_dir, &engine->lock_fd,
                        err);
    rc = rc < 0 ? rc : allocs_folder_check(engine->state_dir, err);
    rc = rc < 0 ? rc : naming_read(engine, err);
    rc = rc < 0 ? rc : engine_open_store(engine, err);
    rc = rc < 0
             ? rc
             : naming_settle(engine, (struct node_setting){config->address, cgroups.version}, err);
    if (rc < 0)
        return rc;

    engine->model->find_zone = tzdata_find;
    /* An admin host has no tasks to look after, and so no need to keep the cluster's secrets. */
    if (engine->runs_no_tasks)
        store_drop_replica(arena_printf(&engine->arena, "%s/" REPLICA_NAME, engine->state_dir));

    struct runner_config runner = {engine->state_dir,
                                   config->shim_path,
                                   runner_has_reports,
                                   engine,
                                   {.cgroup_parent = cgroups.folders,
                                    .docker_host = config->docker_host,
                                    .cgroup_shims = cgroups.shims},
                                   engine->model};
    return runner_open(engine->loop, &runner, &engine->runner, err);
}

static void clock_has_jumped(void *context)
{
    engine_wake(context);
}

int engine_open(uv_loop_t *loop, const struct engine_config *config, struct engine **opened,
                struct error *err)
{
    struct engine *engine = heap_alloc(1, sizeof *engine);

    engine->loop = loop;
    engine->lock_fd = -1;
    engine->meters.since_ms = engine_now_ms();
    engine->node = config->node;
    engine->etcd = config->etcd;
    engine->runs_no_tasks = config->runs_no_tasks;
    engine->options = (struct reconcile_options){config->preempt_types, 0, PLAN_CHANGES_DEFAULT};
    engine->model = model_new();

    int rc = engine_open_parts(engine, config, err);
    if (rc < 0) {
        engine_free(engine);
        return rc;
    }
    uv_timer_init(loop, &engine->timer);
    uv_idle_init(loop, &engine->idle);
    uv_timer_init(loop, &engine->scout.timer);
    engine->timer.data = engine->idle.data = engine->scout.timer.data = engine;
    engine->n_open_handles = 3;
    engine->clock_watch = clock_watch_open(loop, clock_has_jumped, engine);
    *opened = engine;
    return 0;
}

/* ---- Starting ---- */

void engine_sync_allocs(struct engine *engine)
{
    engine->has_adopted = true;
    for (const struct alloc *alloc = engine->model->allocs; alloc; alloc = alloc->hh.next)
        if (strcmp(alloc->want->node, engine->node.name) == 0)
            runner_sync(engine->runner, alloc);
}

void engine_finish_joining(struct engine *engine)
{
    engine->phase = PHASE_ADOPTING;
    engine->options.leader_since_ms = engine_now_ms();
    naming_record(engine);
    engine_sync_allocs(engine);
    runner_sweep(engine->runner);
}

/* A store that cannot be written must not keep the mount from showing why. */
void engine_start(struct engine *engine, engine_failed_fn *on_failed, void *context)
{
    engine->on_failed = on_failed;
    engine->failed_context = context;
    state_dir_admit_tasks(engine->lock_fd);
    engine->phase = PHASE_JOINING;
    engine->has_node_news = true;
    owners_start(engine->owners);
    if (engine_is_clustered(engine))
        cluster_notice(engine);
    if (!engine->runs_no_tasks)
        scout_start(engine);
    engine_wake(engine);
    do
        uv_run(engine->loop, UV_RUN_ONCE);
    while (engine->phase < PHASE_RUNNING && !engine->store_fault.code);
    if (engine->failure.code && engine->on_failed)
        engine_announce_failure(engine);
}

/* ---- Closing ---- */

void engine_fail(struct engine *engine, const struct error *err)
{
    if (engine->failure.code)
        return;
    engine->failure = *err;
    error_set(&engine->store_fault, EIO, "%s", err->message);
    engine_wake(engine);
}

void engine_announce_failure(struct engine *engine)
{
    engine_failed_fn *on_failed = engine->on_failed;

    engine->on_failed = NULL;
    on_failed(engine->failed_context, &engine->failure);
}

static void handle_closed(uv_handle_t *handle)
{
    struct engine *engine = handle->data;

    if (--engine->n_open_handles > 0)
        return;

    void (*done)(void *, size_t) = engine->on_closed;
    void *context = engine->closed_context;
    size_t n_running = runner_count_tasks(engine->runner);
    engine_free(engine);
    done(context, n_running);
}

void engine_finish_closing(struct engine *engine)
{
    engine->phase = PHASE_CLOSED;
    clock_watch_close(engine->clock_watch);
    uv_close((uv_handle_t *)&engine->timer, handle_closed);
    uv_close((uv_handle_t *)&engine->idle, handle_closed);
    uv_close((uv_handle_t *)&engine->scout.timer, handle_closed);
}

static void runner_has_halted(void *context)
{
    struct engine *engine = context;

    engine->is_halting = false;
    engine_wake(engine);
}

void engine_close(struct engine *engine, bool stop_tasks,
                  void (*done)(void *context, size_t n_running), void *context)
{
    engine->is_halting = (stop_tasks || engine->cluster.is_displaced) && engine->has_adopted;
    engine->phase = PHASE_CLOSING;
    scout_stop(engine);
    engine->listener = NULL;
    engine->on_failed = NULL;
    engine->on_closed = done;
    engine->closed_context = context;
    if (engine->is_halting)
        runner_halt(engine->runner, runner_has_halted, engine);
    engine_wake(engine);
}

/* ---- For front ends ---- */

const struct model *engine_model(const struct engine *engine)
{
    return engine->model;
}

const struct meters *engine_meters(const struct engine *engine)
{
    return &engine->meters;
}

const char *engine_state_dir(const struct engine *engine)
{
    return engine->state_dir;
}

const char *engine_node_name(const struct engine *engine)
{
    return engine->node.name;
}

bool engine_is_clustered(const struct engine *engine)
{
    return engine->etcd.n_endpoints > 0;
}

const struct error *engine_store_fault(const struct engine *engine)
{
    return engine->store_fault.code ? &engine->store_fault : NULL;
}

void engine_listen(struct engine *engine, engine_listener_fn *listener, void *context)
{
    engine->listener = listener;
    engine->listener_context = context;
}

void engine_preview(const struct engine *engine, const struct job *job, const struct job_spec *spec,
                    struct text *out)
{
    job_preview(out, engine->model, job, spec, &engine->options, engine_now_ms());
}
