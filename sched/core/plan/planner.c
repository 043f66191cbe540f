#include "sched/core/plan/planner.h"

#include <string.h>

#include "sched/core/query.h"

bool plan_has_room(struct planner *planner)
{
    if (planner->changes->n_items + planner->changes->n_guards >= planner->options->max_changes)
        planner->is_cut = true;
    return !planner->is_cut;
}

bool plan_is_due(struct planner *planner, int64_t at_ms)
{
    if (at_ms <= planner->now_ms)
        return true;
    if (at_ms < planner->reminder.wake_at_ms)
        planner->reminder.wake_at_ms = at_ms;
    return false;
}

/* When the leader has been away too, the node gets a moment to come back with it. */
bool plan_is_loss_due(struct planner *planner, const struct alloc *alloc)
{
    const int64_t grace_ms = 10 * SECOND_MS;
    int64_t after_ms = alloc->group ? alloc->group->lost_after_ms : TIME_NEVER;

    return after_ms != TIME_NEVER &&
           plan_is_due(planner, alloc->node->facts->silent_since_ms + after_ms) &&
           plan_is_due(planner,
                       planner->leader_since_ms + (after_ms < grace_ms ? after_ms : grace_ms));
}

bool plan_is_held(struct planner *planner)
{
    const struct intent *intent = planner->job->intent;

    return intent->paused.exists || (intent_is_held(intent, planner->now_ms) &&
                                     !plan_is_due(planner, intent->held_until_ms));
}

/* Most plans alter no alloc, and never pay for this. */
struct host *planner_host(struct planner *planner, const struct node *node)
{
    if (!planner->hosts)
        planner->hosts =
            arena_alloc(planner->arena, HASH_COUNT(planner->model->nodes), sizeof *planner->hosts);

    struct host *host = &planner->hosts[node->rank];
    if (!host->node) {
        *host = (struct host){node, node->facts->capacity, node->used, node->used,
                              port_table_over(&node->ports)};
        resources_add(&host->promised, node->reserved, 1);
        resources_add(&host->promised, node->leaving, -1);
    }
    return host;
}

struct assignment *plan_edit(struct planner *planner, struct alloc *alloc)
{
    if (changes_find(planner->changes, RECORD_ASSIGNMENT, alloc->want->id) != alloc->want) {
        alloc->want = arena_copy(planner->arena, alloc->want, 1, sizeof *alloc->want);
        changes_put(planner->changes, RECORD_ASSIGNMENT, alloc->want->id, alloc->want);
    }
    return (struct assignment *)alloc->want;
}

struct assignment *plan_instruct(struct planner *planner, struct alloc *alloc)
{
    struct assignment *want = plan_edit(planner, alloc);

    want->edition++;
    while (want->n_orders > 0 && want->orders[0].edition <= alloc->seen->edition) {
        want->orders++;
        want->n_orders--;
    }
    return want;
}

void plan_order(struct planner *planner, struct alloc *alloc, struct order order)
{
    struct assignment *want = plan_instruct(planner, alloc);

    order.edition = want->edition;
    want->orders =
        arena_append(planner->arena, want->orders, &want->n_orders, &order, sizeof order);
    if (order.kind == ORDER_RESTART) {
        want->restart_edition = want->edition;
        want->failures_excused = alloc_count_failures(alloc);
        want->restarted_at_ms = intent_clock_ms(planner->job->intent, planner->now_ms);
        want->is_late = false;
    }
}

/* Its first report may land just ahead of this, so that is deleted even if none is known. */
void plan_delete(struct planner *planner, const struct alloc *alloc)
{
    changes_put(planner->changes, RECORD_ASSIGNMENT, alloc->want->id, NULL);
    changes_put(planner->changes, RECORD_REPORT, alloc->want->id, NULL);
}

void assignment_set_health(struct assignment *want, const struct group_spec *group)
{
    want->min_healthy_time_ms = group->update.min_healthy_time_ms;
    want->healthy_deadline_ms = group->update.max_parallel ? group->update.healthy_deadline_ms : 0;
    want->ignores_checks = group->update.ignores_checks;
}

void plan_stop(struct planner *planner, struct slot *slot, struct alloc *alloc,
               enum stop_cause cause, const char *note)
{
    bool never_ran = alloc->want->desire == DESIRE_RESERVE;

    if (alloc->node && alloc->want->desire != DESIRE_STOP) {
        struct host *host = planner_host(planner, alloc->node);

        resources_add(&host->promised, alloc->want->resources, -1);
        port_table_add(&host->ports, planner->arena, alloc->want,
                       (struct port_use){.n_promised = -1, .n_leaving = !never_ran});
    }
    planner->placer = NULL;
    changes_event(planner->changes, alloc->job, "%s %s: %s", never_ran ? "dropped" : "stopping",
                  alloc_label(planner->arena, alloc), note);

