/* store/etcd/upkeep.c: keeps etcd from filling up. It follows a store's own commits, so an idle
 * store does none.
 *
 * Whoever finds that a window of history has passed since the history key was put, puts it again
 * and compacts up to the old one. Between one and two windows are kept, however many stores there
 * are and however often they restart. */
#include "store/etcd/etcd.h"

#define WINDOW_REVISIONS 5000
#define WINDOW_BYTES (4U << 20)

static bool window_has_passed(const struct etcd *etcd)
{
    const struct mirror *mirror = &etcd->mirror;

    return !etcd->config->leaves_compaction &&
           (mirror->history_bytes >= WINDOW_BYTES ||
            mirror->revision - mirror->history_revision >= WINDOW_REVISIONS);
}

bool upkeep_is_due(const struct etcd *etcd)
{
    for (const struct pieced_body *body = etcd->mirror.pieces.bodies; body; body = body->hh.next)
        if (mirror_is_garbage(&etcd->mirror, body))
            return true;
    return window_has_passed(etcd);
}

struct requests upkeep_requests(const struct etcd *etcd, struct stamp stamp, int64_t *compact_to)
{
    bool marks_history = window_has_passed(etcd);

    *compact_to = marks_history ? etcd->mirror.history_revision : 0;
    return requests_of_upkeep(stamp, &etcd->mirror, marks_history);
}

/* No answer is of use: another may have compacted further, and the next makes up for a failure. */
void upkeep_compact(struct etcd *etcd, int64_t revision)
{
    struct call *call = NULL;
    SCOPED_TEXT body = {0};

    if (!etcd->link.current)
        return;
    wire_compact(&body, revision);
    link_call(etcd, &call, "kv/compaction", &body, NULL);
    call_abandon(&call);
}
