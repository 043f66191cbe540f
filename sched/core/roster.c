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

static void slot_add(struct roster *roster, struct slot *slot, struct alloc *alloc)
{
    if (slot)
        *ARENA_PUSH(roster->arena, slot->allocs, slot->n_allocs) = alloc;
    else
        *ARENA_PUSH(roster->arena, roster->strays, roster->n_strays) = alloc;
}

/* ---- Slots by index ---- */

static void crew_fill_by_index(struct roster *roster, struct crew *crew, struct alloc **allocs,
                               size_t n_allocs)
{
    int n_canaries_wanted =
        crew_runs_canaries(roster, crew) ? MIN(crew->spec->update.canary, crew->count) : 0;
    int n_main = crew->count;
    int n_canaries = n_canaries_wanted;

    for (size_t i = 0; i < n_allocs; i++) {
        n_main = MAX(n_main, allocs[i]->want->index + 1);
        if (allocs[i]->want->is_canary)
            n_canaries = MAX(n_canaries, allocs[i]->want->index + 1);
    }
    crew->n_slots = (size_t)n_main + (size_t)n_canaries;
    crew->slots = arena_alloc(roster->arena, crew->n_slots, sizeof *crew->slots);
    for (int i = 0; i < n_main; i++)
        crew->slots[i] = (struct slot){.index = i, .is_wanted = i < crew->count};
    for (int i = 0; i < n_canaries; i++)
        crew->slots[n_main + i] =
            (struct slot){.index = i, .is_wanted = i < n_canaries_wanted, .is_canary = true};

    for (size_t i = 0; i < n_allocs; i++) {
        const struct assignment *want = allocs[i]->want;
        bool is_stray = want->is_canary && want->goal != roster->deployment->goal;

        slot_add(roster,
                 is_stray ? NULL : &crew->slots[want->index + (want->is_canary ? n_main : 0)],
                 allocs[i]);
    }
    for (size_t i = 0; i < crew->n_slots; i++)
        slot_refresh(&crew->slots[i]);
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
                              struct alloc **allocs, size_t n_allocs)
{
    const struct node **nodes = model_nodes(model, roster->arena, &crew->n_slots);

    crew->slots = arena_alloc(roster->arena, crew->n_slots, sizeof *crew->slots);
    for (size_t i = 0; i < crew->n_slots; i++)
        crew->slots[i].node = nodes[i];
    for (size_t i = 0; i < n_allocs; i++)
        slot_add(roster, allocs[i]->node ? &crew->slots[allocs[i]->node->rank] : NULL, allocs[i]);
    for (size_t i = 0; i < crew->n_slots; i++) {
        slot_refresh(&crew->slots[i]);
        slot_judge_node(roster, crew, &crew->slots[i]);
    }
    for (size_t i = 0; i < crew->spec->n_constraints; i++)
        if (crew->spec->constraints[i].op == CONSTRAINT_DISTINCT_PROPERTY)
            crew_limit_property(roster, crew, &crew->spec->constraints[i]);
    if (crew_runs_canaries(roster, crew))
        crew_choose_canary_nodes(roster, crew);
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
    struct {
        struct alloc **allocs;
        size_t n_allocs;
    } *members = arena_alloc(arena, spec->n_groups, sizeof *members);

    for (const struct alloc *original = job->allocs; original; original = original->job_next) {
        struct alloc *alloc = arena_copy(arena, original, 1, sizeof *alloc);
        const struct group_spec *group = job_spec_group(spec, alloc->want->group);

        if (group && alloc_is_in_run(&roster, alloc))
            *ARENA_PUSH(arena, members[group - spec->groups].allocs,
                        members[group - spec->groups].n_allocs) = alloc;
        else
            slot_add(&roster, NULL, alloc);
    }
    for (size_t i = 0; i < roster.n_crews; i++) {
        struct crew *crew = &roster.crews[i];

        crew->spec = &spec->groups[i];
        crew->progress = &deployment->groups[i];
        crew->count = crew_count(&roster, crew);
        if (roster.is_per_node)
            crew_fill_by_node(&roster, model, crew, members[i].allocs, members[i].n_allocs);
        else
            crew_fill_by_index(&roster, crew, members[i].allocs, members[i].n_allocs);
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
