/* What must hold of depends_on. It trusts the status words, which other invariants check, and not
 * the leader's notes of what has passed. */
#include "tests/sim/world.h"

const struct job_spec *goal_spec(const struct intent *intent)
{
    return intent->goal.number ? intent_version(intent, intent->goal.version)->spec : NULL;
}

static bool dependency_holds(const struct world *world, const struct dependency *dependency)
{
    SCOPED_ARENA arena = {0};
    const struct job *job = model_job(world->model, dependency->job);
    enum health_word word =
        job ? job_health(&arena, world->model, job, world->now_ms).word : HEALTH_EMPTY;

    if (word != HEALTH_HEALTHY)
        return word == HEALTH_COMPLETE;
    /* A tick that is due counts as a run under way. */
    if (launcher_next_tick_ms(world->model, goal_spec(job->intent),
                              job->deployment->ticked_until_ms) <= world->now_ms)
        return false;
    return dependency->condition == DEPENDS_HEALTHY ||
           fact_get(world, arena_printf(&arena, "successes %s", job->id)) > 0;
}

bool dependencies_hold(const struct world *world, const struct job_spec *spec)
{
    for (size_t i = 0; i < spec->n_dependencies; i++)
        if (!dependency_holds(world, &spec->dependencies[i]))
            return false;
    return true;
}

static const char *passage_key(struct arena *arena, const struct job *job, int version)
{
    return arena_printf(arena, "passed %s %d", job->id, version);
}

/* Once a job has started, a revert needs no leave. Runs are judged as they begin. */
void check_gate(struct world *world, const struct job *job, const struct intent *intent,
                const struct changes *changes)
{
    SCOPED_ARENA arena = {0};
    const char *any = passage_key(&arena, job, VERSION_NONE);

    if (spec_launches(goal_spec(intent)))
        return;
    if (dependencies_hold(world, goal_spec(intent)) ||
        (intent->goal.is_revert && fact_get(world, any))) {
        fact_set(world, passage_key(&arena, job, intent->goal.version), true);
        fact_set(world, any, true);
    }
    for (size_t i = 0; i < changes->n_items; i++) {
        const struct assignment *want = changes->items[i].record;

        if (changes->items[i].kind == RECORD_ASSIGNMENT && want && want->desire != DESIRE_STOP &&
            !fact_get(world, passage_key(&arena, job, want->version)))
            world_fail(world, "version %d of %s starts before its dependencies have held",
                       want->version, intent->name);
    }
}

static bool has_longer_chain(const struct model *model, const struct job *job, unsigned length)
{
    const struct job_spec *spec = job ? goal_spec(job->intent) : NULL;

    for (size_t i = 0; spec && i < spec->n_dependencies; i++)
        if (length == 0 ||
            has_longer_chain(model, model_job(model, spec->dependencies[i].job), length - 1))
            return true;
    return false;
}

void check_gate_rest(struct world *world, const struct job *job)
{
    if (has_longer_chain(world->model, job, HASH_COUNT(world->model->jobs)))
        world_fail(world, "the dependencies of %s have a cycle", job->intent->name);
    if (job->deployment->awaited && dependencies_hold(world, goal_spec(job->intent)))
        world_fail(world, "%s waits for dependencies that hold", job->intent->name);
}
