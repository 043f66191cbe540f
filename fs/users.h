/* fs/users.h: users' names, remembered for a while, since a directory service may be slow. */
#pragma once

#include <stdint.h>

#include "sched/base/arena.h"
#include "sched/core/model.h"

/* Zeroed means empty. */
struct users {
    struct user *known;
};

/* The name, else the uid in digits. It lives in `arena`. In a cluster it is the name that the
 * records give that uid, also for a stand-in. */
const char *users_name(struct users *users, const struct model *model, struct arena *arena,
                       uint32_t uid, int64_t now_ms);
void users_release(struct users *users);
