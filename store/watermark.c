#include "store/watermark.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "store/backend.h"

/* One line of fixed length, overwritten in place, so that only the first needs room on the disk. */
#define N_DIGITS 19
#define LINE_BYTES (N_DIGITS + 1)

struct watermark watermark_of(const char *database_path)
{
    char *path = NULL;
    int length = asprintf(&path, "%s" WATERMARK_SUFFIX, database_path);

    return (struct watermark){store_allocated(length < 0 ? NULL : path), -1};
}

void watermark_release(struct watermark *watermark)
{
    if (watermark->fd >= 0)
        close(watermark->fd);
    free(watermark->path);
}

int64_t watermark_read(const struct watermark *watermark)
{
    char line[LINE_BYTES + 1] = "";
    int fd = open(watermark->path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return 0;
    ssize_t length = read(fd, line, LINE_BYTES);
    close(fd);
    if (length != LINE_BYTES || strspn(line, "0123456789") != N_DIGITS)
        return 0;
    return strtoll(line, NULL, 10);
}

void watermark_raise(struct watermark *watermark, int64_t revision)
{
    char line[LINE_BYTES + 2];

    (void)snprintf(line, sizeof line, "%0*" PRId64 "\n", N_DIGITS, revision);
    if (watermark->fd < 0)
        watermark->fd = open(watermark->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (watermark->fd >= 0 && pwrite(watermark->fd, line, LINE_BYTES, 0) != LINE_BYTES) {
        close(watermark->fd);
        watermark->fd = -1;
    }
}
