#include "sched/node/shim/log_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sched/node/common/descriptor.h"
#include "sched/node/common/layout.h"

struct log_writer log_writer_new(const char *folder, const char *prefix)
{
    return (struct log_writer){.folder = folder, .prefix = prefix, .fd = -1};
}

static bool file_open(struct log_writer *log, int64_t offset)
{
    SCOPED_ARENA arena = {0};
    int fd = open(layout_log(&arena, log->folder, log->prefix, offset),
                  O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    char last = '\n';

    if (fd < 0)
        return false;
    descriptor_close(&log->fd);
    log->fd = fd;
    log->offset = offset;
    log->size = lseek(fd, 0, SEEK_END);
    log->line_bytes = log->size > 0 && pread(fd, &last, 1, log->size - 1) == 1 && last != '\n';
    return true;
}

static bool newest_open(struct log_writer *log)
{
    SCOPED_ARENA arena = {0};
    size_t n_files = 0;
    const int64_t *offsets = folder_numbers(&arena, log->folder, log->prefix, &n_files);

    return file_open(log, n_files > 0 ? offsets[n_files - 1] : 0);
}

/* The new file comes first, so that a reader always finds the end of the log. */
static bool rotate(struct log_writer *log)
{
    if (!file_open(log, log->offset + log->size))
        return false;

    SCOPED_ARENA arena = {0};
    size_t n_files = 0;
    const int64_t *offsets = folder_numbers(&arena, log->folder, log->prefix, &n_files);
    for (size_t i = 0; i + 1 < n_files && n_files - i > (size_t)log->max_files; i++)
        unlink(layout_log(&arena, log->folder, log->prefix, offsets[i]));
    return true;
}

/* How much of `bytes` belongs in the open file; never 0 if that is empty. */
static size_t share_of_file(const struct log_writer *log, struct bytes bytes)
{
    int64_t room = log->max_file_bytes - log->size;

    if (log->max_file_bytes <= 0 || (int64_t)bytes.length <= room)
        return bytes.length;

    const char *end = room > 0 ? memrchr(bytes.data, '\n', (size_t)room) : NULL;
    if (end)
        return (size_t)(end - bytes.data) + 1;

    int64_t line_room = log->max_file_bytes - log->line_bytes;
    if ((log->line_bytes == 0 && log->size > 0) || line_room <= 0)
        return 0;

    size_t length = (int64_t)bytes.length < line_room ? bytes.length : (size_t)line_room;
    end = memchr(bytes.data, '\n', length);
    return end ? (size_t)(end - bytes.data) + 1 : length;
}

/* Returns how many bytes were not written, and then errno says why. */
static size_t files_write(struct log_writer *log, struct bytes bytes)
{
    if (log->fd < 0 && !newest_open(log))
        return bytes.length;
    while (bytes.length > 0) {
        size_t share = share_of_file(log, bytes);

        if (share == 0 && rotate(log))
            continue;

        ssize_t written = share == 0 ? -1 : write(log->fd, bytes.data, share);
        if (written <= 0)
            break;

        const char *end = memrchr(bytes.data, '\n', (size_t)written);
        log->line_bytes = end ? bytes.data + written - end - 1 : log->line_bytes + written;
        log->size += written;
        bytes = (struct bytes){bytes.data + written, bytes.length - (size_t)written};
    }
    return bytes.length;
}

static void loss_declare(struct log_writer *log)
{
    char line[160];

    if (log->lost_bytes == 0)
        return;
    snprintf(line, sizeof line, "%sjobfs: %" PRId64 " bytes of output were lost here: %s\n",
             log->line_bytes > 0 ? "\n" : "", log->lost_bytes, strerror(log->lost_code));
    if (files_write(log, bytes_of(line)) == 0)
        log->lost_bytes = 0;
}

void log_writer_append(struct log_writer *log, struct bytes bytes)
{
    loss_declare(log);

    size_t left = log->lost_bytes > 0 ? bytes.length : files_write(log, bytes);
    if (left > 0) {
        log->lost_code = errno;
        log->lost_bytes += (int64_t)left;
    }
}

void log_writer_close(struct log_writer *log)
{
    loss_declare(log);
    descriptor_close(&log->fd);
}
