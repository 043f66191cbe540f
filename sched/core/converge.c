/* Brings each group's slots to the version and count that are wanted. */
#include <limits.h>

#include "sched/core/place.h"
#include "sched/core/reschedule.h"

/* One group's turn in a plan. */
struct turn {
    struct planner *planner;
    struct roster *roster;
    struct crew *crew;
    int n_blocked;
    struct census obstacles;
};

static const char *replaced_note(const struct turn *turn)
{
    return arena_printf(turn->planner->arena, "replaced by version %d",
                        turn->roster->deployment->version);
}

static int limit_or_none(int max_parallel)
{
    return max_parallel > 0 ? max_parallel : INT_MAX;
}

/* ---- What is no longer wanted ---- */

static void strays_stop(struct planner *planner)
{
    const struct roster *roster = &planner->roster;

    for (size_t i = 0; i < roster->n_strays; i++) {
        struct alloc *alloc = roster->strays[i];
        const struct assignment *want = alloc->want;
        bool is_this_run = roster->is_batch && want->run == roster->deployment->run;

        if (!alloc_is_present(alloc) || want->desire == DESIRE_STOP)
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

/* A promoted canary takes over the slot of its index, as that slot's newest alloc. */
static void canary_take_over(struct turn *turn, struct slot *slot)
{
    struct slot *target = &turn->crew->slots[slot->index];

    slot_empty(turn, target, STOP_UPDATED, replaced_note(turn));
    if (slot->outgoing)
        plan_stop(turn->planner, slot, slot->outgoing, STOP_DRAINED, "its node is being drained");

    struct alloc *canary = slot->current;
    struct assignment *want = plan_edit(turn->planner, canary);
    want->is_canary = false;
    want->is_update = true;
    want->serial = ++turn->planner->last_serial;
    slot_move(turn->planner->arena, slot, target, canary);
}

static void crew_promote(struct turn *turn)
{
    const struct deployment *deployment = turn->roster->deployment;

    if (turn->crew->progress->canaries != CANARIES_PROMOTED)
        return;
    EACH_SLOT (turn->crew, slot) {
        if (!slot->current || !slot->current->want->is_canary ||
            slot->current->want->version != deployment->version || !plan_has_room(turn->planner))
            continue;
        if (turn->roster->is_per_node)
            plan_edit(turn->planner, slot->current)->is_canary = false;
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

static void crew_trim(struct turn *turn)
{
    const struct roster *roster = turn->roster;
    bool is_paused = roster->job->intent->paused.exists;

    EACH_SLOT (turn->crew, slot) {
        if (!slot->is_wanted && slot->current && !slot_is_spared(turn, slot) &&
            plan_has_room(turn->planner))
            slot_give_up(turn, slot);
        /* A service that comes back after a scale or a pause starts with a clean slate. */
        if (!roster->is_batch && (is_paused || (!slot->is_wanted && !slot->is_canary)) &&
            slot_has_failed(roster, slot) && plan_has_room(turn->planner))
            plan_edit(turn->planner, slot->last)->is_forgiven = true;
    }
}

/* ---- Placing ---- */

/* Whether the slot was down for an update when its last alloc ended. */
static bool slot_ended_in_update(const struct slot *slot)
{
    const struct alloc *last = slot->last;
    enum stop_cause cause = last ? last->want->stop_cause : STOP_NONE;

    return cause == STOP_UPDATED ||
           (last && last->want->is_update && cause != STOP_SCALED && cause != STOP_PAUSED);
}

/* What a new alloc takes over from the slot's last one. */
static void assignment_inherit(struct turn *turn, struct assignment *want,
                               const struct refill *refill, const struct alloc *last)
{
    if (refill->is_reschedule) {
        reschedule_record(turn->planner->arena, &refill->policy, last->want,
                          (struct reschedule_event){last->seen->ended_at_ms, refill->delay_ms},
                          want);
    } else if (last->want->version == want->version && alloc_was_taken_away(last)) {
        want->reschedules = last->want->reschedules;
        want->n_reschedules = last->want->n_reschedules;
    }
    /* The time that the slot lost was not the version's fault. */
    if (want->version == turn->roster->deployment->version &&
        (alloc_was_taken_away(last) || last->want->stop_cause == STOP_PAUSED))
        turn->crew->progress->deadline_at_ms = 0;
}

static void assignment_make_migration(struct assignment *want, const struct group_spec *group)
{
    want->is_migration = true;
    want->min_healthy_time_ms = group->migrate.min_healthy_time_ms;
    want->healthy_deadline_ms = group->migrate.healthy_deadline_ms;
}

/* Where the slot's next alloc can go; NULL, and counted as blocked, if nowhere. */
static const struct node *slot_find_node(struct turn *turn, const struct slot *slot,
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
        assignment_make_migration(want, refill->group);
    plan_release(turn->planner, slot);
}

/* How many more slots of a gradual batch may start: a lane is taken by each alloc, and for
 * `stagger` after it has ended. */
static int crew_free_lanes(struct turn *turn)
{
    const struct update_policy *update = &turn->crew->spec->update;
    int n_free = limit_or_none(update->max_parallel);

    EACH_SLOT (turn->crew, slot) {
        const struct alloc *last = slot->last;

        if (slot->current || slot->n_leaving > 0)
            n_free--;
        else if (last && update->stagger_ms > 0 &&
                 (last->seen->state == ALLOC_COMPLETE || slot_has_failed(turn->roster, slot)))
            n_free -= !plan_is_due(turn->planner, last->seen->ended_at_ms + update->stagger_ms);
    }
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

static void crew_fill(struct turn *turn)
{
    const struct roster *roster = turn->roster;
    bool is_gradual = roster->is_batch && turn->crew->spec->update.max_parallel > 0;
    enum slot_condition worst = is_gradual ? run_worst_condition(roster) : SLOT_EMPTY;
    int n_lanes = is_gradual ? crew_free_lanes(turn) : INT_MAX;

    if (worst == SLOT_FAILED || (roster->is_batch && roster->deployment->failed_by_hand))
        return;
    EACH_SLOT (turn->crew, slot) {
        /* A batch alloc that is being stopped may yet complete its slot. */
        if (!slot->is_wanted || slot->current || (roster->is_batch && slot->n_leaving > 0) ||
            slot_condition(roster, turn->crew, slot) == SLOT_COMPLETE)
            continue;

        struct refill refill = slot_refill(roster, turn->crew, slot);
        if (!plan_is_due(turn->planner, refill.at_ms) || n_lanes <= 0 ||
            (worst == SLOT_UNHEALTHY && !refill.is_reschedule) || !plan_has_room(turn->planner))
            continue;
        slot_fill(turn, slot, &refill);
        /* A node without room does not hold up the others, unless it is the one to retry. */
        n_lanes -= slot->current || !slot->node || slot->last;
    }
}

/* ---- Updating ---- */

static void crew_update_in_place(struct turn *turn)
{
    const struct deployment *deployment = turn->roster->deployment;

    if (deployment->state == DEPLOYMENT_FAILED)
        return;
    EACH_SLOT (turn->crew, slot) {
        struct alloc *alloc = slot->current;

        if (!alloc || !slot->is_wanted || alloc->want->version == deployment->version ||
            alloc_needs_replacing(turn->roster, turn->crew, alloc) || !plan_has_room(turn->planner))
            continue;

        struct assignment *want = plan_instruct(turn->planner, alloc);
        want->version = deployment->version;
        if (!want->is_migration)
            assignment_set_health(want, turn->crew->spec);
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
static void crew_roll(struct turn *turn)
{
    int budget = limit_or_none(turn->crew->spec->update.max_parallel);

    EACH_SLOT (turn->crew, slot)
        budget -= slot_is_down(turn, slot);
    for (int pass = 0; pass < 2; pass++) {
        EACH_SLOT (turn->crew, slot) {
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
static void crew_close_update(struct turn *turn)
{
    if (turn->roster->deployment->state != DEPLOYMENT_SUCCEEDED)
        return;
    EACH_SLOT (turn->crew, slot)
        if (slot->is_wanted && (slot_is_due(turn, slot) || slot_is_down(turn, slot)))
            return;
    EACH_SLOT (turn->crew, slot)
        if (slot->current && slot->current->want->is_update && plan_has_room(turn->planner))
            plan_edit(turn->planner, slot->current)->is_update = false;
}

/* ---- Moving off draining nodes ---- */

static bool slot_is_migrating(const struct slot *slot)
{
    const struct alloc *alloc = slot->current;

    if (!alloc)
        return slot->last && slot->last->want->stop_cause == STOP_DRAINED;
    return alloc->want->is_migration && !alloc->seen->first_healthy_at_ms && !alloc->seen->overdue;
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
    if (!node) {
        plan_stop(planner, slot, old, STOP_DRAINED, "its node is being drained");
        return true;
    }

    struct assignment *want = plan_create(planner, turn->crew, slot, &refill, node);
    assignment_inherit(turn, want, &refill, last);
    assignment_make_migration(want, refill.group);
    want->is_update = old->want->is_update || old->want->version != want->version;
    plan_release(planner, slot);
    return true;
}

static void crew_migrate(struct turn *turn)
{
    int budget = turn->crew->spec->migrate.max_parallel;

    EACH_SLOT (turn->crew, slot) {
        bool is_migrating = slot->is_wanted && slot_is_migrating(slot);

        budget -= is_migrating;
        if (slot->outgoing && !is_migrating && plan_has_room(turn->planner))
            plan_stop(turn->planner, slot, slot->outgoing, STOP_DRAINED,
                      "its node is being drained");
    }
    EACH_SLOT (turn->crew, slot) {
        if (!slot->is_wanted || !slot->current || slot->outgoing ||
            node_state(slot->current->node) != NODE_DRAINING)
            continue;
        if (budget > 0 || slot_is_migrating(slot))
            budget -= slot_migrate(turn, slot);
    }
}

/* ---- A group's turn ---- */

static void crew_release(struct turn *turn)
{
    EACH_SLOT (turn->crew, slot)
        if (slot->is_wanted && slot->current && slot->current->want->desire == DESIRE_RESERVE &&
            plan_has_room(turn->planner))
            plan_release(turn->planner, slot);
}

static void crew_note_blocked(struct turn *turn)
{
    struct planner *planner = turn->planner;
    struct group_progress *progress = turn->crew->progress;

    if (planner->may_start && crew_lacks_nodes(turn->roster, turn->crew)) {
        turn->n_blocked = 1;
        turn->obstacles = turn->crew->mismatches;
    }
    if (planner->is_cut)
        return;

    const char *reason =
        turn->n_blocked > 0 ? obstacles_format(planner->arena, &turn->obstacles) : NULL;
    if (reason && !progress->blocked_reason)
        changes_event(planner->changes, planner->job, "group %s is blocked: %s",
                      turn->crew->spec->name, reason);
    progress->n_blocked = turn->n_blocked;
    progress->blocked_reason = reason;
    planner->reminder.on_room |= reason != NULL;
}

static void crew_advance(struct turn *turn)
{
    crew_update_in_place(turn);
    if (turn->roster->spec->type == JOB_SERVICE)
        crew_migrate(turn);
    crew_fill(turn);
    if (!turn->roster->is_batch) {
        crew_roll(turn);
        crew_close_update(turn);
    }
    crew_release(turn);
}

void plan_converge(struct planner *planner)
{
    struct roster *roster = &planner->roster;

    strays_stop(planner);
    EACH_CREW (roster, crew) {
        struct turn turn = {planner, roster, crew, .n_blocked = 0};

        crew->progress->count = crew->count;
        crew_promote(&turn);
        crew_trim(&turn);
    }
    EACH_CREW (roster, crew) {
        struct turn turn = {planner, roster, crew, .n_blocked = 0};

        if (planner->may_start)
            crew_advance(&turn);
        crew_note_blocked(&turn);
    }
}
