/* sched/node/common/logs.h: reads a task's output, across rotation, as one stream.
 *
 * Offsets count from the first byte that the task's first attempt wrote, so they never change
 * meaning. The files are the daemon's own: a task cannot alter them, and no user chose their path.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "sched/base/arena.h"
#include "sched/base/text.h"

struct log_name {
    const char *state_dir;
    const char *alloc_id;
    const char *task;
    enum log_stream { LOG_STDOUT, LOG_STDERR } stream;
};

/* What is retained: [begin, end). Both only grow, and `begin` is the start of a line unless that
 * line is longer than a whole log file. All zero for a log that does not exist. */
struct log_extent {
    int64_t begin;
    int64_t end;
    int64_t mtime_ns;
};

struct log_extent log_extent(const struct log_name *name);

/* Fills `buffer` unless the log ends first. -ERANGE if `offset` has been rotated away. */
ssize_t log_read(const struct log_name *name, int64_t offset, char *buffer, size_t size);

/* Up to the last `n_lines` lines, and at most 8 KiB. */
struct bytes log_last_lines(struct arena *arena, const struct log_name *name, size_t n_lines);

/* Where its files are, and those of the task's other stream. */
const char *log_folder(struct arena *arena, const struct log_name *name);

/* The task's own folder, which holds local/, secrets/ and tmp/. */
const char *task_folder(struct arena *arena, const char *state_dir, const char *alloc_id,
                        const char *task);
