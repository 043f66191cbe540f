#include "sched/node/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sched/node/descriptor.h"
#include "sched/node/host.h"
#include "sched/node/layout.h"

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
    for (size_t i = 0; i < found.count; i++)
        for (size_t j = others.count; j-- > 0;)
            if (others.items[j].parent == found.items[i].pid) {
                *ARENA_PUSH(arena, found.items, found.count) = others.items[j];
                others.items[j] = others.items[--others.count];
            }
    return found;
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
