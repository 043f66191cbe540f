/* sched/node/shim/remove.c: deletes allocs, whatever their tasks have made of their folders. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sched/base/fault_point.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/layout.h"
#include "sched/node/shim/commands.h"
#include "sched/node/shim/container_sweep.h"

#define ENGINE_PATIENCE_MS 5000

static void attempt_kill(const char *path)
{
    SCOPED_FD folder = open(path, OPEN_FOLDER);
    SCOPED_FD connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    SCOPED_FD status_fd = openat(folder, LAYOUT_STATUS, O_RDONLY | O_CLOEXEC);
    struct sockaddr_un address = layout_socket(folder);
    struct message wish = wish_encode(&(struct wish){.kill_signal = SIGKILL, .stop = REASON_FINAL});
    struct attempt_status status;

    if (connect(connection, (struct sockaddr *)&address, sizeof address) == 0)
        message_send(connection, &wish);
    if (status_fd >= 0)
        attempt_sweep(folder, status_fd, &status);
}

static void alloc_kill(const char *alloc_id)
{
    SCOPED_ARENA arena = {0};
    size_t n_attempts = 0;
    const char **attempts = layout_list_attempts(&arena, alloc_id, &n_attempts);

    for (size_t i = 0; i < n_attempts; i++)
        attempt_kill(attempts[i]);
}

/* True if it is gone. Otherwise errno is ENOTEMPTY exactly if it is a folder to go into: a mount
 * point gives EBUSY, so that nothing mounted there is touched. */
static bool entry_remove(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0 || unlinkat(parent, name, AT_REMOVEDIR) == 0)
        return true;
    if (errno == EEXIST)
        errno = ENOTEMPTY;
    if (errno == ENOTEMPTY && geteuid() != 0) {
        /* Root needs no rights, and anyone else can harm only their own files by this. */
        fchmodat(parent, name, MODE_PRIVATE, 0);
        errno = ENOTEMPTY;
    }
    return false;
}

/* Empties one folder by moving its full subfolders up into `top`, so that no depth needs more
 * descriptors, stack or path. Returns whether anything has changed. */
static bool folder_flatten(int top, const char *name)
{
    SCOPED_ARENA arena = {0};
    SCOPED_FD folder = openat(top, name, OPEN_FOLDER);
    size_t n_names = 0;
    const char **names = folder_names(&arena, folder, ".", &n_names);
    bool has_changed = false;

    for (size_t i = 0; i < n_names; i++) {
        char moved[32];

        if (entry_remove(folder, names[i])) {
            has_changed = true;
        } else if (errno == ENOTEMPTY) {
            snprintf(moved, sizeof moved, "removed.%016" PRIx64, host_entropy());
            has_changed |= renameat(folder, names[i], top, moved) == 0;
        }
    }
    return has_changed;
}

static bool folder_delete(int parent, const char *name, int lock)
{
    SCOPED_FD top = openat(parent, name, OPEN_FOLDER);

    for (bool has_changed = top >= 0 && flock(top, lock) == 0; has_changed;) {
        SCOPED_ARENA arena = {0};
        size_t n_names = 0;
        const char **names = folder_names(&arena, top, ".", &n_names);

        has_changed = false;
        for (size_t i = 0; i < n_names; i++)
            has_changed |= entry_remove(top, names[i]) ||
                           (errno == ENOTEMPTY && folder_flatten(top, names[i]));
    }
    return unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno == ENOENT;
}

/* The lock is against the remover of a daemon that has died. */
static bool alloc_delete(const char *alloc_id)
{
    return folder_delete(AT_FDCWD, alloc_id, LOCK_EX);
}

/* The task's user could hold this lock, so it is not waited for. */
int command_scrub(char *const *alloc_ids, size_t n_allocs)
{
    bool is_complete = true;

    for (size_t i = 0; i < n_allocs; i++) {
        SCOPED_ARENA arena = {0};
        SCOPED_FD work = open(arena_printf(&arena, "%s/" LAYOUT_WORK, alloc_ids[i]), OPEN_FOLDER);
        size_t n_names = 0;
        const char **names = folder_names(&arena, work, ".", &n_names);

        for (size_t j = 0; j < n_names; j++) {
            SCOPED_FD task = openat(work, names[j], OPEN_FOLDER);

            if (strcmp(names[j], LAYOUT_SHARED) != 0)
                is_complete &= folder_delete(task, "secrets", LOCK_EX | LOCK_NB);
        }
    }
    return is_complete ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* A container must wait for its engine, which may not hold up the others. So a child takes the
 * alloc, and may outlive us. */
static bool alloc_hand_over(const char *alloc_id)
{
    pid_t pid = alloc_has_container(alloc_id) ? fork() : -1;

    if (pid == 0) {
        alloc_kill(alloc_id);
        _exit(alloc_delete(alloc_id) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    return pid > 0;
}

int command_remove(char *const *alloc_ids, size_t n_allocs)
{
    SCOPED_ARENA arena = {0};
    bool *is_handed_over = arena_alloc(&arena, n_allocs, sizeof *is_handed_over);
    bool is_complete = true;
    int children[2] = {-1, -1}; /* Ends with the last of them. */

    if (pipe2(children, O_CLOEXEC) < 0)
        return EXIT_FAILURE;
    for (size_t i = 0; i < n_allocs; i++)
        if (!(is_handed_over[i] = alloc_hand_over(alloc_ids[i])))
            alloc_kill(alloc_ids[i]);
    FAULT_POINT("remover-killed");
    for (size_t i = 0; i < n_allocs; i++)
        is_complete &= is_handed_over[i] || alloc_delete(alloc_ids[i]);
    descriptor_close(&children[1]);
    poll(&(struct pollfd){.fd = children[0]}, 1, ENGINE_PATIENCE_MS);
    return is_complete ? EXIT_SUCCESS : EXIT_FAILURE;
}
