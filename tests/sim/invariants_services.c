/* What must hold of ports, of services, and of restarts for changed files. Like invariants.c, this
 * uses neither the model's indexes nor the leader's bookkeeping. */
#include <string.h>

#include "sched/core/services.h"
#include "tests/sim/world.h"

/* ---- Ports ---- */

static bool grant_fits_spec(const struct port_grant *grant, const struct port_spec *spec)
{
    if (strcmp(grant->label, spec->label) != 0 || grant->is_shared != spec->ignores_collision)
        return false;
    return spec->number ? grant->number == spec->number
                        : grant->number >= DYNAMIC_PORT_MIN && grant->number <= DYNAMIC_PORT_MAX;
}

void check_ports(struct world *world, const struct process *starting)
{
    const struct assignment *want = starting->want;
    const struct group_spec *group = model_alloc(world->model, want->id)->group;
    bool fits = want->n_ports == group->n_ports;
    uint8_t held[PORT_MAX / 8 + 1];

    for (size_t i = 0; fits && i < want->n_ports; i++)
        fits = grant_fits_spec(&want->ports[i], &group->ports[i]);
    if (!fits)
        world_fail(world, "%s starts with other ports than it asks for", starting->job);
    if (want->n_ports == 0)
        return;
    memset(held, 0, sizeof held);
    for (const struct process *other = world->processes; other; other = other->hh.next) {
        if ((!other->exists && other != starting) || strcmp(other->want->node, want->node) != 0)
            continue;
        for (size_t i = 0; i < other->want->n_ports; i++) {
            int number = other->want->ports[i].number;

            if (other->want->ports[i].is_shared)
                continue;
            if (held[number / 8] & 1U << number % 8)
                world_fail(world, "port %d of %s is held twice", number, want->node);
            held[number / 8] |= (uint8_t)(1U << number % 8);
        }
    }
}

/* ---- Restarts for changed files ---- */

/* The fact under an alloc's id is the edition that took it down for its files while it was healthy,
 * until it is healthy again. */
static bool is_down_for_files(struct world *world, const struct assignment *want)
{
    return want->restart_edition > 0 && want->desire != DESIRE_STOP &&
           fact_get(world, want->id) == want->restart_edition;
}

void check_recovery(struct world *world, const struct report *report)
{
    int edition = report->healthy ? fact_get(world, report->id) : 0;

    if (edition > 0 && report->edition >= edition)
        fact_set(world, report->id, 0);
}

static int count_down_for_files(struct world *world, const struct job *job, const char *group,
                                const struct changes *changes)
{
    int n_down = 0;

    for (const struct alloc *alloc = job->allocs; alloc; alloc = alloc->job_next) {
        const struct assignment *want = changes_find(changes, RECORD_ASSIGNMENT, alloc->want->id);

        n_down += strcmp(alloc->want->group, group) == 0 && !alloc_is_gone(alloc) &&
                  is_down_for_files(world, want ? want : alloc->want);
    }
    return n_down;
}

/* A script's verbs restart whole allocs, so an order for one task is for its files. */
static bool orders_restart_for_files(const struct assignment *want)
{
    for (size_t i = 0; i < want->n_orders; i++)
        if (want->orders[i].edition == want->restart_edition && want->orders[i].task)
            return true;
    return false;
}

void check_restart_orders(struct world *world, const struct job *job, const struct intent *intent,
                          const struct job_spec *spec, const struct changes *changes)
{
    for (size_t i = 0; i < changes->n_items; i++) {
        const struct change *change = &changes->items[i];
        const struct assignment *want = change->kind == RECORD_ASSIGNMENT ? change->record : NULL;
        const struct alloc *alloc = want ? model_alloc(world->model, want->id) : NULL;

        if (!alloc || want->restart_edition == alloc->want->restart_edition)
            continue;

        bool is_for_files = orders_restart_for_files(want);
        bool takes_down = is_for_files && alloc_is_healthy(alloc);
        fact_set(world, want->id, takes_down ? (int)want->restart_edition : 0);
        if (!is_for_files)
            continue;
        if (intent->paused.exists || alloc->seen->edition < alloc->want->restart_edition ||
            !alloc->seen->tasks[0].is_stale || alloc->seen->tasks[0].state != TASK_RUNNING)
            world_fail(world, "a task of %s is restarted for no reason", intent->name);

        int limit = job_spec_group(spec, want->group)->update.max_parallel;
        int n_down = count_down_for_files(world, job, want->group, changes);
        if (takes_down && limit > 0 && n_down > limit)
            world_fail(world, "%s has %d allocs down for changed files", intent->name, n_down);
    }
}

/* ---- Services ---- */

static bool alloc_serves(const struct alloc *alloc, const char *name)
{
    const struct report *seen = alloc->seen;

    return seen->n_services > 0 && seen->services[0].is_up && seen->state == ALLOC_RUNNING &&
           alloc->want->desire != DESIRE_STOP && alloc->want->desire != DESIRE_FREEZE &&
           alloc->node && !alloc->node->facts->silent_since_ms &&
           strcmp(seen->services[0].name, name) == 0;
}

/* The storm's names. Only the allocs of their holder's owner count. */
void check_services(struct world *world)
{
    static const char *const names[][3] = {{"s0", "s0 count", "s0 stamp"},
                                           {"s1", "s1 count", "s1 stamp"}};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        SCOPED_ARENA arena = {0};
        /* A new leader's model counts its stamps anew. */
        int stamp = (int)service_stamp(world->model, names[i][0]) + (world->n_failovers << 20);
        size_t n_listed = 0;
        size_t n_serving = 0;
        const struct job *holder = service_holder(world->model, names[i][0], NULL);

        service_instances(world->model, &arena, names[i][0], &n_listed);
        for (const struct alloc *alloc = world->model->allocs; alloc; alloc = alloc->hh.next)
            n_serving +=
                alloc_serves(alloc, names[i][0]) &&
                (!holder || holder->intent->directory.uid == alloc->job->intent->directory.uid);
        if (n_listed != n_serving)
            world_fail(world, "%s lists %zu of %zu instances", names[i][0], n_listed, n_serving);
        if (fact_get(world, names[i][1]) != (int)n_listed && fact_get(world, names[i][2]) == stamp)
            world_fail(world, "%s changes, and its stamp does not", names[i][0]);
        fact_set(world, names[i][1], (int)n_listed);
        fact_set(world, names[i][2], stamp);
    }
}
