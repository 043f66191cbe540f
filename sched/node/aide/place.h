/* sched/node/aide/place.h: the paths that a job file gives, kept within the alloc's folders.
 *
 * A place is a path without "." or "..", from the folder that holds the alloc's TASK/ folders and
 * alloc/: "app/local/x", "alloc/data". No symbolic link is ever followed on the way to one, so what
 * a task has left in its folders cannot lead an aide out of them, not even root's. */
#pragma once

#include "sched/node/aide/aide.h"

/* Replaces `${...}`. As in Nomad, a path that is relative, or absolute and outside the alloc's
 * folders, starts at the task's folder. NULL if it leads out through "..". */
const char *place_resolve(const struct aide *aide, const char *written);

/* A descriptor of that folder, or -1 with errno, which is ELOOP for a symbolic link on the way.
 * With `makes`, missing folders are made. */
int place_open_folder(const struct aide *aide, const char *place, bool makes);

/* Likewise for the folder that holds the place; `name` is then the last part. */
int place_open_parent(const struct aide *aide, const char *place, bool makes, const char **name);

/* Such an errno, in words. */
const char *place_strerror(int code);
