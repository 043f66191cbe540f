#include "store/store.h"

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

void *store_allocated(void *memory)
{
    if (!memory) {
        (void)fputs("jobfs: out of memory\n", stderr);
        abort();
    }
    return memory;
}
