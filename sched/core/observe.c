#include "sched/core/observe.h"

#include "sched/core/hindrance.h"
#include "sched/core/query.h"
#include "sched/core/record.h"

static void task_events(struct changes *changes, const struct alloc *alloc, const char *label,
                        const struct report *report)
{
    for (size_t i = 0; i < report->n_tasks; i++) {
        const struct task_report *task = &report->tasks[i];
        int n_known = i < alloc->seen->n_tasks ? alloc->seen->tasks[i].n_failures : 0;

        if (task->n_failures > n_known && task->exit_note && !task->failed)
            changes_event(changes, alloc->job, "%s: task %s %s", label, task->name,
                          task->exit_note);
    }
}

static void health_events(struct changes *changes, const struct alloc *alloc, const char *label,
                          const struct report *report)
{
    const struct report *before = alloc->seen;
    struct alloc after = *alloc;

    after.seen = report;

    struct hindrance hindrance = alloc_hindrance(&after);
    if (report->healthy && !before->healthy)
        changes_event(changes, alloc->job, "%s is healthy", label);
    if (before->healthy && hindrance_is_failure(hindrance))
        changes_event(changes, alloc->job, "%s is no longer healthy: %s", label,
                      hindrance_phrase(changes->arena, hindrance));
    if (report->overdue && !before->overdue)
        changes_event(changes, alloc->job, "%s missed its healthy_deadline%s%s", label,
                      hindrance.kind ? ": " : "",
                      hindrance.kind ? hindrance_phrase(changes->arena, hindrance) : "");
}

void observe_report(const struct model *model, const struct report *report, struct changes *changes)
{
    const struct alloc *alloc = model_alloc(model, report->id);

    if (!alloc)
        return;

    const struct report *before = alloc->seen;
    const char *label = alloc_label(changes->arena, alloc);
    changes_put(changes, RECORD_REPORT, report->id, report);
    task_events(changes, alloc, label, report);
    health_events(changes, alloc, label, report);
    if (report->state == before->state)
        return;
    if (report->state == ALLOC_FAILED)
        changes_event(changes, alloc->job, "%s failed: %s", label,
                      report->failure ? report->failure : "no cause is known");
    if (report->state == ALLOC_COMPLETE)
        changes_event(changes, alloc->job, "%s is complete", label);
    if (report->state == ALLOC_STOPPED)
        changes_event(changes, alloc->job, "%s has stopped", label);
}

static void node_event(const struct model *model, const char *name, const char *text,
                       struct changes *changes)
{
    changes_loose_event(changes, model, arena_printf(changes->arena, "nodes/%s", name), "%s", text);
}

void observe_node(const struct model *model, const struct node_facts *facts,
                  struct changes *changes)
{
    const struct node *node = model_node(model, facts->name);
    struct node_facts *fresh = arena_copy(changes->arena, facts, 1, sizeof *fresh);

    if (!fresh->id)
        fresh->id = node ? node->facts->id : random_uuid(changes->random, changes->arena);
    if (node && record_equal(RECORD_NODE_FACTS, fresh, node->facts))
        return;
    changes_put(changes, RECORD_NODE_FACTS, fresh->name, fresh);
    if (!node)
        node_event(model, fresh->name, "the node has joined", changes);
    else if (!fresh->silent_since_ms != !node->facts->silent_since_ms)
        node_event(model, fresh->name,
                   fresh->silent_since_ms ? "the node is silent" : "the node is back", changes);
}

void observe_node_gone(const struct model *model, const struct node *node, struct changes *changes)
{
    changes_put(changes, RECORD_NODE_INTENT, node->name, NULL);
    changes_put(changes, RECORD_NODE_FACTS, node->name, NULL);
    node_event(model, node->name, "the node has left", changes);
}
