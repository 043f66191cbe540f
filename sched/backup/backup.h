/* sched/backup/backup.h: from either store to the text of a backup, and from that to either store.
 *
 * Both block, on a loop of their own, and need no daemon. Of `config` they use the state folder or
 * etcd, and a restore into SQLite the node's name. */
#pragma once

#include "sched/engine/engine.h"

/* For telling the user. All of it is in the arena that was given. */
struct backup_summary {
    const char *store; /* Its name in messages. */
    int64_t taken_at_ms;
    size_t n_jobs; /* Without the removed ones. */
    size_t n_nodes;

    /* Of a restore. */
    const char **paused; /* The jobs that it has paused, sorted. */
    size_t n_paused;
    const char *node; /* In SQLite: whose allocs this host takes over, or NULL; */
    const char **left_nodes; /* and the others. */
    size_t n_left_nodes;
};

/* Reads the store as of one revision, beside any daemons, and changes nothing. A store that is
 * missing, empty or not whole is an error. */
int backup_take(struct arena *arena, const struct engine_config *config, struct text *out,
                struct backup_summary *summary, struct error *err);

/* Proves all of `text`, which messages call `name`, before it touches the store. That must be
 * empty, or hold a restore that was interrupted; until the last commit, daemons refuse it. */
int backup_restore(struct arena *arena, const struct engine_config *config, const char *name,
                   struct bytes text, const struct caller *caller, struct backup_summary *summary,
                   struct error *err);
