/* fs/remote/serving.h: keeps a jobfs-logs running for as long as the daemon does. */
#pragma once

#include <uv.h>

#include "http/tls.h"
#include "sched/base/error.h"

struct serving;

struct serving_config {
    const char *address; /* Of --listen. */
    const char *node;
    const char *state_dir;
    struct tls_files tls; /* All three. */
};

/* Blocks until the port is open, or is known not to be; so call it before the loop serves. */
int serving_start(uv_loop_t *loop, const struct serving_config *config, struct serving **started,
                  struct error *err);

/* Takes NULL too. */
void serving_stop(struct serving *serving);
