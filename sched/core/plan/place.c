/* A node's score is the sum of five terms, each between -1 and 1, after Nomad's: how full it would
 * be, how many of the group it has already, whether the slot just failed there, the affinities and
 * the spreads. Ties go to the first name.
 *
 * A plan scores every node once, and after that only the one that it has just chosen. Whether a
 * node suits the group at all takes longer to tell, so that is asked only of one that would win. */
#include "sched/core/plan/place.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "sched/core/plan/tournament.h"

#define NO_VALUE SIZE_MAX

/* Stand-ins for a score: of a node that only distinct_hosts rules out, and of one that is out. */
#define SCORE_TAKEN (-DBL_MAX)
#define SCORE_OUT (-INFINITY)

/* How many allocs have each value of a node property, for a distinct_property or a spread. */
struct property {
    const struct constraint *constraint; /* One of these two. */
    const struct spread *spread;
    struct census values;
    size_t *value_of; /* By candidate: an index into `values`, or NO_VALUE. */
    double *boost_of; /* Spreads, by value. */
};

struct candidate {
    struct host *host;
    const char *mismatch; /* What rules it out, whatever runs there; see candidate_mismatch(). */
    bool is_vetted;
    const char *shortage;
    int n_of_group;
    int n_of_job;
    double affinity;
    struct tournament *cohort;
    size_t seat;
};

/* What is known about the nodes for one group and version. Successive placements share it. */
struct placer {
    struct planner *planner;
    struct placement placement;
    const struct group_spec *group;
    struct candidate *candidates; /* One for each host, or just the `only` one. */
    size_t n_candidates;
    struct property *properties;
    size_t n_properties;
    /* Candidates that agree in every property. Spreads and distinct_property treat them alike, so
     * only the best of each cohort can win. */
    struct tournament *cohorts;
    size_t n_cohorts;
    const struct constraint *distinct_hosts;
    struct candidate *chosen; /* Last time; its load has grown since. */
    bool is_exhausted;
};

static struct vacancy candidate_vacancy(const struct placer *placer,
                                        const struct candidate *candidate)
{
    const struct alloc *replaces = placer->placement.replaces;
    struct vacancy vacancy = {candidate->host, candidate->host->promised, NULL};

    if (replaces && replaces->node == candidate->host->node && !alloc_is_gone(replaces) &&
        replaces->want->desire != DESIRE_STOP) {
        vacancy.leaving = replaces->want;
        resources_add(&vacancy.load, replaces->want->resources, -1);
    }
    return vacancy;
}

static double fullness_score(struct resources capacity, struct resources load)
{
    double free_cpu = 1 - (double)load.cpu_mhz / (double)capacity.cpu_mhz;
    double free_memory = 1 - (double)load.memory_mb / (double)capacity.memory_mb;

    return (20 - pow(10, free_cpu) - pow(10, free_memory)) / 18;
}

static bool candidate_is_taken(const struct placer *placer, const struct candidate *candidate)
{
    const struct constraint *hosts = placer->distinct_hosts;

    return hosts && (hosts->is_job_wide ? candidate->n_of_job : candidate->n_of_group) > 0;
}

/* All but the spreads. Notes the candidate's shortage. */
static double candidate_score(const struct placer *placer, struct candidate *candidate)
{
    const struct node *node = candidate->host->node;
    struct resources capacity = candidate->host->capacity;
    struct vacancy vacancy = candidate_vacancy(placer, candidate);
    struct resources load = vacancy.load;

    candidate->shortage = ports_shortage(placer->planner->arena, &candidate->host->ports,
                                         placer->group, vacancy.leaving);
    if (!candidate->shortage)
        candidate->shortage = resources_shortage(capacity, load, placer->group->resources);
    if (candidate->mismatch || candidate->shortage)
        return SCORE_OUT;
    if (candidate_is_taken(placer, candidate))
        return SCORE_TAKEN;
    resources_add(&load, placer->group->resources, 1);

    double score = fullness_score(capacity, load) + candidate->affinity;
    if (candidate->n_of_group > 0)
        score -= fmin(1, (candidate->n_of_group + 1) / fmax(1, placer->placement.crew->count));
    return score - (node == placer->placement.avoid);
}

