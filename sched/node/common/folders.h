/* sched/node/common/folders.h: makes the folders that a task works in.
 *
 * Safe for root although an earlier attempt has had its way with them: owners and rights are set
 * only on entries of work/, which no task can replace, and nothing below is ever followed. */
#pragma once

#include "sched/base/error.h"
#include "sched/node/common/account.h"

/* Before the process becomes the user. Changes into TASK/. Both expect a umask of 0. */
int folders_grant(const struct launch *launch, const struct account *account, struct error *err);

/* As the user: makes local/, secrets/ and tmp/ there. */
int folders_enter(const struct launch *launch, struct error *err);

/* In place of both, for a container, whose users are unknown: local/, secrets/ and alloc/ are open
 * to all, and work/ is closed to all but the users of the alloc's tasks. Stays in its folder. */
int folders_grant_container(const struct launch *launch, struct error *err);
