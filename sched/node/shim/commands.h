/* sched/node/shim/commands.h: what jobfs-shim can be started for. Each returns an exit status. */
#pragma once

#include "sched/node/common/protocol.h"

/* Runs one attempt from its start to its exit record. The working folder is the attempt's. */
int command_run(void);

/* An errand: runs the launch's command as the attempt's own runs. The answer has its exit code, and
 * the end of its output as the fault's detail. The fault is ESRCH unless the attempt is running. */
int command_exec(const char *attempt_folder);

/* Takes over an attempt whose shim has died: kills what is left, and writes the exit record. */
int command_sweep(void);

/* Kills whatever the allocs still run, and deletes their files. The working folder holds them. */
int command_remove(char *const *alloc_ids, size_t n_allocs);

/* For allocs that have ended: kills nothing, and deletes only each task's secrets/. */
int command_scrub(char *const *alloc_ids, size_t n_allocs);

/* The heart of a sweep. Waits for the lock on the `status` file, so for the shim to be gone, and
 * returns once every process and the cgroup are. False if the command never ran; else `status` is
 * an exit record. */
bool attempt_sweep(int folder, int status_fd, struct attempt_status *status);

/* Forks a command_run() for each handover on descriptor 3, until that ends. `verb` and `room` are
 * its last two arguments, which each shim overwrites with its own. */
int command_nursery(char *verb, char *room);
