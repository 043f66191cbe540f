/* sched/node/common/process.h: processes as /proc shows them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "sched/base/arena.h"

struct process {
    pid_t pid;
    pid_t parent;
    pid_t group;
    int64_t start_ticks; /* Tells it from a later process with the same pid. */
    uint64_t ignored_signals; /* Bit N - 1 for signal N. */
    int n_threads;
    bool is_exiting; /* Set before it lets go of its descriptors, and so of its locks. */
    char state; /* Of its first thread: 'R', 'S', 'D', 'T', 'Z', ... */
};

struct processes {
    struct process *items;
    size_t count;
};

struct pids {
    pid_t *items;
    size_t count;
};

/* Adds those that a file lists. False if it cannot be opened. */
bool pids_read(struct arena *arena, const char *path, struct pids *pids);

/* Also takes a thread's id. False if there is none. */
bool process_read(pid_t pid, struct process *process);

/* The one that was given out last, to a process or a thread; 0 if that is not known. */
pid_t process_newest_pid(void);

/* Whether only its exit status is left. */
bool process_is_dead(const struct process *process);

/* Does nothing if its pid has passed to another process. */
void process_signal(const struct process *process, int number);

/* The ids of its threads. */
const int64_t *process_threads(struct arena *arena, pid_t pid, size_t *n_threads);

/* Those that `is_root` accepts, and their descendants after them. Reads all of /proc. */
struct processes processes_find(struct arena *arena,
                                bool (*is_root)(const struct process *, const void *context),
                                const void *context);

/* Those of `pids` and their descendants, parents first. Reads nothing of other processes. Clears
 * `*is_steady` if one has gone meanwhile. */
struct processes processes_beneath(struct arena *arena, struct pids pids, bool *is_steady);

/* Adds the children of a process. False where the kernel does not list them. */
bool process_children(struct arena *arena, pid_t pid, struct pids *pids);

/* A mark finds a task's processes once their shim has died and they are nobody's descendants. It is
 * kept in the soft limit on file locks: Linux has not enforced that limit since 2.4, yet hands it
 * down through fork, exec and setsid, where a cleared environment or closed descriptors do not
 * touch it. */
int64_t mark_new(void);
void mark_self(int64_t mark);
int64_t process_mark(pid_t pid); /* 0 for none. */
