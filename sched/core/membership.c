#include "sched/core/membership.h"

#include <errno.h>
#include <string.h>

#include "sched/core/observe.h"

bool record_kind_is_leased(enum record_kind kind)
{
    return kind == RECORD_LEADER || kind == RECORD_PRESENCE;
}

static bool is_session_of(const struct presence *presence, const struct presence *self)
{
    return presence && !presence->has_left && strcmp(presence->session, self->session) == 0;
}

bool member_is_present(const struct model *model, const struct presence *self)
{
    const struct member *member = model_member(model, self->name);

    return member && is_session_of(member->presence, self);
}

bool member_leads(const struct model *model, const struct presence *self)
{
    return is_session_of(model->leader, self);
}

/* Only one daemon can lock a state folder, so any other that was in this place is dead. */
static bool is_rival(const struct presence *presence, const struct presence *self)
{
    return presence && !presence->has_left && strcmp(presence->place, self->place) != 0;
}

int member_check(const struct model *model, const struct presence *self, bool runs_tasks,
                 struct error *err)
{
    const struct member *member = model_member(model, self->name);
    const struct node *node = model_node(model, self->name);

    if (member && is_rival(member->presence, self))
        return error_set(err, EBUSY,
                         "the node name %s is in use by another jobfs in this cluster; give this "
                         "one another --node-name, or, if that one has just died, try again in a "
                         "few seconds",
                         self->name);
    if (node && node->allocs && strcmp(node->facts->id, self->node_id) != 0)
        return error_set(err, EBUSY,
                         "the node name %s belongs to another state folder, whose allocs may still "
                         "run; give this one another --node-name, or, if that host is gone for "
                         "good, first `rmdir nodes/%s` on any mount",
                         self->name, self->name);
    if (node && node->allocs && !runs_tasks)
        return error_set(err, EBUSY,
                         "the node %s still has allocs; start it without --no-tasks, and drain it "
                         "first",
                         self->name);
    return 0;
}

static void presence_guard(const struct model *model, const char *name, struct changes *changes)
{
    const struct member *member = model_member(model, name);

    changes_guard(changes, RECORD_PRESENCE, name, member ? member->revision : 0);
}

/* A restore guards against the cluster in turn, so only one of them gets an empty store. */
static void cluster_found(const struct model *model, const char *id, struct changes *changes)
{
    changes_guard(changes, RECORD_RESTORE, TOP_KEY, model->restore_revision);
    changes_guard(changes, RECORD_CLUSTER, TOP_KEY, 0);
    changes_put(
        changes, RECORD_CLUSTER, TOP_KEY,
        arena_copy(changes->arena, &(struct cluster_record){id}, 1, sizeof(struct cluster_record)));
}

void member_assert(const struct model *model, const struct presence *self,
                   const struct node_facts *facts, const char *cluster_id, struct changes *changes)
{
    const struct node *node = model_node(model, self->name);

    if (!model->cluster)
        cluster_found(model, cluster_id, changes);
    if (!member_is_present(model, self))
        changes_put(changes, RECORD_PRESENCE, self->name, self);
    if (facts)
        observe_node(model, facts, changes);
    else if (node)
        observe_node_gone(model, node, changes);
    if (!member_leads(model, self) && !is_rival(model->leader, self)) {
        changes_guard(changes, RECORD_LEADER, TOP_KEY, model->leader_revision);
        changes_put(changes, RECORD_LEADER, TOP_KEY, self);
        changes_loose_event(changes, model, "jobfs", "%s leads the cluster", self->name);
    }
    if (changes->n_items == 0)
        return;
    presence_guard(model, self->name, changes);
    changes_guard(changes, RECORD_NODE_FACTS, self->name, node ? node->facts_revision : 0);
}

void member_leave(const struct model *model, const struct presence *self, struct changes *changes)
{
    struct presence *left = arena_copy(changes->arena, self, 1, sizeof *left);

    if (!member_is_present(model, self))
        return;
    left->has_left = true;
    presence_guard(model, self->name, changes);
    changes_put(changes, RECORD_PRESENCE, self->name, left);
    if (!member_leads(model, self))
        return;
    changes_guard(changes, RECORD_LEADER, TOP_KEY, model->leader_revision);
    changes_put(changes, RECORD_LEADER, TOP_KEY, NULL);
}

/* A report must not outlast its assignment, which can be deleted only once it is stopped. */
void reports_fence(const struct model *model, const struct presence *self, struct changes *changes)
{
    presence_guard(model, self->name, changes);
    for (size_t i = 0; i < changes->n_items; i++) {
        const struct change *change = &changes->items[i];
        const struct alloc *alloc =
            change->kind == RECORD_REPORT ? model_alloc(model, change->key) : NULL;

        if (alloc && alloc->want->desire == DESIRE_STOP)
            changes_guard(changes, RECORD_ASSIGNMENT, change->key, alloc->revision);
    }
}

/* Nothing is placed on a node after another mount has been told that it is cordoned. */
void plan_fence(const struct model *model, struct changes *changes)
{
    changes_guard(changes, RECORD_LEADER, TOP_KEY, model->leader_revision);
    for (size_t i = 0; i < changes->n_items; i++) {
        const struct change *change = &changes->items[i];
        const struct assignment *want = change->kind == RECORD_ASSIGNMENT ? change->record : NULL;
        const struct node *node =
            want && !model_alloc(model, want->id) ? model_node(model, want->node) : NULL;

        if (node)
            changes_guard(changes, RECORD_NODE_INTENT, node->name, node->intent_revision);
    }
}

bool node_is_absent(const struct model *model, const struct node *node)
{
    const struct member *member = model_member(model, node->name);

    return !node->facts->silent_since_ms && (!member || member->presence->has_left);
}

void node_silence(const struct model *model, const struct node *node, struct changes *changes)
{
    struct node_facts *facts = arena_copy(changes->arena, node->facts, 1, sizeof *facts);

    facts->silent_since_ms = changes->now_ms;
    observe_node(model, facts, changes);
    presence_guard(model, node->name, changes);
    changes_guard(changes, RECORD_NODE_FACTS, node->name, node->facts_revision);
    plan_fence(model, changes);
}
