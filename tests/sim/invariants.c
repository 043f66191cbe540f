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

struct fact {
    const char *key;
    int value;
    UT_hash_handle hh;
};

int fact_get(const struct world *world, const char *key)
{
    struct fact *fact = NULL;

    HASH_FIND_STR(world->facts, key, fact);
    return fact ? fact->value : 0;
}

void fact_set(struct world *world, const char *key, int value)
{
    struct fact *fact = NULL;

    HASH_FIND_STR(world->facts, key, fact);
    if (!fact) {
        fact = arena_alloc(&world->arena, 1, sizeof *fact);
        fact->key = arena_strdup(&world->arena, key);
        HASH_ADD_KEYPTR(hh, world->facts, fact->key, strlen(key), fact);
    }
    fact->value = value;
}

void facts_release(struct world *world)
{
    HASH_CLEAR(hh, world->facts);
}

static const struct job *root_of(const struct world *world, const struct assignment *want)
{
    return job_root(model_job_by_id(world->model, want->job_id));
}

static bool is_per_node(const struct world *world, const struct assignment *want)
{
    return job_type_is_system(job_spec(root_of(world, want))->type);
}

static bool slots_equal(const struct world *world, const struct assignment *a,
                        const struct assignment *b)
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

/* ---- When a plan is made, against what the planner could know ---- */

struct review {
    struct world *world;
    const struct job *job;
    const struct changes *changes;
    const struct intent *intent;
    const struct deployment *deployment;
    const struct job_spec *spec;
};

static const struct assignment *planned(const struct review *review, const struct alloc *alloc)
{
    const struct assignment *want =
        changes_find(review->changes, RECORD_ASSIGNMENT, alloc->want->id);

    return want ? want : alloc->want;
}

static const struct alloc *slot_newest(const struct review *review, const struct assignment *want)
{
    const struct alloc *newest = NULL;

    for (const struct alloc *alloc = review->job->allocs; alloc; alloc = alloc->job_next)
        if (slots_equal(review->world, alloc->want, want) && alloc->want->run == want->run &&
            (!alloc->want->is_canary || is_per_node(review->world, want)) &&
            (!newest || alloc->want->serial > newest->want->serial))
            newest = alloc;
    return newest;
}

static bool is_promotion(const struct review *review, const struct assignment *stopped)
{
    for (const struct alloc *alloc = review->job->allocs; alloc; alloc = alloc->job_next)
        if (alloc->want->is_canary && !planned(review, alloc)->is_canary &&
            slots_equal(review->world, alloc->want, stopped) && alloc->want != stopped)
            return !is_per_node(review->world, stopped);
    return false;
}

/* Whether this rollout took the alloc's slot down, and nothing healthy has been in it since. */
static bool slot_is_down_for(const struct review *review, const struct alloc *stopped)
{
    const struct assignment *want = planned(review, stopped);
    const struct alloc *newest = slot_newest(review, want);

    if (want->stop_cause != STOP_UPDATED || is_promotion(review, want) ||
        want->index >= intent_group(review->intent, want->group)->count)
        return false;
    if (stopped->want->desire != DESIRE_STOP)
        return true;
    return newest->want->serial > want->serial &&
           newest->want->created_at_ms == want->stopped_at_ms &&
           newest->want->version == review->deployment->version &&
           planned(review, newest)->desire != DESIRE_STOP && !newest->seen->first_healthy_at_ms &&
           !alloc_is_gone(newest);
}

static const struct group_progress *deployment_group(const struct deployment *deployment,
                                                     const char *name)
{
    for (size_t i = 0; i < deployment->n_groups; i++)
        if (strcmp(deployment->groups[i].name, name) == 0)
            return &deployment->groups[i];
    return NULL;
}

