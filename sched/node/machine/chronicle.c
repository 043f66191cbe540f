#include "sched/node/machine/chronicle.h"

#include <string.h>

#include "sched/base/times.h"

#define LINE_MAX_BYTES 600 /* Even with every byte escaped, a line is shorter than the whole. */

struct chronicle chronicle_resume(struct tail tail)
{
    struct chronicle chronicle = {.offset = tail.offset};

    if (tail.bytes.length > 0)
        text_append(&chronicle.text, tail.bytes.data, tail.bytes.length);
    return chronicle;
}

void chronicle_release(struct chronicle *chronicle)
{
    text_release(&chronicle->text);
}

static void chronicle_trim(struct chronicle *chronicle)
{
    struct text *text = &chronicle->text;

    if (text->length <= CHRONICLE_MAX_BYTES)
        return;

    const char *end =
        memchr(text->data + text->length - CHRONICLE_MAX_BYTES - 1, '\n', CHRONICLE_MAX_BYTES + 1);
    size_t dropped = (size_t)(end - text->data) + 1;
    memmove(text->data, text->data + dropped, text->length - dropped);
    text_resize(text, text->length - dropped);
    chronicle->offset += (int64_t)dropped;
}

void chronicle_add(struct chronicle *chronicle, int64_t at_ms, const char *format, ...)
{
    SCOPED_ARENA arena = {0};
    va_list arguments;

    va_start(arguments, format);
    const char *line = arena_vprintf(&arena, format, arguments);
    va_end(arguments);
    text_printf(&chronicle->text, "%s %s\n", instant_format(&arena, at_ms),
                printable(&arena, bytes_of(line), LINE_MAX_BYTES));
    chronicle_trim(chronicle);
}

struct tail chronicle_tail(const struct chronicle *chronicle)
{
    return (struct tail){chronicle->offset, text_bytes(&chronicle->text)};
}
