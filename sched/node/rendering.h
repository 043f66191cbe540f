/* sched/node/rendering.h: the daemon's half of render_protocol.h. */
#pragma once

#include "sched/core/model.h"
#include "sched/node/common/launch.h"
#include "sched/node/common/render_protocol.h"
#include "sched/node/ledger.h"

/* An answer, as the daemon keeps it. Zeroed, nothing has been rendered or asked for. */
struct rendering {
    struct arena arena;
    struct mishap fault;
    bool needs_all;
    const char **services;
    size_t n_services;
    bool reads_all_services;
    bool reads_secrets;
    struct digest *digests; /* As in the ledger; NULL if there is a fault. */
    struct pairs environment;
    struct pairs start_environment;
};

/* `last` is the latest rendering for the same task. An alloc that still runs as its job's former
 * owner gets no secrets. */
const char *rendering_request(struct arena *arena, const struct model *model,
                              const struct alloc *alloc, const struct rendering *last,
                              const struct ledger *ledger, bool is_refresh);

/* Replaces `rendering`. */
void rendering_take(struct rendering *rendering, const struct answer *answer, size_t n_digests);

/* Changes when a service that it asked for does. */
uint64_t rendering_stamp(const struct rendering *rendering, const struct model *model);
