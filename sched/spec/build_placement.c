#include <stdlib.h>
#include <string.h>

#include "sched/spec/builder.h"
#include "sched/spec/constraint.h"

static struct constraint match_build(struct builder *builder, struct view match, struct view owner)
{
    struct constraint constraint = {
        .left = string_build(builder, match, "attribute"),
        .right = string_build(builder, match, "value"),
        .is_job_wide = owner.block == &job_block,
    };

    if (!constraint_operator_parse(view_string(match, "operator"), &constraint.op))
        builder->has_unknown_word = true;
    if (constraint.op == CONSTRAINT_DISTINCT_PROPERTY)
        constraint.limit = *constraint.right ? (int)strtol(constraint.right, NULL, 10) : 1;
    return constraint;
}

static struct spread spread_build(struct builder *builder, struct view spread)
{
    size_t n_targets = view_count(spread, "target");
    struct spread_target *targets = arena_alloc(builder->arena, n_targets, sizeof *targets);

    for (size_t i = 0; i < n_targets; i++) {
        struct view target = view_item(spread, "target", i);

        targets[i].value = arena_strdup(builder->arena, view_label(target));
        targets[i].percent = view_int(target, "percent");
    }
    return (struct spread){string_build(builder, spread, "attribute"), view_int(spread, "weight"),
                           targets, n_targets};
}

struct placement {
    struct constraint *constraints;
    size_t n_constraints;
    struct affinity *affinities;
    size_t n_affinities;
    struct spread *spreads;
    size_t n_spreads;
};

static void placement_add(struct builder *builder, struct placement *all, struct view owner)
{
    for (size_t i = 0; i < view_count(owner, "constraint"); i++) {
        struct constraint match = match_build(builder, view_item(owner, "constraint", i), owner);

        if (match.op != CONSTRAINT_DISTINCT_HOSTS || strcmp(match.right, "false") != 0)
            *ARENA_PUSH(builder->arena, all->constraints, all->n_constraints) = match;
    }
    for (size_t i = 0; i < view_count(owner, "affinity"); i++) {
        struct view view = view_item(owner, "affinity", i);
        struct affinity affinity = {match_build(builder, view, owner), view_int(view, "weight")};

        *ARENA_PUSH(builder->arena, all->affinities, all->n_affinities) = affinity;
    }
    for (size_t i = 0; owner.block != &task_block && i < view_count(owner, "spread"); i++) {
        struct spread spread = spread_build(builder, view_item(owner, "spread", i));

        *ARENA_PUSH(builder->arena, all->spreads, all->n_spreads) = spread;
    }
}

void placement_build(struct builder *builder, struct group_spec *spec, struct view group)
{
    struct placement all = {0};

    placement_add(builder, &all, builder->job);
    placement_add(builder, &all, group);
    for (struct blocks each = view_blocks(group, "task"); blocks_next(&each);)
        placement_add(builder, &all, each.view);
    spec->constraints = all.constraints;
    spec->n_constraints = all.n_constraints;
    spec->affinities = all.affinities;
    spec->n_affinities = all.n_affinities;
    spec->spreads = all.spreads;
    spec->n_spreads = all.n_spreads;
}
