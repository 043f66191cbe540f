#include "sched/node/docker/witness.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "sched/node/common/descriptor.h"

#define CGROUPS "/sys/fs/cgroup"
#define LIST_BYTES 8192
#define COUNTER_BYTES 512
#define KILLS_KEY "\noom_kill "

static char *cgroups_read(struct arena *arena, pid_t pid)
{
    char *list = arena_alloc(arena, LIST_BYTES, 1);

    file_read_start(AT_FDCWD, arena_printf(arena, "/proc/%d/cgroup", pid), list, LIST_BYTES);
    return list;
}

bool container_process_read(const char *id, pid_t pid, struct process *process)
{
    SCOPED_ARENA arena = {0};

    return *id && process_read(pid, process) && strstr(cgroups_read(&arena, pid), id);
}

/* The container's own cgroup in the hierarchy whose line has `tag`; the process may be deeper. */
static int cgroup_open(struct arena *arena, const char *list, const char *id, const char *tag,
                       const char *top)
{
    const char *line = strstr(list, tag);
    char *path =
        line ? arena_strndup(arena, line + strlen(tag), strcspn(line + strlen(tag), "\n")) : NULL;
    char *name = path ? strstr(path, id) : NULL;

    if (!name)
        return -1;
    name[strcspn(name, "/")] = '\0';
    return open(arena_printf(arena, "%s/%s", top, path), O_PATH | O_DIRECTORY | O_CLOEXEC);
}

void oom_watch_open(struct oom_watch *watch, const char *id, pid_t pid)
{
    SCOPED_ARENA arena = {0};

    if (watch->counter >= 0)
        return;

    const char *list = cgroups_read(&arena, pid);
    SCOPED_FD v1 = cgroup_open(&arena, list, id, ":memory:/", CGROUPS "/memory");
    if (v1 < 0) {
        SCOPED_FD v2 = cgroup_open(&arena, list, id, "0::/", CGROUPS);

        watch->counter = openat(v2, "memory.events", O_RDONLY | O_CLOEXEC);
        return;
    }

    SCOPED_FD control = openat(v1, "cgroup.event_control", O_WRONLY | O_CLOEXEC);
    watch->counter = openat(v1, "memory.oom_control", O_RDONLY | O_CLOEXEC);
    watch->alarm = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (dprintf(control, "%d %d", watch->alarm, watch->counter) < 0)
        oom_watch_close(watch);
}

struct pollfd oom_watch_pollfd(const struct oom_watch *watch)
{
    return watch->alarm >= 0 ? (struct pollfd){.fd = watch->alarm, .events = POLLIN}
                             : (struct pollfd){.fd = watch->counter, .events = POLLPRI};
}

bool oom_watch_read(struct oom_watch *watch)
{
    char counts[COUNTER_BYTES] = "";
    eventfd_t n_alarms = 0;

    if (watch->alarm >= 0 && eventfd_read(watch->alarm, &n_alarms) == 0)
        watch->n_alarms += n_alarms;

    bool exists = watch->counter >= 0 && pread(watch->counter, counts, sizeof counts - 1, 0) > 0;
    const char *kills = strstr(counts, KILLS_KEY);
    /* The alarm comes before the kill is counted, and once more when the cgroup is removed. */
    watch->has_struck |= watch->n_alarms > (exists ? 0 : 1) ||
                         (kills && strtol(kills + strlen(KILLS_KEY), NULL, 10) > 0);
    if (!exists)
        descriptor_close(&watch->counter);
    return watch->has_struck;
}

void oom_watch_close(struct oom_watch *watch)
{
    descriptor_close(&watch->counter);
    descriptor_close(&watch->alarm);
}
