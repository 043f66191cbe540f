#include "sched/template/work.h"

#include <stdio.h>
#include <string.h>

#define QUOTED_NAME_MAX 60

bool work_is_sound(const struct work *work)
{
    return work->outcome == TEMPLATE_RENDERED;
}

bool work_fail(struct work *work, const char *format, ...)
{
    struct template_fault *fault = work->fault;
    va_list arguments;

    if (!work_is_sound(work))
        return false;
    work->outcome = TEMPLATE_FAILED;
    *fault = (struct template_fault){.line = 1, .column = 1};
    for (size_t i = 0; i < work->at && i < work->source.length; i++) {
        char c = work->source.data[i];

        fault->line += c == '\n';
        fault->column = c == '\n' ? 1 : fault->column + ((c & 0xc0) != 0x80);
    }
    va_start(arguments, format);
    vsnprintf(fault->message, sizeof fault->message, format, arguments);
    va_end(arguments);
    return false;
}

bool work_exhaust(struct work *work)
{
    return work_fail(work, "the template takes too many steps; loop over less, or split it");
}

const char *work_quote(const struct work *work, struct bytes name)
{
    return printable(work->arena, name, QUOTED_NAME_MAX);
}

static bool memory_exhaust(struct work *work)
{
    return work_fail(work, "the template needs more than %zu MiB of memory; build smaller values",
                     WORK_MEMORY_MAX_BYTES >> 20);
}

bool work_spend(struct work *work, size_t cost)
{
    if (cost > WORK_BUDGET - work->spent)
        return work_exhaust(work);
    if (work->arena->bytes > WORK_MEMORY_MAX_BYTES)
        return memory_exhaust(work);
    work->spent += cost;
    return work_is_sound(work);
}

bool work_reserve(struct work *work, size_t count, size_t size)
{
    if (!work_spend(work, 0))
        return false;
    if (count > (WORK_MEMORY_MAX_BYTES - work->arena->bytes) / size)
        return memory_exhaust(work);
    return work_spend(work, count * size);
}

bool work_has_room(struct work *work, const struct text *out, size_t length)
{
    if (length > TEMPLATE_OUTPUT_MAX_BYTES || out->length + length > TEMPLATE_OUTPUT_MAX_BYTES)
        return work_fail(work, "the text grows beyond %zu MiB", TEMPLATE_OUTPUT_MAX_BYTES >> 20);
    return work_spend(work, STEP_COST / 2 + length);
}

bool work_append(struct work *work, struct text *out, struct bytes bytes)
{
    if (!work_has_room(work, out, bytes.length))
        return false;
    text_append(out, bytes.data, bytes.length);
    return true;
}

bool work_puts(struct work *work, struct text *out, const char *string)
{
    return work_append(work, out, bytes_of(string));
}

bool work_repeat(struct work *work, struct text *out, char byte, size_t count)
{
    if (!work_has_room(work, out, count))
        return false;
    text_resize(out, out->length + count);
    memset(out->data + out->length - count, byte, count);
    return true;
}
