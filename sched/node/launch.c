#include "sched/node/launch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sched/node/protocol.h"

#define TITLE "jobfs-launch"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

static const struct entry {
    const char *key; /* For pairs, what stands before each one's own key. */
    enum entry_kind { ENTRY_STRING, ENTRY_NUMBER, ENTRY_PAIRS } kind;
    size_t offset;
} entries[] = {
    {"alloc_folder", ENTRY_STRING, offsetof(struct launch, alloc_folder)},
    {"task", ENTRY_STRING, offsetof(struct launch, task)},
    {"owner", ENTRY_STRING, offsetof(struct launch, owner)},
    {"uid", ENTRY_NUMBER, offsetof(struct launch, uid)},
    {"gid", ENTRY_NUMBER, offsetof(struct launch, gid)},
    {"user", ENTRY_STRING, offsetof(struct launch, user)},
    {"command", ENTRY_STRING, offsetof(struct launch, command)},
    {"work_dir", ENTRY_STRING, offsetof(struct launch, work_dir)},
    {"arg.", ENTRY_PAIRS, offsetof(struct launch, args)},
    {"variable.", ENTRY_PAIRS, offsetof(struct launch, variables)},
    {"meta.", ENTRY_PAIRS, offsetof(struct launch, meta)},
    {"env.", ENTRY_PAIRS, offsetof(struct launch, env)},
    {"property.", ENTRY_PAIRS, offsetof(struct launch, properties)},
    {"max_open_files", ENTRY_NUMBER, offsetof(struct launch, max_open_files)},
    {"order", ENTRY_NUMBER, offsetof(struct launch, order)},
    {"durable", ENTRY_NUMBER, offsetof(struct launch, is_durable)},
    {"discard_output", ENTRY_NUMBER, offsetof(struct launch, discards_output)},
};

void pairs_add(struct arena *arena, struct pairs *pairs, const char *key, const char *value)
{
    *ARENA_PUSH(arena, pairs->items, pairs->count) = (struct pair){key, value};
}

static void entry_encode(const struct entry *entry, const void *member, struct text *out)
{
    const char *const *string = member;
    const struct pairs *pairs = member;

    switch (entry->kind) {
    case ENTRY_STRING:
        if (*string)
            text_printf(out, "%s%c%s%c", entry->key, 0, *string, 0);
        break;
    case ENTRY_NUMBER:
        text_printf(out, "%s%c%" PRId64 "%c", entry->key, 0, *(const int64_t *)member, 0);
        break;
    case ENTRY_PAIRS:
        for (size_t i = 0; i < pairs->count; i++)
            text_printf(out, "%s%s%c%s%c", entry->key, pairs->items[i].key, 0,
                        pairs->items[i].value, 0);
        break;
    }
}

void launch_encode(const struct launch *launch, struct text *out)
{
    text_printf(out, TITLE "%c%d%c", 0, PROTOCOL_VERSION, 0);
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        entry_encode(&entries[i], (const char *)launch + entries[i].offset, out);
}

static void entry_decode(struct arena *arena, const struct entry *entry, struct pair pair,
                         void *member)
{
    size_t length = strlen(entry->key);

    if (strncmp(pair.key, entry->key, length) != 0)
        return;
    if (entry->kind == ENTRY_PAIRS)
        pairs_add(arena, member, pair.key + length, pair.value);
    else if (pair.key[length] == '\0' && entry->kind == ENTRY_STRING)
        *(const char **)member = pair.value;
    else if (pair.key[length] == '\0')
        *(int64_t *)member = strtoll(pair.value, NULL, 10);
}

bool launch_decode(struct arena *arena, struct bytes bytes, struct launch *launch)
{
    if (bytes.length == 0 || bytes.data[bytes.length - 1] != '\0' || strcmp(bytes.data, TITLE) != 0)
        return false;

    const char *end = bytes.data + bytes.length;
    *launch = (struct launch){.uid = -1, .gid = -1};
    for (const char *key = bytes.data; key < end;) {
        const char *value = key + strlen(key) + 1;

        if (value == end)
            return false;
        for (size_t i = 0; i < COUNT_OF(entries); i++)
            entry_decode(arena, &entries[i], (struct pair){key, value},
                         (char *)launch + entries[i].offset);
        key = value + strlen(value) + 1;
    }
    return launch->alloc_folder && launch->task && launch->owner && launch->command &&
           launch->uid >= 0 && launch->gid >= 0;
}

struct bytes reference_find(const char *string)
{
    while ((string = strstr(string, "${"))) {
        string += 2;

        size_t length = strspn(string, NAME_CHARACTERS);
        if (length > 0 && string[length] == '}')
            return (struct bytes){string, length};
    }
    return (struct bytes){0};
}
