#include "sched/node/common/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/sched.h>

#include "sched/node/common/descriptor.h"
#include "sched/node/common/host.h"
#include "sched/node/common/layout.h"

#define NAME_PREFIX "jobfs."
#define TASKS_GROUP "/" NAME_PREFIX "tasks." /* And the daemon's uid. */
#define MAKING_TRIES 100
#define OOM_KILL_ROW "\noom_kill "
#define SHARES_MIN 2
#define SHARES_MAX 262144
#define WEIGHT_MAX 10000
#define MEMORY_MAX_MB (INT64_MAX >> 20)
#define REMOVAL_PAUSE_MAX_MS 4096 /* The pauses double, so about twice this in all. */

struct setting {
    const char *folder;
    const char *file;
    int64_t value; /* Negative for the default, which is no limit. */
    bool is_optional; /* Not every kernel has the file. */
};

static bool is_version_2(const struct cgroup *group)
{
    return group->n_folders == 1;
}

static struct cgroup cgroup_parse(struct arena *arena, const char *lines)
{
    struct cgroup group = {0};
    char *rest = arena_strdup(arena, lines);

    while (group.n_folders < COUNT_OF(group.folders) && strchr(rest, '\n'))
        group.folders[group.n_folders++] = strsep(&rest, "\n");
    return group;
}

int cgroup_write(const char *folder, const char *file, const char *value)
{
    SCOPED_FD group = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    SCOPED_FD fd = group < 0 ? -1 : openat(group, file, O_WRONLY | O_CLOEXEC);

    return fd < 0 || write(fd, value, strlen(value)) < 0 ? -1 : 0;
}

/* ---- Making one ---- */

static int settings_apply(const struct setting *settings, size_t n_settings, struct error *err)
{
    SCOPED_ARENA arena = {0};

    for (const struct setting *at = settings; at < settings + n_settings; at++)
        if (at->value >= 0 &&
            cgroup_write(at->folder, at->file, arena_printf(&arena, "%" PRId64, at->value)) < 0 &&
            !(at->is_optional && errno == ENOENT))
            return error_from_errno(err, "cannot set %s of its cgroup", at->file);
    return 0;
}

static int64_t bytes_of_mb(int64_t mb)
{
    return mb <= 0 || mb > MEMORY_MAX_MB ? -1 : mb << 20;
}

int64_t cgroup_shares(int64_t cpu_mhz)
{
    return cpu_mhz < SHARES_MIN ? SHARES_MIN : cpu_mhz > SHARES_MAX ? SHARES_MAX : cpu_mhz;
}

static int limits_set(const struct cgroup *group, const struct launch *launch, struct error *err)
{
    const char *memory = group->folders[0];
    int64_t soft = bytes_of_mb(launch->memory_mb);
    int64_t hard = launch->memory_max_mb == 0 ? soft : bytes_of_mb(launch->memory_max_mb);
    int64_t shares = cgroup_shares(launch->cpu_mhz);

    const struct setting version_1[] = {
        {memory, "memory.limit_in_bytes", hard, false},
        {memory, "memory.memsw.limit_in_bytes", hard, true},
        {memory, "memory.swappiness", 0, false},
        {memory, "memory.soft_limit_in_bytes", soft, true},
        {group->folders[1], "cpu.shares", shares, false},
    };
    const struct setting version_2[] = {
        {memory, "memory.max", hard, false},
        {memory, "memory.swap.max", 0, true},
        {memory, "memory.low", soft, false},
        {memory, "cpu.weight",
         1 + (shares - SHARES_MIN) * (WEIGHT_MAX - 1) / (SHARES_MAX - SHARES_MIN), false},
    };
    if (is_version_2(group))
        return settings_apply(version_2, COUNT_OF(version_2), err);
    return settings_apply(version_1, COUNT_OF(version_1), err);
}

