#include "store/store.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "store/backend.h"

void store_commit(struct store *store, struct store_transaction transaction, store_done_fn *done,
                  void *context)
{
    store->backend->commit(store, transaction, done, context);
}

void store_close(struct store *store)
{
    store->backend->close(store);
}

int store_error_set(struct store_error *err, int code, const char *format, ...)
{
    va_list arguments;

    err->code = code;
    va_start(arguments, format);
    (void)vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    return -code;
}

void *store_allocated(void *memory)
{
    if (!memory) {
        (void)fputs("jobfs: out of memory\n", stderr);
        abort();
    }
    return memory;
}
