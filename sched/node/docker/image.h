/* sched/node/docker/image.h: gets a task's image into the engine. Blocks. */
#pragma once

#include "sched/node/docker/setup.h"

/* The image's name as the engine knows it. */
const char *image_name(const json_t *settings);

/* Loads it, pulls it, or finds that it is there. Calls `announce` before anything slow. */
int image_provide(const struct setup *setup, void (*announce)(const char *note));
