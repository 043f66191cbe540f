#include "sched/core/roster.h"

#include <sys/param.h>

static bool alloc_is_newer(const struct alloc *alloc, const struct alloc *other)
{
    return !other || alloc->want->serial > other->want->serial;
}

void slot_refresh(struct slot *slot)
{
    slot->current = slot->outgoing = slot->last = slot->last_failed = NULL;
    slot->n_leaving = 0;
    for (size_t i = 0; i < slot->n_allocs; i++) {
        struct alloc *alloc = slot->allocs[i];

        if (alloc_is_newer(alloc, slot->last))
            slot->last = alloc;
        if (alloc->seen->state == ALLOC_FAILED && alloc_is_newer(alloc, slot->last_failed))
            slot->last_failed = alloc;
        if (!alloc_is_present(alloc))
            continue;
        if (alloc->want->desire == DESIRE_STOP) {
            slot->n_leaving++;
        } else if (alloc_is_newer(alloc, slot->current)) {
            slot->outgoing = slot->current;
            slot->current = alloc;
        } else {
            slot->outgoing = alloc;
        }
    }
}

void slot_move(struct arena *arena, struct slot *from, struct slot *to, struct alloc *alloc)
{
    if (from) {
        for (size_t i = 0; i < from->n_allocs; i++)
            if (from->allocs[i] == alloc)
                from->allocs[i] = from->allocs[--from->n_allocs];
        slot_refresh(from);
    }
    if (to) {
        *ARENA_PUSH(arena, to->allocs, to->n_allocs) = alloc;
        slot_refresh(to);
    }
}

bool roster_has_older_run(const struct roster *roster)
{
    for (size_t i = 0; roster->is_batch && i < roster->n_strays; i++)
        if (roster->strays[i]->want->run != roster->deployment->run &&
            alloc_is_present(roster->strays[i]))
            return true;
    return false;
}

bool crew_lacks_nodes(const struct roster *roster, const struct crew *crew)
{
    if (!roster->is_per_node || crew->count == 0)
        return false;
    EACH_SLOT (crew, slot)
        if (slot->is_wanted)
            return false;
    return true;
}

bool roster_lacks_nodes(const struct roster *roster)
{
    EACH_CREW (roster, crew)
        if (crew_lacks_nodes(roster, crew))
            return true;
    return false;
}

/* While a new version of a batch job waits, the count is that version's. Only writing 0 reaches the
 * older run. */
static int crew_count(const struct roster *roster, const struct crew *crew)
{
    const struct intent *intent = roster->job->intent;
    const struct group_intent *group = intent_group(intent, crew->spec->name);

    if (!group)
        return 0;
    if (roster->deployment->goal == intent->goal.number || !roster->is_batch)
        return group->count;
    if (group->count == 0 && group->scaled_at_revision > intent->goal.revision)
        return 0;
    return crew->progress->count;
}

static bool crew_runs_canaries(const struct roster *roster, const struct crew *crew)
{
    return crew->progress->canaries == CANARIES_RUNNING &&
           roster->deployment->state == DEPLOYMENT_RUNNING;
}

static bool alloc_is_in_run(const struct roster *roster, const struct alloc *alloc)
{
    return !roster->is_batch || alloc->want->run == roster->deployment->run;
}

/* The allocs of one group. */
struct members {
    const struct brief **briefs;
    size_t n_briefs;
    bool may_be_calm;
    bool has_canaries;
};

static struct alloc *alloc_copy(struct roster *roster, const struct brief *brief)
{
    return arena_copy(roster->arena, brief->alloc, 1, sizeof *brief->alloc);
}

static void stray_add(struct roster *roster, const struct brief *brief)
{
    *ARENA_PUSH(roster->arena, roster->strays, roster->n_strays) = alloc_copy(roster, brief);
}

static void slot_add(struct roster *roster, struct slot *slot, const struct brief *brief,
                     bool is_calm)
{
    const struct brief *earlier = slot->calm;

    if (is_calm && slot->n_allocs == 0) {
        slot->calm = brief;
        slot->allocs = (struct alloc **)&brief->alloc;
        slot->n_allocs = 1;
        slot->current = slot->last = brief->alloc;
        return;
    }
    if (earlier) {
        slot->calm = NULL;
        slot->allocs = NULL;
        slot->n_allocs = 0;
        slot_add(roster, slot, earlier, false);
    }
    *ARENA_PUSH(roster->arena, slot->allocs, slot->n_allocs) = alloc_copy(roster, brief);
}

static bool member_is_calm(const struct crew *crew, const struct members *members,
                           const struct brief *brief)
{
    return members->may_be_calm && !members->has_canaries && brief->calm != CALM_NOT &&
           brief->group == crew->spec && brief->index < crew->count;
}

