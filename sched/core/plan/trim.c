/* Stops what is no longer wanted, and lets promoted canaries take over. */
#include "sched/core/plan/turn.h"

void strays_stop(struct planner *planner)
{
    const struct roster *roster = &planner->roster;

    for (size_t i = 0; i < roster->n_strays; i++) {
        struct alloc *alloc = roster->strays[i];
        const struct assignment *want = alloc->want;
        bool is_this_run = roster->is_batch && want->run == roster->deployment->run;

        if (!alloc_is_live(alloc))
            continue;
        /* A new version that drops a group does not kill its batch work either. */
        if (is_this_run && !roster->spec->supersedes && want->desire != DESIRE_RESERVE)
            continue;
        if (!plan_has_room(planner))
            return;
        if (roster->is_batch && !is_this_run)
            plan_stop(planner, NULL, alloc, STOP_SUPERSEDED, "its run is superseded");
        else if (job_spec_group(roster->spec, want->group))
            plan_stop(planner, NULL, alloc, STOP_CANARY, "its rollout is over");
        else
            plan_stop(planner, NULL, alloc, STOP_SCALED, "its group is no longer in the job");
    }
}

static void slot_empty(struct turn *turn, struct slot *slot, enum stop_cause cause,
                       const char *note)
{
    while (slot->current)
        plan_stop(turn->planner, slot, slot->current, cause, note);
}

/* A promoted canary takes over the slot of its index, as that slot's newest alloc. Its node is
 * told, because its services change their tags. */
static void canary_take_over(struct turn *turn, struct slot *slot)
{
    struct slot *target = &turn->crew->slots[slot->index];

    slot_empty(turn, target, STOP_UPDATED, replaced_note(turn));
    if (slot->outgoing)
        plan_stop(turn->planner, slot, slot->outgoing, STOP_DRAINED, "its node is being drained");

    struct alloc *canary = slot->current;
    struct assignment *want = plan_instruct(turn->planner, canary);
    want->is_canary = false;
    want->is_update = true;
    want->serial = ++turn->planner->last_serial;
    slot_move(turn->planner->arena, slot, target, canary);
}

void crew_promote(struct turn *turn)
{
    const struct deployment *deployment = turn->roster->deployment;

    if (turn->crew->progress->canaries != CANARIES_PROMOTED)
        return;
    EACH_BUSY_SLOT (turn->crew, slot) {
        if (!slot->current || !slot->current->want->is_canary ||
            slot->current->want->version != deployment->version || !plan_has_room(turn->planner))
            continue;
        if (turn->roster->is_per_node)
            plan_instruct(turn->planner, slot->current)->is_canary = false;
        else if (slot->index < turn->crew->count)
            canary_take_over(turn, slot);
    }
}

/* A node that only the new version rules out keeps its alloc until that version may go on. */
static bool slot_is_spared(const struct turn *turn, const struct slot *slot)
{
    const struct alloc *alloc = slot->current;

    return slot->node && turn->crew->count > 0 && alloc->group &&
           !slot_may_update(turn->roster, turn->crew, slot) &&
           !node_mismatch(turn->planner->arena, slot->node, alloc->spec, alloc->group);
}

static void slot_give_up(struct turn *turn, struct slot *slot)
{
    const struct crew *crew = turn->crew;

    if (slot->is_canary && slot->index < crew->count)
        slot_empty(turn, slot, STOP_CANARY, "its rollout is over");
    else if (slot->node && crew->count > 0)
        slot_empty(turn, slot, STOP_SCALED, "its node no longer suits the job");
    else
        slot_empty(turn, slot, STOP_SCALED,
                   arena_printf(turn->planner->arena, "scaled to %d", crew->count));
}

void crew_trim(struct turn *turn)
{
    const struct roster *roster = turn->roster;
    bool is_paused = roster->job->intent->paused.exists;

    EACH_BUSY_SLOT (turn->crew, slot) {
        if (!slot->is_wanted && slot->current && !slot_is_spared(turn, slot) &&
            plan_has_room(turn->planner))
            slot_give_up(turn, slot);
        /* A service that comes back after a scale or a pause starts with a clean slate. */
        if (!roster->is_batch && (is_paused || (!slot->is_wanted && !slot->is_canary)) &&
            slot_has_failed(roster, slot) && plan_has_room(turn->planner))
            plan_edit(turn->planner, slot->last)->is_forgiven = true;
    }
}
