/* What concerns single allocs, whatever their slots need. */
#include <string.h>

#include "sched/core/plan/planner.h"
#include "sched/core/runs.h"

/* A batch alloc is never given up by the clock: it may still be at work, and must not run twice. */
static void alloc_check_node(struct planner *planner, struct slot *slot, struct alloc *alloc)
{
    if (alloc->seen->state >= ALLOC_COMPLETE || alloc->want->stop_cause == STOP_LOST)
        return;
    if (!alloc->node) {
        if (plan_has_room(planner))
            plan_stop(planner, slot, alloc, STOP_LOST, "its node was removed");
        return;
    }
    if (!alloc_is_unknown(alloc))
        return;

    bool is_due = alloc->want->desire == DESIRE_RESERVE ||
                  (!planner->roster.is_batch && plan_is_loss_due(planner, alloc));
    if (is_due && plan_has_room(planner))
        plan_stop(planner, slot, alloc, STOP_LOST, "its node is silent");
}

static bool node_has_only_system_jobs(const struct node *node)
{
    for (const struct alloc *alloc = node->allocs; alloc; alloc = alloc->node_next)
        if (job_spec(job_root(alloc->job))->type != JOB_SYSTEM)
            return false;
    return true;
}

/* Services move by their migrate policy, in migrate.c; this is the end of everything else. */
static void alloc_check_drain(struct planner *planner, struct slot *slot, struct alloc *alloc)
{
    if (!alloc_is_live(alloc) || node_state(alloc->node) != NODE_DRAINING)
        return;

    int64_t deadline_at_ms = alloc->node->intent->drain_deadline_at_ms;
    bool is_due = alloc->want->desire == DESIRE_RESERVE ||
                  (deadline_at_ms && plan_is_due(planner, deadline_at_ms));
    if (planner->roster.spec->type == JOB_SYSTEM) {
        is_due = is_due || node_has_only_system_jobs(alloc->node);
        planner->reminder.on_room = true;
    }
    if (is_due && plan_has_room(planner))
        plan_stop(planner, slot, alloc, STOP_DRAINED, "its node is being drained");
}

/* A reservation is dropped once it can no longer be kept. */
static void alloc_check_reservation(struct planner *planner, struct slot *slot, struct alloc *alloc)
{
    if (!alloc_is_live(alloc) || alloc->want->desire != DESIRE_RESERVE)
        return;

    const struct host *host = planner_host(planner, alloc->node);
    if ((resources_shortage(alloc->node->facts->capacity, host->promised, (struct resources){0}) ||
         node_mismatch(planner->arena, alloc->node, alloc->spec, alloc->group)) &&
        plan_has_room(planner))
        plan_stop(planner, slot, alloc, STOP_SCALED, "its node no longer suits it");
}

/* A node sets a deadline only for an alloc's first start; this is the one for a restart. */
static void alloc_check_restart(struct planner *planner, struct alloc *alloc)
{
    const struct intent *intent = planner->job->intent;
    const struct assignment *want = alloc->want;

    if (!want->restarted_at_ms && want->refresh == REFRESH_NONE)
        return;
    if (alloc_is_healthy(alloc) && plan_has_room(planner)) {
        struct assignment *back = plan_edit(planner, alloc);

        back->restarted_at_ms = 0;
        back->is_late = false;
        back->refresh = REFRESH_NONE;
    } else if (alloc_is_live(alloc) && want->restarted_at_ms && want->healthy_deadline_ms &&
               !want->is_late && !intent->paused.exists &&
               plan_is_due(planner, want->restarted_at_ms + intent->paused_total_ms +
                                        want->healthy_deadline_ms) &&
               plan_has_room(planner)) {
        plan_edit(planner, alloc)->is_late = true;
        changes_event(planner->changes, planner->job,
                      "%s missed its healthy_deadline after a restart",
                      alloc_label(planner->arena, alloc));
    }
}

static void alloc_retry(struct planner *planner, struct slot *slot, struct alloc *alloc)
{
    if (slot && slot->last == alloc && slot_has_failed(&planner->roster, slot))
        plan_edit(planner, alloc)->is_forgiven = true;
    if (!alloc_is_live(alloc) || alloc->want->desire != DESIRE_RUN)
        return;
    if (alloc_is_stuck(alloc)) {
        plan_stop(planner, slot, alloc, STOP_REQUESTED,
                  "it missed its healthy_deadline, and the verb retry replaces it");
        return;
    }
    for (size_t i = 0; i < alloc->seen->n_tasks; i++)
        if (alloc->seen->tasks[i].state == TASK_RESTARTING)
            plan_order(planner, alloc,
                       (struct order){.kind = ORDER_RESTART, .task = alloc->seen->tasks[i].name});
}

