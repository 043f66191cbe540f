/* sched/core/restore.h: what must change in the model of a backup before a daemon may act on it.
 *
 * The world has gone on since the backup, and the model does not know how. So whatever must not
 * happen twice is paused, and the time in between counts against no deadline. */
#pragma once

#include "sched/core/command.h"

struct restore {
    const struct model *model;
    struct random *random;
    struct caller caller;
    int64_t taken_at_ms;
    int64_t now_ms;
    bool is_for_one_host; /* Then every node is left behind */
    const char *node; /* but this one, which may be NULL. */

    /* Takes the changes into the model before it returns. */
    void (*commit)(void *context, const struct changes *changes);
    void *context;
};

void restore_prepare(const struct restore *restore);

/* Whether the job comes back paused. */
bool restore_pauses(const struct job *job);

/* For the new store's restore_record. `age` is the model_age() of the backup. */
int64_t restore_revision_base(int64_t age, int64_t now_ms);
