/* Updates and restarts running allocs, within max_parallel. */
#include <limits.h>

#include "sched/core/plan/turn.h"

void crew_update_in_place(struct turn *turn)
{
    const struct deployment *deployment = turn->roster->deployment;

    if (deployment->state == DEPLOYMENT_FAILED)
        return;
    EACH_BUSY_SLOT (turn->crew, slot) {
        struct alloc *alloc = slot->current;

        if (!alloc || !slot->is_wanted || alloc->want->version == deployment->version ||
            alloc_needs_replacing(turn->roster, turn->crew, alloc) || !plan_has_room(turn->planner))
            continue;

        struct assignment *want = plan_instruct(turn->planner, alloc);
        want->version = deployment->version;
        if (turn->crew->spec->n_services > 0) /* Its checks may be new, and have yet to pass. */
            want->restart_edition = want->edition;
        assignment_set_health(want, turn->crew->spec);
        if (want->is_migration)
            assignment_make_migration(turn, want, turn->crew->spec);
        alloc->spec = turn->roster->spec;
        alloc->group = turn->crew->spec;
    }
}

static bool slot_is_moving(const struct turn *turn, const struct slot *slot)
{
    return turn->roster->spec->type == JOB_SERVICE &&
           (slot->outgoing || node_state(slot->current->node) == NODE_DRAINING);
}

static bool slot_needs_replacing(const struct turn *turn, const struct slot *slot)
{
    return slot_may_update(turn->roster, turn->crew, slot) &&
           alloc_needs_replacing(turn->roster, turn->crew, slot->current);
}

/* Whether its alloc has yet to be replaced or restarted. */
static bool slot_is_due(const struct turn *turn, const struct slot *slot)
{
    return slot->is_wanted && slot->current && !slot_is_moving(turn, slot) &&
           !alloc_is_unknown(slot->current) &&
           (slot_needs_replacing(turn, slot) || alloc_awaits_restart(turn->roster, slot->current));
}

/* Slots that a scale added do not count, so an autoscaler cannot starve a rollout. */
static bool slot_is_down(const struct turn *turn, const struct slot *slot)
{
    if (!slot->is_wanted || (slot->is_canary && !slot->node) ||
        (slot->outgoing && alloc_is_healthy(slot->outgoing)))
        return false;
    if (!slot->current)
        return slot_ended_in_update(slot);
    if (!slot->current->want->is_update || slot_is_due(turn, slot))
        return false;
    return !alloc_is_healthy(slot->current) ||
           slot_condition(turn->roster, turn->crew, slot) == SLOT_UNHEALTHY;
}

/* The old alloc is stopped only once the new one has its room. */
static bool slot_replace(struct turn *turn, struct slot *slot)
{
    struct refill refill = slot_refill(turn->roster, turn->crew, slot);

    refill.is_reschedule = false;
    const struct node *node = slot_find_node(turn, slot, &refill, slot->current);
    if (!node)
        return false;
    plan_stop(turn->planner, slot, slot->current, STOP_UPDATED,
              slot->current->want->version == refill.version ? "the job has a new owner"
                                                             : replaced_note(turn));
    plan_create(turn->planner, turn->crew, slot, &refill, node)->is_update = true;
    plan_release(turn->planner, slot);
    return true;
}

static bool slot_renew(struct turn *turn, struct slot *slot)
{
    struct alloc *alloc = slot->current;

    if (slot_needs_replacing(turn, slot))
        return slot_replace(turn, slot);
    changes_event(turn->planner->changes, turn->planner->job, "restarting %s",
                  alloc_label(turn->planner->arena, alloc));
    plan_order(turn->planner, alloc, (struct order){.kind = ORDER_RESTART});

    struct assignment *want = plan_edit(turn->planner, alloc);
    want->restart_round = turn->planner->job->intent->restart_round;
    want->is_update = true;
    return true;
}

/* An alloc that has not started is replaced at once, and in a revert so is one that does no good.
 */
static bool slot_skips_the_line(const struct turn *turn, const struct slot *slot)
{
    const struct alloc *alloc = slot->current;

    return alloc->want->desire == DESIRE_RESERVE ||
           (turn->roster->deployment->is_revert && slot_needs_replacing(turn, slot) &&
            (alloc_is_troubled(alloc) || !alloc->seen->first_healthy_at_ms));
}

/* Allocs that are not healthy go first, since that costs no service. */
void crew_roll(struct turn *turn)
{
    int max_parallel = turn->crew->spec->update.max_parallel;
    int budget = max_parallel > 0 ? max_parallel : INT_MAX;

    EACH_BUSY_SLOT (turn->crew, slot)
        budget -= slot_is_down(turn, slot) ||
                  (slot->current && slot_is_down_for_refresh(slot) && !slot_is_due(turn, slot));
    for (int pass = 0; pass < 2; pass++) {
        EACH_BUSY_SLOT (turn->crew, slot) {
            if (!slot_is_due(turn, slot) || alloc_is_healthy(slot->current) != (pass == 1))
                continue;

            bool was_down = pass == 0 && slot->current->want->is_update;
            if ((budget <= 0 && !slot_skips_the_line(turn, slot)) || !plan_has_room(turn->planner))
                continue;
            if (slot_renew(turn, slot) || was_down || !slot->node)
                budget--;
        }
    }
}

/* Once all is well, a later failure of a slot has nothing to do with this update. */
void crew_close_update(struct turn *turn)
{
    if (turn->roster->deployment->state != DEPLOYMENT_SUCCEEDED)
        return;
    EACH_BUSY_SLOT (turn->crew, slot)
        if (slot->is_wanted && (slot_is_due(turn, slot) || slot_is_down(turn, slot)))
            return;
    EACH_BUSY_SLOT (turn->crew, slot)
        if (slot->current && slot->current->want->is_update && plan_has_room(turn->planner))
            plan_edit(turn->planner, slot->current)->is_update = false;
}
