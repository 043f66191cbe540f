/* sched/node/supply.h: keeps a task supplied with its artifacts, secrets and templates. Part of an
 * alloc_run.
 *
 * Artifacts are fetched before the first start, and the rest is rendered before each. While the
 * task runs, it is rendered again whenever a secret or a service that it asked for changes. The
 * task is then told as its change_mode says, until what it was last told of is what is on the disk.
 * That is recorded beside its attempts, so no change is lost with the daemon.
 *
 * All but supply_step() take NULL, for a task that needs nothing. */
#pragma once

#include "sched/node/run_parts.h"

/* Call it after each step of the machine, and step that again if `task->supply` is not NULL. Opens
 * the supply once there is a need. Returns when to call it again, or TIME_NEVER. */
int64_t supply_step(struct task_run *task, int64_t now_ms);
void supply_close(struct supply **supply);

/* Errands are started by the runner, which spreads them over turns of the loop. */
bool supply_is_due(const struct supply *supply);
void supply_start(struct supply *supply);

/* Whether an attempt may start, if only to tell why it cannot. */
bool supply_is_ready(const struct supply *supply);

/* Completes the launch of that attempt. It then points into the supply. */
void supply_hand_over(struct supply *supply, struct launch *launch);

/* What the templates with `env = true` gave the running attempt, whatever they give now; unless a
 * new daemon is still finding that out. */
struct pairs supply_environment(const struct supply *supply);
bool supply_is_catching_up(const struct supply *supply);

/* Whether the task has the job's present secrets and has been told or is stale, or will get them
 * with its next start. */
bool supply_has_settled_secrets(const struct supply *supply);

/* Whether it wants a step whenever any service changes. */
bool supply_watches_services(const struct supply *supply);
