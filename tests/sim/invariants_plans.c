/* What must hold of a plan, against what its planner could know. Like invariants.c, this does not
 * use the roster. */
#include <string.h>

#include "sched/core/feasible.h"
#include "tests/sim/world.h"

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
    /* A node that no longer suits a system job is no slot of it. */
    if (is_per_node(review->world, want) && stopped->node &&
        node_mismatch(review->changes->arena, stopped->node, review->spec,
                      job_spec_group(review->spec, want->group)))
        return false;
    /* A promoted canary that leaves a draining node at that instant keeps the slot up. */
    return newest->want->serial > want->serial && !newest->want->is_migration &&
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
        review->world->now_ms <= review->world->set_back_from_ms || after->failed_by_hand ||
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
