/* Decides what goes to the store, and when.
 *
 * Commands on one job are serial, and a job is not planned while a command on it is in flight. One
 * plan is in flight at a time, and one batch of reports. Everything else overlaps, which lets the
 * store group commits. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "sched/base/times.h"
#include "sched/core/apply.h"
#include "sched/core/observe.h"
#include "sched/core/record.h"
#include "sched/engine/internal.h"

#define REPORTS_PER_COMMIT 48
#define STORE_RETRY_MS SECOND_MS

/* Empty plans in one turn of the loop, before it gets to serve the mount again. */
#define PLANS_PER_TURN 64

static void engine_pump(struct engine *engine);

/* ---- Flights ---- */

static struct flight *flight_new(struct engine *engine)
{
    struct flight *flight = heap_alloc(1, sizeof *flight);

    flight->engine = engine;
    flight->changes = (struct changes){&flight->arena, &engine->random, .now_ms = engine_now_ms()};
    return flight;
}

static void flight_free(struct flight *flight)
{
    arena_release(&flight->arena);
    free(flight);
}

static void submission_answer(struct submission *submission, const struct error *store_fault)
{
    const struct error *err = submission->refusal.code ? &submission->refusal : store_fault;

    submission->done(submission->context, err);
    free(submission);
}

static void store_note_outcome(struct engine *engine, const struct store_error *err)
{
    if (!err && engine->store_fault.code)
        (void)fprintf(stderr, "jobfs: the store works again\n");
    if (!err)
        engine->store_fault.code = 0;
    if (!err || err->code == EAGAIN)
        return;
    if (!engine->store_fault.code)
        (void)fprintf(stderr, "jobfs: %s; tasks go on, and writes fail\n", err->message);
    error_set(&engine->store_fault, err->code, "%s", err->message);
    engine->retry_at_ms = engine_now_ms() + STORE_RETRY_MS;
}

/* A status holds things that only a plan finds out, such as being blocked. So that the next read
 * is up to date, a command that went without its plan is answered after it. */
static void submission_land(const struct flight *flight, const struct store_error *err)
{
    struct engine *engine = flight->engine;
    struct submission *submission = flight->submission;

    if (err && err->code == EAGAIN) {
        DL_PREPEND(engine->queue, submission);
    } else if (err || flight->is_planned || submission->refusal.code) {
        submission_answer(submission, err ? &engine->store_fault : NULL);
    } else {
        submission->ticket = agenda_ticket(engine->model->agenda);
        DL_APPEND(engine->committed, submission);
    }
}

/* Whatever lost to a guard is simply decided again. */
static void flight_land(void *context, const struct store_error *err)
{
    struct flight *flight = context;
    struct engine *engine = flight->engine;
    const struct job *planned =
        flight->planned_job_id ? model_job_by_id(engine->model, flight->planned_job_id) : NULL;

    DL_DELETE(engine->flights, flight);
    store_note_outcome(engine, err);
    if (planned && err)
        agenda_mark(engine->model->agenda, planned);
    if (flight->has_reports) {
        runner_settle(engine->runner, !err);
        engine->has_reports = true;
        engine->has_unsent_news = err && engine->store_fault.code;
    }
    if (flight->submission)
        submission_land(flight, err);
    flight_free(flight);
    engine_wake(engine);
}

/* Changes point into the model, which will not stand still, so all that the store needs is copied.
 */
static void flight_send(struct flight *flight)
{
    const struct changes *changes = &flight->changes;
    struct arena *arena = &flight->arena;
    struct store_record *records = arena_alloc(arena, changes->n_items, sizeof *records);
    struct store_guard *guards = arena_alloc(arena, changes->n_guards, sizeof *guards);

    for (size_t i = 0; i < changes->n_items; i++) {
        const struct change *change = &changes->items[i];

        records[i].kind = record_kind_name(change->kind);
        records[i].key = arena_strdup(arena, change->key);
        records[i].body =
            change->record ? record_encode(arena, change->kind, change->record) : NULL;
    }
    for (size_t i = 0; i < changes->n_guards; i++) {
        const struct guard *guard = &changes->guards[i];

        guards[i] = (struct store_guard){record_kind_name(guard->kind),
                                         arena_strdup(arena, guard->key), guard->revision};
    }
    DL_APPEND(flight->engine->flights, flight);
    store_commit(flight->engine->store,
                 (struct store_transaction){guards, changes->n_guards, records, changes->n_items},
                 flight_land, flight);
}

