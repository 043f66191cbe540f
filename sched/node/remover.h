/* sched/node/remover.h: runs `jobfs-shim remove` or `scrub` on allocs, many at a time.
 *
 * Closing one that has been at work starts a last batch, which nobody waits for. What is left then
 * stays on the disk, for the next runner to find. */
#pragma once

#include <stdbool.h>
#include <uv.h>

#include "sched/node/spawner.h"

struct remover;

/* Copies the path. `on_idle` is called from the loop each time all that was added is gone. */
struct remover *remover_open(uv_loop_t *loop, struct spawner *spawner, const char *verb,
                             const char *allocs_folder, void (*on_idle)(void *context),
                             void *context);
void remover_close(struct remover *remover); /* Close its spawner in the same turn. */

void remover_add(struct remover *remover, const char *alloc_id);
bool remover_is_idle(const struct remover *remover);
