#include "sched/core/slot.h"

#include "sched/base/times.h"
#include "sched/core/reschedule.h"
#include "sched/spec/diff.h"

/* For a revert of a job whose own policy never reschedules. */
#define REVERT_RETRY_DELAY_MS (30 * SECOND_MS)

bool alloc_needs_replacing(const struct roster *roster, const struct crew *crew,
                           const struct alloc *alloc)
{
    if (roster->is_batch)
        return false;
    if (alloc->want->uid != roster->job->intent->directory.uid)
        return true;
    if (alloc->want->version == roster->deployment->version)
        return false;
    return !alloc->group || group_change_is_destructive(alloc->group, crew->spec) ||
           node_mismatch(roster->arena, alloc->node, roster->spec, crew->spec);
}

bool alloc_awaits_restart(const struct roster *roster, const struct alloc *alloc)
{
    return alloc->want->restart_round < roster->job->intent->restart_round &&
           alloc->want->desire != DESIRE_RESERVE;
}

bool alloc_passes_refresh_on(const struct alloc *last)
{
    return last->want->refresh == REFRESH_OF_HEALTHY && last->want->stop_cause != STOP_SCALED &&
           last->want->stop_cause != STOP_PAUSED;
}

bool slot_is_down_for_refresh(const struct slot *slot)
{
    if (!slot->current)
        return slot->is_wanted && slot->last && alloc_passes_refresh_on(slot->last);
    return !alloc_is_healthy(slot->current) &&
           (slot->current->want->refresh == REFRESH_OF_HEALTHY ||
            (slot->outgoing && slot->outgoing->want->refresh == REFRESH_OF_HEALTHY &&
             !alloc_is_healthy(slot->outgoing)));
}

/* A service alloc that failed on its way out was leaving anyway; a batch slot's work still failed.
 */
bool slot_has_failed(const struct roster *roster, const struct slot *slot)
{
    const struct alloc *last = slot->last;

    return last && last->seen->state == ALLOC_FAILED && !last->want->is_forgiven &&
           (roster->is_batch || last->want->stop_cause == STOP_NONE);
}

bool roster_has_back_off(const struct roster *roster)
{
    EACH_CREW (roster, crew) {
        EACH_SLOT (crew, slot) {
            const struct report *seen = slot->current ? slot->current->seen : NULL;

            if ((slot->is_wanted && slot_has_failed(roster, slot)) ||
                (slot->current && alloc_is_stuck(slot->current)))
                return true;
            for (size_t i = 0; seen && i < seen->n_tasks; i++)
                if (seen->tasks[i].state == TASK_RESTARTING)
                    return true;
        }
    }
    return false;
}

bool slot_is_pinned(const struct roster *roster, const struct crew *crew, const struct slot *slot)
{
    return roster->is_batch && crew->spec->update.max_parallel > 0 && slot->last &&
           slot->last->want->is_forgiven && slot->last->node;
}

int64_t slot_lane_free_at_ms(const struct roster *roster, const struct crew *crew,
                             const struct slot *slot)
{
    const struct alloc *last = slot->last;
    int64_t stagger_ms = crew->spec->update.stagger_ms;

    if (slot->current || slot->n_leaving > 0)
        return TIME_NEVER;
    if (last && stagger_ms > 0 &&
        (last->seen->state == ALLOC_COMPLETE || slot_has_failed(roster, slot)))
        return last->seen->ended_at_ms + stagger_ms;
    return 0;
}

bool slot_is_in_repair(const struct slot *slot)
{
    const struct alloc *last = slot->last;

    if (slot->current)
        return slot->current->want->is_repair && !slot->current->seen->first_healthy_at_ms &&
               !slot->outgoing;
    if (!last || last->want->is_forgiven)
        return false;
    return alloc_was_taken_away(last) ||
           (last->seen->state == ALLOC_FAILED && last->want->stop_cause == STOP_NONE);
}

bool slot_may_update(const struct roster *roster, const struct crew *crew, const struct slot *slot)
{
    if (roster->is_batch)
        return true;
    return roster->deployment->state != DEPLOYMENT_FAILED &&
           (crew->progress->canaries != CANARIES_RUNNING || slot->is_canary);
}

static void refill_set_version(const struct roster *roster, const struct crew *crew, int number,
                               struct refill *refill)
{
    const struct version *version = intent_version(roster->job->intent, number);
    const struct group_spec *group =
        version ? job_spec_group(version->spec, crew->spec->name) : NULL;

    if (group)
        *refill = (struct refill){.version = number, .spec = version->spec, .group = group};
}

