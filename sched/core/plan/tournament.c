#include "sched/core/plan/tournament.h"

#include <stdbool.h>
#include <string.h>

static void match_play(struct entrant *tree, size_t position)
{
    const struct entrant *a = &tree[2 * position];
    const struct entrant *b = a + 1;
    bool a_wins = a->score > b->score || (a->score == b->score && a->index < b->index);

    tree[position] = a_wins ? *a : *b;
}

struct tournament tournament_new(struct arena *arena, const struct entrant *entrants,
                                 size_t n_entrants)
{
    struct entrant *tree = arena_alloc(arena, 2 * n_entrants, sizeof *tree);

    memcpy(tree + n_entrants, entrants, n_entrants * sizeof *tree);
    for (size_t position = n_entrants - 1; position > 0; position--)
        match_play(tree, position);
    return (struct tournament){tree, n_entrants};
}

void tournament_rescore(struct tournament *tournament, size_t seat, double score)
{
    size_t position = tournament->n_seats + seat;

    tournament->tree[position].score = score;
    for (position /= 2; position > 0; position /= 2)
        match_play(tournament->tree, position);
}

struct entrant tournament_winner(const struct tournament *tournament)
{
    return tournament->tree[1];
}
