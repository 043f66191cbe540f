/* sched/core/trouble.h: whether a running alloc is stale or in trouble, whatever its slot. */
#pragma once

#include "sched/core/model.h"

/* Whether it, or the task, waits for a restart because its templates, its secrets or its node's
 * address have changed. */
bool alloc_is_stale(const struct alloc *alloc);
bool task_is_stale(const struct task_report *task);
bool alloc_has_old_address(const struct alloc *alloc);

/* Whether a live alloc has failures, a check that has stopped passing, a missed deadline or a
 * silent node to answer for. */
bool alloc_is_troubled(const struct alloc *alloc);
bool alloc_is_stuck(const struct alloc *alloc); /* It is overdue, and has never been healthy. */
int alloc_count_failures(const struct alloc *alloc);
