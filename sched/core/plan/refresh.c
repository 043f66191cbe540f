/* Restarts the tasks whose templates, secrets or address have changed, within max_parallel.
 *
 * Two things pull against each other. A bad file must not take down one alloc after another, so an
 * alloc that was healthy keeps its lane until it is healthy again. And an alloc that is not healthy
 * may need just this file, so it waits only for restarts that are under way, which always end. */
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

#include "sched/core/plan/turn.h"

struct lanes {
    int n_under_way;
    int n_down; /* Those, and the slots that have yet to come back. */
};

/* Whether the alloc is still on its way up, given `patience_ms` from when its tasks run. */
static bool alloc_is_coming_up(struct planner *planner, const struct alloc *alloc,
                               int64_t patience_ms)
{
    const struct assignment *want = alloc->want;
    int64_t since_ms = want->created_at_ms;

    if (alloc_is_healthy(alloc) || alloc_is_unknown(alloc))
        return false;
    if (alloc->seen->edition < want->restart_edition)
        return true;
    if (alloc_count_failures(alloc) > want->failures_excused)
        return false;
    for (size_t i = 0; i < alloc->seen->n_tasks; i++) {
        const struct task_report *task = &alloc->seen->tasks[i];

        if (task->state == TASK_STOPPING || task->state == TASK_RESTARTING)
            return true;
        since_ms = MAX(since_ms, task->started_at_ms);
    }
    return !plan_is_due(planner, since_ms + patience_ms);
}

static bool slot_is_under_way(struct turn *turn, const struct slot *slot)
{
    const struct alloc *alloc = slot->current;

    return alloc && alloc->want->refresh != REFRESH_NONE &&
           alloc_is_coming_up(turn->planner, alloc, alloc->want->min_healthy_time_ms);
}

/* An update or the verb restart shares the lanes, but only for as long as its alloc has a chance.
 */
static bool slot_is_down_for_update(struct turn *turn, const struct slot *slot)
{
    const struct alloc *alloc = slot->current;

    if (!alloc || !alloc->want->is_update || alloc_is_stuck(alloc) ||
        (slot->outgoing && alloc_is_healthy(slot->outgoing)))
        return false;
    if (turn->roster->deployment->state == DEPLOYMENT_FAILED &&
        (alloc->want->refresh != REFRESH_NONE || !alloc->want->restarted_at_ms))
        return false;
    return alloc_is_coming_up(turn->planner, alloc, alloc->want->healthy_deadline_ms);
}

static struct lanes slot_lanes(struct turn *turn, const struct slot *slot)
{
    bool is_under_way = slot_is_under_way(turn, slot);

    return (struct lanes){is_under_way, is_under_way || slot_is_down_for_refresh(slot) ||
                                            slot_is_down_for_update(turn, slot)};
}

static void alloc_refresh(struct planner *planner, struct alloc *alloc)
{
    bool was_healthy = alloc_is_healthy(alloc);

    for (size_t i = 0; i < alloc->seen->n_tasks; i++) {
        const struct task_report *task = &alloc->seen->tasks[i];

        if (!task_is_stale(task))
            continue;
        changes_event(planner->changes, planner->job, "restarting task %s of %s: %s", task->name,
                      alloc_label(planner->arena, alloc),
                      task->has_old_address ? "its node's address has changed"
                                            : "its templates or secrets have changed");
        plan_order(planner, alloc, (struct order){.kind = ORDER_RESTART, .task = task->name});
    }

    struct assignment *want = plan_edit(planner, alloc);
    if (want->refresh != REFRESH_OF_HEALTHY)
        want->refresh = was_healthy ? REFRESH_OF_HEALTHY : REFRESH_OF_UNHEALTHY;
}

static int64_t alloc_stale_since_ms(const struct alloc *alloc)
{
    int64_t since_ms = TIME_NEVER;

    for (size_t i = 0; i < alloc->seen->n_tasks; i++)
        if (task_is_stale(&alloc->seen->tasks[i]))
            since_ms = MIN(since_ms, alloc->seen->tasks[i].started_at_ms);
    return since_ms;
}

/* Those that are not healthy go first, since that costs no service; then those that have run
 * longest, so that every alloc gets its turn at a file that keeps changing. */
static int stale_compare(const void *left, const void *right)
{
    const struct slot *a = *(const struct slot *const *)left;
    const struct slot *b = *(const struct slot *const *)right;
    int order = alloc_is_healthy(a->current) - alloc_is_healthy(b->current);
    int64_t gap_ms = alloc_stale_since_ms(a->current) - alloc_stale_since_ms(b->current);

    if (order == 0)
        order = (gap_ms > 0) - (gap_ms < 0);
    return order != 0 ? order : (a > b) - (a < b);
}

void crew_refresh(struct turn *turn)
{
    int max_parallel = turn->crew->spec->update.max_parallel;
    int limit = max_parallel > 0 ? max_parallel : INT_MAX;
    struct lanes taken = {0};
    struct slot **stale = NULL;
    size_t n_stale = 0;

    EACH_BUSY_SLOT (turn->crew, slot)
        if (slot->current && alloc_is_stale(slot->current))
            *ARENA_PUSH(turn->planner->arena, stale, n_stale) = slot;
    if (!stale)
        return;
    EACH_BUSY_SLOT (turn->crew, slot) {
        struct lanes lanes = slot_lanes(turn, slot);

        taken.n_under_way += lanes.n_under_way;
        taken.n_down += lanes.n_down;
    }
    qsort(stale, n_stale, sizeof *stale, stale_compare);
    for (size_t i = 0; i < n_stale; i++) {
        struct alloc *alloc = stale[i]->current;
        struct lanes own = slot_lanes(turn, stale[i]);
        struct lanes others = {taken.n_under_way - own.n_under_way, taken.n_down - own.n_down};

        if ((alloc_is_healthy(alloc) ? others.n_down : others.n_under_way) >= limit ||
            !plan_has_room(turn->planner))
            continue;
        alloc_refresh(turn->planner, alloc);
        taken = (struct lanes){others.n_under_way + 1, others.n_down + 1};
    }
}
