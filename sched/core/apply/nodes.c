/* The facts and intents of nodes. */
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "sched/core/agenda.h"
#include "sched/core/apply/parts.h"
#include "sched/core/brief.h"
#include "sched/core/record.h"
#include "sched/core/service_index.h"

static const struct node_intent no_node_intent;

/* Links those of a list that name the node to `node`, which is NULL when it goes away. */
static void node_link_allocs(struct model *model, struct alloc *list, const char *name,
                             struct node *node)
{
    struct alloc *alloc, *next;

    DL_FOREACH_SAFE2 (list, alloc, next, node_next) {
        if (strcmp(alloc->want->node, name) != 0)
            continue;
        alloc_account(model, alloc, -1);
        alloc->node = node;
        alloc_account(model, alloc, 1);
        job_touch(model, alloc->job);
    }
}

/* Numbers `first` and those behind it. */
static void nodes_rank(struct model *model, struct node *first)
{
    model->ranked_nodes =
        heap_resize(model->ranked_nodes, HASH_COUNT(model->nodes), sizeof *model->ranked_nodes);
    for (struct node *node = first; node; node = node->hh.next) {
        node->rank = node->hh.prev ? ((const struct node *)node->hh.prev)->rank + 1 : 0;
        model->ranked_nodes[node->rank] = node;
    }
}

static int node_compare(const struct node *a, const struct node *b)
{
    return strcmp(a->name, b->name);
}

static struct node *node_add(struct model *model, const struct change *change)
{
    struct node *node = heap_alloc(1, sizeof *node);
    const char *name = change->key;

    node->facts = record_clone(RECORD_NODE_FACTS, change->record);
    node->name = heap_strdup(name);
    node->intent = &no_node_intent;
    HASH_ADD_KEYPTR_INORDER(hh, model->nodes, node->name, strlen(name), node, node_compare);
    nodes_rank(model, node);
    node_link_allocs(model, model->nodeless_allocs, name, node);
    return node;
}

void node_delete(struct model *model, struct node *node)
{
    struct node *next = node->hh.next;

    node_link_allocs(model, node->allocs, node->name, NULL);
    node_link_allocs(model, node->gone_allocs, node->name, NULL);
    HASH_DEL(model->nodes, node);
    nodes_rank(model, next);
    free((void *)node->facts);
    record_replace(node->intent, &(struct change){0}, &no_node_intent);
    arena_release(&node->ports_arena);
    free(node->name);
    free(node);
}

void node_apply(struct model *model, const struct change *change, int64_t revision)
{
    struct node *node = (struct node *)model_node(model, change->key);

    if (!node && change->record && change->kind == RECORD_NODE_FACTS)
        node = node_add(model, change);
    if (!node)
        return;
    node->stamp = model->stamp;
    agenda_node_changed(model->agenda, node);
    for (struct alloc *alloc = node->allocs; alloc; alloc = alloc->node_next) {
        alloc->stamp = model->stamp;
        job_stamp(model, alloc->job);
        dependents_wake(model, alloc->job->intent->name);
    }
    if (change->kind == RECORD_NODE_INTENT) {
        node->intent = record_replace(node->intent, change, &no_node_intent);
        node->intent_revision = change->record ? revision : 0;
    } else if (change->record) {
        node->facts = record_replace(node->facts, change, NULL);
        node->facts_revision = revision;
        for (struct alloc *alloc = node->allocs; alloc; alloc = alloc->node_next)
            service_index_alloc(model, alloc);
    } else {
        node_delete(model, node);
        return;
    }
    for (struct alloc *alloc = node->allocs; alloc; alloc = alloc->node_next)
        brief_derive(alloc);
}
