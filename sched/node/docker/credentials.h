/* sched/node/docker/credentials.h: what a registry is told about who pulls. */
#pragma once

#include <jansson.h>

#include "sched/base/arena.h"

/* The X-Registry-Auth header: from the `auth` block, else from the `auths` in ~/.docker/config.json
 * of this process's user. NULL if neither has anything for this repository. */
const char *credentials_header(struct arena *arena, const json_t *settings, const char *repository);
