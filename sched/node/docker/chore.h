/* sched/node/docker/chore.h: the slow work before and after a container runs.
 *
 * It blocks, so a child of the shim does it, one chore at a time. The child sends SIGCHLD whenever
 * it has news. It shares the lock on the attempt's status, so a sweep waits for it. */
#pragma once

#include "sched/node/docker/container.h"

/* In memory that both see. But for `note`, it may be read only once the chore has ended. */
struct chore_result {
    const char *volatile note; /* What takes so long: a literal, or NULL. */
    bool is_complete;
    struct fault fault;
    struct api_address address;
    char id[CONTAINER_ID_BYTES];
    char ip[IP_BYTES];
    bool has_tty;
};

struct chore {
    pid_t pid; /* 0 unless one is under way. */
    struct chore_result *result;
};

/* Makes the task's folders, gets its image and creates its container. False with errno. */
bool chore_prepare(struct chore *chore, const struct launch *launch);

/* Ends that at once, unless the engine is already creating the container. */
void chore_cancel(const struct chore *chore);

/* Does container_discard(). */
bool chore_discard(struct chore *chore);

/* Reaps the child if it can. */
bool chore_has_ended(struct chore *chore);
