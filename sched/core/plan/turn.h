/* sched/core/plan/turn.h: one group's turn in a plan, and its steps. converge.c gives their order.
 */
#pragma once

#include "sched/core/plan/place.h"

struct turn {
    struct planner *planner;
    struct roster *roster;
    struct crew *crew;
    int n_blocked; /* Slots that found no node, */
    struct census obstacles; /* and why. */
};

/* "replaced by version 4" */
const char *replaced_note(const struct turn *turn);

/* trim.c: what is no longer wanted. */
void strays_stop(struct planner *planner);
void crew_promote(struct turn *turn);
void crew_trim(struct turn *turn);

/* fill.c: empty slots. */
void crew_fill(struct turn *turn);

/* Where the slot's next alloc can go; NULL, and counted as blocked, if nowhere. */
const struct node *slot_find_node(struct turn *turn, const struct slot *slot,
                                  const struct refill *refill, const struct alloc *replaces);

/* Whether the slot was down for an update when its last alloc ended. */
bool slot_ended_in_update(const struct slot *slot);

/* What a new alloc takes over from the slot's last one. */
void assignment_inherit(struct turn *turn, struct assignment *want, const struct refill *refill,
                        const struct alloc *last);

/* roll.c: allocs of another version, and rolling restarts. */
void crew_update_in_place(struct turn *turn);
void crew_roll(struct turn *turn);
void crew_close_update(struct turn *turn);

/* refresh.c: tasks whose templates, secrets or address have changed. */
void crew_refresh(struct turn *turn);

/* migrate.c: a service's allocs on draining nodes. */
void crew_migrate(struct turn *turn);
void assignment_make_migration(const struct turn *turn, struct assignment *want,
                               const struct group_spec *group);
