#include "sched/node/common/launch.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sched/node/common/descriptor.h"
#include "sched/node/common/protocol.h"
#include "sched/spec/job.h"

#define LAUNCH_TITLE "jobfs-launch"
#define ANSWER_TITLE "jobfs-answer"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

static const struct entry {
    const char *key; /* For pairs, what stands before each one's own key. */
    enum entry_kind { ENTRY_STRING, ENTRY_NUMBER, ENTRY_PAIRS } kind;
    size_t offset;
} launch_entries[] = {
    {"alloc_folder", ENTRY_STRING, offsetof(struct launch, alloc_folder)},
    {"task", ENTRY_STRING, offsetof(struct launch, task)},
    {"owner", ENTRY_STRING, offsetof(struct launch, owner)},
    {"uid", ENTRY_NUMBER, offsetof(struct launch, uid)},
    {"gid", ENTRY_NUMBER, offsetof(struct launch, gid)},
    {"by_name", ENTRY_NUMBER, offsetof(struct launch, is_by_name)},
    {"user", ENTRY_STRING, offsetof(struct launch, user)},
    {"command", ENTRY_STRING, offsetof(struct launch, command)},
    {"work_dir", ENTRY_STRING, offsetof(struct launch, work_dir)},
    {"arg.", ENTRY_PAIRS, offsetof(struct launch, args)},
    {"variable.", ENTRY_PAIRS, offsetof(struct launch, variables)},
    {"meta.", ENTRY_PAIRS, offsetof(struct launch, meta)},
    {"run_meta.", ENTRY_PAIRS, offsetof(struct launch, run_meta)},
    {"env.", ENTRY_PAIRS, offsetof(struct launch, env)},
    {"property.", ENTRY_PAIRS, offsetof(struct launch, properties)},
    {"max_open_files", ENTRY_NUMBER, offsetof(struct launch, max_open_files)},
    {"order", ENTRY_NUMBER, offsetof(struct launch, order)},
    {"durable", ENTRY_NUMBER, offsetof(struct launch, is_durable)},
    {"discard_output", ENTRY_NUMBER, offsetof(struct launch, discards_output)},
    {"driver", ENTRY_STRING, offsetof(struct launch, driver)},
    {"override.", ENTRY_PAIRS, offsetof(struct launch, overrides)},
    {"cpu_mhz", ENTRY_NUMBER, offsetof(struct launch, cpu_mhz)},
    {"memory_mb", ENTRY_NUMBER, offsetof(struct launch, memory_mb)},
    {"memory_max_mb", ENTRY_NUMBER, offsetof(struct launch, memory_max_mb)},
    {"cgroup_parent", ENTRY_STRING, offsetof(struct launch, cgroup_parent)},
    {"cgroup_shims", ENTRY_STRING, offsetof(struct launch, cgroup_shims)},
    {"mount.", ENTRY_PAIRS, offsetof(struct launch, mounts)},
    {"read_only_mount.", ENTRY_PAIRS, offsetof(struct launch, read_only_mounts)},
    {"shares_pids", ENTRY_NUMBER, offsetof(struct launch, shares_pids)},
    {"shares_ipc", ENTRY_NUMBER, offsetof(struct launch, shares_ipc)},
    {"docker_host", ENTRY_STRING, offsetof(struct launch, docker_host)},
    {"config", ENTRY_STRING, offsetof(struct launch, config)},
    {"container_user", ENTRY_STRING, offsetof(struct launch, container_user)},
    {"address", ENTRY_STRING, offsetof(struct launch, address)},
    {"port.", ENTRY_PAIRS, offsetof(struct launch, ports)},
    {"own_port.", ENTRY_PAIRS, offsetof(struct launch, own_ports)},
    {"shares_network", ENTRY_NUMBER, offsetof(struct launch, shares_network)},
    {"bridged", ENTRY_NUMBER, offsetof(struct launch, is_bridged)},
    {"refusal_code", ENTRY_NUMBER, offsetof(struct launch, refusal.code)},
    {"refusal_note", ENTRY_STRING, offsetof(struct launch, refusal.note)},
    {"refusal_detail", ENTRY_STRING, offsetof(struct launch, refusal.detail)},
    {"timeout_ms", ENTRY_NUMBER, offsetof(struct launch, timeout_ms)},
    {"job", ENTRY_STRING, offsetof(struct launch, job)},
    {"group", ENTRY_STRING, offsetof(struct launch, group)},
    {"request", ENTRY_STRING, offsetof(struct launch, request)},
    {0},
};

static const struct entry answer_entries[] = {
    {"code", ENTRY_NUMBER, offsetof(struct answer, fault.code)},
    {"note", ENTRY_STRING, offsetof(struct answer, fault.note)},
    {"detail", ENTRY_STRING, offsetof(struct answer, fault.detail)},
    {"exit_code", ENTRY_NUMBER, offsetof(struct answer, exit_code)},
    {"fact.", ENTRY_PAIRS, offsetof(struct answer, facts)},
    {0},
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

static void record_encode(const char *title, const struct entry *entries, const void *record,
                          struct text *out)
{
    text_printf(out, "%s%c%d%c", title, 0, PROTOCOL_VERSION, 0);
    for (const struct entry *entry = entries; entry->key; entry++)
        entry_encode(entry, (const char *)record + entry->offset, out);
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

static bool record_decode(struct arena *arena, const char *title, const struct entry *entries,
                          struct bytes bytes, void *record)
{
    if (bytes.length == 0 || bytes.data[bytes.length - 1] != '\0' || strcmp(bytes.data, title) != 0)
        return false;

    const char *end = bytes.data + bytes.length;
    for (const char *key = bytes.data; key < end;) {
        const char *value = key + strlen(key) + 1;

        if (value == end)
            return false;
        for (const struct entry *entry = entries; entry->key; entry++)
            entry_decode(arena, entry, (struct pair){key, value}, (char *)record + entry->offset);
        key = value + strlen(value) + 1;
    }
    return true;
}

int launch_open(const struct launch *launch)
{
    SCOPED_TEXT encoded = {0};
    int fd = memfd_create("jobfs-launch", MFD_CLOEXEC);

    record_encode(LAUNCH_TITLE, launch_entries, launch, &encoded);
    errno = fd < 0 ? errno : ENOMEM; /* For a short write. */
    if (fd >= 0 && write(fd, encoded.data, encoded.length) != (ssize_t)encoded.length)
        descriptor_close(&fd);
    return fd;
}

bool launch_decode(struct arena *arena, struct bytes bytes, struct launch *launch)
{
    *launch = (struct launch){.uid = -1, .gid = -1, .refusal = {0, "", ""}};
    return record_decode(arena, LAUNCH_TITLE, launch_entries, bytes, launch) &&
           launch->alloc_folder && launch->task && launch->owner && launch->command &&
           launch->uid >= 0 && launch->gid >= 0;
}

bool launch_is_isolated(const struct launch *launch)
{
    return launch->driver && strcmp(launch->driver, DRIVER_RAW_EXEC) != 0;
}

void answer_encode(const struct answer *answer, struct text *out)
{
    record_encode(ANSWER_TITLE, answer_entries, answer, out);
}

bool answer_decode(struct arena *arena, struct bytes bytes, struct answer *answer)
{
    *answer = (struct answer){.fault = {-1, "", ""}, .exit_code = INT64_MIN};
    return record_decode(arena, ANSWER_TITLE, answer_entries, bytes, answer) &&
           answer->fault.code >= 0 && answer->exit_code != INT64_MIN;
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