static bool subject_is_busy(const struct engine *engine, const char *subject)
{
    for (const struct flight *flight = engine->flights; flight; flight = flight->next)
        if (string_equal(flight->subject, subject))
            return true;
    return false;
}

static bool plan_is_in_flight(const struct engine *engine)
{
    for (const struct flight *flight = engine->flights; flight; flight = flight->next)
        if (flight->planned_job_id)
            return true;
    return false;
}

static bool reports_are_in_flight(const struct engine *engine)
{
    for (const struct flight *flight = engine->flights; flight; flight = flight->next)
        if (flight->has_reports)
            return true;
    return false;
}

/* ---- What there is to send ---- */

static void reports_send(struct engine *engine)
{
    const struct report *reports = NULL;

    if (!engine->has_reports || reports_are_in_flight(engine))
        return;
    engine->has_reports = false;

    struct flight *flight = flight_new(engine);
    size_t n_reports =
        runner_take_reports(engine->runner, &flight->arena, REPORTS_PER_COMMIT, &reports);
    if (n_reports == 0) {
        engine->has_unsent_news = false;
        flight_free(flight);
        return;
    }
    for (size_t i = 0; i < n_reports; i++)
        observe_report(engine->model, &reports[i], &flight->changes);
    flight->has_reports = true;
    flight_send(flight);
}

/* Call it only while no plan is in flight, or when there will be none. */
static void committed_answer(struct engine *engine, bool answers_all)
{
    while (engine->committed &&
           (answers_all || agenda_has_served(engine->model->agenda, engine->committed->ticket))) {
        struct submission *submission = engine->committed;

        DL_DELETE(engine->committed, submission);
        submission_answer(submission, NULL);
    }
}

/* Jobs are planned strictly in turn, so one that is busy holds the others up for that commit. */
static void plans_send(struct engine *engine)
{
    struct agenda *agenda = engine->model->agenda;

    for (int n_plans = 0; !plan_is_in_flight(engine); n_plans++) {
        committed_answer(engine, false);

        const struct job *job = agenda_next(agenda, engine_now_ms());
        if (!job || subject_is_busy(engine, job->intent->name))
            return;
        if (n_plans == PLANS_PER_TURN) {
            engine_wake(engine);
            return;
        }

        struct flight *flight = flight_new(engine);
        agenda_done(agenda, job,
                    job_reconcile(engine->model, job, &engine->options, &flight->changes));
        if (flight->changes.n_items == 0) {
            flight_free(flight);
            continue;
        }
        flight->subject = arena_strdup(&flight->arena, job->intent->name);
        flight->planned_job_id = arena_strdup(&flight->arena, job->id);
        flight_send(flight);
    }
}

/* When no other job is waiting for its turn, a command's first plan shares its commit. */
static void command_add_plan(struct engine *engine, struct flight *flight)
{
    const char *name = flight->submission->command->job;
    const struct job *job = name ? model_job(engine->model, name) : NULL;
    size_t n_before = flight->changes.n_items;

    if (!job || !changes_find(&flight->changes, RECORD_INTENT, job->id) ||
        engine->phase != PHASE_RUNNING || plan_is_in_flight(engine) ||
        agenda_next(engine->model->agenda, flight->changes.now_ms))
        return;
    job_reconcile(engine->model, job, &engine->options, &flight->changes);
    flight->is_planned = true;
    if (flight->changes.n_items > n_before)
        flight->planned_job_id = arena_strdup(&flight->arena, job->id);
}

static void command_send(struct engine *engine, struct submission *submission)
{
    struct flight *flight = flight_new(engine);

    flight->submission = submission;
    flight->subject = submission->subject;
    if (command_decide(engine->model, submission->command, &flight->changes,
                       &submission->refusal) == 0) {
        submission->refusal.code = 0;
        command_add_plan(engine, flight);
    }
    if (flight->changes.n_items > 0) {
        flight_send(flight);
        return;
    }
    flight_free(flight);
    submission_answer(submission, NULL);
}

/* An answer may submit more, so the queue is set aside while it is walked. */
static void commands_send(struct engine *engine)
{
    struct submission *waiting = engine->queue;
    struct submission *blocked = NULL;

    engine->queue = NULL;
    while (waiting) {
        struct submission *submission = waiting;

        DL_DELETE(waiting, submission);
        if (subject_is_busy(engine, submission->subject))
            DL_APPEND(blocked, submission);
        else
            command_send(engine, submission);
    }
    DL_CONCAT(blocked, engine->queue);
    engine->queue = blocked;
}

