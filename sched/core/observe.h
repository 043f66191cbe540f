/* sched/core/observe.h: what a node sees, as changes. */
#pragma once

#include "sched/core/changes.h"

/* Puts the report, and tells the job's events what is notable in it. Does nothing if the alloc has
 * left the model. */
void observe_report(const struct model *model, const struct report *report,
                    struct changes *changes);

/* Registers the node or brings its facts up to date. If they have no id, it keeps its own or gets
 * one. */
void observe_node(const struct model *model, const struct node_facts *facts,
                  struct changes *changes);

/* Deletes a node that will not come back. */
void observe_node_gone(const struct model *model, const struct node *node, struct changes *changes);
