/* sched/node/docker/setup.h: what the steps that prepare a container work from. */
#pragma once

#include "sched/node/docker/api.h"
#include "sched/node/docker/fault.h"
#include "sched/node/docker/settings.h"

struct setup {
    struct arena *arena;
    const struct launch *launch;
    struct environment *environment;
    const json_t *settings;
    struct api *api;
    struct fault *fault; /* Filled by a step that returns a negative errno. */
};
