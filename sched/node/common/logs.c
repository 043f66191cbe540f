#include "sched/node/common/logs.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sched/base/times.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/layout.h"

#define LAST_LINES_MAX_BYTES 8192
#define ROTATION_RETRIES 100

/* One stream's files, as of one look at the folder. */
struct log_files {
    struct arena *arena;
    const char *folder;
    const char *prefix;
    const int64_t *offsets;
    size_t count;
};

const char *log_folder(struct arena *arena, const struct log_name *name)
{
    return layout_records(arena, layout_alloc(arena, name->state_dir, name->alloc_id), name->task);
}

static struct log_files log_files_list(struct arena *arena, const struct log_name *name)
{
    struct log_files files = {
        .arena = arena,
        .folder = log_folder(arena, name),
        .prefix = name->stream == LOG_STDOUT ? LAYOUT_STDOUT_PREFIX : LAYOUT_STDERR_PREFIX,
    };

    files.offsets = folder_numbers(arena, files.folder, files.prefix, &files.count);
    return files;
}

static const char *log_file_path(const struct log_files *files, size_t index)
{
    return layout_log(files->arena, files->folder, files->prefix, files->offsets[index]);
}

struct log_extent log_extent(const struct log_name *name)
{
    /* Even the newest file may be rotated away between the listing and the look at it. */
    for (int i = 0; i < ROTATION_RETRIES; i++) {
        SCOPED_ARENA arena = {0};
        struct log_files files = log_files_list(&arena, name);
        struct stat newest;

        if (files.count == 0)
            break;
        if (stat(log_file_path(&files, files.count - 1), &newest) == 0)
            return (struct log_extent){
                .begin = files.offsets[0],
                .end = files.offsets[files.count - 1] + newest.st_size,
                .mtime_ns = newest.st_mtim.tv_sec * SECOND_MS * NS_PER_MS + newest.st_mtim.tv_nsec,
            };
    }
    return (struct log_extent){0};
}

/* A file that ends before the next begins lost its end in a power failure. With `bridges_gaps` line
 * ends stand in for what is missing; without, the result is -EAGAIN. */
static ssize_t log_files_read(const struct log_files *files, int64_t offset, char *buffer,
                              size_t size, bool bridges_gaps)
{
    size_t filled = 0;

    if (offset < (files->count > 0 ? files->offsets[0] : 0))
        return -ERANGE;
    for (size_t i = 0; i < files->count && filled < size; i++) {
        bool is_newest = i + 1 == files->count;
        int64_t at = offset + (int64_t)filled;
        size_t wanted = size - filled;

        if (!is_newest && files->offsets[i + 1] <= at)
            continue;
        if (!is_newest && files->offsets[i + 1] - at < (int64_t)wanted)
            wanted = (size_t)(files->offsets[i + 1] - at);

        SCOPED_FD fd = open(log_file_path(files, i), O_RDONLY | O_CLOEXEC);
        ssize_t got = fd < 0 ? -1 : pread(fd, buffer + filled, wanted, at - files->offsets[i]);
        if (got < 0)
            return errno == ENOENT ? -ERANGE : -errno;
        if (is_newest)
            return (ssize_t)filled + got;
        if ((size_t)got < wanted && !bridges_gaps)
            return -EAGAIN;
        memset(buffer + filled + got, '\n', wanted - (size_t)got);
        filled += wanted;
    }
    return (ssize_t)filled;
}

ssize_t log_read(const struct log_name *name, int64_t offset, char *buffer, size_t size)
{
    SCOPED_ARENA arena = {0};
    struct log_files files = log_files_list(&arena, name);
    ssize_t filled = log_files_read(&files, offset, buffer, size, false);

    if (filled != -EAGAIN)
        return filled;
    /* A listing can miss a file that is made meanwhile, so only a gap seen twice is real. */
    files = log_files_list(&arena, name);
    return log_files_read(&files, offset, buffer, size, true);
}

/* `is_cut` says that the first byte is there only to show whether a line starts after it. */
static struct bytes last_lines(struct bytes bytes, size_t n_lines, bool is_cut)
{
    size_t start = bytes.length;

    for (size_t i = 0; i < n_lines && start > 0; i++) {
        const char *previous_end = memrchr(bytes.data, '\n', start - 1);

        if (!previous_end) {
            /* Part of a line is shown only where there is no whole one. */
            if (!is_cut || i == 0)
                start = is_cut;
            break;
        }
        start = (size_t)(previous_end - bytes.data) + 1;
    }
    return (struct bytes){bytes.data + start, bytes.length - start};
}

struct bytes log_last_lines(struct arena *arena, const struct log_name *name, size_t n_lines)
{
    struct log_extent extent = log_extent(name);
    bool is_cut = extent.end - extent.begin > LAST_LINES_MAX_BYTES;
    size_t size = is_cut ? LAST_LINES_MAX_BYTES + 1 : (size_t)(extent.end - extent.begin);
    char *buffer = arena_alloc(arena, size + 1, 1);
    ssize_t length = log_read(name, extent.end - (int64_t)size, buffer, size);

    return last_lines((struct bytes){buffer, length < 0 ? 0 : (size_t)length}, n_lines, is_cut);
}

const char *task_folder(struct arena *arena, const char *state_dir, const char *alloc_id,
                        const char *task)
{
    return layout_work(arena, layout_alloc(arena, state_dir, alloc_id), task);
}
