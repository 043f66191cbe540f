/* sched/engine/id_lookup.h: asks this host's databases of users and groups. Each call may block,
 * and may be made on any thread.
 *
 * A name and a number count as each other's only if each leads to the other. So a second name for a
 * uid is no user here, and neither is anybody whose uid is 0. */
#pragma once

#include "sched/core/principal.h"

enum id_verdict {
    ID_UNKNOWN, /* The database did not answer. */
    ID_ABSENT,
    ID_PRESENT,
};

/* Who has the number. The name lives in `arena`. */
struct principal id_lookup_number(struct arena *arena, enum id_kind kind, uint32_t number);

struct id_query {
    enum id_kind kind;
    bool is_task_user; /* A task's `user`: any name of a user, or the uid of one. It has no number.
                        */
    struct principal who; /* One without a name is present where its number has none. */
};

/* Sets `*number`, which has a meaning if it is present. */
enum id_verdict id_lookup(struct id_query query, uint32_t *number);
