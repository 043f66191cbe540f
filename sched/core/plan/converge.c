/* Brings each group's slots to the version and count that are wanted. */
#include "sched/core/plan/turn.h"

const char *replaced_note(const struct turn *turn)
{
    return arena_printf(turn->planner->arena, "replaced by version %d",
                        turn->roster->deployment->version);
}

static void crew_release(struct turn *turn)
{
    EACH_BUSY_SLOT (turn->crew, slot)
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
    crew_refresh(turn);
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