static void refill_schedule(const struct roster *roster, const struct alloc *failed,
                            struct refill *refill)
{
    refill->is_reschedule = true;
    refill->policy = refill->group->reschedule;
    if (roster->deployment->is_revert && !roster->is_batch) {
        refill->policy.unlimited = true;
        if (refill->policy.delay_ms == 0)
            refill->policy.delay_ms = REVERT_RETRY_DELAY_MS;
    }
    refill->delay_ms =
        reschedule_delay_ms(&refill->policy, failed->want, failed->seen->ended_at_ms);
    refill->at_ms =
        refill->delay_ms == TIME_NEVER ? TIME_NEVER : failed->seen->ended_at_ms + refill->delay_ms;
}

/* A pause in the midst of a rollout must not carry the slots that it had not reached to the new
 * version, all at once. */
static bool slot_was_paused_ahead(const struct roster *roster, const struct slot *slot)
{
    const struct deployment *deployment = roster->deployment;
    const struct assignment *last = slot->last ? slot->last->want : NULL;

    return !roster->is_batch && deployment->state == DEPLOYMENT_RUNNING && !deployment->is_revert &&
           last && last->stop_cause == STOP_PAUSED && !last->is_canary &&
           slot->last->seen->first_healthy_at_ms &&
           last->stopped_at_ms >
               intent_version(roster->job->intent, deployment->version)->created_at_ms;
}

struct refill slot_refill(const struct roster *roster, const struct crew *crew,
                          const struct slot *slot)
{
    const struct deployment *deployment = roster->deployment;
    bool has_failed = deployment->state == DEPLOYMENT_FAILED && !roster->is_batch;
    struct refill refill = {deployment->version, roster->spec, crew->spec, .at_ms = 0};

    if (!slot_may_update(roster, crew, slot))
        refill_set_version(roster, crew,
                           has_failed ? deployment->stable_version : crew->progress->base_version,
                           &refill);
    else if (slot_was_paused_ahead(roster, slot) && !slot->is_canary)
        refill_set_version(roster, crew, slot->last->want->version, &refill);
    if (!slot_has_failed(roster, slot))
        return refill;

    const struct alloc *last = slot->last;
    /* What hung, or failed the rollout, stays as it is for someone to look at. */
    if (last->seen->ran_too_long || (has_failed && last->want->version == deployment->version &&
                                     !last->seen->first_healthy_at_ms))
        refill.at_ms = TIME_NEVER;
    else if (last->seen->is_unaccounted)
        refill.at_ms = roster->is_batch ? TIME_NEVER : 0;
    else if (roster->is_batch || last->want->version == refill.version)
        refill_schedule(roster, last, &refill);
    return refill;
}

static enum slot_condition service_condition(const struct roster *roster, const struct alloc *alloc)
{
    const struct deployment *deployment = roster->deployment;

    if (alloc->want->version != deployment->version ||
        alloc->want->uid != roster->job->intent->directory.uid)
        return SLOT_OUTDATED;
    /* Getting healthy too late does not count for the rollout that set the deadline. */
    if (alloc->seen->overdue && alloc->want->goal == deployment->goal &&
        deployment->state == DEPLOYMENT_RUNNING && !deployment->is_revert)
        return SLOT_UNHEALTHY;
    if (alloc_is_healthy(alloc))
        return SLOT_HEALTHY;
    return alloc_is_troubled(alloc) ? SLOT_UNHEALTHY : SLOT_STARTING;
}

static enum slot_condition batch_condition(const struct alloc *alloc)
{
    if (alloc_is_unknown(alloc))
        return SLOT_UNHEALTHY;
    return alloc->seen->state == ALLOC_PENDING ? SLOT_STARTING : SLOT_WORKING;
}

enum slot_condition slot_condition(const struct roster *roster, const struct crew *crew,
                                   const struct slot *slot)
{
    if (slot->calm)
        return slot->calm->calm == CALM_HEALTHY ? SLOT_HEALTHY : SLOT_STARTING;
    if (!slot->last)
        return SLOT_EMPTY;
    if (slot->current && roster->is_batch)
        return batch_condition(slot->current);
    if (slot->current)
        return service_condition(roster, slot->current);
    if (roster->is_batch && slot->last->seen->state == ALLOC_COMPLETE)
        return SLOT_COMPLETE;
    if (!slot_has_failed(roster, slot))
        return SLOT_EMPTY;

    int64_t at_ms = slot_refill(roster, crew, slot).at_ms;
    return at_ms == TIME_NEVER ? SLOT_FAILED : at_ms == 0 ? SLOT_EMPTY : SLOT_UNHEALTHY;
}
