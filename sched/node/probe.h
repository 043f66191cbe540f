/* sched/node/probe.h: runs an http or tcp check once. */
#pragma once

#include "sched/node/machine/check_machine.h"

struct probe;
struct transfers;

typedef void probe_done_fn(void *context, const struct check_result *result);

/* Copies what it needs of `check`. A daemon that is root connects as `uid`, the job's owner. `done`
 * is called from the loop, and the probe is gone by then. */
struct probe *probe_start(struct transfers *transfers, const struct check_machine *check,
                          uint32_t uid, probe_done_fn *done, void *context);

/* Sets `*probe` to NULL; `done` is not called. Takes NULL too. */
void probe_cancel(struct probe **probe);
