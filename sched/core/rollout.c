#include "sched/core/rollout.h"

#include <sys/param.h>

#include "sched/core/dependency.h"
#include "sched/core/query.h"
#include "sched/core/runs.h"

__attribute__((format(printf, 2, 3))) static void rollout_event(struct rollout *rollout,
                                                                const char *format, ...)
{
    va_list arguments;

    if (!rollout->changes)
        return;
    va_start(arguments, format);
    changes_event(rollout->changes, rollout->job, "%s",
                  arena_vprintf(rollout->arena, format, arguments));
    va_end(arguments);
}

static const struct job_spec *rollout_spec(const struct rollout *rollout, int version)
{
    return intent_version(rollout->job->intent, version)->spec;
}

static bool rollout_is_batch(const struct rollout *rollout)
{
    return job_type_is_batch(job_spec(rollout->job)->type);
}

static void rollout_begin(struct rollout *rollout, int version, bool is_revert)
{
    struct deployment *deployment = rollout->deployment;
    const struct job_spec *spec = rollout_spec(rollout, version);

    deployment->version = version;
    deployment->state = DEPLOYMENT_RUNNING;
    deployment->is_revert = is_revert;
    deployment->n_groups = spec->n_groups;
    deployment->groups = arena_alloc(rollout->arena, spec->n_groups, sizeof *deployment->groups);
    for (size_t i = 0; i < spec->n_groups; i++)
        deployment->groups[i].name = spec->groups[i].name;
}

static bool has_request(const struct rollout *rollout, enum request_kind kind, const char *group)
{
    const struct intent *intent = rollout->job->intent;

    for (size_t i = 0; i < intent->n_requests; i++) {
        const struct request *request = &intent->requests[i];

        if (request->kind == kind && request->serial > rollout->deployment->last_request &&
            request->goal == intent->goal.number &&
            (!request->group || string_equal(request->group, group)))
            return true;
    }
    return false;
}

bool rollout_has_retry(const struct rollout *rollout)
{
    const struct intent *intent = rollout->job->intent;

    for (size_t i = 0; i < intent->n_requests; i++)
        if (intent->requests[i].kind == REQUEST_RETRY &&
            intent->requests[i].serial > rollout->deployment->last_request)
            return true;
    return false;
}

/* A run has begun once an alloc of it was let start. One that a pause has killed is not taken up
 * again for the sake of an outdated version. */
static bool run_must_end_first(const struct rollout *rollout)
{
    const struct deployment *deployment = rollout->deployment;
    int64_t placed_at_ms = 0;
    int64_t killed_at_ms = 0;

    for (const struct alloc *alloc = rollout->job->allocs; alloc; alloc = alloc->job_next) {
        const struct assignment *want = alloc->want;

        if (want->run != deployment->run || want->desire == DESIRE_RESERVE)
            continue;
        if (alloc_is_live(alloc))
            return true;
        placed_at_ms = MAX(placed_at_ms, want->created_at_ms);
        if (want->stop_cause == STOP_PAUSED || want->stop_cause == STOP_REMOVED)
            killed_at_ms = MAX(killed_at_ms, want->stopped_at_ms);
    }
    return placed_at_ms > killed_at_ms && deployment->state == DEPLOYMENT_RUNNING;
}

static bool goal_must_wait(const struct rollout *rollout)
{
    const struct goal *goal = &rollout->job->intent->goal;

    /* The first goal is taken up all the same, and the planner holds it back. */
    if (job_is_gated(rollout->job) && rollout->deployment->goal != 0)
        return true;
    return rollout_is_batch(rollout) && rollout->deployment->goal != 0 &&
           rollout->deployment->run != goal->run &&
           !rollout_spec(rollout, goal->version)->supersedes &&
           !has_request(rollout, REQUEST_SUPERSEDE, NULL) && run_must_end_first(rollout);
}

static void goal_take_up(struct rollout *rollout)
{
    const struct goal *goal = &rollout->job->intent->goal;
    struct deployment *deployment = rollout->deployment;
    bool is_same_run = rollout_is_batch(rollout) && deployment->run == goal->run;

    if (rollout->job->run)
        rollout_event(rollout, "it begins, with version %d", goal->version);
    else if (rollout_is_batch(rollout) && !is_same_run && !job_is_launcher(rollout->job))
        rollout_event(rollout, "the run of version %d %s", goal->version,
                      goal->run < deployment->run ? "is taken up where it was" : "begins");
    deployment->goal = goal->number;
    deployment->run = goal->run;
    rollout_begin(rollout, goal->version, goal->is_revert);
    /* A change in place does not take up a run that someone gave up. */
    if (is_same_run && deployment->failed_by_hand && !rollout_has_retry(rollout)) {
        deployment->state = DEPLOYMENT_FAILED;
        rollout_record_outcome(rollout, deployment->failure, false);
        return;
    }
    deployment->failure = NULL;
    deployment->failed_by_hand = false;
}

