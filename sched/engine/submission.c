/* A command's way from engine_submit() to its answer.
 *
 * A status holds things that only a plan finds out, such as being blocked. So that the next read is
 * up to date, a command that went without its plan is answered after it. */
#include <errno.h>
#include <stdlib.h>
#include <utlist.h>

#include "sched/base/fault_point.h"
#include "sched/base/times.h"
#include "sched/engine/internal.h"

/* How long a command waits for another host's plan. Only a leader in trouble takes that long. */
#define LEADER_PATIENCE_MS 500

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

static void submission_answer(struct submission *submission, const struct error *err)
{
    submission->done(submission->context, err);
    FAULT_POINT("command-answered");
    free(submission);
}

/* ---- Deciding ---- */

static bool plan_changes_allocs(const struct changes *changes)
{
    for (size_t i = 0; i < changes->n_items; i++)
        if (changes->items[i].kind == RECORD_ASSIGNMENT || changes->items[i].kind == RECORD_RUN)
            return true;
    return false;
}

/* A command's first plan shares its commit. But only one that leaves allocs and runs alone may pass
 * other jobs, or fly beside their plans; and only making it tells which sort it is. */
static void command_add_plan(struct engine *engine, struct flight *flight)
{
    const char *name = flight->submission->command->job;
    const struct job *job = name ? model_job(engine->model, name) : NULL;

    if (!job || !changes_find(&flight->changes, RECORD_INTENT, job->id) ||
        engine->phase != PHASE_RUNNING || !engine_leads(engine))
        return;

    struct changes planned = changes_fork(&flight->changes);
    engine_plan(engine, job, &planned);
    if (planned.n_items > flight->changes.n_items) {
        bool changes_allocs = plan_changes_allocs(&planned);

        if (changes_allocs && (flight_is_out(engine, CARGO_PLAN) ||
                               agenda_next(engine->model->agenda, planned.now_ms)))
            return;
        flight->cargo |= changes_allocs ? CARGO_PLAN : CARGO_SIDE_PLAN;
        flight->planned_job_id = arena_strdup(&flight->arena, job->id);
    }
    flight->changes = planned;
    flight->is_planned = true;
}

/* A model may lag behind what other mounts have been told. Guards find that out for a change; for a
 * refusal, a write that seems to change nothing, or what guards miss, an empty commit has to. */
static bool decision_may_be_stale(const struct flight *flight)
{
    const struct submission *submission = flight->submission;

    return engine_is_clustered(flight->engine) && !submission->has_caught_up &&
           (submission->refusal.code || flight->changes.n_items == 0 ||
            flight->changes.n_guards == 0 || flight->changes.outreaches_guards) &&
           submission->command->kind != COMMAND_REFUSE;
}

static void command_send(struct engine *engine, struct submission *submission)
{
    struct flight *flight = flight_new(engine, 0);

    flight->submission = submission;
    flight->subject = submission->subject;
    if (command_decide(engine->model, submission->command, &flight->changes,
                       &submission->refusal) == 0)
        submission->refusal.code = 0;
    if (decision_may_be_stale(flight)) {
        flight->changes.n_items = flight->changes.n_guards = 0;
        flight->cargo = CARGO_CATCH_UP;
        flight_send(flight);
        return;
    }
    if (!submission->refusal.code)
        command_add_plan(engine, flight);
    FAULT_POINT("command-decided");
    if (!flight_send_if_any(flight))
        submission_answer(submission, submission->refusal.code ? &submission->refusal : NULL);
}

/* An answer may submit more, so the queue is set aside while it is walked. */
void submissions_send(struct engine *engine)
{
    struct submission *waiting = engine->queue;
    struct submission *blocked = NULL;

    engine->queue = NULL;
    while (waiting) {
        struct submission *submission = waiting;

        DL_DELETE(waiting, submission);
        if (engine->store_fault.code == EROFS || engine->failure.code)
            submission_answer(submission, &engine->store_fault);
        else if (subject_is_busy(engine, submission->subject))
            DL_APPEND(blocked, submission);
        else
            command_send(engine, submission);
    }
    DL_CONCAT(blocked, engine->queue);
    engine->queue = blocked;
}

