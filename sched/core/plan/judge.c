/* Decides how the rollout of a service or system job stands. It alters only the deployment, never
 * an alloc. */
#include <sys/param.h>

#include "sched/core/hindrance.h"
#include "sched/core/plan/planner.h"
#include "sched/spec/diff.h"

static void roster_rebuild(struct planner *planner)
{
    planner->roster =
        roster_build(planner->arena, planner->model, planner->job, planner->rollout.deployment);
}

/* ---- Canaries ---- */

/* The version that canaries would be tried against, or VERSION_NONE if the rollout replaces
 * nothing. With no alloc to go by, as at count 0 or in a pause, the stable version stands in. */
static int crew_canary_base(const struct roster *roster, const struct crew *crew)
{
    int target = roster->deployment->version;
    const struct version *stable =
        intent_version(roster->job->intent, roster->deployment->stable_version);
    const struct group_spec *proven =
        stable && stable->number != target ? job_spec_group(stable->spec, crew->spec->name) : NULL;
    int newest = VERSION_NONE;
    bool has_allocs = false;

    EACH_SLOT (crew, slot) {
        has_allocs |= slot->current || (slot->last && slot->last->want->version == target);
        if (slot->current && slot->current->want->version != target &&
            alloc_needs_replacing(roster, crew, slot->current))
            newest = MAX(newest, slot->current->want->version);
    }
    if (proven &&
        (has_allocs ? newest != VERSION_NONE : group_change_is_destructive(proven, crew->spec)))
        return stable->number;
    return newest;
}

/* The phase is kept once begun, so that neither a scale nor a pause can get round the promotion. */
static bool crew_begin_canaries(const struct roster *roster, const struct crew *crew)
{
    if (crew->progress->canaries != CANARIES_UNUSED || crew->spec->update.canary == 0 ||
        crew->spec->update.max_parallel == 0 || roster->deployment->is_revert)
        return false;

    int base = crew_canary_base(roster, crew);
    if (base == VERSION_NONE)
        return false;
    crew->progress->canaries = CANARIES_RUNNING;
    crew->progress->base_version = base;
    return true;
}

static bool rollout_begin_canaries(struct planner *planner)
{
    bool has_begun = false;

    for (size_t i = 0; i < planner->roster.n_crews; i++)
        has_begun |= crew_begin_canaries(&planner->roster, &planner->roster.crews[i]);
    return has_begun;
}

/* All groups at once, as with the verb. */
static bool rollout_auto_promote(struct planner *planner)
{
    const struct roster *roster = &planner->roster;
    bool has_canaries = false;

    EACH_CREW (roster, crew)
        has_canaries |= crew->progress->canaries == CANARIES_RUNNING;
    if (!has_canaries)
        return false;

    struct tally tally = roster_tally(roster);
    if (!tally_has_proven_canaries(&tally) || !roster_promotes_itself(roster))
        return false;
    EACH_CREW (roster, crew)
        if (crew->progress->canaries == CANARIES_RUNNING)
            rollout_promote(&planner->rollout, crew->progress);
    return true;
}

/* ---- Deadlines ---- */

/* When an alloc of this rollout last got healthy for the first time, or was taken away. */
static int64_t crew_progressed_at_ms(const struct roster *roster, const struct crew *crew)
{
    int64_t at_ms = 0;

    EACH_SLOT (crew, slot) {
        const struct alloc *alloc = slot->last;

        if (slot->calm)
            at_ms = MAX(at_ms, slot->calm->first_healthy_at_ms);
        if (slot->calm || !alloc || alloc->want->version != roster->deployment->version)
            continue;
        if (!alloc->seen->overdue)
            at_ms = MAX(at_ms, alloc->seen->first_healthy_at_ms);
        if (alloc_was_taken_away(alloc))
            at_ms = MAX(at_ms, alloc->want->stopped_at_ms);
    }
    return at_ms;
}

/* An alloc of this rollout that has lost its chance to get healthy. */
static const struct alloc *crew_find_unhealthy(const struct roster *roster, const struct crew *crew)
{
    EACH_BUSY_SLOT (crew, slot) {
        const struct alloc *alloc = slot->last;

        if (!slot->is_wanted || !alloc ||
            (alloc->want->goal != roster->deployment->goal && !alloc_is_stuck(alloc)) ||
            alloc->want->version != roster->deployment->version ||
            alloc->want->desire == DESIRE_STOP || alloc->want->is_forgiven)
            continue;
        if (alloc->seen->overdue ||
            (alloc->seen->state == ALLOC_FAILED && !alloc->seen->first_healthy_at_ms))
            return alloc;
    }
    return NULL;
}