/* With SQLite there is one node, so any other in the store is this host under an earlier name.
 * False if the store knows it all. */
static bool node_send(struct engine *engine)
{
    struct flight *flight = flight_new(engine);

    observe_node(engine->model, &engine->node, &flight->changes);
    for (const struct node *node = engine->model->nodes; node; node = node->hh.next)
        if (strcmp(node->name, engine->node.name) != 0)
            observe_node_gone(engine->model, node, &flight->changes);
    if (flight->changes.n_items > 0) {
        flight->subject = engine->node.name;
        flight_send(flight);
        return true;
    }
    flight_free(flight);
    return false;
}

/* ---- The pump ---- */

static void own_work_send(struct engine *engine)
{
    if (engine->phase == PHASE_JOINING && !engine->flights && !node_send(engine))
        engine_finish_joining(engine);
    if (engine->phase == PHASE_RUNNING && engine->has_node_news &&
        !subject_is_busy(engine, engine->node.name))
        engine->has_node_news = node_send(engine);
    if (engine->phase >= PHASE_ADOPTING)
        reports_send(engine);
    /* No deadline is judged before it is known what happened while the daemon was down. */
    if (engine->phase == PHASE_ADOPTING && !reports_are_in_flight(engine))
        engine->phase = PHASE_RUNNING;
    if (engine->phase == PHASE_RUNNING)
        plans_send(engine);
}

/* A probe is so small that it may still fit on a full disk, which would prove nothing. */
static void store_probe(struct engine *engine)
{
    engine->retry_at_ms = engine_now_ms() + STORE_RETRY_MS;
    if (engine->store_fault.code != ENOSPC || state_dir_has_room(engine->lock_fd))
        flight_send(flight_new(engine));
}

/* The outage is over only once the model has caught up with what happened during it. */
static void outage_publish(struct engine *engine)
{
    const char *cause = engine->store_fault.code ? engine->store_fault.message : NULL;

    if (!cause && engine->has_unsent_news)
        return;
    if (model_note_outage(engine->model, cause, engine->has_unsent_news) && engine->listener)
        engine->listener(engine->listener_context, NULL);
}

static void timer_fire(uv_timer_t *timer)
{
    engine_pump(timer->data);
}

static void timer_arm(struct engine *engine)
{
    int64_t wake_at_ms = TIME_NEVER;

    /* While anything is in flight, its landing runs the pump. */
    if (engine->store_fault.code && !engine->flights)
        wake_at_ms = engine->retry_at_ms;
    else if (engine->phase == PHASE_RUNNING && !engine->flights)
        wake_at_ms = agenda_wake_at_ms(engine->model->agenda);
    if (wake_at_ms == TIME_NEVER) {
        uv_timer_stop(&engine->timer);
        return;
    }

    int64_t delay_ms = wake_at_ms - engine_now_ms();
    uv_update_time(engine->loop);
    uv_timer_start(&engine->timer, timer_fire, delay_ms > 0 ? (uint64_t)delay_ms : 1, 0);
}

/* Plans go before commands, or a stream of writes to a job would keep it from ever being planned.
 */
static void engine_pump(struct engine *engine)
{
    if (!engine->store_fault.code)
        own_work_send(engine);
    else if (engine->phase < PHASE_CLOSING && !engine->flights &&
             engine_now_ms() >= engine->retry_at_ms)
        store_probe(engine);
    outage_publish(engine);
    if (engine->store_fault.code || engine->phase != PHASE_RUNNING)
        committed_answer(engine, true);
    commands_send(engine);
    if (engine->phase == PHASE_CLOSING && !engine->flights && !engine->queue && !engine->is_halting)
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
    if (engine->phase != PHASE_CLOSED)
        uv_idle_start(&engine->idle, idle_fire);
}

void engine_submit(struct engine *engine, const struct command *command, engine_done_fn *done,
                   void *context)
{
    struct submission *submission = heap_alloc(1, sizeof *submission);

    *submission = (struct submission){
        .command = command,
        .subject = command->job    ? command->job
                   : command->node ? command->node
                                   : "",
        .done = done,
        .context = context,
    };
    DL_APPEND(engine->queue, submission);
    engine_wake(engine);
}
