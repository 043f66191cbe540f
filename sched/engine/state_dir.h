/* sched/engine/state_dir.h: the state folder, which one daemon or one restore has at a time. */
#pragma once

#include <stdbool.h>

#include "sched/base/arena.h"
#include "sched/base/error.h"

#define DATABASE_NAME "jobfs.db" /* In the state folder. */

/* Creates the folder, makes its path absolute and takes its lock, for which it may wait a second.
 * The caller closes `*lock_fd`, which may have been set even if this fails. */
int state_dir_open(struct arena *arena, const char *path, const char **absolute, int *lock_fd,
                   struct error *err);

/* Lets tasks of other users through to their own folders. All else in there is private by itself.
 */
void state_dir_admit_tasks(int lock_fd);
/* Whether its disk has room for ordinary commits. */
bool state_dir_has_room(int lock_fd);
