/* sched/node/shim/environment.h: a task's variables, and `${...}` in its command. Pure. */
#pragma once

#include "sched/base/error.h"
#include "sched/node/launch.h"
#include "sched/node/shim/account.h"

#define STANDARD_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

struct invocation {
    char **argv; /* Both end in NULL. */
    char **envp;
    const char *work_dir; /* Or NULL. */
    const char *path; /* The value of PATH. */
};

/* Fails only if substitution makes the texts too large for any exec. */
int invocation_build(struct arena *arena, const struct launch *launch,
                     const struct account *account, struct invocation *invocation,
                     struct error *err);