/* ---- Waiting for another host's plan ---- */

static int64_t job_plan_revision(const struct job *job)
{
    int64_t revision = job->deployment_revision;

    for (const struct alloc *alloc = job->allocs; alloc; alloc = alloc->job_next)
        revision = alloc->revision > revision ? alloc->revision : revision;
    return revision;
}

/* Only the leader knows when it has had a look, but anyone can tell whether it has work to do. */
static bool job_needs_plan(const struct engine *engine, const struct job *job)
{
    SCOPED_ARENA arena = {0};
    struct random random = engine->random;
    struct changes changes = {&arena, &random, .now_ms = engine_now_ms()};

    job_reconcile(engine->model, job, &engine->options, &changes);
    return changes.n_items > 0;
}

/* A plan is guarded by the intent, so one that comes after the command has seen it. */
static bool submission_awaits_leader(const struct engine *engine, struct submission *submission)
{
    const char *name = submission->command->job;
    const struct job *job = name ? model_job(engine->model, name) : NULL;

    if (!job || !engine->model->leader || host_monotonic_ms() >= submission->answer_at_ms ||
        job_plan_revision(job) > submission->revision)
        return false;
    if (job->stamp == submission->job_stamp)
        return true;
    submission->job_stamp = job->stamp;
    return job_needs_plan(engine, job);
}

int64_t submissions_wake_at_ms(const struct engine *engine)
{
    return engine->committed && !engine_leads(engine) ? engine->committed->answer_at_ms
                                                      : TIME_NEVER;
}

/* ---- Answering ---- */

void submissions_answer(struct engine *engine)
{
    bool awaits_plans = !engine->store_fault.code && engine->phase == PHASE_RUNNING;
    bool leads = engine_leads(engine);
    struct submission *submission = NULL;
    struct submission *next = NULL;

    DL_FOREACH_SAFE (engine->committed, submission, next) {
        if (awaits_plans && leads &&
            (flight_is_out(engine, CARGO_PLAN) ||
             !agenda_has_served(engine->model->agenda, submission->ticket)))
            return;
        if (awaits_plans && !leads && submission_awaits_leader(engine, submission))
            continue;
        DL_DELETE(engine->committed, submission);
        submission_answer(submission, NULL);
    }
}

/* The outcome is unknown only if the command's own changes were sent. */
static void submission_fail(const struct flight *flight, const struct error *err)
{
    struct submission *submission = flight->submission;
    bool is_catching_up = flight->cargo & CARGO_CATCH_UP;

    if (is_catching_up || !submission->refusal.code)
        error_set(&submission->refusal,
                  err->code == ETIMEDOUT && is_catching_up ? EROFS : err->code, "%s", err->message);
    /* A wait is judged when its catch-up fails, and must find that the model is behind. */
    outage_publish(flight->engine);
    submission_answer(submission, &submission->refusal);
}

void submission_land(const struct flight *flight, const struct error *err)
{
    struct engine *engine = flight->engine;
    struct submission *submission = flight->submission;

    FAULT_POINT("command-committed");
    if (err && err->code != EAGAIN) {
        submission_fail(flight, err);
    } else if (err || flight->cargo & CARGO_CATCH_UP) {
        submission->has_caught_up = true;
        submission->n_losses += err != NULL;
        DL_PREPEND(engine->queue, submission);
    } else if (flight->is_planned || submission->refusal.code) {
        submission_answer(submission, submission->refusal.code ? &submission->refusal : NULL);
    } else {
        submission->ticket = agenda_ticket(engine->model->agenda);
        submission->revision = engine->model->revision;
        submission->answer_at_ms = host_monotonic_ms() + LEADER_PATIENCE_MS;
        DL_APPEND(engine->committed, submission);
    }
}