const struct outcome *deployment_outcome(const struct deployment *deployment,
                                         const struct version *version)
{
    for (size_t i = 0; i < deployment->n_outcomes; i++)
        if (deployment->outcomes[i].version == version->number &&
            deployment->outcomes[i].goal == version->goal)
            return &deployment->outcomes[i];
    return NULL;
}

static bool version_is_concerned(const struct rollout *rollout, const struct version *version)
{
    const struct deployment *deployment = rollout->deployment;

    if (rollout_is_batch(rollout))
        return version->run == deployment->run;
    return version->goal == deployment->goal && !deployment->is_revert;
}

/* Gives `fresh`, which may be NULL, to the versions concerned that have no final outcome. */
static void outcomes_replace(struct rollout *rollout, const struct outcome *fresh)
{
    const struct intent *intent = rollout->job->intent;
    struct deployment *deployment = rollout->deployment;
    struct outcome *outcomes = NULL;
    size_t n_outcomes = 0;

    for (size_t i = 0; i < intent->n_versions; i++) {
        const struct version *version = &intent->versions[i];
        const struct outcome *outcome = deployment_outcome(deployment, version);

        if (version_is_concerned(rollout, version) && (!outcome || outcome->is_provisional))
            outcome = fresh;
        if (outcome)
            *ARENA_PUSH(rollout->arena, outcomes, n_outcomes) = (struct outcome){
                version->number, version->goal, outcome->failure, outcome->is_provisional};
    }
    deployment->outcomes = outcomes;
    deployment->n_outcomes = n_outcomes;
}

void rollout_record_outcome(struct rollout *rollout, const char *failure, bool is_provisional)
{
    outcomes_replace(rollout,
                     &(struct outcome){.failure = failure, .is_provisional = is_provisional});
}

void rollout_reopen(struct rollout *rollout)
{
    for (size_t i = 0; i < rollout->deployment->n_outcomes; i++) {
        if (rollout->deployment->outcomes[i].is_provisional) {
            outcomes_replace(rollout, NULL);
            return;
        }
    }
}

void rollout_fail(struct rollout *rollout, const char *reason, bool may_revert)
{
    struct deployment *deployment = rollout->deployment;
    int stable = deployment->stable_version;

    deployment->state = DEPLOYMENT_FAILED;
    deployment->failure =
        arena_printf(rollout->arena, "version %d failed: %s", deployment->version, reason);
    for (size_t i = 0; i < deployment->n_groups; i++)
        deployment->groups[i].deadline_at_ms = 0;
    rollout_event(rollout, "%s", deployment->failure);
    rollout_record_outcome(rollout, deployment->failure, false);

    if (may_revert && stable != deployment->version &&
        intent_version(rollout->job->intent, stable)) {
        rollout_event(rollout, "reverting to version %d", stable);
        rollout_begin(rollout, stable, true);
    }
}

void rollout_promote(struct rollout *rollout, struct group_progress *group)
{
    group->canaries = CANARIES_PROMOTED;
    group->deadline_at_ms = 0;
    rollout_event(rollout, "the canaries of group %s are promoted to version %d", group->name,
                  rollout->deployment->version);
}

static void rollout_fail_by_hand(struct rollout *rollout)
{
    const struct job_spec *spec = rollout_spec(rollout, rollout->deployment->version);
    bool may_revert = false;

    for (size_t i = 0; i < spec->n_groups; i++)
        may_revert |= spec->groups[i].update.auto_revert;
    rollout->deployment->failed_by_hand = true;
    rollout_fail(rollout, "it was given up with the verb fail", may_revert);
}

static void rollout_take_requests(struct rollout *rollout)
{
    struct deployment *deployment = rollout->deployment;

    if (deployment->goal != rollout->job->intent->goal.number ||
        deployment->state != DEPLOYMENT_RUNNING || deployment->is_revert)
        return;
    for (size_t i = 0; i < deployment->n_groups; i++)
        if (deployment->groups[i].canaries == CANARIES_RUNNING &&
            has_request(rollout, REQUEST_PROMOTE, deployment->groups[i].name))
            rollout_promote(rollout, &deployment->groups[i]);
    if (has_request(rollout, REQUEST_FAIL, NULL))
        rollout_fail_by_hand(rollout);
}

struct rollout rollout_open(struct arena *arena, const struct job *job, struct changes *changes)
{
    struct deployment *deployment = arena_copy(arena, job->deployment, 1, sizeof *deployment);
    struct rollout rollout = {arena, job, deployment, changes};

    deployment->groups =
        arena_copy(arena, deployment->groups, deployment->n_groups, sizeof *deployment->groups);
    if (deployment->goal != job->intent->goal.number && !goal_must_wait(&rollout))
        goal_take_up(&rollout);
    rollout_take_requests(&rollout);
    return rollout;
}
