/* What must hold whatever happens. These checks read records and processes directly, and do not use
 * the roster, so that they do not share the reconciler's mistakes. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "sched/core/brief.h"
#include "sched/core/record.h"
#include "tests/sim/world.h"

enum completion { COMPLETED = 1, COMPLETED_AFTER_GIVING_UP };

static const struct job *root_of(const struct world *world, const struct assignment *want)
{
    return job_root(model_job_by_id(world->model, want->job_id));
}

bool is_per_node(const struct world *world, const struct assignment *want)
{
    return job_type_is_system(job_spec(root_of(world, want))->type);
}

bool slots_equal(const struct world *world, const struct assignment *a, const struct assignment *b)
{
    return a->index == b->index && strcmp(a->job_id, b->job_id) == 0 &&
           strcmp(a->group, b->group) == 0 &&
           (!is_per_node(world, a) || strcmp(a->node, b->node) == 0);
}

static const char *completion_key(struct arena *arena, const struct world *world,
                                  const struct assignment *want)
{
    return arena_printf(arena, "complete %s %" PRId64 " %s %d %s", want->job_id, want->run,
                        want->group, want->index, is_per_node(world, want) ? want->node : "");
}

/* Someone has said to go on without it, knowing that it may still run. */
bool process_is_given_up(const struct world *world, const struct process *process)
{
    const struct alloc *alloc = model_alloc(world->model, process->id);

    return !alloc || !alloc->node || alloc->want->stop_cause == STOP_LOST;
}

/* ---- When a process starts ---- */

static void check_neighbour(struct world *world, const struct process *process,
                            const struct process *other)
{
    const struct assignment *want = process->want;
    const struct assignment *theirs = model_alloc(world->model, other->id)->want;
    bool is_same_job = root_of(world, want) == root_of(world, theirs);
    bool may_double = !is_per_node(world, want) &&
                      (want->is_canary || theirs->is_canary || other->want->is_canary ||
                       (want->is_migration && strcmp(want->node, theirs->node) != 0) ||
                       theirs->serial > want->serial);

    if (!is_same_job)
        world_fail(world, "%s starts while a removed job of its name still runs", process->job);
    else if (process->is_batch && want->run != theirs->run)
        world_fail(world, "two runs of %s overlap", process->job);
    else if (slots_equal(world, want, theirs) && (process->is_batch || !may_double))
        world_fail(world, "two allocs share slot %d of %s", want->index, process->job);
}

void check_start(struct world *world, const struct process *process)
{
    SCOPED_ARENA arena = {0};
    const struct assignment *want = process->want;
    const struct alloc *alloc = model_alloc(world->model, want->id);
    const char *starts = arena_printf(&arena, "starts %s", process->job);
    struct resources load = want->resources;

    check_ports(world, process);
    check_run_start(world, alloc);
    fact_set(world, starts, fact_get(world, starts) + 1);
    if (process->is_batch && fact_get(world, completion_key(&arena, world, want)) == COMPLETED)
        world_fail(world, "slot %d of %s runs twice", want->index, process->job);
    for (const struct process *other = world->processes; other; other = other->hh.next) {
        if (!other->exists)
            continue;
        if (strcmp(other->want->node, want->node) == 0)
            resources_add(&load, other->want->resources, 1);
        if (strcmp(other->job, process->job) == 0 && !process_is_given_up(world, other))
            check_neighbour(world, process, other);
    }
    if (load.memory_mb > alloc->node->facts->capacity.memory_mb ||
        load.cpu_mhz > alloc->node->facts->capacity.cpu_mhz)
        world_fail(world, "node %s is over its capacity", want->node);
}

/* ---- When a record is committed ---- */

static void check_intent_change(struct world *world, const struct intent *intent)
{
    const struct job *job = model_job_by_id(world->model, intent->id);
    const struct version *before = job ? intent_newest(job->intent) : NULL;

    if (!before)
        return;
    if (intent->revision < job->intent->revision || intent_newest(intent)->number < before->number)
        world_fail(world, "a write to %s puts an older one back", intent->name);
    if (intent->revision == job->intent->revision &&
        (intent->paused.exists != job->intent->paused.exists ||
         intent->groups[0].count != job->intent->groups[0].count))
        world_fail(world, "a control file of %s changes, and its revision does not", intent->name);
}

void check_change(struct world *world, const struct change *change)
{
    SCOPED_ARENA arena = {0};
    const struct alloc *alloc = model_alloc(world->model, change->key);

    if (change->kind == RECORD_RUN)
        check_run_change(world, change);
    if (!change->record)
        return;
    if (change->kind == RECORD_INTENT)
        check_intent_change(world, change->record);
    if (change->kind == RECORD_REPORT)
        check_recovery(world, change->record);
    if (change->kind == RECORD_REPORT && alloc &&
        ((const struct report *)change->record)->state == ALLOC_COMPLETE)
        fact_set(world, completion_key(&arena, world, alloc->want),
                 alloc->want->stop_cause == STOP_LOST ? COMPLETED_AFTER_GIVING_UP : COMPLETED);
    if (change->kind == RECORD_ASSIGNMENT) {
        const struct assignment *want = change->record;
        const struct intent *intent = model_job_by_id(world->model, want->job_id)->intent;

        if (want->desire == DESIRE_RUN && (!alloc || alloc->want->desire != DESIRE_RUN) &&
            (intent->paused.exists || intent->removed_at_ms))
            world_fail(world, "an alloc of %s is let run while it is paused", intent->name);
    }
}

/* ---- After every step ---- */

