/* sched/node/docker/binds.h: what of the host a container sees.
 *
 * A relative path starts at the task's folder and stays among the alloc's. A task may have left
 * anything there, so no symbolic link is followed. */
#pragma once

#include "sched/node/docker/setup.h"

/* Adds the task's folders, host volumes, `volumes` and mounts to a HostConfig. */
int binds_add(const struct setup *setup, json_t *host);

/* Opens a regular file by its relative path; -1 with errno. */
int work_file_open(const struct setup *setup, const char *path);
