#include "sched/node/descriptor.h"

#include <errno.h>
#include <fcntl.h>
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
