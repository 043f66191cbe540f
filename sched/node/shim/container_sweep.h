/* sched/node/shim/container_sweep.h: has jobfs-docker remove a container that has lost its shim. */
#pragma once

#include <stdbool.h>

/* Whether any attempt of the alloc in this folder may still have one. */
bool alloc_has_container(const char *alloc_folder);

/* Returns once the attempt in this folder has none, however long the engine stays away. */
void container_sweep(int folder);
