/* Takes changes through the store, and keeps track of whether that works. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

#include "sched/base/fault_point.h"
#include "sched/core/membership.h"
#include "sched/core/record.h"
#include "sched/engine/internal.h"
#include "sched/spec/spec.h"

/* Fewer are chance, and not worth holding up the cluster for. */
#define LOSSES_BEFORE_TURN 2

_Static_assert(PLAN_CHANGES_DEFAULT < STORE_GUARDS_MAX, "a plan must fit, with its fence");

struct flight *flight_new(struct engine *engine, unsigned cargo)
{
    struct flight *flight = heap_alloc(1, sizeof *flight);

    flight->engine = engine;
    flight->cargo = cargo;
    flight->changes = (struct changes){&flight->arena, &engine->random, .now_ms = engine_now_ms()};
    return flight;
}

void flight_free(struct flight *flight)
{
    for (size_t i = 0; flight->echoes && i < flight->changes.n_items; i++) {
        free(flight->echoes[i].record);
        arena_release(&flight->echoes[i].loaded.arena);
    }
    arena_release(&flight->arena);
    free(flight);
}

struct reminder engine_plan(struct engine *engine, const struct job *job, struct changes *changes)
{
    uint64_t began_ns = uv_hrtime();
    struct reminder reminder = job_reconcile(engine->model, job, &engine->options, changes);

    histogram_add_since(&engine->meters.reconciles, began_ns);
    return reminder;
}

/* A commit that timed out may yet land, so nothing more is planned until another has come through.
 * What is refused meanwhile was never sent, hence EROFS. */
void store_note_fault(struct engine *engine, const struct error *err, bool is_news)
{
    if (engine->failure.code)
        return;
    if (is_news)
        (void)fprintf(stderr, "jobfs: %s; tasks go on, and writes fail\n", err->message);
    error_set(&engine->store_fault, err->code == ETIMEDOUT ? EROFS : err->code, "%s", err->message);
    engine->retry_at_ms = host_monotonic_ms() + STORE_RETRY_MS;
}

void store_note_working(struct engine *engine)
{
    if (engine->failure.code || !engine->store_fault.code)
        return;
    (void)fprintf(stderr, "jobfs: the store works again\n");
    engine->store_fault.code = 0;
}

/* A lost guard, or a command that is too large, says nothing of the store. Nor does any commit say
 * more than a store that is out of touch has said itself. */
static void flight_note_outcome(const struct flight *flight, const struct error *err)
{
    struct engine *engine = flight->engine;

    if (engine->cluster.touch != STORE_IN_TOUCH)
        return;
    if (!err)
        store_note_working(engine);
    else if (err->code != EAGAIN && !(err->code == EFBIG && flight->submission))
        store_note_fault(engine, err, !engine->store_fault.code);
}

/* Only one job is followed at a time. Another that is losing gets its turn after that one. */
void plan_note_outcome(struct engine *engine, const char *job_id, bool has_lost)
{
    struct cluster *cluster = &engine->cluster;

    if (cluster->losing_job_id && !string_equal(cluster->losing_job_id, job_id) &&
        model_job_by_id(engine->model, cluster->losing_job_id))
        return;

    bool is_followed = string_equal(cluster->losing_job_id, job_id);
    free(cluster->losing_job_id);
    cluster->losing_job_id = has_lost ? heap_strdup(job_id) : NULL;
    cluster->n_plan_losses = is_followed ? cluster->n_plan_losses + 1 : 1;
}

static bool flight_keeps_losing(const struct flight *flight)
{
    const struct cluster *cluster = &flight->engine->cluster;

    if (flight->submission)
        return flight->submission->n_losses >= LOSSES_BEFORE_TURN;
    return flight->planned_job_id && string_equal(flight->planned_job_id, cluster->losing_job_id) &&
           cluster->n_plan_losses >= LOSSES_BEFORE_TURN;
}

static void flight_measure(const struct flight *flight, const struct error *err)
{
    struct meters *meters = &flight->engine->meters;

    if (!err)
        histogram_add_since(&meters->commits, flight->sent_ns);
    else if (err->code == EAGAIN)
        meters->n_conflicts++;
    else
        meters->n_commit_failures++;
}

