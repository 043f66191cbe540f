/* sched/node/shim/root_folder.h: turns the folder of an exec task into all that it sees.
 *
 * The task's user may have put anything there. So whatever is made in it is made with that user's
 * rights, no link in it is followed, and each mount is attached to a descriptor. */
#pragma once

#include "sched/node/common/environment.h"
#include "sched/node/shim/child.h"

/* As root, in the task's folder, with a umask of 0, and in a mount namespace of its own. Afterwards
 * nothing may be looked up or loaded with root's rights. Leaves descriptors for exec to close. */
int root_folder_enter(struct arena *arena, const struct launch *launch,
                      const struct account *account, struct child_fault *fault);
