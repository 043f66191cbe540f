#include "sched/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int error_set(struct error *err, int code, const char *format, ...)
{
    /* Formatted aside, because an argument may be the message that is being replaced. */
    struct error fresh = {.code = code};
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *err = fresh;
    return -code;
}

int error_from_errno(struct error *err, const char *format, ...)
{
    int code = errno ? errno : EIO;
    char action[sizeof err->message];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(action, sizeof action, format, arguments);
    va_end(arguments);
    return error_set(err, code, "%s: %s", action, strerror(code));
}