/* An alloc of this version after which its slot is not tried again. Waiting cannot mend that. */
static const struct alloc *crew_find_given_up(const struct roster *roster, const struct crew *crew)
{
    EACH_BUSY_SLOT (crew, slot)
        if (slot->is_wanted && slot_condition(roster, crew, slot) == SLOT_FAILED &&
            slot->last->want->version == roster->deployment->version)
            return slot->last;
    return NULL;
}

/* A system job cannot be updated on a node that takes nothing new. That waits for the node, and is
 * no reason to fail the version on all others. */
static bool alloc_is_stranded(const struct roster *roster, const struct alloc *alloc)
{
    return roster->is_per_node && alloc->want->version != roster->deployment->version &&
           alloc->want->desire != DESIRE_STOP && node_state(alloc->node) != NODE_READY;
}

/* Slots that a scale has added need only be on their way, or an autoscaler could prolong the
 * rollout for ever. One that is blocked or in trouble does count. */
static bool crew_has_arrived(const struct roster *roster, const struct crew *crew)
{
    bool has_proof = crew->count == 0;

    EACH_SLOT (crew, slot) {
        if (!slot->is_wanted)
            continue;

        enum slot_condition condition = slot_condition(roster, crew, slot);
        bool is_added = slot->index >= crew->progress->least_count && condition == SLOT_STARTING &&
                        !slot->current->want->is_update && !slot->current->want->is_repair;
        bool is_stranded = slot->current && !slot->calm && alloc_is_stranded(roster, slot->current);
        if (condition != SLOT_HEALTHY && !is_added && !is_stranded)
            return false;
        has_proof |= condition == SLOT_HEALTHY;
    }
    return has_proof;
}

static bool crew_is_at_rest(const struct roster *roster, const struct crew *crew)
{
    if (crew->progress->canaries != CANARIES_RUNNING)
        return crew_has_arrived(roster, crew);

    struct tally tally = crew_tally(roster, crew);
    return tally.canaries_healthy == tally.canaries_wanted && !crew_lacks_nodes(roster, crew);
}

/* Whether an alloc is on a silent node, and the version is in no trouble on any other. */
static bool crew_awaits_silent_node(const struct roster *roster, const struct crew *crew)
{
    bool has_silent = false;

    if (crew->progress->blocked_reason)
        return false;
    EACH_BUSY_SLOT (crew, slot) {
        if (!slot->is_wanted)
            continue;

        enum slot_condition condition = slot_condition(roster, crew, slot);
        bool has_failed_before =
            slot->last_failed && slot->last_failed->want->version == roster->deployment->version;
        if (slot->current && alloc_is_unknown(slot->current))
            has_silent = true;
        else if (condition == SLOT_UNHEALTHY || (has_failed_before && condition != SLOT_HEALTHY))
            return false;
    }
    return has_silent;
}

static bool crew_deadline_has_passed(struct planner *planner, const struct crew *crew)
{
    const struct intent *intent = planner->job->intent;
    struct group_progress *progress = crew->progress;
    int64_t progressed_at_ms = crew_progressed_at_ms(&planner->roster, crew);
    int64_t clock_ms = intent_clock_ms(intent, planner->now_ms);
    int64_t offset_ms = planner->now_ms - clock_ms;

    if (progress->deadline_at_ms == 0 || progressed_at_ms > progress->renewed_for_ms ||
        progress->deadline_at_ms + offset_ms < planner->leader_since_ms)
        progress->deadline_at_ms = clock_ms + crew->spec->update.progress_deadline_ms;
    progress->renewed_for_ms = MAX(progress->renewed_for_ms, progressed_at_ms);
    return plan_is_due(planner, progress->deadline_at_ms + offset_ms);
}

/* For the end of a failure's text, because after a revert no alloc is left that could tell. */
static const char *crew_hindrance(struct planner *planner, const struct crew *crew)
{
    EACH_SLOT (crew, slot) {
        const struct alloc *alloc = slot->current;

        if (!alloc || alloc->want->version != planner->roster.deployment->version)
            continue;

        const char *phrase = hindrance_phrase(planner->arena, alloc_hindrance(alloc));
        if (phrase)
            return arena_printf(planner->arena, " (%s: %s)", alloc_slot_name(planner->arena, alloc),
                                phrase);
    }
    return "";
}

