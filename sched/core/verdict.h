/* sched/core/verdict.h: when the read of a `wait` file ends, and whether in success. */
#pragma once

#include "sched/core/health.h"

enum verdict { VERDICT_PENDING, VERDICT_REACHED, VERDICT_CANCELED };

/* For `deployment/wait`, or with `word` for `deployment/wait.WORD`. `version` is the one that was
 * the newest when the wait began, or the first since. */
enum verdict job_wait_verdict(const struct job *job, const struct health *health, int version,
                              const enum health_word *word);

/* `jobfs run` tells these two details of a canceled version from those of a failure. */
#define VERSION_OVERTAKEN "was overtaken by another"
#define VERSION_PAUSED "the job is paused"

/* For `versions/N/wait`. `*detail` says in a line what has happened. */
enum verdict version_wait_verdict(struct arena *arena, const struct job *job, int number,
                                  const char **detail);

/* For `runs/RUN/wait`. A pause does not end it. */
enum verdict run_wait_verdict(const struct run *run);