static void check_update_stop(const struct review *review, const struct assignment *want)
{
    const struct group_spec *group = job_spec_group(review->spec, want->group);
    const struct group_progress *progress = deployment_group(review->deployment, want->group);
    int n_down = 0;

    if (is_promotion(review, want))
        return;
    if (progress->canaries == CANARIES_RUNNING && !is_per_node(review->world, want) &&
        want->uid == review->intent->directory.uid)
        world_fail(review->world, "%s replaces an alloc before promotion", review->intent->name);
    for (const struct alloc *alloc = review->job->allocs; alloc; alloc = alloc->job_next)
        n_down += strcmp(alloc->want->group, want->group) == 0 && slot_is_down_for(review, alloc);
    if (group->update.max_parallel > 0 && n_down > group->update.max_parallel)
        world_fail(review->world, "%s has %d slots down for its update", review->intent->name,
                   n_down);
}

static void check_gradual_start(const struct review *review, const struct assignment *want)
{
    const struct update_policy *update = &job_spec_group(review->spec, want->group)->update;
    const struct alloc *before = slot_newest(review, want);
    int n_lanes = 0;

    for (size_t i = 0; i < review->changes->n_items; i++) {
        const struct change *change = &review->changes->items[i];
        const struct assignment *other = change->record;

        n_lanes += change->kind == RECORD_ASSIGNMENT && other &&
                   !model_alloc(review->world->model, other->id) &&
                   strcmp(other->group, want->group) == 0;
    }
    for (const struct alloc *alloc = review->job->allocs; alloc; alloc = alloc->job_next) {
        const struct assignment *other = planned(review, alloc);

        if (other->run != want->run || strcmp(other->group, want->group) != 0)
            continue;
        n_lanes += (alloc_is_present(alloc) && other->stop_cause != STOP_LOST &&
                    alloc->want->desire != DESIRE_RESERVE) ||
                   (alloc->seen->state == ALLOC_COMPLETE && alloc->node && update->stagger_ms > 0 &&
                    slot_newest(review, other) == alloc &&
                    alloc->seen->ended_at_ms + update->stagger_ms > review->changes->now_ms);
        if (alloc->seen->state == ALLOC_FAILED && !other->is_forgiven && alloc->node &&
            slot_newest(review, other) == alloc &&
            (!before || before->seen->state != ALLOC_FAILED) &&
            other->index < intent_group(review->intent, other->group)->count &&
            review->deployment->goal == review->intent->goal.number)
            world_fail(review->world, "%s goes on after a slot has failed", review->intent->name);
    }
    if (n_lanes > update->max_parallel)
        world_fail(review->world, "%s takes %d lanes", review->intent->name, n_lanes);
}

/* A system job that could be on the node has an alloc there, or has been found not to fit. */
static void check_system_jobs_first(const struct review *review, const struct assignment *want)
{
    const struct model *model = review->world->model;
    const struct node *node = model_node(model, want->node);

    for (const struct job *job = model->jobs; job; job = job->hh.next) {
        const struct job_spec *spec = job_spec(job);
        const struct deployment *deployment = job->deployment;
        bool is_there = false;

        if (!spec || spec->type != JOB_SYSTEM || job->intent->removed_at_ms ||
            job->intent->paused.exists || job->intent->held_until_ms > review->changes->now_ms ||
            job_predecessor(model, job) || deployment->awaited ||
            deployment->version != intent_newest(job->intent)->number ||
            spec->groups[0].n_constraints > 0 || deployment->groups[0].n_blocked > 0 ||
            intent_group(job->intent, spec->groups[0].name)->count == 0)
            continue;
        for (const struct alloc *alloc = job->allocs; alloc; alloc = alloc->job_next)
            is_there |= alloc->node == node;
        if (!is_there)
            world_fail(review->world, "%s is placed on %s ahead of the system job %s",
                       review->intent->name, want->node, job->intent->name);
    }
}

static void check_placement(const struct review *review, const struct assignment *want)
{
    const struct group_progress *progress = deployment_group(review->deployment, want->group);

    if (node_state(model_node(review->world->model, want->node)) != NODE_READY)
        world_fail(review->world, "%s is placed on a node that is not ready", review->intent->name);
    if (progress->canaries == CANARIES_RUNNING && review->deployment->state == DEPLOYMENT_RUNNING &&
        !want->is_canary && want->version == review->deployment->version)
        world_fail(review->world, "%s adds the new version before promotion", review->intent->name);
    if (job_type_is_batch(review->spec->type) &&
        job_spec_group(review->spec, want->group)->update.max_parallel > 0)
        check_gradual_start(review, want);
    if (review->job->run)
        check_run_placement(review->world, review->job);
    if (review->spec->type != JOB_SYSTEM)
        check_system_jobs_first(review, want);
}