/* Why the group fails the rollout now, or NULL. */
static const char *crew_failure(struct planner *planner, const struct crew *crew)
{
    const struct update_policy *update = &crew->spec->update;
    const char *blocked = crew->progress->blocked_reason;

    if (update->max_parallel == 0 || planner->is_behind_namesake || planner->is_behind_dependency ||
        crew_is_at_rest(&planner->roster, crew) ||
        crew_awaits_silent_node(&planner->roster, crew)) {
        crew->progress->deadline_at_ms = 0;
        return NULL;
    }

    bool has_deadline = update->progress_deadline_ms != 0;
    const struct alloc *alloc = has_deadline ? NULL : crew_find_unhealthy(&planner->roster, crew);
    if (alloc)
        return arena_printf(planner->arena, "%s %s%s", alloc_slot_name(planner->arena, alloc),
                            alloc->seen->overdue ? "missed its healthy_deadline"
                                                 : "failed before it got healthy",
                            crew_hindrance(planner, crew));
    alloc = crew_find_given_up(&planner->roster, crew);
    if (alloc)
        return arena_printf(planner->arena, "%s failed for good (%s)",
                            alloc_slot_name(planner->arena, alloc),
                            alloc->seen->failure ? alloc->seen->failure : "no cause is known");
    if (!has_deadline || !crew_deadline_has_passed(planner, crew))
        return NULL;
    return arena_printf(planner->arena, "group %s missed its progress_deadline%s%s",
                        crew->spec->name, blocked ? " while blocked: " : "",
                        blocked ? blocked : crew_hindrance(planner, crew));
}

static bool rollout_check_deadlines(struct planner *planner)
{
    for (size_t i = 0; i < planner->roster.n_crews; i++) {
        const struct crew *crew = &planner->roster.crews[i];
        const char *failure = crew_failure(planner, crew);

        if (failure) {
            rollout_fail(&planner->rollout, failure, crew->spec->update.auto_revert);
            return true;
        }
    }
    return false;
}

/* ---- Success ---- */

/* Allocs that a scale is stopping do not hold up the verdict; those of other versions do. */
static bool rollout_has_arrived(const struct roster *roster)
{
    EACH_CREW (roster, crew)
        if (!crew_has_arrived(roster, crew))
            return false;
    for (const struct alloc *alloc = roster->job->allocs; alloc; alloc = alloc->job_next)
        if (alloc_is_present(alloc) && alloc->want->version != roster->deployment->version &&
            !alloc_is_stranded(roster, alloc))
            return false;
    return roster_tally(roster).canaries_wanted == 0;
}

/* With no allocs nothing is proven, so the rollout stays open for when the job is scaled up. */
static void rollout_check_success(struct planner *planner)
{
    struct deployment *deployment = planner->rollout.deployment;
    bool has_failed = deployment->state == DEPLOYMENT_FAILED;

    if (!rollout_has_arrived(&planner->roster) || (has_failed && deployment->failed_by_hand)) {
        rollout_reopen(&planner->rollout);
        return;
    }

    bool is_proven = roster_tally(&planner->roster).wanted > 0;
    for (size_t i = 0; i < deployment->n_groups && !has_failed; i++)
        is_proven = is_proven && deployment->groups[i].canaries != CANARIES_RUNNING;
    rollout_record_outcome(&planner->rollout, NULL, !is_proven);
    if (!is_proven)
        return;
    for (size_t i = 0; i < deployment->n_groups; i++)
        if (deployment->groups[i].canaries == CANARIES_RUNNING)
            deployment->groups[i].canaries = CANARIES_UNUSED;
    if (has_failed)
        deployment->failure = NULL;
    deployment->state = DEPLOYMENT_SUCCEEDED;
    deployment->stable_version = deployment->version;
    changes_event(planner->changes, planner->job, "version %d is healthy%s", deployment->version,
                  has_failed ? " after all" : "");
}

static void rollout_note_counts(const struct roster *roster)
{
    EACH_CREW (roster, crew)
        if (crew->progress->least_count == 0 || crew->count < crew->progress->least_count)
            crew->progress->least_count = crew->count;
}

void plan_judge_rollout(struct planner *planner)
{
    const struct deployment *deployment = planner->rollout.deployment;

    if (deployment->state == DEPLOYMENT_SUCCEEDED)
        return;
    rollout_note_counts(&planner->roster);
    if (deployment->state == DEPLOYMENT_RUNNING && rollout_begin_canaries(planner))
        roster_rebuild(planner);
    if (planner->job->intent->paused.exists || rollout_has_retry(&planner->rollout))
        return;
    if (deployment->state == DEPLOYMENT_RUNNING && !deployment->is_revert) {
        if (rollout_auto_promote(planner))
            roster_rebuild(planner);
        if (rollout_check_deadlines(planner)) {
            roster_rebuild(planner);
            rollout_note_counts(&planner->roster);
        }
    }
    rollout_check_success(planner);
}