static void candidate_rescore(const struct placer *placer, struct candidate *candidate)
{
    tournament_rescore(candidate->cohort, candidate->seat, candidate_score(placer, candidate));
}

static const char *candidate_mismatch(const struct placer *placer, struct candidate *candidate)
{
    const struct placement *placement = &placer->placement;
    const struct node *node = candidate->host->node;

    if (candidate->is_vetted)
        return candidate->mismatch;
    candidate->is_vetted = true;
    if (placement->only && node != placement->only)
        candidate->mismatch = "retrying on the same node";
    else if (!(candidate->mismatch = node_unreadiness(node)))
        candidate->mismatch =
            node_unfitness(placer->planner->arena, node, placer->planner->job->intent,
                           placement->refill->spec, placer->group);
    if (candidate->mismatch)
        tournament_rescore(candidate->cohort, candidate->seat, SCORE_OUT);
    return candidate->mismatch;
}

static double affinity_score(struct arena *arena, const struct node *node,
                             const struct group_spec *group)
{
    double matched = 0;
    double total = 0;

    for (size_t i = 0; i < group->n_affinities; i++) {
        total += abs(group->affinities[i].weight);
        if (node_satisfies(arena, node, &group->affinities[i].match))
            matched += group->affinities[i].weight;
    }
    return total > 0 ? matched / total : 0;
}

/* ---- Counting the job's allocs ---- */

static void property_add(struct placer *placer, struct property property, const char *operand)
{
    struct arena *arena = placer->planner->arena;

    property.value_of = arena_alloc(arena, placer->n_candidates, sizeof *property.value_of);
    for (size_t i = 0; i < placer->n_candidates; i++) {
        const char *value = operand_value(arena, placer->candidates[i].host->node, operand);

        property.value_of[i] = value ? census_index(arena, &property.values, value) : NO_VALUE;
    }
    property.boost_of = arena_alloc(arena, property.values.n_entries, sizeof *property.boost_of);
    *ARENA_PUSH(arena, placer->properties, placer->n_properties) = property;
}

static void placer_count(struct placer *placer, size_t index, bool is_of_group)
{
    placer->candidates[index].n_of_job++;
    placer->candidates[index].n_of_group += is_of_group;
    for (size_t i = 0; i < placer->n_properties; i++) {
        struct property *property = &placer->properties[i];
        bool is_job_wide = property->constraint && property->constraint->is_job_wide;

        if (property->value_of[index] != NO_VALUE && (is_of_group || is_job_wide))
            property->values.entries[property->value_of[index]].count++;
    }
}

static void placer_count_alloc(struct placer *placer, const struct crew *crew,
                               const struct alloc *alloc)
{
    if (alloc && alloc->node && alloc != placer->placement.replaces)
        placer_count(placer, alloc->node->rank, crew == placer->placement.crew);
}

/* Hosts where a slot of this run completed, or is to be retried, count as taken. */
static void placer_count_roster(struct placer *placer)
{
    const struct roster *roster = &placer->planner->roster;

    EACH_CREW (roster, crew) {
        EACH_SLOT (crew, slot) {
            if (slot->calm)
                placer_count(placer, slot->calm->node->rank, crew == placer->placement.crew);
            if (slot->calm || !slot->last)
                continue;
            placer_count_alloc(placer, crew, slot->current);
            placer_count_alloc(placer, crew, slot->outgoing);
            if (!slot->current &&
                (slot->last->seen->state == ALLOC_COMPLETE || slot_is_pinned(roster, crew, slot) ||
                 (roster->is_batch && slot->n_leaving > 0)))
                placer_count_alloc(placer, crew, slot->last);
        }
    }
}

