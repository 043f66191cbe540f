/* sched/spec/complete.h: what Nomad does to a block after reading it from HCL.
 *
 * Each takes the block's JSON, in which the inner blocks are complete. */
#pragma once

#include <jansson.h>

void job_complete(json_t *job);
void group_complete(json_t *group);
void task_complete(json_t *task);
void task_scaling_complete(json_t *scaling);
void periodic_complete(json_t *periodic);