static void check_word_healthy(struct world *world, const struct job *job)
{
    const struct version *newest = intent_newest(job->intent);
    int n_wanted = 0;
    int n_present = 0;

    for (size_t i = 0; i < newest->spec->n_groups; i++)
        n_wanted += intent_group(job->intent, newest->spec->groups[i].name)->count;
    for (const struct alloc *alloc = job->allocs; alloc; alloc = alloc->job_next) {
        if (!alloc_is_present(alloc))
            continue;
        n_present++;
        if (alloc->want->version != newest->number || !alloc->seen->healthy ||
            alloc->want->desire != DESIRE_RUN || alloc->seen->tasks[0].is_stale)
            world_fail(world, "%s is called healthy, and has an alloc that is not",
                       job->intent->name);
    }
    if (job_type_is_system(newest->spec->type) ? !n_present != !n_wanted : n_present != n_wanted)
        world_fail(world, "%s is called healthy with %d allocs", job->intent->name, n_present);
}

void check_slots_complete(struct world *world, const struct job *job)
{
    SCOPED_ARENA arena = {0};
    const struct job_spec *spec = job_spec(job);

    for (size_t i = 0; i < spec->n_groups && spec->type == JOB_BATCH; i++) {
        struct assignment slot = {
            .job_id = job->id, .run = job->intent->goal.run, .group = spec->groups[i].name};

        for (; slot.index < intent_group(job->intent, slot.group)->count; slot.index++)
            if (!fact_get(world, completion_key(&arena, world, &slot)))
                world_fail(world, "%s is called complete without slot %d", job->intent->name,
                           slot.index);
    }
}

static void check_word_paused(struct world *world, const struct job *job)
{
    for (const struct process *process = world->processes; process; process = process->hh.next)
        if (process->exists && !process->is_frozen && !process_is_given_up(world, process) &&
            root_of(world, process->want) == job)
            world_fail(world, "%s is called paused, and still executes", job->intent->name);
}

static void check_word_awaiting(struct world *world, const struct job *job,
                                const struct health *health)
{
    int n_healthy = 0;

    for (const struct alloc *alloc = job->allocs; alloc; alloc = alloc->job_next)
        n_healthy += (alloc->want->is_canary || is_per_node(world, alloc->want)) &&
                     alloc_is_healthy(alloc) && alloc->want->version == health->version;
    if (n_healthy == 0 || n_healthy < health->total.canaries_healthy)
        world_fail(world, "%s awaits promotion with %d healthy canaries", job->intent->name,
                   n_healthy);
}

static void check_word(struct world *world, const struct job *job)
{
    SCOPED_ARENA arena = {0};
    struct health health = job_health(&arena, world->model, job, world->now_ms);

    if (job->intent->paused.exists !=
        (health.word == HEALTH_PAUSED || health.word == HEALTH_PAUSING))
        world_fail(world, "%s is called %s", job->intent->name, health_word_name(health.word));
    if (job_is_launcher(job))
        check_launcher_word(world, job, health.word);
    else if (health.word == HEALTH_HEALTHY)
        check_word_healthy(world, job);
    if (health.word == HEALTH_COMPLETE)
        check_slots_complete(world, job);
    if (health.word == HEALTH_PAUSED)
        check_word_paused(world, job);
    if (health.word == HEALTH_AWAITING_PROMOTION)
        check_word_awaiting(world, job, &health);
}

static void check_briefs(struct world *world, const struct job *job)
{
    for (struct alloc *alloc = job->allocs; alloc; alloc = alloc->job_next) {
        struct brief kept = job->briefs[alloc->brief_index];
        struct brief due = brief_of(alloc);

        if (kept.alloc != alloc || kept.node != due.node || kept.group != due.group ||
            kept.serial != due.serial || kept.first_healthy_at_ms != due.first_healthy_at_ms ||
            kept.index != due.index || kept.calm != due.calm)
            world_fail(world, "the brief of %s is out of date", alloc->short_id);
    }
}

void check_state(struct world *world)
{
    uint64_t checked = (uint64_t)fact_get(world, "stamp");

    for (const struct job *job = world->model->jobs; job; job = job->hh.next)
        if (job_spec(job) && !job->intent->removed_at_ms &&
            (job->stamp > checked || checked > world->model->stamp))
            check_word(world, job);
    fact_set(world, "stamp", (int)world->model->stamp);
}

/* Whatever makes a plan necessary must also have marked its job. */
static void check_no_plan(struct world *world, const struct job *job)
{
    SCOPED_ARENA arena = {0};
    struct changes changes = world_changes(world, &arena);

    /* A clock that was set back passes through old holds and delays again, which is no news. */
    if (world->now_ms < world->set_back_from_ms + RESUME_HOLD_MS)
        return;
    check_briefs(world, job);
    job_reconcile(world->model, job, &world->options, &changes);
    if (changes.n_items > 0)
        world_fail(world, "%s has a record of kind %s to write, and nothing has woken it",
                   job->intent->name, record_kind_name(changes.items[0].kind));
}

void check_rest(struct world *world)
{
    check_services(world);
    for (const struct job *job = world->model->jobs; job; job = job->hh.next) {
        check_no_plan(world, job);
        for (const struct run *run = job_runs(job, RUNS_BEGUN).first; run; run = run->next)
            check_no_plan(world, run->work);
        if (!job_spec(job) || job->intent->removed_at_ms)
            continue;
        check_gate_rest(world, job);
        if (job_is_launcher(job))
            check_launcher_rest(world, job);
    }
}