static void placer_add_properties(struct placer *placer)
{
    const struct group_spec *group = placer->group;

    for (size_t i = 0; i < group->n_constraints; i++) {
        const struct constraint *constraint = &group->constraints[i];

        if (constraint->op == CONSTRAINT_DISTINCT_PROPERTY)
            property_add(placer, (struct property){.constraint = constraint}, constraint->left);
        if (constraint->op == CONSTRAINT_DISTINCT_HOSTS &&
            (!placer->distinct_hosts || constraint->is_job_wide))
            placer->distinct_hosts = constraint;
    }
    for (size_t i = 0; i < group->n_spreads; i++)
        property_add(placer, (struct property){.spread = &group->spreads[i]},
                     group->spreads[i].attribute);
}

/* ---- Cohorts ---- */

/* A counting sort, which keeps the order of those with the same value. */
static struct entrant *entrants_sort(const struct placer *placer, const struct entrant *entrants,
                                     const struct property *property)
{
    struct arena *arena = placer->planner->arena;
    size_t n_values = property->values.n_entries;
    size_t *starts = arena_alloc(arena, n_values + 2, sizeof *starts);
    struct entrant *sorted = arena_alloc(arena, placer->n_candidates, sizeof *sorted);

    for (size_t i = 0; i < placer->n_candidates; i++)
        starts[MIN(property->value_of[i], n_values) + 1]++;
    for (size_t i = 0; i < n_values; i++)
        starts[i + 1] += starts[i];
    for (size_t i = 0; i < placer->n_candidates; i++)
        sorted[starts[MIN(property->value_of[entrants[i].index], n_values)]++] = entrants[i];
    return sorted;
}

static bool candidates_agree(const struct placer *placer, size_t a, size_t b)
{
    for (size_t i = 0; i < placer->n_properties; i++)
        if (placer->properties[i].value_of[a] != placer->properties[i].value_of[b])
            return false;
    return true;
}

static void placer_form_cohorts(struct placer *placer)
{
    struct arena *arena = placer->planner->arena;
    size_t n_entrants = placer->n_candidates;
    struct entrant *entrants = arena_alloc(arena, n_entrants, sizeof *entrants);

    for (size_t i = 0; i < n_entrants; i++)
        entrants[i] = (struct entrant){candidate_score(placer, &placer->candidates[i]), i};
    for (size_t i = 0; i < placer->n_properties; i++)
        entrants = entrants_sort(placer, entrants, &placer->properties[i]);
    placer->cohorts =
        arena_alloc(arena, placer->n_properties > 0 ? n_entrants : 1, sizeof *placer->cohorts);
    for (size_t first = 0, i = 0; first < n_entrants; first = i) {
        struct tournament *cohort = &placer->cohorts[placer->n_cohorts++];

        for (; i < n_entrants && candidates_agree(placer, entrants[first].index, entrants[i].index);
             i++) {
            placer->candidates[entrants[i].index].cohort = cohort;
            placer->candidates[entrants[i].index].seat = i - first;
        }
        *cohort = tournament_new(arena, &entrants[first], i - first);
    }
}

/* The best that suits the group and has room, unless the score is SCORE_OUT. */
static struct entrant cohort_winner(const struct placer *placer, const struct tournament *cohort)
{
    struct entrant winner = tournament_winner(cohort);

    while (winner.score > SCORE_OUT &&
           candidate_mismatch(placer, &placer->candidates[winner.index]))
        winner = tournament_winner(cohort);
    return winner;
}

/* For a job that runs once a node, the roster has already applied the distinct operators. */
static struct placer *placer_new(struct planner *planner, const struct placement *placement)
{
    struct arena *arena = planner->arena;
    struct placer *placer = arena_alloc(arena, 1, sizeof *placer);
    bool is_per_node = planner->roster.is_per_node;
    const struct node *const *nodes = is_per_node ? &placement->only : planner->model->ranked_nodes;

