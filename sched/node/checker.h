/* sched/node/checker.h: runs the checks of an alloc when they are due. Part of an alloc_run. */
#pragma once

#include "sched/node/run_parts.h"

/* Call it after each step of the machine. Returns when to call it again, or TIME_NEVER. */
int64_t checker_step(struct alloc_run *run, int64_t now_ms);

/* Cancels those that run. */
void checker_close(struct alloc_run *run);
