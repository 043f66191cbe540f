/* Moves a service's allocs off draining nodes, within its migrate policy. */
#include "sched/core/plan/turn.h"

/* A version that has yet to prove itself does so by its update policy, wherever it is moved. */
void assignment_make_migration(const struct turn *turn, struct assignment *want,
                               const struct group_spec *group)
{
    want->is_migration = true;
    if (want->version != turn->roster->deployment->stable_version && group->update.max_parallel > 0)
        return;
    want->min_healthy_time_ms = group->migrate.min_healthy_time_ms;
    want->healthy_deadline_ms = group->migrate.healthy_deadline_ms;
    want->ignores_checks = group->migrate.ignores_checks;
}

/* Whether the alloc's version is in a rollout that can still fail. */
static bool alloc_is_on_trial(const struct turn *turn, const struct alloc *alloc)
{
    const struct deployment *deployment = turn->roster->deployment;

    return deployment->state == DEPLOYMENT_RUNNING && !deployment->is_revert &&
           alloc->want->version == deployment->version && turn->crew->spec->update.max_parallel > 0;
}

/* A replacement that is overdue holds up a drain only until its rollout has a verdict. Going on
 * before that would take a bad version to every slot. */
static bool slot_is_migrating(const struct turn *turn, const struct slot *slot)
{
    const struct alloc *alloc = slot->current;

    if (!alloc)
        return slot->last && slot->last->want->stop_cause == STOP_DRAINED;
    return alloc->want->is_migration && !alloc->seen->first_healthy_at_ms &&
           (!alloc->seen->overdue || alloc_is_on_trial(turn, alloc));
}

/* The replacement starts beside the old alloc where both fit; else the old one goes first. */
static bool slot_migrate(struct turn *turn, struct slot *slot)
{
    struct planner *planner = turn->planner;
    struct refill refill = slot_refill(turn->roster, turn->crew, slot);
    struct placement placement = {.crew = turn->crew, .refill = &refill};
    struct alloc *old = slot->current;
    const struct alloc *last = slot->last;
    const struct node *node = NULL;

    if (refill.at_ms != TIME_NEVER && !plan_is_due(planner, refill.at_ms))
        return true;
    if (!plan_has_room(planner))
        return false;
    if (refill.at_ms != TIME_NEVER)
        node = placement_choose(planner, &placement, &(struct census){0});
    if (planner->is_cut)
        return false;
    if (!node) {
        plan_stop(planner, slot, old, STOP_DRAINED, "its node is being drained");
        return true;
    }

    struct assignment *want = plan_create(planner, turn->crew, slot, &refill, node);
    assignment_inherit(turn, want, &refill, last);
    assignment_make_migration(turn, want, refill.group);
    want->is_update = old->want->is_update || old->want->version != want->version;
    plan_release(planner, slot);
    return true;
}

static bool crew_has_somewhere_to_go(struct turn *turn)
{
    for (const struct node *node = turn->planner->model->nodes; node; node = node->hh.next)
        if (node_state(node) == NODE_READY &&
            !node_unfitness(turn->planner->arena, node, turn->roster->job->intent,
                            turn->roster->spec, turn->crew->spec))
            return true;
    return false;
}

/* The next alloc moves when a slot is healthy again. With no node that could ever take it, as on a
 * single host, that would be never: then it is enough that the slot's alloc has gone. */
void crew_migrate(struct turn *turn)
{
    int budget = turn->crew->spec->migrate.max_parallel;
    int n_homeless = 0;

    EACH_BUSY_SLOT (turn->crew, slot) {
        bool is_migrating = slot->is_wanted && slot_is_migrating(turn, slot);

        if (is_migrating && !slot->current && slot->n_leaving == 0)
            n_homeless++;
        budget -= is_migrating;
        if (slot->outgoing && !is_migrating && plan_has_room(turn->planner))
            plan_stop(turn->planner, slot, slot->outgoing, STOP_DRAINED,
                      "its node is being drained");
    }
    if (n_homeless > 0 && !crew_has_somewhere_to_go(turn))
        budget += n_homeless;
    EACH_BUSY_SLOT (turn->crew, slot) {
        if (!slot->is_wanted || !slot->current || slot->outgoing ||
            node_state(slot->current->node) != NODE_DRAINING)
            continue;
        if (budget > 0 || slot_is_migrating(turn, slot))
            budget -= slot_migrate(turn, slot);
    }
}