    *placer = (struct placer){planner, *placement, placement->refill->group,
                              .n_candidates = is_per_node ? 1 : HASH_COUNT(planner->model->nodes)};
    placer->candidates = arena_alloc(arena, placer->n_candidates, sizeof *placer->candidates);
    for (size_t i = 0; i < placer->n_candidates; i++) {
        placer->candidates[i].host = planner_host(planner, nodes[i]);
        placer->candidates[i].affinity = affinity_score(arena, nodes[i], placer->group);
    }
    if (!is_per_node) {
        placer_add_properties(placer);
        placer_count_roster(placer);
    }
    placer_form_cohorts(placer);
    return placer;
}

/* Catches up with the alloc that was last placed, and with where the next slot has failed. */
static void placer_advance(struct placer *placer, const struct placement *placement)
{
    const struct node *avoided = placer->placement.avoid;

    placer->placement = *placement;
    if (placer->chosen) {
        placer_count(placer, (size_t)(placer->chosen - placer->candidates), true);
        candidate_rescore(placer, placer->chosen);
        placer->chosen = NULL;
    }
    if (avoided)
        candidate_rescore(placer, &placer->candidates[avoided->rank]);
    if (placement->avoid)
        candidate_rescore(placer, &placer->candidates[placement->avoid->rank]);
}

static struct placer *placer_for(struct planner *planner, const struct placement *placement)
{
    struct placer *placer = planner->placer;
    bool is_plain = !placement->only && !placement->replaces;

    if (placer && is_plain && placer->group == placement->refill->group) {
        placer_advance(placer, placement);
        return placer;
    }
    placer = placer_new(planner, placement);
    planner->placer = is_plain ? placer : NULL;
    return placer;
}

/* ---- Spreads ---- */

static double spread_share(const struct spread *spread, const char *value, bool *is_named)
{
    int named_percent = 0;
    int rest_percent = -1;

    *is_named = false;
    for (size_t i = 0; i < spread->n_targets; i++) {
        if (strcmp(spread->targets[i].value, value) == 0) {
            *is_named = true;
            return spread->targets[i].percent / 100.0;
        }
        if (strcmp(spread->targets[i].value, "*") == 0)
            rest_percent = spread->targets[i].percent;
        named_percent += spread->targets[i].percent;
    }
    return (rest_percent >= 0 ? rest_percent : 100 - named_percent) / 100.0;
}

/* The values that no target names share one quota. */
static void spread_boost_targets(const struct placer *placer, struct property *property)
{
    const struct census *values = &property->values;
    bool is_named = false;
    int n_unnamed = 0;

    for (size_t i = 0; i < values->n_entries; i++) {
        spread_share(property->spread, values->entries[i].text, &is_named);
        n_unnamed += is_named ? 0 : values->entries[i].count;
    }
    for (size_t i = 0; i < values->n_entries; i++) {
        double quota = spread_share(property->spread, values->entries[i].text, &is_named) *
                       placer->placement.crew->count;
        int used = is_named ? values->entries[i].count : n_unnamed;

        property->boost_of[i] = used + 0.5 <= quota ? 1 - used / quota / 2 : -1;
    }
}

static void spread_boost_evenly(const struct placer *placer, struct property *property)
{
    const struct census_entry *entries = property->values.entries;
    int fewest = INT32_MAX;

    for (size_t i = 0; i < placer->n_cohorts; i++) {
        struct entrant winner = cohort_winner(placer, &placer->cohorts[i]);
        size_t value = property->value_of[winner.index];

        if (value != NO_VALUE && winner.score > SCORE_OUT && entries[value].count < fewest)
            fewest = entries[value].count;
    }
    for (size_t i = 0; i < property->values.n_entries; i++)
        property->boost_of[i] = entries[i].count <= fewest ? 1 : -1;
}

static double spread_score(const struct placer *placer, size_t index)
{
    double sum = 0;
    double total = 0;

    for (size_t i = 0; i < placer->n_properties; i++) {
        const struct property *property = &placer->properties[i];
        size_t value = property->value_of[index];

        if (!property->spread)
            continue;
        total += property->spread->weight;
        sum += property->spread->weight * (value == NO_VALUE ? -1 : property->boost_of[value]);
    }
    return total > 0 ? sum / total : 0;
}

