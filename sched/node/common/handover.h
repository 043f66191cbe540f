/* sched/node/common/handover.h: how the daemon asks the nursery for a shim. Needs libc alone.
 *
 * One message on a SOCK_SEQPACKET pair holds all that `jobfs-shim run` is started with, and gets no
 * answer. The descriptors stay open while it is queued, so the attempt's claim is never let go; if
 * it is dropped they close, which looks like a shim that died before it ran anything. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "sched/node/common/protocol.h"

#define HANDOVER_FDS (SHIM_FD_END - SHIM_FD_STATUS)

struct handover {
    char folder[PATH_MAX];
    int fds[HANDOVER_FDS]; /* The receiver's to close. All -1 unless all have arrived. */
};

/* Never blocks and raises no SIGPIPE. */
int handover_send(int connection, const char *folder, const int fds[HANDOVER_FDS]);

/* Waits for one, with signals blocked. False once the sender is gone and nothing is queued. */
bool handover_receive(int connection, struct handover *handover);