    struct assignment *want = plan_instruct(planner, alloc);
    want->desire = DESIRE_STOP;
    want->stop_cause = cause;
    want->stop_note = note;
    want->stopped_at_ms = planner->now_ms;
    if (never_ran)
        plan_delete(planner, alloc);
    if (slot && never_ran)
        slot_move(planner->arena, slot, NULL, alloc);
    else if (slot)
        slot_refresh(slot);
}

/* People and paths use the first digits alone, so those must be unique too. */
static bool short_id_is_taken(const struct planner *planner, const char *short_id)
{
    const struct changes *changes = planner->changes;

    for (size_t i = 0; i < changes->n_items; i++)
        if (strncmp(changes->items[i].key, short_id, SHORT_ID_LENGTH) == 0)
            return true;
    return model_alloc(planner->model, short_id) != NULL;
}

struct assignment *plan_create(struct planner *planner, const struct crew *crew, struct slot *slot,
                               const struct refill *refill, const struct node *node)
{
    static const struct report no_report = {.id = ""};
    const struct intent *intent = planner->job->intent;
    struct assignment *want = arena_alloc(planner->arena, 1, sizeof *want);
    struct alloc *alloc = arena_alloc(planner->arena, 1, sizeof *alloc);
    struct host *host = planner_host(planner, node);

    *want = (struct assignment){
        .job_id = intent->id,
        .group = crew->spec->name,
        .index = slot->index,
        .node = node->name,
        .serial = ++planner->last_serial,
        .edition = 1,
        .created_at_ms = planner->now_ms,
        .version = refill->version,
        .goal = planner->roster.deployment->goal,
        .run = planner->roster.deployment->run,
        .resources = refill->group->resources,
        .owner = intent->owner,
        .uid = intent->directory.uid,
        .gid = intent->directory.gid,
        .desire = DESIRE_RESERVE,
        .is_canary = slot->is_canary,
        .last_request = intent->last_request,
        .restart_round = intent->restart_round,
    };
    assignment_set_health(want, refill->group);
    *alloc = (struct alloc){want,
                            &no_report,
                            (struct job *)planner->job,
                            (struct node *)node,
                            .spec = refill->spec,
                            .group = refill->group};
    do {
        want->id = random_uuid(planner->changes->random, planner->arena);
        memcpy(alloc->short_id, want->id, SHORT_ID_LENGTH);
    } while (short_id_is_taken(planner, alloc->short_id));

    changes_put(planner->changes, RECORD_ASSIGNMENT, want->id, want);
    changes_event(planner->changes, planner->job, "placed %s%s on %s, version %d",
                  slot->is_canary ? "canary " : "", alloc_label(planner->arena, alloc), node->name,
                  refill->version);
    resources_add(&host->promised, want->resources, 1);
    ports_grant(&host->ports, planner->arena, planner->changes->random, refill->spec, refill->group,
                want);
    slot_move(planner->arena, NULL, slot, alloc);
    return want;
}

/* Under distinct_hosts, an alloc that is leaving a node still keeps its fellows off it. */
static bool host_is_shared(const struct planner *planner, const struct alloc *alloc)
{
    for (size_t i = 0; i < alloc->group->n_constraints; i++) {
        const struct constraint *constraint = &alloc->group->constraints[i];

        if (constraint->op != CONSTRAINT_DISTINCT_HOSTS || planner->roster.is_per_node)
            continue;
        for (const struct alloc *other = alloc->node->allocs; other; other = other->node_next)
            if (other->want->desire != DESIRE_RESERVE &&
                strcmp(other->want->job_id, alloc->want->job_id) == 0 &&
                (constraint->is_job_wide || strcmp(other->want->group, alloc->want->group) == 0))
                return true;
    }
    return false;
}

void plan_release(struct planner *planner, struct slot *slot)
{
    struct alloc *alloc = slot->current;
    struct host *host = planner_host(planner, alloc->node);

    if (slot->n_leaving > 0 || host_is_shared(planner, alloc))
        return;
    if (resources_shortage(host->capacity, host->in_use, alloc->want->resources) ||
        !ports_are_free(&host->ports, alloc->want)) {
        planner->reminder.on_room = true;
        return;
    }
    resources_add(&host->in_use, alloc->want->resources, 1);

    struct assignment *want = plan_edit(planner, alloc);
    want->desire = DESIRE_RUN;
    want->restart_round = planner->job->intent->restart_round;
    want->last_request = planner->job->intent->last_request;
}
