#include "sched/node/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sched/node/layout.h"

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
