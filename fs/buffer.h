/* fs/buffer.h: the buffer of one open control file, and which of its bytes the writer means.
 *
 * It starts from the file's bytes unless the open truncated. A writer that begins at offset 0 is
 * replacing the text, so what is left of the old one counts only if it truncates to a length that
 * includes it. That keeps `7` over `100` from being 700, and a writer that is killed halfway from
 * leaving half of each text. */
#pragma once

#include "sched/spec/spec.h"

/* Zeroed means empty. */
struct buffer {
    struct text text;
    bool appends;
    bool is_written;
    bool is_dirty; /* The caller clears it once the result is committed. */
    bool is_replacing;
    size_t written_end; /* The furthest that any write has reached. */
    struct spec_scanner *scanner;
    size_t n_scanned;
};

void buffer_release(struct buffer *buffer);

/* `*head` is the text up to the end of this write, and is good until the next change. -EFBIG if
 * that is longer than any control file. */
int buffer_write(struct buffer *buffer, size_t offset, struct bytes bytes, struct bytes *head);

/* Makes it dirty only after a write: truncation alone changes nothing. May fail with -EFBIG. */
int buffer_truncate(struct buffer *buffer, size_t length);

/* What a flush should commit. */
struct bytes buffer_result(const struct buffer *buffer);

/* Whether the `head` of the latest write is worth parsing as a spec. */
bool buffer_is_worth_parsing(struct buffer *buffer, struct bytes head);
