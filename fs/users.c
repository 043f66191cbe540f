#include "fs/users.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <uthash.h>

#include "sched/base/times.h"

#define NAME_LIFETIME_MS (10 * MINUTE_MS)
#define UNKNOWN_LIFETIME_MS (5 * SECOND_MS)

struct user {
    uint32_t uid;
    int64_t expires_at_ms;
    char name[256];
    UT_hash_handle hh;
};

static void user_look_up(struct user *user, int64_t now_ms)
{
    char strings[16384];
    struct passwd entry;
    struct passwd *found = NULL;

    getpwuid_r(user->uid, &entry, strings, sizeof strings, &found);
    if (found)
        snprintf(user->name, sizeof user->name, "%s", found->pw_name);
    else
        snprintf(user->name, sizeof user->name, "%u", user->uid);
    user->expires_at_ms = now_ms + (found ? NAME_LIFETIME_MS : UNKNOWN_LIFETIME_MS);
}

const char *users_name(struct users *users, const struct model *model, struct arena *arena,
                       uint32_t uid, int64_t now_ms)
{
    struct user *user = NULL;

    if (model->translator)
        return id_label(arena, model->translator, ID_USER, uid);
    HASH_FIND(hh, users->known, &uid, sizeof uid, user);
    if (!user) {
        user = heap_alloc(1, sizeof *user);
        user->uid = uid;
        HASH_ADD(hh, users->known, uid, sizeof uid, user);
    }
    if (now_ms >= user->expires_at_ms)
        user_look_up(user, now_ms);
    return arena_strdup(arena, user->name);
}

void users_release(struct users *users)
{
    struct user *user = users->known;

    HASH_CLEAR(hh, users->known);
    while (user) {
        struct user *next = user->hh.next;

        free(user);
        user = next;
    }
}
