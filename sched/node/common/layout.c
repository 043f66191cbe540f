#include "sched/node/common/layout.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sched/node/common/descriptor.h"

bool layout_fits_task(const char *task)
{
    return task[0] != '\0' && !name_is_dots(task) && !strchr(task, '/') &&
           strcmp(task, LAYOUT_SHARED) != 0;
}

const char *layout_allocs(struct arena *arena, const char *state_dir)
{
    return arena_printf(arena, "%s/" LAYOUT_ALLOCS, state_dir);
}

const char *layout_alloc(struct arena *arena, const char *state_dir, const char *alloc_id)
{
    return arena_printf(arena, "%s/" LAYOUT_ALLOCS "/%s", state_dir, alloc_id);
}

const char *layout_records(struct arena *arena, const char *alloc_folder, const char *task)
{
    return arena_printf(arena, "%s/" LAYOUT_TASK_PREFIX "%s", alloc_folder, task);
}

const char *layout_work(struct arena *arena, const char *alloc_folder, const char *name)
{
    return arena_printf(arena, "%s/" LAYOUT_WORK "/%s", alloc_folder, name);
}

const char *layout_attempt(struct arena *arena, const char *records, int64_t attempt)
{
    return arena_printf(arena, "%s/%" PRId64, records, attempt);
}

const char *layout_log(struct arena *arena, const char *records, const char *prefix, int64_t offset)
{
    return arena_printf(arena, "%s/%s%" PRId64, records, prefix, offset);
}

const char **layout_list_attempts(struct arena *arena, const char *alloc_folder, size_t *n_attempts)
{
    size_t n_names = 0;
    const char **names = folder_names(arena, AT_FDCWD, alloc_folder, &n_names);
    const char **attempts = NULL;
    size_t count = 0;

    for (size_t i = 0; i < n_names; i++) {
        if (strncmp(names[i], LAYOUT_TASK_PREFIX, strlen(LAYOUT_TASK_PREFIX)) != 0)
            continue;

        const char *records = arena_printf(arena, "%s/%s", alloc_folder, names[i]);
        size_t n_numbers = 0;
        const int64_t *numbers = folder_numbers(arena, records, "", &n_numbers);
        for (size_t j = 0; j < n_numbers; j++)
            *ARENA_PUSH(arena, attempts, count) = layout_attempt(arena, records, numbers[j]);
    }
    *n_attempts = count;
    return attempts;
}

struct sockaddr_un layout_socket(int attempt_folder)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" LAYOUT_SOCKET,
             attempt_folder);
    return address;
}

bool layout_has_container(int attempt_folder)
{
    return faccessat(attempt_folder, LAYOUT_CONTAINER, F_OK, 0) == 0;
}

static const char *programs_folder;

void layout_programs_are_in(const char *folder)
{
    programs_folder = folder;
}

const char *layout_program(struct arena *arena, const char *name)
{
    if (programs_folder)
        return arena_printf(arena, "%s/%s", programs_folder, name);

    char own[PATH_MAX] = "";
    const char *slash =
        readlink("/proc/self/exe", own, sizeof own - 1) > 0 ? strrchr(own, '/') : NULL;

    return arena_printf(arena, "%.*s/%s", slash ? (int)(slash - own) : 0, own, name);
}
