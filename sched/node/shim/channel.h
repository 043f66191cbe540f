/* sched/node/shim/channel.h: the shim's end of the protocol.
 *
 * At most one daemon is connected, and the latest to connect wins. Nothing here waits for it. */
#pragma once

#include <poll.h>

#include "sched/node/common/protocol.h"

struct channel {
    int connection; /* Starts as -1. */
    bool owes_status;
    struct message published;
};

/* The first thing for a shim to call. Blocks all signals, enters the folder, and keeps the
 * descriptors below `end`, of which the task gets none. */
bool channel_inherit(const char *folder, int end);

/* Fills two entries, for poll(). */
void channel_watch(const struct channel *channel, struct pollfd *watched);

/* Takes the next wish, if one is there. */
bool channel_receive(struct channel *channel, struct wish *wish);

/* Stores the status and then sends it, unless nothing has changed. The result is that of storing;
 * with `syncs` it includes the way to the disk. */
int channel_publish(struct channel *channel, const struct attempt_status *status, bool syncs);

/* Makes the stored status, and the way to it, survive a power loss. */
int channel_sync(void);
