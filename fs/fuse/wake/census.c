#include "fs/fuse/wake/census.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fs/fuse/interrupt.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/process.h"

#define INOTIFY_LINK "anon_inode:inotify"
#define WATCH_PREFIX "inotify wd:"
#define INODE_FIELD " ino:"

struct descriptors {
    const char **names;
    size_t count;
};

/* Adds the process's inotify descriptors. False if it cannot be looked at. */
static bool descriptors_find(struct arena *arena, pid_t pid, struct descriptors *found)
{
    DIR *folder = opendir(arena_printf(arena, "/proc/%d/fd", pid));
    bool is_visible = folder != NULL;

    for (const struct dirent *entry; is_visible && (entry = readdir(folder));) {
        char link[sizeof INOTIFY_LINK + 1] = "";

        if (entry->d_name[0] == '.')
            continue;
        if (readlinkat(dirfd(folder), entry->d_name, link, sizeof link - 1) < 0)
            is_visible = errno != EACCES && errno != EPERM;
        else if (strcmp(link, INOTIFY_LINK) == 0)
            *ARENA_PUSH(arena, found->names, found->count) = arena_strdup(arena, entry->d_name);
    }
    if (folder)
        closedir(folder);
    return is_visible;
}

static void watches_add(struct arena *arena, const char *path, struct watched_inodes *watched)
{
    FILE *info = fopen(path, "re");
    char line[512];

    if (!info)
        return;
    while (fgets(line, sizeof line, info)) {
        const char *field = strstr(line, INODE_FIELD);

        if (field && strncmp(line, WATCH_PREFIX, strlen(WATCH_PREFIX)) == 0)
            *ARENA_PUSH(arena, watched->numbers, watched->count) =
                strtoul(field + strlen(INODE_FIELD), NULL, 16);
    }
    fclose(info);
}

static int compare_numbers(const void *left, const void *right)
{
    unsigned long a = *(const unsigned long *)left;
    unsigned long b = *(const unsigned long *)right;

    return (a > b) - (a < b);
}

static void descriptors_read(struct arena *arena, pid_t pid, const struct descriptors *found,
                             struct watched_inodes *watched)
{
    for (size_t i = 0; i < found->count; i++)
        watches_add(arena, arena_printf(arena, "/proc/%d/fdinfo/%s", pid, found->names[i]),
                    watched);
}

static void watched_sort(struct watched_inodes *watched)
{
    if (watched->count > 0)
        qsort(watched->numbers, watched->count, sizeof *watched->numbers, compare_numbers);
}

struct thread_census census_of_thread(struct arena *arena, pid_t pid)
{
    struct thread_census census = {0};
    struct descriptors found = {0};
    struct process process;

    if (!proc_is_ours()) {
        census.is_hidden = true;
    } else if (!descriptors_find(arena, pid, &found)) {
        census.is_hidden = process_read(pid, &process) && !process.is_exiting;
    } else if (found.count > 0) {
        census.may_be_adding = process_read(pid, &process) && process.state != 'S';
        descriptors_read(arena, pid, &found, &census.watched);
        watched_sort(&census.watched);
    }
    return census;
}

struct watched_inodes census_take(struct arena *arena)
{
    struct watched_inodes watched = {0};
    size_t n_pids = 0;
    const int64_t *pids = folder_numbers(arena, "/proc", "", &n_pids);

    for (size_t i = 0; i < n_pids; i++) {
        struct descriptors found = {0};

        descriptors_find(arena, (pid_t)pids[i], &found);
        descriptors_read(arena, (pid_t)pids[i], &found, &watched);
    }
    watched_sort(&watched);
    return watched;
}

/* Ours are hashes of 63 bits, so the device need not be compared. A 32-bit kernel folds them. */
bool watched_inodes_have(const struct watched_inodes *watched, ino_t ino)
{
    unsigned long numbers[] = {(unsigned long)ino, (uint32_t)(ino ^ (ino >> 32))};

    for (size_t i = 0; i < COUNT_OF(numbers) && watched->count > 0; i++)
        if (bsearch(&numbers[i], watched->numbers, watched->count, sizeof *numbers,
                    compare_numbers))
            return true;
    return false;
}