static void alloc_take_request(struct planner *planner, struct slot *slot, struct alloc *alloc,
                               const struct request *request)
{
    switch (request->kind) {
    case REQUEST_PROMOTE:
    case REQUEST_FAIL:
    case REQUEST_SUPERSEDE:
        break;
    case REQUEST_RETRY:
        alloc_retry(planner, slot, alloc);
        break;
    case REQUEST_RESTART:
        if (alloc_has_started(alloc))
            plan_order(planner, alloc,
                       (struct order){.kind = ORDER_RESTART, .task = request->task});
        break;
    case REQUEST_SIGNAL:
        if (alloc_has_started(alloc))
            plan_order(planner, alloc,
                       (struct order){
                           .kind = ORDER_SIGNAL, .task = request->task, .signal = request->signal});
        break;
    case REQUEST_STOP:
        if (alloc_is_present(alloc) && alloc_is_unknown(alloc))
            plan_stop(planner, slot, alloc, STOP_LOST, "it was given up on its silent node");
        else if (alloc_is_live(alloc))
            plan_stop(planner, slot, alloc, STOP_REQUESTED, "the verb stop asked for it");
        break;
    }
}

/* A verb for many allocs may take several plans, so each alloc notes what has reached it. */
static void alloc_take_requests(struct planner *planner, struct slot *slot, struct alloc *alloc)
{
    const struct intent *intent = planner->job->intent;

    for (size_t i = 0; i < intent->n_requests; i++) {
        const struct request *request = &intent->requests[i];

        if (request->serial <= planner->roster.deployment->last_request ||
            request->serial <= alloc->want->last_request ||
            (request->alloc_id && strcmp(request->alloc_id, alloc->want->id) != 0) ||
            !plan_has_room(planner))
            continue;
        alloc_take_request(planner, slot, alloc, request);
        if (changes_find(planner->changes, RECORD_ASSIGNMENT, alloc->want->id))
            plan_edit(planner, alloc)->last_request = request->serial;
    }
}

static void alloc_follow_pause(struct planner *planner, struct slot *slot, struct alloc *alloc)
{
    const struct intent *intent = planner->job->intent;
    enum pause_mode mode = planner->roster.spec->on_pause;
    enum desire desire = alloc->want->desire;
    enum desire held = mode == PAUSE_FREEZE ? DESIRE_FREEZE : DESIRE_FINISH;

    if (!alloc_is_live(alloc))
        return;
    if (!intent->paused.exists) {
        if ((desire == DESIRE_FREEZE || desire == DESIRE_FINISH) && !plan_is_held(planner) &&
            plan_has_room(planner))
            plan_instruct(planner, alloc)->desire = DESIRE_RUN;
    } else if (mode == PAUSE_STOP || desire == DESIRE_RESERVE) {
        if (plan_has_room(planner))
            plan_stop(planner, slot, alloc, STOP_PAUSED, "the job is paused");
    } else if (desire == DESIRE_RUN || (desire == DESIRE_FINISH && held == DESIRE_FREEZE)) {
        if (plan_has_room(planner))
            plan_instruct(planner, alloc)->desire = held;
    }
}

static void alloc_tend(struct planner *planner, struct slot *slot, struct alloc *alloc)
{
    alloc_check_node(planner, slot, alloc);
    alloc_check_drain(planner, slot, alloc);
    alloc_check_reservation(planner, slot, alloc);
    alloc_check_restart(planner, alloc);
    alloc_take_requests(planner, slot, alloc);
    alloc_follow_pause(planner, slot, alloc);
}

void plan_tend(struct planner *planner)
{
    struct roster *roster = &planner->roster;

    EACH_CREW (roster, crew)
        EACH_BUSY_SLOT (crew, slot)
            /* Backwards, because dropping an alloc moves the last one into its place. */
            for (size_t i = slot->n_allocs; i-- > 0;)
                alloc_tend(planner, slot, slot->allocs[i]);
    for (size_t i = 0; i < roster->n_strays; i++)
        alloc_tend(planner, NULL, roster->strays[i]);
}
