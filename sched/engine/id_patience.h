/* sched/engine/id_patience.h: asks id_lookup.h for a thread that must not hang with the databases.
 *
 * The question is put on a thread of its own, and all such questions together are waited for half
 * a second every five. That leaves a daemon its lease. */
#pragma once

#include "sched/engine/id_lookup.h"

/* Zeroed means that nothing has been waited for yet. */
struct id_patience {
    int64_t renewed_at_ms; /* By the monotonic clock. */
    int64_t left_ns;
};

/* As id_lookup(), but ID_UNKNOWN once the patience is used up. */
enum id_verdict id_patience_ask(struct id_patience *patience, struct id_query query,
                                uint32_t *number);
