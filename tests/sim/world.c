/* The leader's loop and the passing of time. Unlike the engine it lets commands overtake plans, as
 * other mounts of a cluster would, so the guards have work to do. */
#include "tests/sim/world.h"

#include <stdlib.h>
#include <sys/param.h>

#include "sched/calendar/tzdata.h"

/* Far more steps than anything takes at one instant, unless it spins. */
#define STEPS_PER_INSTANT_MAX 20000

struct world *world_new(uint64_t seed)
{
    struct world *world = heap_alloc(1, sizeof *world);

    world->random.state = seed;
    world->now_ms = WORLD_EPOCH_MS;
    world->model = model_new();
    world->model->find_zone = tzdata_find;
    world->options = (struct reconcile_options){1U << JOB_SYSTEM, 0, PLAN_CHANGES_DEFAULT};
    return world;
}

void world_free(struct world *world)
{
    store_release(world);
    laggard_close(world);
    processes_release(world);
    facts_release(world);
    model_free(world->model);
    text_release(&world->trace);
    arena_release(&world->arena);
    free(world);
}

void world_trace(struct world *world, const char *format, ...)
{
    va_list arguments;
    int64_t elapsed_ms = world->now_ms - WORLD_EPOCH_MS;

    text_printf(&world->trace, "%10.3f  ", (double)elapsed_ms / SECOND_MS);
    va_start(arguments, format);
    text_vprintf(&world->trace, format, arguments);
    va_end(arguments);
    text_puts(&world->trace, "\n");
}

void world_fail(struct world *world, const char *format, ...)
{
    va_list arguments;

    if (world->failure)
        return;
    va_start(arguments, format);
    world->failure = arena_vprintf(&world->arena, format, arguments);
    va_end(arguments);
    world_trace(world, "FAILED: %s", world->failure);
}

struct changes world_changes(struct world *world, struct arena *arena)
{
    return (struct changes){arena, &world->random, .now_ms = world->now_ms};
}

static bool plan_is_in_flight(const struct world *world)
{
    for (const struct commit *commit = world->commits; commit; commit = commit->next)
        if (commit->planned_job_id)
            return true;
    return false;
}

static void plan_send(struct world *world, const struct job *job, const struct changes *changes)
{
    struct commit *commit = store_send(world, changes);

    commit->planned_job_id = arena_strdup(&commit->arena, job->id);
    check_plan(world, job, changes);
}

int world_command(struct world *world, struct command command)
{
    SCOPED_ARENA arena = {0};
    struct changes changes = world_changes(world, &arena);
    const struct job *job = command.job ? model_job(world->model, command.job) : NULL;
    struct error err = {0};

    command.caller.name = "root";
    int rc = command_decide(world->model, &command, &changes, &err);
    if (changes.n_items == 0)
        return -rc;
    if (rc == 0 && job && changes_find(&changes, RECORD_INTENT, job->id) &&
        random_below(&world->random, 2) && !plan_is_in_flight(world) &&
        !agenda_next(world->model->agenda, world->now_ms)) {
        job_reconcile(world->model, job, &world->options, &changes);
        plan_send(world, job, &changes);
    } else {
        store_send(world, &changes);
    }
    return -rc;
}

static bool leader_step(struct world *world)
{
    SCOPED_ARENA arena = {0};
    struct changes changes = world_changes(world, &arena);
    const struct job *job = agenda_next(world->model->agenda, world->now_ms);

    if (!job || plan_is_in_flight(world))
        return false;
    world->n_plans++;
    agenda_done(world->model->agenda, job,
                job_reconcile(world->model, job, &world->options, &changes));
    if (changes.n_items > 0)
        plan_send(world, job, &changes);
    return true;
}

void world_crash_leader(struct world *world)
{
    while (world->commits)
        store_land_next(world, random_below(&world->random, 2));

    uint64_t digest = model_digest(world->model, world->now_ms);
    check_leftovers(world);
    model_free(world->model);
    world->model = model_new();
    world->model->find_zone = tzdata_find;
    world->options.leader_since_ms = world->now_ms;
    world->n_failovers++;
    store_load(world);
    if (model_digest(world->model, world->now_ms) != digest)
        world_fail(world, "reloading the store gives another model");
}

void world_step_clock(struct world *world, int64_t by_ms)
{
    world->set_back_from_ms = MAX(world->set_back_from_ms, world->now_ms);
    world->now_ms += by_ms;
    for (struct commit *commit = world->commits; commit; commit = commit->next)
        commit->lands_at_ms += by_ms;
    processes_shift_timers(world, by_ms);
}

static bool world_step(struct world *world)
{
    if (world->commits && world->commits->lands_at_ms <= world->now_ms) {
        store_land_next(world, !world->has_flaky_store || random_below(&world->random, 20) > 0);
        machines_step(world);
        check_state(world);
        return true;
    }
    if (leader_step(world))
        return true;
    if (!machines_step(world))
        return false;
    check_state(world);
    return true;
}

static int64_t world_next_event_ms(const struct world *world)
{
    int64_t at_ms = machines_next_event_ms(world);

    if (world->commits)
        at_ms = MIN(at_ms, world->commits->lands_at_ms);
    return MIN(at_ms, agenda_wake_at_ms(world->model->agenda));
}

void world_run(struct world *world, int64_t duration_ms)
{
    int64_t end_ms = world->now_ms + duration_ms;

    for (;;) {
        for (int n_steps = 0; !world->failure && world_step(world); n_steps++)
            if (n_steps == STEPS_PER_INSTANT_MAX)
                world_fail(world, "the plans never come to rest");
        if (world->now_ms == end_ms || world->failure)
            break;
        world->now_ms = MIN(end_ms, MAX(world->now_ms + 1, world_next_event_ms(world)));
    }
    if (!world->commits && !world->failure)
        check_rest(world);
}
