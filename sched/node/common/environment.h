/* sched/node/common/environment.h: a task's variables, and `${...}` in what it is given. Pure. */
#pragma once

#include <sys/types.h>

#include "sched/base/error.h"
#include "sched/node/common/launch.h"

#define STANDARD_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* The user that a task runs as. */
struct account {
    uid_t uid;
    gid_t gid;
    const char *name;
    const char *home; /* NULL for a user that the system does not know. */
};

struct environment;

/* Without an account there is no PATH, HOME, USER, LOGNAME or TMPDIR: a container has its own, and
 * the daemon may not look users up. Everything that it returns lives in `arena`. */
struct environment *environment_open(struct arena *arena, const struct launch *launch,
                                     const struct account *account);
void environment_close(struct environment **environment);

#define SCOPED_ENVIRONMENT __attribute__((cleanup(environment_close))) struct environment *

/* What a meta key or a port's label becomes in the name of a variable. */
char *environment_name(struct arena *arena, const char *raw);

/* Of a variable or of a property of the node; NULL if there is none. */
const char *environment_value(const struct environment *environment, const char *name);

/* An unknown name stays as written. */
char *environment_substitute(struct environment *environment, const char *string);

/* NAME=VALUE, up to a NULL. Fails only if substitution has made texts too large for any exec. */
int environment_export(struct environment *environment, char ***envp, struct error *err);

struct invocation {
    char **argv; /* Both end in NULL. */
    char **envp;
    const char *work_dir; /* Or NULL. */
    const char *path; /* The value of PATH. */
};

int invocation_build(struct arena *arena, const struct launch *launch,
                     const struct account *account, struct invocation *invocation,
                     struct error *err);
