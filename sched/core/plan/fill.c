/* Gives empty slots an alloc, as soon as their policy and their turn allow. */
#include <limits.h>

#include "sched/core/plan/turn.h"
#include "sched/core/reschedule.h"

bool slot_ended_in_update(const struct slot *slot)
{
    const struct alloc *last = slot->last;
    enum stop_cause cause = last ? last->want->stop_cause : STOP_NONE;

    return cause == STOP_UPDATED ||
           (last && last->want->is_update && cause != STOP_SCALED && cause != STOP_PAUSED);
}

void assignment_inherit(struct turn *turn, struct assignment *want, const struct refill *refill,
                        const struct alloc *last)
{
    if (refill->is_reschedule) {
        reschedule_record(turn->planner->arena, &refill->policy, last->want,
                          (struct reschedule_event){last->seen->ended_at_ms, refill->delay_ms},
                          want);
    } else if (last->want->version == want->version && alloc_was_taken_away(last)) {
        want->reschedules = last->want->reschedules;
        want->n_reschedules = last->want->n_reschedules;
    }
    if (alloc_passes_refresh_on(last))
        want->refresh = REFRESH_OF_HEALTHY;
    /* The time that the slot lost was not the version's fault. */
    if (want->version == turn->roster->deployment->version &&
        (alloc_was_taken_away(last) || last->want->stop_cause == STOP_PAUSED))
        turn->crew->progress->deadline_at_ms = 0;
}

const struct node *slot_find_node(struct turn *turn, const struct slot *slot,
                                  const struct refill *refill, const struct alloc *replaces)
{
    const struct alloc *last = slot->last;
    struct placement placement = {
        .crew = turn->crew, .refill = refill, .only = slot->node, .replaces = replaces};

    if (refill->is_reschedule)
        placement.avoid = last->node;
    if (slot_is_pinned(turn->roster, turn->crew, slot)) {
        placement.only = last->node;
        placement.replaces = last;
    }

    const struct node *node = placement_choose(turn->planner, &placement, &turn->obstacles);
    turn->n_blocked += node == NULL;
    return node;
}

static void slot_fill(struct turn *turn, struct slot *slot, const struct refill *refill)
{
    const struct alloc *last = slot->last;
    bool is_repair = slot_is_in_repair(slot);
    bool is_update = slot_ended_in_update(slot) ||
                     (slot_has_failed(turn->roster, slot) && !refill->is_reschedule);
    const struct node *node = slot_find_node(turn, slot, refill, NULL);

    if (!node)
        return;

    struct assignment *want = plan_create(turn->planner, turn->crew, slot, refill, node);
    want->is_repair = is_repair;
    want->is_update = is_update && !turn->roster->is_batch;
    if (last)
        assignment_inherit(turn, want, refill, last);
    if (last && last->want->stop_cause == STOP_DRAINED && turn->roster->spec->type == JOB_SERVICE)
        assignment_make_migration(turn, want, refill->group);
    plan_release(turn->planner, slot);
}

/* How many more slots of a gradual batch may start. */
static int crew_free_lanes(struct turn *turn)
{
    int n_free = turn->crew->spec->update.max_parallel;

    EACH_SLOT (turn->crew, slot)
        n_free -= !plan_is_due(turn->planner, slot_lane_free_at_ms(turn->roster, turn->crew, slot));
    return n_free;
}

/* The worst that has happened to a slot of a gradual batch: a failure stops all further starts. */
static enum slot_condition run_worst_condition(const struct roster *roster)
{
    enum slot_condition worst = SLOT_EMPTY;

    EACH_CREW (roster, crew) {
        EACH_SLOT (crew, slot) {
            if (crew->spec->update.max_parallel == 0 || !slot->is_wanted ||
                !slot_has_failed(roster, slot))
                continue;
            if (slot_condition(roster, crew, slot) == SLOT_FAILED)
                return SLOT_FAILED;
            worst = SLOT_UNHEALTHY;
        }
    }
    return worst;
}

void crew_fill(struct turn *turn)
{
    const struct roster *roster = turn->roster;
    bool is_gradual = roster->is_batch && turn->crew->spec->update.max_parallel > 0;
    enum slot_condition worst = is_gradual ? run_worst_condition(roster) : SLOT_EMPTY;
    int n_lanes = is_gradual ? crew_free_lanes(turn) : INT_MAX;

    if (worst == SLOT_FAILED || (roster->is_batch && roster->deployment->failed_by_hand))
        return;
    EACH_SLOT (turn->crew, slot) {
        if (turn->planner->is_cut)
            return;
        /* A batch alloc that is being stopped may yet complete its slot. */
        if (!slot->is_wanted || slot->current || (roster->is_batch && slot->n_leaving > 0) ||
            slot_condition(roster, turn->crew, slot) == SLOT_COMPLETE)
            continue;
        /* This plan has stopped its alloc, and the next will not want the slot. */
        if (!roster->is_batch && slot->node && node_state(slot->node) != NODE_READY)
            continue;

        struct refill refill = slot_refill(roster, turn->crew, slot);
        if (!plan_is_due(turn->planner, refill.at_ms) || n_lanes <= 0 ||
            (worst == SLOT_UNHEALTHY && !refill.is_reschedule) || !plan_has_room(turn->planner))
            continue;
        slot_fill(turn, slot, &refill);
        /* A node without room does not hold up the others, unless it is the one to retry. */
        n_lanes -=
            slot->current || !slot->node || (slot->last && !alloc_was_taken_away(slot->last));
    }
}
