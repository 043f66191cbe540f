/* The cluster, its leader, and the presences of its daemons. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "sched/core/apply/parts.h"
#include "sched/core/record.h"

void member_delete(struct model *model, struct member *member)
{
    assert((model->members == member) == !member->hh.prev);
    HASH_DEL(model->members, member);
    free((void *)member->presence);
    free(member->name);
    free(member);
}

static void presence_apply(struct model *model, const struct change *change, int64_t revision)
{
    struct member *member = (struct member *)model_member(model, change->key);

    if (member)
        member_delete(model, member);
    if (!change->record)
        return;
    member = heap_alloc(1, sizeof *member);
    member->presence = record_clone(change->kind, change->record);
    member->revision = revision;
    member->name = heap_strdup(change->key);
    HASH_ADD_KEYPTR(hh, model->members, member->name, strlen(member->name), member);
}

/* A node's status says whether it leads. */
static void leader_stamp(const struct model *model)
{
    struct node *node =
        model->leader ? (struct node *)model_node(model, model->leader->name) : NULL;

    if (node)
        node->stamp = model->stamp;
}

void membership_apply(struct model *model, const struct change *change, int64_t revision)
{
    if (change->kind == RECORD_CLUSTER) {
        model->cluster = record_replace(model->cluster, change, NULL);
    } else if (change->kind == RECORD_LEADER) {
        leader_stamp(model);
        model->leader = record_replace(model->leader, change, NULL);
        model->leader_revision = change->record ? revision : 0;
        leader_stamp(model);
    } else {
        presence_apply(model, change, revision);
    }
}
