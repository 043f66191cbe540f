/* sched/base/error.h: a failure as a plain value, with nothing to free.
 *
 * A function that can fail returns zero or a negative errno and takes `err` last. The errno is for
 * programs; the message tells a person what was wrong and what would have worked. */
#pragma once

struct error {
    int code; /* A positive errno. */
    char message[512];
};

/* Fills `err`, cutting a long message short, and returns -code. An argument may be its message. */
__attribute__((format(printf, 3, 4))) int error_set(struct error *err, int code, const char *format,
                                                    ...);

/* The same for a failed system call: takes errno and appends its description. */
__attribute__((format(printf, 2, 3))) int error_from_errno(struct error *err, const char *format,
                                                           ...);
