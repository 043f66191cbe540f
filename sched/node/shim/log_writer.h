/* sched/node/shim/log_writer.h: appends one stream of a task to its rotating files.
 *
 * A file is named by the offset of its first byte, and ends where a line does. Output is written as
 * it comes, so a line that was begun in a file is finished there even past the size limit; only a
 * line longer than a whole file is divided. What the disk will not take is dropped, and a line in
 * the log later says how much. */
#pragma once

#include <stdint.h>

#include "sched/base/text.h"

struct log_writer {
    const char *folder;
    const char *prefix;
    int max_files; /* The caller sets both limits, at any time. */
    int64_t max_file_bytes;

    int fd; /* -1 until there is output. */
    int64_t offset; /* Of the open file. */
    int64_t size;
    int64_t line_bytes; /* Of the unfinished line at its end. */
    int64_t lost_bytes;
    int lost_code;
};

/* Borrows both strings. It goes on where earlier attempts left off. */
struct log_writer log_writer_new(const char *folder, const char *prefix);
void log_writer_append(struct log_writer *log, struct bytes bytes);
void log_writer_close(struct log_writer *log);
