/* sched/node/shim/sandbox.h: the namespaces of an exec task, and its loss of privileges.
 *
 * The first process of a pid namespace is deaf to most signals, so that is not the task's main
 * process but a *keeper*, which only reaps orphans. Both are children of the shim, which therefore
 * knows the main process and its exit as it does under raw_exec. The keeper dies with the shim, and
 * the kernel then kills the whole namespace. */
#pragma once

#include "sched/node/common/environment.h"
#include "sched/node/shim/child.h"

/* In the shim, whose later children will be in the keeper's namespace. Once `*leash` is closed, the
 * keeper exits with the last orphan. Returns its pid. */
int sandbox_start_keeper(int *leash, struct error *err);

/* In the main process, as root: new mount and ipc namespaces, and the root folder. */
int sandbox_create(struct arena *arena, const struct launch *launch, const struct account *account,
                   struct child_fault *fault);

/* For a script: later children will be in the pid namespace of the attempt's main process, and can
 * enter its others with `*main_process`, a descriptor. */
int sandbox_approach(const struct attempt_status *attempt, int *main_process, struct error *err);
int sandbox_enter(int main_process, struct error *err);

/* Takes the user's ids for good, with no capability and no way to gain one. */
int sandbox_seal(const struct account *account, struct error *err);