static void crew_find_busy(struct roster *roster, struct crew *crew, bool has_canaries)
{
    crew->busy = arena_grow(roster->arena, NULL, 0, sizeof *crew->busy);
    EACH_SLOT (crew, slot) {
        if (slot->calm || (slot->n_allocs == 0 && !has_canaries))
            continue;
        slot_refresh(slot);
        *ARENA_PUSH(roster->arena, crew->busy, crew->n_busy) = slot;
    }
}

/* ---- Slots by index ---- */

static bool brief_is_canary(const struct brief *brief)
{
    return brief->calm == CALM_NOT && brief->alloc->want->is_canary;
}

static void crew_fill_by_index(struct roster *roster, struct crew *crew, struct members *members)
{
    int n_canaries_wanted =
        crew_runs_canaries(roster, crew) ? MIN(crew->spec->update.canary, crew->count) : 0;
    int n_main = crew->count;
    int n_canaries = n_canaries_wanted;

    for (size_t i = 0; i < members->n_briefs; i++) {
        n_main = MAX(n_main, members->briefs[i]->index + 1);
        if (brief_is_canary(members->briefs[i]))
            n_canaries = MAX(n_canaries, members->briefs[i]->index + 1);
    }
    members->has_canaries |= n_canaries > 0;
    crew->n_slots = (size_t)n_main + (size_t)n_canaries;
    crew->slots = arena_alloc(roster->arena, crew->n_slots, sizeof *crew->slots);
    for (int i = 0; i < n_main; i++) {
        crew->slots[i].index = i;
        crew->slots[i].is_wanted = i < crew->count;
    }
    for (int i = 0; i < n_canaries; i++)
        crew->slots[n_main + i] =
            (struct slot){.index = i, .is_wanted = i < n_canaries_wanted, .is_canary = true};

    for (size_t i = 0; i < members->n_briefs; i++) {
        const struct brief *brief = members->briefs[i];
        bool is_canary = brief_is_canary(brief);

        if (is_canary && brief->alloc->want->goal != roster->deployment->goal)
            stray_add(roster, brief);
        else
            slot_add(roster, &crew->slots[brief->index + (is_canary ? n_main : 0)], brief,
                     member_is_calm(crew, members, brief));
    }
    crew_find_busy(roster, crew, members->has_canaries);
}

/* ---- Slots by node ---- */

/* A node that takes nothing new keeps its slot while it has an alloc, or batch work has begun
 * there. */
static bool slot_is_taken(const struct roster *roster, const struct slot *slot)
{
    if (slot->current)
        return true;
    return roster->is_batch && slot->last &&
           (slot->last->seen->state == ALLOC_COMPLETE || slot->last->seen->state == ALLOC_FAILED ||
            alloc_was_taken_away(slot->last));
}

/* A user who seems to be gone, as when a directory service is down, stops nothing that runs. */
static const char *slot_mismatch(const struct roster *roster, const struct crew *crew,
                                 const struct slot *slot)
{
    const struct intent *intent = roster->job->intent;
    const struct assignment *want = slot->current ? slot->current->want : NULL;

    if (want && want->uid == intent->directory.uid && want->version == roster->deployment->version)
        return node_mismatch(roster->arena, slot->node, roster->spec, crew->spec);
    return node_unfitness(roster->arena, slot->node, intent, roster->spec, crew->spec);
}

static void slot_judge_node(struct roster *roster, struct crew *crew, struct slot *slot)
{
    const char *mismatch = slot_mismatch(roster, crew, slot);
    bool is_taken = slot_is_taken(roster, slot);

    if (roster->is_batch && is_taken && (slot->current || !alloc_was_taken_away(slot->last)))
        mismatch = NULL;
    if (!mismatch && !is_taken)
        mismatch = node_unreadiness(slot->node);
    if (mismatch)
        census_add(roster->arena, &crew->mismatches, mismatch);
    slot->is_wanted = !mismatch && crew->count > 0;
}

/* Nodes past a distinct_property's limit get no slot. Those that have an alloc count first. */
static void crew_limit_property(struct roster *roster, struct crew *crew,
                                const struct constraint *constraint)
{
    struct census used = {0};

    for (int pass = 0; pass < 2; pass++) {
        EACH_SLOT (crew, slot) {
            const char *value = operand_value(roster->arena, slot->node, constraint->left);

            if (!slot->is_wanted || !value || slot_is_taken(roster, slot) != (pass == 0))
                continue;

            size_t index = census_index(roster->arena, &used, value);
            if (++used.entries[index].count > constraint->limit && pass == 1)
                slot->is_wanted = false;
        }
    }
}

/* Nodes that have this rollout's version keep it; then come those with an earlier canary. */
static int slot_canary_rank(const struct roster *roster, const struct slot *slot)
{
    if (slot->current && slot->current->want->version == roster->deployment->version)
        return 0;
    if (!slot->last || !slot->last->want->is_canary)
        return node_unreadiness(slot->node) ? 3 : 2;
    return slot->last->want->goal == roster->deployment->goal ? 0 : 1;
}

