/* Whoever holds a static port that is needed has to go. Further victims are taken by rising
 * priority, and within one priority by how closely they match what is still needed. Those that turn
 * out to be unnecessary are then spared. */
#include <math.h>
#include <string.h>

#include "sched/core/plan/place.h"
#include "sched/core/runs.h"

#define PRIORITY_GAP 10
#define SPREADING_PENALTY 50

static bool alloc_may_be_evicted(const struct planner *planner, const struct job_spec *spec,
                                 const struct alloc *alloc)
{
    const struct intent *intent = planner->job->intent;
    uint32_t uid = intent->directory.uid;

    if (alloc->want->desire == DESIRE_STOP || !alloc->spec ||
        alloc->spec->priority > spec->priority - PRIORITY_GAP ||
        strcmp(job_root(alloc->job)->id, job_root(planner->job)->intent->id) == 0 ||
        (uid != 0 && uid != alloc->job->intent->directory.uid))
        return false;
    /* This plan may have evicted it already. */
    for (size_t i = 0; i < planner->changes->n_items; i++)
        if (strcmp(planner->changes->items[i].key, alloc->want->id) == 0)
            return false;
    return true;
}

static double relative_gap(int64_t needed, int64_t offered)
{
    return needed > 0 ? (double)(needed - offered) / (double)needed : 0;
}

static double victim_distance(const struct eviction *eviction, size_t index,
                              struct resources missing)
{
    struct resources offered = eviction->victims[index]->want->resources;
    int limit = eviction->victims[index]->group->migrate.max_parallel;
    int n_fellows = eviction->n_fellows[index];

    return hypot(relative_gap(missing.cpu_mhz, offered.cpu_mhz),
                 relative_gap(missing.memory_mb, offered.memory_mb)) +
           (limit > 0 && n_fellows >= limit ? (n_fellows + 1 - limit) * SPREADING_PENALTY : 0);
}

/* The eligible allocs follow the victims in the same array; this moves one across. */
static const struct alloc *eviction_take(struct eviction *eviction, size_t n_eligible, size_t index)
{
    const struct alloc **allocs = eviction->victims;
    const struct alloc *victim = allocs[index];

    allocs[index] = allocs[eviction->n_victims];
    eviction->n_fellows[index] = eviction->n_fellows[eviction->n_victims];
    allocs[eviction->n_victims++] = victim;
    for (size_t i = eviction->n_victims; i < n_eligible; i++)
        eviction->n_fellows[i] += allocs[i]->job == victim->job &&
                                  strcmp(allocs[i]->want->group, victim->want->group) == 0;
    return victim;
}

/* False if the port has a holder that is not eligible. */
static bool eviction_free_port(struct eviction *eviction, size_t n_eligible,
                               const struct port_spec *port, struct vacancy *vacancy)
{
    int n_rivals = port_count_rivals(&vacancy->host->ports, port, vacancy->leaving);

    for (size_t i = 0; i < n_eligible && n_rivals > 0; i++) {
        int n_held = assignment_count_port(eviction->victims[i]->want, port->number);

        n_rivals -= n_held;
        if (n_held > 0 && i >= eviction->n_victims)
            resources_add(&vacancy->load, eviction_take(eviction, n_eligible, i)->want->resources,
                          -1);
    }
    return n_rivals == 0;
}

static const struct alloc *eviction_take_next(struct eviction *eviction, size_t n_eligible,
                                              struct resources missing)
{
    const struct alloc **allocs = eviction->victims;
    size_t best = eviction->n_victims;

    for (size_t i = best + 1; i < n_eligible; i++) {
        int gap = allocs[i]->spec->priority - allocs[best]->spec->priority;

        if (gap < 0 || (gap == 0 && victim_distance(eviction, i, missing) <
                                        victim_distance(eviction, best, missing)))
            best = i;
    }
    return eviction_take(eviction, n_eligible, best);
}

static void eviction_spare(struct eviction *eviction, size_t n_for_ports, struct resources capacity,
                           struct resources load, struct resources need)
{
    for (size_t i = eviction->n_victims; i-- > 0;) {
        const struct alloc *victim = eviction->victims[i];
        struct resources with = load;

        resources_add(&with, victim->want->resources, 1);
        if (i >= n_for_ports && !resources_shortage(capacity, with, need)) {
            load = with;
            eviction->victims[i] = eviction->victims[--eviction->n_victims];
        } else if (victim->spec->priority > eviction->top_priority) {
            eviction->top_priority = victim->spec->priority;
        }
    }
}

struct eviction eviction_find(struct planner *planner, const struct job_spec *spec,
                              const struct group_spec *group, struct vacancy vacancy)
{
    const struct node *node = vacancy.host->node;
    struct resources need = group->resources;
    struct resources capacity = node->facts->capacity;
    struct eviction eviction = {0};
    size_t n_eligible = 0;

    if (!ports_suffice(&vacancy.host->ports, group, vacancy.leaving))
        return eviction;
    for (const struct alloc *alloc = node->allocs; alloc; alloc = alloc->node_next)
        if (alloc_may_be_evicted(planner, spec, alloc))
            *ARENA_PUSH(planner->arena, eviction.victims, n_eligible) = alloc;
    eviction.n_fellows = arena_alloc(planner->arena, n_eligible, sizeof *eviction.n_fellows);
    for (size_t i = 0; i < group->n_ports; i++)
        if (!eviction_free_port(&eviction, n_eligible, &group->ports[i], &vacancy))
            return (struct eviction){0};

    size_t n_for_ports = eviction.n_victims;
    struct resources load = vacancy.load;
    while (resources_shortage(capacity, load, need)) {
        struct resources missing = load;

        if (eviction.n_victims == n_eligible)
            return (struct eviction){0};
        resources_add(&missing, need, 1);
        resources_add(&missing, capacity, -1);
        resources_add(&load, eviction_take_next(&eviction, n_eligible, missing)->want->resources,
                      -1);
    }
    eviction_spare(&eviction, n_for_ports, capacity, load, need);
    return eviction;
}

static void victim_evict(struct planner *planner, const struct alloc *original)
{
    struct alloc *victim = arena_copy(planner->arena, original, 1, sizeof *victim);

    changes_event(planner->changes, planner->job, "preempting %s of job %s on %s",
                  alloc_label(planner->arena, victim), victim->job->intent->name,
                  victim->want->node);
    plan_stop(planner, NULL, victim, STOP_PREEMPTED,
              arena_printf(planner->arena, "preempted by job %s", planner->job->intent->name));
}

/* Keeping its turn keeps the victims' jobs from taking the room back between two plans. It does not
 * hold off system jobs, so their allocs, which are few on a node, all go in the last plan. */
bool eviction_carry_out(struct planner *planner, const struct eviction *eviction)
{
    for (size_t i = 0; i < eviction->n_victims; i++) {
        if (eviction->victims[i]->spec->type == JOB_SYSTEM)
            continue;
        if (!plan_has_room(planner)) {
            planner->reminder.keeps_turn = true;
            return false;
        }
        victim_evict(planner, eviction->victims[i]);
    }
    for (size_t i = 0; i < eviction->n_victims; i++)
        if (eviction->victims[i]->spec->type == JOB_SYSTEM)
            victim_evict(planner, eviction->victims[i]);
    return true;
}
