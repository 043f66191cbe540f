/* fs/users.h: users' names, remembered for a while, since a directory service may be slow. */
#pragma once

#include <stdint.h>

#include "sched/base/arena.h"

/* Zeroed means empty. */
struct users {
    struct user *known;
};

/* The name, else the uid in digits. It lives in `arena`. */
const char *users_name(struct users *users, struct arena *arena, uint32_t uid, int64_t now_ms);
void users_release(struct users *users);