static bool record_write(int attempt_folder, const struct cgroup *group)
{
    SCOPED_TEXT lines = {0};
    SCOPED_FD fd = openat(attempt_folder, LAYOUT_CGROUP, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

    for (size_t i = 0; i < group->n_folders; i++)
        text_printf(&lines, "%s\n", group->folders[i]);
    errno = fd < 0 ? errno : ENOSPC; /* For a short write. */
    return fd >= 0 && write(fd, lines.data, lines.length) == (ssize_t)lines.length;
}

/* NULL unless the folder is in TASKS_GROUP. */
static const char *tasks_group_of(struct arena *arena, const char *folder)
{
    const char *above = arena_strndup(arena, folder, (size_t)(strrchr(folder, '/') - folder));
    const char *name = strrchr(above, '/');

    return name && strncmp(name, TASKS_GROUP, strlen(TASKS_GROUP)) == 0 ? above : NULL;
}

/* Whichever attempt is the last in TASKS_GROUP removes it, perhaps just now. */
static int folder_make(struct arena *arena, const char *folder)
{
    const char *above = tasks_group_of(arena, folder);

    for (int tries = 1; mkdir(folder, 0755) < 0 && errno != EEXIST; tries++)
        if (!above || (errno != ENOENT && errno != ENODEV) || tries == MAKING_TRIES ||
            (mkdir(above, 0755) < 0 && errno != EEXIST))
            return -1;
    return 0;
}

/* Version 1 lets the parent hold other processes, each of which weighs as ten default tasks. So the
 * tasks share a group of that same weight, and their own shares count only among themselves. */
static const char *folder_choose(struct arena *arena, const struct cgroup *parent, size_t index,
                                 const char *name)
{
    const char *folder = parent->folders[index];

    if (!is_version_2(parent) && string_equal(folder, parent->folders[1]))
        return arena_printf(arena, "%s" TASKS_GROUP "%u/%s", folder, geteuid(), name);
    return arena_printf(arena, "%s/%s", folder, name);
}

int cgroup_create(struct arena *arena, int attempt_folder, const struct launch *launch,
                  struct cgroup *group, struct error *err)
{
    *group = (struct cgroup){0};
    if (!launch->cgroup_parent)
        return 0;

    /* The alloc is for people. The random part keeps attempts and daemons apart. */
    const char *alloc_id = strrchr(launch->alloc_folder, '/') + 1;
    const char *name =
        arena_printf(arena, NAME_PREFIX "%.8s.%016" PRIx64, alloc_id, host_entropy());

    const struct cgroup parent = cgroup_parse(arena, launch->cgroup_parent);
    for (size_t i = 0; i < parent.n_folders; i++)
        group->folders[group->n_folders++] = folder_choose(arena, &parent, i, name);
    if (!record_write(attempt_folder, group))
        return error_from_errno(err, "cannot write to the state folder");

    int rc = 0;
    for (size_t i = 0; i < group->n_folders && rc == 0; i++)
        if (folder_make(arena, group->folders[i]) < 0)
            rc = error_from_errno(err, "cannot make its cgroup");
    rc = rc < 0 ? rc : limits_set(group, launch, err);
    if (rc < 0) /* The fault is the node's, and may be mended. */
        err->code = EIO;
    return rc;
}

struct cgroup cgroup_load(struct arena *arena, int attempt_folder)
{
    char lines[2 * PATH_MAX];

    file_read_start(attempt_folder, LAYOUT_CGROUP, lines, sizeof lines);

    struct cgroup group = cgroup_parse(arena, lines);
    for (size_t i = 0; i < group.n_folders; i++) {
        const char *name = strrchr(group.folders[i], '/');

        if (!name || strncmp(name + 1, NAME_PREFIX, strlen(NAME_PREFIX)) != 0)
            return (struct cgroup){0};
    }
    return group;
}

/* ---- Its processes ---- */

int cgroup_join_shims(const struct launch *launch, struct error *err)
{
    SCOPED_ARENA arena = {0};

    for (char *rest = arena_strdup(&arena, launch->cgroup_shims); rest && *rest;) {
        const char *folder = strsep(&rest, "\n");

        if (cgroup_write(folder, "cgroup.procs", "0") < 0)
            return error_set(err, EIO, "its shim cannot join the cgroup %s: %s", folder,
                             strerror(errno));
    }
    return 0;
}

static pid_t clone_into(const char *folder)
{
    SCOPED_FD fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct clone_args args = {
        .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = (unsigned)fd};

    return fd < 0 ? -1 : (pid_t)syscall(SYS_clone3, &args, sizeof args);
}

/* Moving a process waits for an RCU grace period. Version 2 can start one in the group instead,
 * from Linux 5.7 on, and version 1 spares a single thread that moves itself. */
pid_t cgroup_fork(const struct cgroup *group, int *fault)
{
    pid_t pid = is_version_2(group) ? clone_into(group->folders[0]) : -1;

    *fault = 0;
    if (pid >= 0)
        return pid;
    pid = fork();
    for (size_t i = 0; pid == 0 && i < group->n_folders; i++)
        if (cgroup_write(group->folders[i], is_version_2(group) ? "cgroup.procs" : "tasks", "0") <
            0)
            *fault = errno;
    return pid;
}

/* The folder and all beneath it, each after its parent. */
static const char **folders_beneath(struct arena *arena, const char *top, size_t *n_folders)
{
    const char **folders = NULL;
    size_t count = 0;

    *ARENA_PUSH(arena, folders, count) = top;
    for (size_t i = 0; i < count; i++) {
        DIR *folder = opendir(folders[i]);

        for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));)
            if (entry->d_type == DT_DIR && !name_is_dots(entry->d_name)) {
                const char *path = arena_printf(arena, "%s/%s", folders[i], entry->d_name);

                *ARENA_PUSH(arena, folders, count) = path;
            }
        if (folder)
            closedir(folder);
    }
    *n_folders = count;
    return folders;
}

