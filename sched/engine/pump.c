/* Decides what goes to the store, and when.
 *
 * Commands on one job are serial, and a job is not planned while a command on it is in flight. One
 * plan that may change allocs is in flight at a time, and one batch of reports. Everything else
 * overlaps, which lets the store group commits. */
#include <errno.h>
#include <string.h>

#include "sched/base/fault_point.h"
#include "sched/base/times.h"
#include "sched/core/apply.h"
#include "sched/core/membership.h"
#include "sched/core/observe.h"
#include "sched/engine/internal.h"

#define REPORTS_PER_COMMIT 48

/* Empty plans in one turn of the loop, before it gets to serve the mount again. */
#define PLANS_PER_TURN 64

static void engine_pump(struct engine *engine);

/* ---- What there is to send ---- */

static void reports_send(struct engine *engine)
{
    const struct report *reports = NULL;

    if (!engine->has_reports || flight_is_out(engine, CARGO_REPORTS) || !engine_is_present(engine))
        return;
    engine->has_reports = false;

    struct flight *flight = flight_new(engine, CARGO_REPORTS);
    size_t n_reports =
        runner_take_reports(engine->runner, &flight->arena, REPORTS_PER_COMMIT, &reports);
    if (n_reports == 0) {
        engine->has_unsent_news = false;
        flight_free(flight);
        return;
    }
    FAULT_POINT("reports-taken");
    for (size_t i = 0; i < n_reports; i++)
        observe_report(engine->model, &reports[i], &flight->changes);
    flight_send(flight);
}

/* Jobs are planned strictly in turn, so one that is busy holds the others up for that commit. */
static void plans_send(struct engine *engine)
{
    struct agenda *agenda = engine->model->agenda;

    for (int n_plans = 0; !flight_is_out(engine, CARGO_PLAN); n_plans++) {
        submissions_answer(engine);

        const struct job *job = agenda_next(agenda, engine_now_ms());
        if (!job || subject_is_busy(engine, job->intent->name))
            return;
        if (n_plans == PLANS_PER_TURN) {
            engine_wake(engine);
            return;
        }

        struct flight *flight = flight_new(engine, CARGO_PLAN);
        agenda_done(agenda, job, engine_plan(engine, job, &flight->changes));
        flight->subject = arena_strdup(&flight->arena, job->intent->name);
        flight->planned_job_id = arena_strdup(&flight->arena, job->id);
        if (!flight_send_if_any(flight))
            plan_note_outcome(engine, job->id, false);
    }
}

/* With SQLite there is one node, so any other in the store is this host under an earlier name, or
 * came with a backup. */
static void lone_node_observe(const struct engine *engine, struct changes *changes)
{
    observe_node(engine->model, &engine->node, changes);
    for (const struct node *node = engine->model->nodes; node; node = node->hh.next)
        if (strcmp(node->name, engine->node.name) != 0)
            observe_node_gone(engine->model, node, changes);
}

static void node_send(struct engine *engine)
{
    if (!engine->has_node_news || subject_is_busy(engine, engine->node.name))
        return;

    struct flight *flight = flight_new(engine, 0);
    flight->subject = engine->node.name;
    if (engine_is_clustered(engine))
        member_assert(engine->model, &engine->cluster.self,
                      engine->runs_no_tasks ? NULL : &engine->node, engine->identity.cluster,
                      &flight->changes);
    else
        lone_node_observe(engine, &flight->changes);
    engine->has_node_news = flight_send_if_any(flight);
}

/* False once there is nothing more to say. */
static bool farewell_send(struct engine *engine)
{
    if (!engine_is_clustered(engine) || engine->store_fault.code)
        return false;

    struct flight *flight = flight_new(engine, 0);
    member_leave(engine->model, &engine->cluster.self, &flight->changes);
    return flight_send_if_any(flight);
}

/* ---- The pump ---- */

static void own_work_send(struct engine *engine)
{
    if (engine->phase < PHASE_CLOSING)
        node_send(engine);
    if (engine->phase == PHASE_JOINING && !engine->has_node_news)
        engine_finish_joining(engine);
    if (engine->phase >= PHASE_ADOPTING)
        reports_send(engine);
    /* No deadline is judged before it is known what happened while the daemon was down. */
    if (engine->phase == PHASE_ADOPTING && !flight_is_out(engine, CARGO_REPORTS))
        engine->phase = PHASE_RUNNING;
    if (engine->phase != PHASE_RUNNING || !engine_leads(engine))
        return;
    cluster_silence_send(engine);
    plans_send(engine);
}