/* ---- Choosing ---- */

/* The distinct operator that rules the candidate out, or NULL. */
static const struct constraint *candidate_conflict(const struct placer *placer, size_t index)
{
    if (candidate_is_taken(placer, &placer->candidates[index]))
        return placer->distinct_hosts;
    for (size_t i = 0; i < placer->n_properties; i++) {
        const struct property *property = &placer->properties[i];

        if (property->constraint && property->values.entries[property->value_of[index]].count >=
                                        property->constraint->limit)
            return property->constraint;
    }
    return NULL;
}

static struct candidate *placer_best(struct placer *placer)
{
    struct candidate *best = NULL;
    double best_score = 0;

    for (size_t i = 0; i < placer->n_properties; i++) {
        struct property *property = &placer->properties[i];

        if (property->spread && property->spread->n_targets > 0)
            spread_boost_targets(placer, property);
        else if (property->spread)
            spread_boost_evenly(placer, property);
    }
    for (size_t i = 0; i < placer->n_cohorts; i++) {
        struct entrant winner = cohort_winner(placer, &placer->cohorts[i]);
        struct candidate *candidate = &placer->candidates[winner.index];

        if (winner.score == SCORE_OUT || candidate_conflict(placer, winner.index))
            continue;

        double score = winner.score + spread_score(placer, winner.index);
        if (!best || score > best_score || (score == best_score && candidate < best)) {
            best = candidate;
            best_score = score;
        }
    }
    return best;
}

/* Where the least important allocs, and then the fewest, have to go. */
static struct candidate *placer_preempt(struct placer *placer)
{
    struct planner *planner = placer->planner;
    const struct job_spec *spec = placer->placement.refill->spec;
    struct candidate *best = NULL;
    struct eviction least = {0};

    if (!(planner->options->preempt_types & 1U << spec->type))
        return NULL;
    for (size_t i = 0; i < placer->n_candidates; i++) {
        struct candidate *candidate = &placer->candidates[i];

        if (candidate_mismatch(placer, candidate) || candidate_conflict(placer, i))
            continue;

        struct eviction eviction =
            eviction_find(planner, spec, placer->group, candidate_vacancy(placer, candidate));
        if (eviction.n_victims > 0 && (!best || eviction.top_priority < least.top_priority ||
                                       (eviction.top_priority == least.top_priority &&
                                        eviction.n_victims < least.n_victims))) {
            best = candidate;
            least = eviction;
        }
    }
    return eviction_carry_out(planner, &least) ? best : NULL;
}

/* Slots that may go anywhere all meet the same obstacles, so those are counted once. */
static void placer_explain(const struct placer *placer, struct census *obstacles)
{
    struct arena *arena = placer->planner->arena;

    if (!placer->planner->roster.is_per_node && obstacles->n_entries > 0)
        return;
    for (size_t i = 0; i < placer->n_candidates; i++) {
        struct candidate *candidate = &placer->candidates[i];
        const struct constraint *conflict =
            candidate_mismatch(placer, candidate) ? NULL : candidate_conflict(placer, i);

        census_add(arena, obstacles,
                   candidate->mismatch ? candidate->mismatch
                   : conflict          ? constraint_phrase(arena, conflict)
                                       : candidate->shortage);
    }
}

const struct node *placement_choose(struct planner *planner, const struct placement *placement,
                                    struct census *obstacles)
{
    struct placer *placer = placer_for(planner, placement);

    if (!placer->is_exhausted)
        placer->chosen = placer_best(placer);
    if (!placer->is_exhausted && !placer->chosen)
        placer->chosen = placer_preempt(placer);
    if (placer->chosen)
        return placer->chosen->host->node;
    placer->is_exhausted = true;
    placer_explain(placer, obstacles);
    return NULL;
}
