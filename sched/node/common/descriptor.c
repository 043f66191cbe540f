#include "sched/node/common/descriptor.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

void descriptor_close(int *fd)
{
    int code = errno;

    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = code;
}

ssize_t file_read_start(int folder, const char *path, char *buffer, size_t size)
{
    SCOPED_FD fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, buffer, size - 1);

    buffer[length < 0 ? 0 : length] = '\0';
    return length;
}

int file_write_all(int fd, const char *data, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t n_written = write(fd, data + done, length - done);

        if (n_written < 0)
            return -1;
        done += (size_t)n_written;
    }
    return 0;
}

int64_t descriptor_hard_limit(void)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_max > INT_MAX ? INT_MAX : (int64_t)limit.rlim_max;
}

void descriptors_close_from(int first)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
#endif
    SCOPED_ARENA arena = {0};
    size_t n_open = 0;
    const int64_t *open_fds = folder_numbers(&arena, "/proc/self/fd", "", &n_open);

    for (size_t i = 0; i < n_open; i++)
        if (open_fds[i] >= first)
            close((int)open_fds[i]);
}

int folder_make_with_parents(const char *path, mode_t mode, int n_parents)
{
    int rc = mkdir(path, mode);

    if (rc < 0 && errno == ENOENT && n_parents > 0) {
        SCOPED_ARENA arena = {0};
        const char *parent = arena_strndup(&arena, path, (size_t)(strrchr(path, '/') - path));

        rc = folder_make_with_parents(parent, mode, n_parents - 1) < 0 ? -1 : mkdir(path, mode);
    }
    return rc < 0 && errno != EEXIST ? -1 : 0;
}

bool name_is_dots(const char *name)
{
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

const char **folder_names(struct arena *arena, int parent, const char *path, size_t *n_names)
{
    int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    const char **names = NULL;

    *n_names = 0;
    if (!folder) {
        descriptor_close(&fd);
        return NULL;
    }
    for (const struct dirent *entry = NULL; (entry = readdir(folder));)
        if (!name_is_dots(entry->d_name))
            *ARENA_PUSH(arena, names, *n_names) = arena_strdup(arena, entry->d_name);
    closedir(folder);
    return names;
}

static int number_compare(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;

    return (a > b) - (a < b);
}

int64_t *folder_numbers(struct arena *arena, const char *path, const char *prefix,
                        size_t *n_numbers)
{
    size_t n_names = 0;
    const char **names = folder_names(arena, AT_FDCWD, path, &n_names);
    int64_t *numbers = arena_alloc(arena, n_names, sizeof *numbers);
    size_t skip = strlen(prefix);

    *n_numbers = 0;
    for (size_t i = 0; i < n_names; i++) {
        char *end = NULL;

        if (strncmp(names[i], prefix, skip) != 0 || !isdigit((unsigned char)names[i][skip]))
            continue;
        numbers[*n_numbers] = strtoll(names[i] + skip, &end, 10);
        *n_numbers += *end == '\0';
    }
    qsort(numbers, *n_numbers, sizeof *numbers, number_compare);
    return numbers;
}