static void folder_list(struct arena *arena, const char *top, struct pids *pids)
{
    size_t n_folders = 0;
    const char **folders = folders_beneath(arena, top, &n_folders);

    for (size_t i = 0; i < n_folders; i++)
        pids_read(arena, arena_printf(arena, "%s/cgroup.procs", folders[i]), pids);
}

void cgroup_list(struct arena *arena, const struct cgroup *group, struct pids *pids)
{
    if (group->n_folders > 0)
        folder_list(arena, group->folders[0], pids);
}

bool cgroup_has_oom_kill(const struct cgroup *group)
{
    SCOPED_FD folder = group->n_folders > 0 ? open(group->folders[0], O_PATH | O_CLOEXEC) : -1;
    char table[512];

    file_read_start(folder, is_version_2(group) ? "memory.events" : "memory.oom_control", table,
                    sizeof table);

    const char *row = strstr(table, OOM_KILL_ROW);
    return row && strtoll(row + strlen(OOM_KILL_ROW), NULL, 10) > 0;
}

/* ---- Removing it ---- */

/* One round. True if it is gone, or if more rounds would not help. */
static bool folder_remove(const char *top)
{
    SCOPED_ARENA arena = {0};
    struct pids members = {0};
    size_t n_folders = 0;

    if (rmdir(top) == 0 || errno != EBUSY)
        return true;
    cgroup_write(top, "cgroup.kill", "1"); /* Version 2 alone. No fork can outrun it. */
    folder_list(&arena, top, &members);
    for (size_t i = 0; i < members.count; i++)
        kill(members.items[i], SIGKILL);

    const char **folders = folders_beneath(&arena, top, &n_folders);
    while (n_folders-- > 1)
        rmdir(folders[n_folders]);
    return rmdir(top) == 0;
}

void cgroup_remove(const struct cgroup *group, int attempt_folder)
{
    SCOPED_ARENA arena = {0};
    bool is_gone = true;

    for (size_t i = 0; i < group->n_folders; i++) {
        for (int pause_ms = 1;
             !folder_remove(group->folders[i]) && pause_ms <= REMOVAL_PAUSE_MAX_MS; pause_ms *= 2)
            poll(NULL, 0, pause_ms);
        is_gone &= access(group->folders[i], F_OK) < 0;

        const char *above = tasks_group_of(&arena, group->folders[i]);
        if (above)
            rmdir(above);
    }
    if (is_gone)
        unlinkat(attempt_folder, LAYOUT_CGROUP, 0);
}
