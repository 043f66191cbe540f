/* sched/node/allocs_folder.h: readies allocs/ in a state folder. Blocks, so call it before the loop
 * runs. */
#pragma once

#include "sched/base/error.h"

/* Refuses a copy of a state folder whose tasks still run, and one with more tasks than this
 * process can have descriptors for. Changes nothing. */
int allocs_folder_check(const char *state_dir, struct error *err);

/* Unless it is there. It then survives a power loss. */
int allocs_folder_make(const char *state_dir, struct error *err);
