/* sched/core/plan/tournament.h: the best of many scores, kept up to date as single ones change.
 * Private to the reconciler. */
#pragma once

#include "sched/base/arena.h"

struct entrant {
    double score;
    size_t index; /* The caller's. Of equal scores, the lowest wins. */
};

struct tournament {
    struct entrant *tree; /* Each is the winner of those at twice its position and the next. */
    size_t n_seats;
};

/* There must be an entrant. Its seat is its position in `entrants`. */
struct tournament tournament_new(struct arena *arena, const struct entrant *entrants,
                                 size_t n_entrants);
void tournament_rescore(struct tournament *tournament, size_t seat, double score);
struct entrant tournament_winner(const struct tournament *tournament);