/* A probe is so small that it may still fit on a full disk, which would prove nothing. */
static void store_probe(struct engine *engine)
{
    engine->retry_at_ms = host_monotonic_ms() + STORE_RETRY_MS;
    if (engine->store_fault.code != ENOSPC || engine_is_clustered(engine) ||
        state_dir_has_room(engine->lock_fd))
        flight_send(flight_new(engine, 0));
}

/* A shared store that is out of touch says by itself when that is over. */
static bool store_needs_probes(const struct engine *engine)
{
    return engine->store_fault.code && engine->phase < PHASE_CLOSING && !engine->flights &&
           engine->cluster.touch == STORE_IN_TOUCH && !engine->failure.code;
}

/* The outage is over only once the model has caught up with what happened during it. */
void outage_publish(struct engine *engine)
{
    const char *cause = engine->store_fault.code ? engine->store_fault.message : NULL;
    enum lag lag = engine->store_fault.code == EROFS ? LAG_CLUSTER
                   : engine->has_unsent_news         ? LAG_TASKS
                                                     : LAG_NONE;
    int64_t cut_off_at_ms = engine->model->outage.cut_off_at_ms;

    if ((!cause && engine->has_unsent_news) ||
        !model_note_outage(engine->model, cause, lag, engine_now_ms()))
        return;
    if (engine->has_adopted && engine->model->outage.cut_off_at_ms != cut_off_at_ms)
        engine_sync_allocs(engine);
    if (engine->listener)
        engine->listener(engine->listener_context, NULL);
}

static void timer_fire(uv_timer_t *timer)
{
    engine_pump(timer->data);
}

static int64_t plans_wake_at_ms(const struct engine *engine)
{
    int64_t wall_ms = agenda_wake_at_ms(engine->model->agenda);

    return wall_ms == TIME_NEVER ? TIME_NEVER : wall_ms - engine_now_ms() + host_monotonic_ms();
}

/* While anything is in flight, its landing runs the pump. */
static int64_t engine_wake_at_ms(const struct engine *engine)
{
    if (engine->store_fault.code)
        return store_needs_probes(engine) ? engine->retry_at_ms : TIME_NEVER;
    if (engine->phase != PHASE_RUNNING || engine->flights || !engine_leads(engine))
        return submissions_wake_at_ms(engine);
    return time_min(plans_wake_at_ms(engine), cluster_wake_at_ms(engine));
}

static void timer_arm(struct engine *engine)
{
    int64_t wake_at_ms = engine_wake_at_ms(engine);

    if (wake_at_ms == TIME_NEVER) {
        uv_timer_stop(&engine->timer);
        return;
    }

    int64_t delay_ms = wake_at_ms - host_monotonic_ms();
    uv_update_time(engine->loop);
    uv_timer_start(&engine->timer, timer_fire, delay_ms > 0 ? (uint64_t)delay_ms : 1, 0);
}

/* Plans go before commands, or a stream of writes to a job would keep it from ever being planned.
 */
static void engine_pump(struct engine *engine)
{
    if (engine->failure.code && engine->on_failed)
        engine_announce_failure(engine);
    if (!engine->store_fault.code)
        own_work_send(engine);
    else if (store_needs_probes(engine) && host_monotonic_ms() >= engine->retry_at_ms)
        store_probe(engine);
    /* Tasks are looked after, and restarted, whether or not the cluster can be told. */
    if (engine->phase == PHASE_JOINING && engine_is_clustered(engine) && engine->store_fault.code &&
        !engine->failure.code && !engine->has_adopted)
        engine_sync_allocs(engine);
    outage_publish(engine);
    submissions_answer(engine);
    submissions_send(engine);
    if (engine->phase == PHASE_CLOSING && !engine->flights && !engine->queue &&
        !engine->is_halting && !farewell_send(engine))
        engine_finish_closing(engine);
    else
        timer_arm(engine);
}

static void idle_fire(uv_idle_t *idle)
{
    uv_idle_stop(idle);
    engine_pump(idle->data);
}

void engine_wake(struct engine *engine)
{
    if (engine->phase != PHASE_LOADING && engine->phase != PHASE_CLOSED)
        uv_idle_start(&engine->idle, idle_fire);
}
