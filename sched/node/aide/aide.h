/* sched/node/aide/aide.h: the errands of jobfs-aide, which prepares a task's files.
 *
 * Each runs as the task's user, in the task's folder, with its folders made and a umask of 0. */
#pragma once

#include "sched/node/common/environment.h"
#include "sched/node/common/errand_side.h"
#include "sched/spec/job.h"

struct aide {
    struct arena *arena; /* Lasts as long as the process. */
    const struct launch *launch;
    const struct account *account;
    const struct task_spec *task;
    struct environment *environment;
};

/* Both return errand_answer(). */
int aide_fetch(struct aide *aide);
int aide_render(struct aide *aide);
