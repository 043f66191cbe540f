#include "sched/spec/hcl/faults.h"

#include <errno.h>
#include <string.h>

#define VALUE_MAX_BYTES 80

void faults_vadd(struct faults *faults, int code, uint32_t at, const char *value,
                 const char *format, va_list arguments)
{
    faults->n_found++;
    if (faults->n_items == FAULTS_MAX) {
        faults->has_more = true;
        return;
    }

    /* Names come from the text, and in JSON they may hold anything. */
    const char *message = printable(
        faults->arena, bytes_of(arena_vprintf(faults->arena, format, arguments)), SIZE_MAX);
    size_t place = 0;
    for (; place < faults->n_items && faults->items[place].at <= at; place++)
        if (faults->items[place].at == at && strcmp(faults->items[place].message, message) == 0)
            return;

    struct fault *fault = &faults->items[place];
    memmove(fault + 1, fault, (faults->n_items++ - place) * sizeof *fault);
    *fault = (struct fault){.at = at, .code = code, .message = message};
    if (value)
        fault->value = printable(faults->arena, bytes_of(value), VALUE_MAX_BYTES);
}

void faults_add(struct faults *faults, uint32_t at, const char *value, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    faults_vadd(faults, EINVAL, at, value, format, arguments);
    va_end(arguments);
}
