/* sched/node/common/readiness.h: tells a service manager that this process has started. Needs libc
 * alone.
 */
#pragma once

#include "sched/base/error.h"

/* Sends READY=1 and `status` to $NOTIFY_SOCKET, as sd_notify(3) does; nothing if that is not set.
 */
int readiness_notify(const char *status, struct error *err);
