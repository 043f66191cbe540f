/* Keeps the node's facts about its container engine up to date, and is idle when no job cares.
 *
 * It asks at the start, every few seconds while a job lacks the engine, and after a container's
 * alloc has failed here. The node keeps the driver while it has such allocs, since containers may
 * outlast an outage of the engine's API. */
#include <stdlib.h>
#include <string.h>

#include "sched/base/times.h"
#include "sched/engine/internal.h"

#define DOCKER_ATTRIBUTE "driver." DRIVER_DOCKER
#define ASK_EVERY_MS (2 * SECOND_MS)

static bool group_uses_docker(const struct group_spec *group)
{
    for (size_t i = 0; group && i < group->n_tasks; i++)
        if (strcmp(group->tasks[i].driver, DRIVER_DOCKER) == 0)
            return true;
    return false;
}

static bool job_wants_docker(const struct job *job)
{
    const struct job_spec *spec = job_spec(job);

    if (!spec || job->intent->removed_at_ms || job->intent->paused.exists)
        return false;
    for (size_t i = 0; i < spec->n_groups; i++)
        if (group_uses_docker(&spec->groups[i]))
            return true;
    return false;
}

static bool docker_is_wanted(const struct engine *engine)
{
    for (const struct job *job = engine->model->jobs; job; job = job->hh.next)
        if (job_wants_docker(job))
            return true;
    return false;
}

static bool docker_is_in_use(const struct engine *engine)
{
    const struct node *node = model_node(engine->model, engine->node.name);

    for (const struct alloc *alloc = node ? node->allocs : NULL; alloc; alloc = alloc->node_next)
        if (group_uses_docker(alloc->group))
            return true;
    return false;
}

/* ---- The facts ---- */

static bool is_about_docker(const struct pair *attribute)
{
    return strncmp(attribute->key, DOCKER_ATTRIBUTE, strlen(DOCKER_ATTRIBUTE)) == 0;
}

static int pair_compare(const void *a, const void *b)
{
    return strcmp(((const struct pair *)a)->key, ((const struct pair *)b)->key);
}

/* Takes those of `found` that are about docker. */
static void facts_replace(struct engine *engine, const struct pair *found, size_t n_found,
                          const char *fault)
{
    struct node_facts *facts = &engine->node;
    struct arena arena = {0};
    struct pairs all = {0};

    for (size_t i = 0; i < facts->n_attributes + n_found; i++) {
        bool is_found = i < n_found;
        const struct pair *pair = is_found ? &found[i] : &facts->attributes[i - n_found];

        if (is_about_docker(pair) == is_found)
            pairs_add(&arena, &all, arena_strdup(&arena, pair->key),
                      arena_strdup(&arena, pair->value));
    }
    if (all.count > 0)
        qsort(all.items, all.count, sizeof *all.items, pair_compare);
    facts->attributes = all.items;
    facts->n_attributes = all.count;
    facts->docker_fault = arena_strdup(&arena, fault);
    arena_release(&engine->scout.arena);
    engine->scout.arena = arena;
}

/* ---- Asking ---- */

static void scout_ask(struct engine *engine);

static void on_timer(uv_timer_t *timer)
{
    scout_ask(timer->data);
}

static void on_answer(void *context, const struct answer *answer)
{
    struct engine *engine = context;
    bool has_failed = answer->fault.code != 0;

    engine->scout.errand = NULL;
    if (!has_failed || engine->node.docker_fault || !docker_is_in_use(engine)) {
        facts_replace(engine, answer->facts.items, has_failed ? 0 : answer->facts.count,
                      has_failed ? answer->fault.note : NULL);
        engine->has_node_news = true;
        engine_wake(engine);
    }
    if (engine->node.docker_fault && docker_is_wanted(engine))
        uv_timer_start(&engine->scout.timer, on_timer, ASK_EVERY_MS, 0);
}

static void scout_ask(struct engine *engine)
{
    if (engine->scout.errand || engine->phase >= PHASE_CLOSING)
        return;
    uv_timer_stop(&engine->scout.timer);
    engine->scout.errand = runner_probe_docker(engine->runner, on_answer, engine);
}

/* Until the answer comes, what the last daemon found stands. */
void scout_start(struct engine *engine)
{
    const struct node *known = model_node(engine->model, engine->node.name);

    if (known)
        facts_replace(engine, known->facts->attributes, known->facts->n_attributes,
                      known->facts->docker_fault);
    else
        facts_replace(engine, NULL, 0, "its engine has not answered yet");
    scout_ask(engine);
}

void scout_notice(struct engine *engine, const struct change *change)
{
    const struct job *job = change->kind == RECORD_INTENT && engine->node.docker_fault
                                ? model_job_by_id(engine->model, change->key)
                                : NULL;
    const struct alloc *alloc =
        change->kind == RECORD_REPORT ? model_alloc(engine->model, change->key) : NULL;

    if ((job && job_wants_docker(job)) ||
        (alloc && alloc->seen->state == ALLOC_FAILED && group_uses_docker(alloc->group) &&
         strcmp(alloc->want->node, engine->node.name) == 0))
        scout_ask(engine);
}

void scout_stop(struct engine *engine)
{
    errand_cancel(&engine->scout.errand);
    uv_timer_stop(&engine->scout.timer);
}
