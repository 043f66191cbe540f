/* sched/node/common/account.h: the user that a task runs as. Lookups may block, so this is not for
 * the daemon. */
#pragma once

#include <sys/types.h>

#include "sched/base/error.h"
#include "sched/node/common/environment.h"

/* `self` is the daemon's user. The message quotes no spec value. */
int account_choose(struct arena *arena, const struct launch *launch, uid_t self,
                   struct account *account, struct error *err);

/* For good, with the user's groups. A process that is not root stays as it is. */
int account_assume(const struct account *account, struct error *err);

/* Likewise, but root keeps the right to give files away, and then to set their modes. */
int account_assume_as_giver(const struct account *account, struct error *err);

/* The two halves of account_assume(); only the first looks anything up. */
int account_assume_groups(const struct account *account, struct error *err);
int account_assume_ids(const struct account *account, struct error *err);
