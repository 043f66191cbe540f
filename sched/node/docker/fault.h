/* sched/node/docker/fault.h: why a container did not start, and whether it ever would. */
#pragma once

#include "sched/node/common/launch.h"
#include "sched/node/common/protocol.h"
#include "sched/node/docker/api.h"

/* A mishap as a plain value. EAGAIN is for now; see outcome_of_start_error(). */
struct fault {
    int code;
    char note[NOTE_BYTES];
    char detail[2048];
};

/* Each returns -code. */
int fault_set(struct fault *fault, int code, const char *note, const char *detail);
int fault_from_errno(struct fault *fault, const char *note, const char *subject);

/* For a call to create or start a container that has failed. What the engine's words do not explain
 * gets `code` and `note`. */
int fault_from_call(struct fault *fault, const struct call *call, int code, const char *note);

struct mishap fault_mishap(const struct fault *fault);