/* Whatever lost to a guard is simply decided again. */
static void flight_land(void *context, const struct error *err)
{
    struct flight *flight = context;
    struct engine *engine = flight->engine;
    const struct job *planned =
        flight->planned_job_id ? model_job_by_id(engine->model, flight->planned_job_id) : NULL;

    DL_DELETE(engine->flights, flight);
    flight_measure(flight, err);
    flight_note_outcome(flight, err);
    if (planned)
        plan_note_outcome(engine, planned->id, err && err->code == EAGAIN);
    if (planned && err)
        agenda_mark(engine->model->agenda, planned);
    if (flight->cargo & CARGO_REPORTS) {
        FAULT_POINT("reports-committed");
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
static struct store_transaction flight_encode(struct flight *flight)
{
    const struct changes *changes = &flight->changes;
    struct arena *arena = &flight->arena;
    struct store_record *records = arena_alloc(arena, changes->n_items, sizeof *records);
    struct store_guard *guards = arena_alloc(arena, changes->n_guards, sizeof *guards);

    for (size_t i = 0; i < changes->n_items; i++) {
        const struct change *change = &changes->items[i];

        records[i] = (struct store_record){
            .kind = record_kind_name(change->kind),
            .key = arena_strdup(arena, change->key),
            .body = change->record ? record_encode_named(arena, change->kind, change->record,
                                                         flight->engine->model->translator)
                                   : NULL,
            .is_leased = change->record && record_kind_is_leased(change->kind),
            .echo = flight->echoes ? &flight->echoes[i] : NULL,
        };
    }
    for (size_t i = 0; i < changes->n_guards; i++) {
        const struct guard *guard = &changes->guards[i];

        guards[i] = (struct store_guard){record_kind_name(guard->kind),
                                         arena_strdup(arena, guard->key), guard->revision};
    }
    return (struct store_transaction){guards, changes->n_guards, records, changes->n_items,
                                      flight_keeps_losing(flight)};
}

/* A spec is loaded from its JSON, as after a restart. If that fails, the feed will say so. */
static void echo_fill(struct echo *echo, const struct change *change)
{
    struct error unused;

    echo->record = change->record ? record_clone(change->kind, change->record) : NULL;
    if (!echo->record || change->kind != RECORD_SPEC)
        return;

    struct spec_record *record = echo->record;
    record->loaded = &echo->loaded;
    spec_load(&echo->loaded.arena, record->json, &echo->loaded.spec, &unused);
}

void flight_send(struct flight *flight)
{
    struct engine *engine = flight->engine;

    if (engine_is_clustered(engine) && flight->cargo & (CARGO_PLAN | CARGO_SIDE_PLAN))
        plan_fence(engine->model, &flight->changes);
    if (engine_is_clustered(engine) && flight->cargo & CARGO_REPORTS)
        reports_fence(engine->model, &engine->cluster.self, &flight->changes);
    if (!engine_is_clustered(engine))
        flight->echoes = arena_alloc(&flight->arena, flight->changes.n_items, sizeof(struct echo));
    DL_APPEND(engine->flights, flight);
    flight->sent_ns = uv_hrtime();
    store_commit(engine->store, flight_encode(flight), flight_land, flight);
    /* Only now, so that it overlaps with the disk's work. */
    for (size_t i = 0; flight->echoes && i < flight->changes.n_items; i++)
        echo_fill(&flight->echoes[i], &flight->changes.items[i]);
}

bool flight_send_if_any(struct flight *flight)
{
    bool has_changes = flight->changes.n_items > 0;

    if (has_changes)
        flight_send(flight);
    else
        flight_free(flight);
    return has_changes;
}

bool flight_is_out(const struct engine *engine, enum cargo cargo)
{
    for (const struct flight *flight = engine->flights; flight; flight = flight->next)
        if (flight->cargo & cargo)
            return true;
    return false;
}

bool subject_is_busy(const struct engine *engine, const char *subject)
{
    for (const struct flight *flight = engine->flights; flight; flight = flight->next)
        if (string_equal(flight->subject, subject))
            return true;
    return false;
}
