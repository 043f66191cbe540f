/* sched/core/tally.h: a roster's slots, counted. */
#pragma once

#include <stdbool.h>

struct crew;
struct roster;

/* The slots that are wanted, by what is in them. */
struct tally {
    int wanted;
    int healthy; /* On the version being run. */
    int starting; /* Placed, and neither healthy nor in trouble yet. */
    int running; /* Batch slots at work. */
    int complete;
    int unhealthy; /* Restarting, overdue, unknown, or waiting to be rescheduled. */
    int failed; /* Nothing more will be tried. */
    int outdated; /* Still on another version, */
    int outdated_healthy; /* of which these are healthy. */
    int blocked;
    int stopping; /* Allocs, not slots: on their way out. */
    int canaries_wanted;
    int canaries_healthy;
};

struct tally crew_tally(const struct roster *roster, const struct crew *crew);
void tally_add(struct tally *total, const struct tally *part);

/* The sum over the groups, with the strays among `stopping`. */
struct tally roster_tally(const struct roster *roster);

/* Whether it wants canaries, and all of them are healthy. */
bool tally_has_proven_canaries(const struct tally *tally);
