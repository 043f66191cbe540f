/* sched/engine/identity.h: which node a state folder is: its file `node`. A released format.
 *
 * It is lines of "KEY VALUE", of which unknown ones are skipped. It blocks, so it is for the start.
 */
#pragma once

#include "sched/base/arena.h"
#include "sched/base/error.h"

#define IDENTITY_FILE "node"

/* What the file does not say is NULL. */
struct identity {
    const char *name;
    const char *id;
    const char *cluster; /* NULL on SQLite. */
};

int identity_read(struct arena *arena, const char *state_dir, struct identity *identity,
                  struct error *err);

/* Durably and at once, unless the file says that already. */
int identity_write(const char *state_dir, const struct identity *identity, struct error *err);
