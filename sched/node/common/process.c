#include "sched/node/common/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sched/base/text.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/host.h"

#define MARK_ROW "Max file locks"
#define FLAG_EXITING 0x4 /* The kernel's PF_EXITING. */

/* Columns of /proc/PID/stat, as proc(5) numbers them. */
enum {
    STAT_PARENT = 4,
    STAT_GROUP,
    STAT_FLAGS = 9,
    STAT_THREADS = 20,
    STAT_START = 22,
    STAT_IGNORED = 33
};

static void proc_read(pid_t pid, const char *file, char *buffer, size_t size)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    file_read_start(AT_FDCWD, path, buffer, size);
}

bool pids_read(struct arena *arena, const char *path, struct pids *pids)
{
    SCOPED_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    SCOPED_TEXT list = {0};
    char chunk[4096];

    for (ssize_t length = 0; (length = read(fd, chunk, sizeof chunk)) > 0;)
        text_append(&list, chunk, (size_t)length);
    for (char *at = list.data, *end = NULL; at; at = end == at ? NULL : end) {
        pid_t pid = (pid_t)strtol(at, &end, 10);

        if (pid > 0) /* One outside this pid namespace shows as 0. */
            *ARENA_PUSH(arena, pids->items, pids->count) = pid;
    }
    return fd >= 0;
}

bool process_read(pid_t pid, struct process *process)
{
    char line[1024];
    uint64_t columns[STAT_IGNORED + 1] = {0};

    proc_read(pid, "stat", line, sizeof line);
    /* The name before it may hold anything, parentheses too. */
    char *at = strrchr(line, ')');
    if (!at || strlen(at) < 4)
        return false;

    char state = at[2];
    at += 3;
    for (int column = STAT_PARENT; column <= STAT_IGNORED; column++)
        columns[column] = strtoull(at, &at, 10);
    *process = (struct process){
        .pid = pid,
        .parent = (pid_t)columns[STAT_PARENT],
        .group = (pid_t)columns[STAT_GROUP],
        .start_ticks = (int64_t)columns[STAT_START],
        .ignored_signals = columns[STAT_IGNORED],
        .n_threads = (int)columns[STAT_THREADS],
        .is_exiting = (columns[STAT_FLAGS] & FLAG_EXITING) != 0,
        .state = state,
    };
    return true;
}

pid_t process_newest_pid(void)
{
    char load[128];

    file_read_start(AT_FDCWD, "/proc/loadavg", load, sizeof load);
    const char *last_column = strrchr(load, ' ');
    return last_column ? (pid_t)strtol(last_column, NULL, 10) : 0;
}

bool process_is_dead(const struct process *process)
{
    return (process->state == 'Z' || process->state == 'X') && process->n_threads <= 1;
}

void process_signal(const struct process *process, int number)
{
    /* The descriptor pins the process, so that the one that is checked is the one that is hit. */
    SCOPED_FD pinned = (int)syscall(SYS_pidfd_open, process->pid, 0);
    struct process now;

    if (!process_read(process->pid, &now) || now.start_ticks != process->start_ticks)
        return;
    if (pinned >= 0)
        syscall(SYS_pidfd_send_signal, pinned, number, NULL, 0);
    else
        kill(process->pid, number);
}

const int64_t *process_threads(struct arena *arena, pid_t pid, size_t *n_threads)
{
    return folder_numbers(arena, arena_printf(arena, "/proc/%d/task", pid), "", n_threads);
}

bool process_children(struct arena *arena, pid_t pid, struct pids *pids)
{
    size_t n_threads = 0;
    const int64_t *threads = process_threads(arena, pid, &n_threads);
    bool is_listed = false;

    for (size_t i = 0; i < n_threads; i++)
        is_listed |= pids_read(
            arena, arena_printf(arena, "/proc/%d/task/%d/children", pid, (int)threads[i]), pids);
    return is_listed;
}

/* Appends to `found` those of `others` that descend from them. */
static struct processes descendants_add(struct arena *arena, struct processes found,
                                        struct processes others)
{
    for (size_t i = 0; i < found.count; i++)
        for (size_t j = others.count; j-- > 0;)
            if (others.items[j].parent == found.items[i].pid) {
                *ARENA_PUSH(arena, found.items, found.count) = others.items[j];
                others.items[j] = others.items[--others.count];
            }
    return found;
}

struct processes processes_find(struct arena *arena,
                                bool (*is_root)(const struct process *, const void *context),
                                const void *context)
{
    size_t n_pids = 0;
    const int64_t *pids = folder_numbers(arena, "/proc", "", &n_pids);
    struct processes found = {0};
    struct processes others = {0};

    for (size_t i = 0; i < n_pids; i++) {
        struct process process;

        if (!process_read((pid_t)pids[i], &process))
            continue;
        struct processes *list = is_root(&process, context) ? &found : &others;
        *ARENA_PUSH(arena, list->items, list->count) = process;
    }
    return descendants_add(arena, found, others);
}

static bool processes_have(struct processes list, pid_t pid)
{
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].pid == pid)
            return true;
    return false;
}

struct processes processes_beneath(struct arena *arena, struct pids pids, bool *is_steady)
{
    struct processes all = {0};
    struct processes roots = {0};
    struct processes others = {0};

    for (size_t i = 0; i < pids.count; i++) {
        struct process process;

        if (processes_have(all, pids.items[i]))
            continue;
        if (!process_read(pids.items[i], &process)) {
            *is_steady = false;
            continue;
        }
        *ARENA_PUSH(arena, all.items, all.count) = process;
        process_children(arena, process.pid, &pids);
    }
    for (size_t i = 0; i < all.count; i++) {
        struct processes *list = processes_have(all, all.items[i].parent) ? &others : &roots;

        *ARENA_PUSH(arena, list->items, list->count) = all.items[i];
    }
    return descendants_add(arena, roots, others);
}

int64_t mark_new(void)
{
    /* Positive, and too large to be a limit that somebody meant. */
    return (int64_t)(host_entropy() >> 2 | UINT64_C(1) << 61);
}

void mark_self(int64_t mark)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_LOCKS, &limit) == 0) {
        limit.rlim_cur = (rlim_t)mark;
        setrlimit(RLIMIT_LOCKS, &limit);
    }
}

int64_t process_mark(pid_t pid)
{
    char table[2048];

    proc_read(pid, "limits", table, sizeof table);
    const char *row = strstr(table, MARK_ROW);
    return row ? strtoll(row + strlen(MARK_ROW), NULL, 10) : 0;
}
