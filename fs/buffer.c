#include "fs/buffer.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

static void forget_scan(struct buffer *buffer)
{
    if (buffer->scanner)
        spec_scanner_free(buffer->scanner);
    buffer->scanner = NULL;
    buffer->n_scanned = 0;
}

void buffer_release(struct buffer *buffer)
{
    forget_scan(buffer);
    text_release(&buffer->text);
}

int buffer_write(struct buffer *buffer, size_t offset, struct bytes bytes, struct bytes *head)
{
    if (buffer->appends)
        offset = buffer->text.length;
    if (offset > SPEC_MAX_BYTES || bytes.length > SPEC_MAX_BYTES - offset)
        return -EFBIG;

    size_t end = offset + bytes.length;

    if (offset < buffer->n_scanned)
        forget_scan(buffer);
    if (!buffer->is_written)
        buffer->is_replacing = offset == 0;
    text_resize(&buffer->text, MAX(end, buffer->text.length));
    if (bytes.length > 0)
        memcpy(buffer->text.data + offset, bytes.data, bytes.length);
    buffer->written_end = MAX(end, buffer->written_end);
    buffer->is_written = buffer->is_dirty = true;
    *head = (struct bytes){buffer->text.data, end};
    return 0;
}

int buffer_truncate(struct buffer *buffer, size_t length)
{
    if (length > SPEC_MAX_BYTES)
        return -EFBIG;
    if (length < buffer->n_scanned)
        forget_scan(buffer);
    if (buffer->is_written && length != buffer_result(buffer).length)
        buffer->is_dirty = length > 0;
    buffer->is_replacing = false;
    text_resize(&buffer->text, length);
    return 0;
}

struct bytes buffer_result(const struct buffer *buffer)
{
    return (struct bytes){buffer->text.data,
                          buffer->is_replacing ? buffer->written_end : buffer->text.length};
}

bool buffer_is_worth_parsing(struct buffer *buffer, struct bytes head)
{
    if (!buffer->scanner)
        buffer->scanner = spec_scanner_new();
    buffer->n_scanned = head.length;
    return spec_scanner_advance(buffer->scanner, head);
}
