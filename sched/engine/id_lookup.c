#include "sched/engine/id_lookup.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>

#include "sched/base/text.h"

/* A group's entry lists all its members. */
#define ENTRY_FIRST_BYTES 4096
#define ENTRY_MAX_BYTES ((size_t)16 * 1024 * 1024)

/* These two go by the name in `entry`, or else its number, and fill in both. They give an errno. */
static int user_fetch(struct principal *entry, char *buffer, size_t size)
{
    struct passwd user;
    struct passwd *found = NULL;
    int code = entry->name ? getpwnam_r(entry->name, &user, buffer, size, &found)
                           : getpwuid_r(entry->number, &user, buffer, size, &found);

    if (!found)
        return code ? code : ENOENT;
    *entry = (struct principal){.name = found->pw_name, .number = found->pw_uid};
    return 0;
}

static int group_fetch(struct principal *entry, char *buffer, size_t size)
{
    struct group group;
    struct group *found = NULL;
    int code = entry->name ? getgrnam_r(entry->name, &group, buffer, size, &found)
                           : getgrgid_r(entry->number, &group, buffer, size, &found);

    if (!found)
        return code ? code : ENOENT;
    *entry = (struct principal){.name = found->gr_name, .number = found->gr_gid};
    return 0;
}

static enum id_verdict entry_fetch(struct arena *arena, enum id_kind kind, struct principal *entry)
{
    int code = ERANGE;

    for (size_t size = ENTRY_FIRST_BYTES; code == ERANGE && size <= ENTRY_MAX_BYTES; size *= 4)
        code =
            (kind == ID_USER ? user_fetch : group_fetch)(entry, arena_alloc(arena, size, 1), size);
    if (code == 0)
        return ID_PRESENT;
    return code == ENOENT || code == ESRCH ? ID_ABSENT : ID_UNKNOWN;
}

/* Looks `entry` up, and then the other way round. */
static enum id_verdict entry_confirm(struct arena *arena, enum id_kind kind,
                                     struct principal *entry)
{
    struct principal asked = *entry;
    enum id_verdict verdict = entry_fetch(arena, kind, entry);

    if (verdict != ID_PRESENT)
        return verdict;

    struct principal back = {.name = asked.name ? NULL : entry->name, .number = entry->number};
    verdict = entry_fetch(arena, kind, &back);
    if (verdict != ID_PRESENT)
        return verdict;

    bool is_same = asked.name ? string_equal(back.name, asked.name) : back.number == asked.number;
    return is_same && entry->number != 0 ? ID_PRESENT : ID_ABSENT;
}

struct principal id_lookup_number(struct arena *arena, enum id_kind kind, uint32_t number)
{
    struct principal entry = {.number = number};
    enum id_verdict verdict = entry_confirm(arena, kind, &entry);

    return (struct principal){verdict == ID_PRESENT ? entry.name : NULL, number,
                              verdict == ID_UNKNOWN};
}

static enum id_verdict principal_look_up(enum id_kind kind, struct principal who, uint32_t *number)
{
    SCOPED_ARENA arena = {0};
    struct principal entry = who;
    enum id_verdict verdict = entry_confirm(&arena, kind, &entry);

    *number = entry.number;
    if (who.name || verdict == ID_UNKNOWN)
        return verdict;
    return verdict == ID_ABSENT ? ID_PRESENT : ID_ABSENT;
}

static enum id_verdict task_user_look_up(const char *user)
{
    SCOPED_ARENA arena = {0};
    enum id_verdict verdict = entry_fetch(&arena, ID_USER, &(struct principal){.name = user});
    char *end = NULL;
    unsigned long long uid = strtoull(user, &end, 10);

    if (verdict != ID_ABSENT || end == user || *end != '\0' || uid > UINT32_MAX)
        return verdict;
    return entry_fetch(&arena, ID_USER, &(struct principal){.number = (uint32_t)uid});
}

enum id_verdict id_lookup(struct id_query query, uint32_t *number)
{
    *number = 0;
    return query.is_task_user ? task_user_look_up(query.who.name)
                              : principal_look_up(query.kind, query.who, number);
}