/* Whether an alloc of the version has failed by itself, with no attempt left for its slot. */
static bool version_has_spent_slot(const struct job *job, int version)
{
    for (const struct alloc *alloc = job->allocs; alloc; alloc = alloc->job_next)
        if (alloc->want->version == version && alloc->seen->state == ALLOC_FAILED &&
            alloc->want->stop_cause == STOP_NONE && !alloc->want->is_forgiven &&
            !alloc->group->reschedule.unlimited &&
            alloc->want->n_reschedules >= (size_t)alloc->group->reschedule.attempts)
            return true;
    return false;
}

/* A rollout that can still succeed has a whole progress_deadline after one of its allocs was
 * preempted. */
static void check_failure(const struct review *review)
{
    const struct deployment *before = review->job->deployment;
    const struct deployment *after = review->deployment;

    if (before->goal != after->goal || before->failure || !after->failure ||
        review->world->now_ms < review->world->set_back_from_ms || after->failed_by_hand ||
        job_type_is_batch(review->spec->type) ||
        version_has_spent_slot(review->job, before->version))
        return;
    for (const struct alloc *alloc = review->job->allocs; alloc; alloc = alloc->job_next) {
        const struct assignment *want = alloc->want;

        if (want->stop_cause == STOP_PREEMPTED && want->version == before->version &&
            want->goal == before->goal && alloc->spec->n_groups == 1 &&
            want->stopped_at_ms + alloc->group->update.progress_deadline_ms >
                review->changes->now_ms)
            world_fail(review->world, "a preemption fails the rollout of %s", review->intent->name);
    }
}

static void check_supersession(const struct review *review)
{
    bool was_asked = review->spec->supersedes;

    for (size_t i = 0; i < review->intent->n_requests; i++)
        was_asked |= review->intent->requests[i].kind == REQUEST_SUPERSEDE;
    if (review->job->deployment->run == review->deployment->run || was_asked)
        return;
    for (const struct alloc *alloc = review->job->allocs; alloc; alloc = alloc->job_next)
        if (alloc->want->run == review->job->deployment->run && alloc_is_present(alloc) &&
            alloc->want->desire != DESIRE_STOP && alloc->want->desire != DESIRE_RESERVE)
            world_fail(review->world, "a new version ends a run of %s", review->intent->name);
}

void check_plan(struct world *world, const struct job *job, const struct changes *changes)
{
    const struct intent *intent = changes_find(changes, RECORD_INTENT, job->id);
    const struct deployment *deployment = changes_find(changes, RECORD_DEPLOYMENT, job->id);
    struct review review = {world,
                            job,
                            changes,
                            intent ? intent : job->intent,
                            deployment ? deployment : job->deployment,
                            NULL};
    const struct version *version = intent_version(review.intent, review.deployment->version);

    if (version && !review.intent->removed_at_ms)
        check_gate(world, job, review.intent, changes);
    if (!version || review.intent->removed_at_ms || !job_spec(job))
        return;
    review.spec = version->spec;
    if (job_is_launcher(job)) {
        check_launcher_plan(world, job, review.intent, changes);
        return;
    }
    check_failure(&review);
    check_supersession(&review);
    check_restart_orders(world, job, review.intent, review.spec, changes);
    for (size_t i = 0; i < changes->n_items; i++) {
        const struct assignment *want = changes->items[i].record;

        if (changes->items[i].kind != RECORD_ASSIGNMENT || !want)
            continue;

        const struct alloc *alloc = model_alloc(world->model, want->id);
        if (!alloc)
            check_placement(&review, want);
        else if (want->stop_cause == STOP_UPDATED && alloc_is_healthy(alloc))
            check_update_stop(&review, want);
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
    if (world->now_ms < world->set_back_from_ms)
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