static void crew_choose_canary_nodes(struct roster *roster, struct crew *crew)
{
    int n_wanted = 0;

    for (size_t i = 0; i < crew->n_slots; i++)
        n_wanted += crew->slots[i].is_wanted;

    int n_missing = (n_wanted * crew->spec->update.canary + 99) / 100;
    for (int rank = 0; rank <= 3; rank++) {
        EACH_SLOT (crew, slot) {
            if (slot->is_wanted && slot_canary_rank(roster, slot) == rank &&
                (rank == 0 || n_missing > 0)) {
                slot->is_canary = true;
                n_missing--;
            }
        }
    }
}

static void crew_fill_by_node(struct roster *roster, const struct model *model, struct crew *crew,
                              const struct members *members)
{
    crew->n_slots = HASH_COUNT(model->nodes);
    crew->slots = arena_alloc(roster->arena, crew->n_slots, sizeof *crew->slots);
    for (size_t i = 0; i < crew->n_slots; i++)
        crew->slots[i].node = model->ranked_nodes[i];
    for (size_t i = 0; i < members->n_briefs; i++) {
        const struct brief *brief = members->briefs[i];

        if (brief->node)
            slot_add(roster, &crew->slots[brief->node->rank], brief,
                     member_is_calm(crew, members, brief));
        else
            stray_add(roster, brief);
    }
    crew_find_busy(roster, crew, members->has_canaries);
    EACH_SLOT (crew, slot) {
        if (slot->calm)
            slot->is_wanted = true;
        else
            slot_judge_node(roster, crew, slot);
    }
    for (size_t i = 0; i < crew->spec->n_constraints; i++)
        if (crew->spec->constraints[i].op == CONSTRAINT_DISTINCT_PROPERTY)
            crew_limit_property(roster, crew, &crew->spec->constraints[i]);
    if (crew_runs_canaries(roster, crew))
        crew_choose_canary_nodes(roster, crew);
}

/* The job may be a view with a command's intent, of which the briefs know nothing. */
static bool roster_may_be_calm(const struct roster *roster)
{
    const struct intent *intent = roster->job->intent;
    const struct intent *briefed = roster->job->allocs ? roster->job->allocs->job->intent : intent;

    for (size_t i = 0; i < intent->n_requests; i++)
        if (intent->requests[i].serial > roster->deployment->last_request)
            return false;
    return !intent->paused.exists && intent->directory.uid == briefed->directory.uid &&
           intent->restart_round == briefed->restart_round;
}

/* The group of the version being run that the alloc counts towards, or NULL. */
static const struct group_spec *brief_group(const struct roster *roster, const struct brief *brief,
                                            const struct group_spec *likely)
{
    if (likely && brief->group == likely && !roster->is_batch)
        return likely;
    return alloc_is_in_run(roster, brief->alloc)
               ? job_spec_group(roster->spec, brief->alloc->want->group)
               : NULL;
}

struct roster roster_build(struct arena *arena, const struct model *model, const struct job *job,
                           struct deployment *deployment)
{
    const struct job_spec *spec = intent_version(job->intent, deployment->version)->spec;
    struct roster roster = {
        .arena = arena,
        .job = job,
        .deployment = deployment,
        .spec = spec,
        .is_batch = job_type_is_batch(spec->type),
        .is_per_node = job_type_is_system(spec->type),
        .crews = arena_alloc(arena, spec->n_groups, sizeof(struct crew)),
        .n_crews = spec->n_groups,
    };
    struct members *members = arena_alloc(arena, spec->n_groups, sizeof *members);
    const struct group_spec *group = NULL;

    for (size_t i = 0; i < job->n_allocs; i++) {
        group = brief_group(&roster, &job->briefs[i], group);
        if (group)
            *ARENA_PUSH(arena, members[group - spec->groups].briefs,
                        members[group - spec->groups].n_briefs) = &job->briefs[i];
        else
            stray_add(&roster, &job->briefs[i]);
    }
    for (size_t i = 0; i < roster.n_crews; i++) {
        struct crew *crew = &roster.crews[i];

        crew->spec = &spec->groups[i];
        crew->progress = &deployment->groups[i];
        crew->count = crew_count(&roster, crew);
        members[i].may_be_calm = roster_may_be_calm(&roster);
        members[i].has_canaries = crew_runs_canaries(&roster, crew);
        if (roster.is_per_node)
            crew_fill_by_node(&roster, model, crew, &members[i]);
        else
            crew_fill_by_index(&roster, crew, &members[i]);
    }
    return roster;
}

bool roster_promotes_itself(const struct roster *roster)
{
    EACH_CREW (roster, crew)
        if (crew->progress->canaries == CANARIES_RUNNING && !crew->spec->update.auto_promote)
            return false;
    return true;
}
