/* fs/remote/server/port.h: the socket of --listen. */
#pragma once

#include "sched/base/error.h"

/* Listens at "ADDR:PORT" or "[ADDR]:PORT", and returns the socket. Waits a second for a port that
 * is taken, since the server of a daemon that was just killed may not have died yet. */
int port_open(const char *address, struct error *err);
