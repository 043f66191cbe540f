/* store/backend.h: what a back end provides, and what back ends share. Private to store/. */
#pragma once

#include "store/store.h"

/* The functions of store.h that follow an open, with the same promises. */
struct store_backend {
    void (*commit)(struct store *store, struct store_transaction transaction, store_done_fn *done,
                   void *context);
    void (*close)(struct store *store);
};

/* The first member of a back end's own state. */
struct store {
    const struct store_backend *backend;
};

/* Returns what a library has allocated. Like heap_alloc(), it aborts on NULL. */
__attribute__((returns_nonnull)) void *store_allocated(void *memory);
