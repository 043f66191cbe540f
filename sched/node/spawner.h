/* sched/node/spawner.h: starts jobfs-shim and the programs beside it, and reaps them. */
#pragma once

#include <uv.h>

#include "sched/base/error.h"

struct spawner;

enum program { PROGRAM_SHIM, PROGRAM_AIDE, PROGRAM_DOCKER };

const char *program_name(enum program program);

/* Raises this process's limit on open files, since each task takes one. */
int spawner_open(uv_loop_t *loop, const char *shim_path, struct spawner **spawner,
                 struct error *err);
void spawner_close(struct spawner *spawner); /* Freed in the next turn of the loop. */

/* The limit as it was at first, which is what tasks get. */
int64_t spawner_original_file_limit(void);

/* `args` ends in NULL. The program gets `fds` as 3, 4, ..., a session of its own, default signal
 * handling with every signal blocked, and no environment. Returns its pid or a negative errno. */
pid_t spawner_start(struct spawner *spawner, enum program program, const char *const *args,
                    const int *fds, size_t n_fds);

/* Has `jobfs-shim run FOLDER` started with its three descriptors. That is the work of the nursery,
 * a child that is started when first needed and ends with the spawner, and then the result is 0.
 * While the nursery can take no more, this is spawner_start(). */
pid_t spawner_start_shim(struct spawner *spawner, const char *folder, const int *fds);

/* Reaps the process when it exits, and then calls `done` unless that is NULL; perhaps at once. Each
 * SIGCHLD costs a look at all such processes, so this is for those that will soon be gone. */
void spawner_await(struct spawner *spawner, pid_t pid, void (*done)(void *context), void *context);
