/* store/store.h: durable, versioned records. Knows nothing of jobs.
 *
 * A record is a JSON body under a kind and a key. Every commit that takes effect gets the next
 * revision, which is never used again, and stamps it on the records that it puts. The owner learns
 * what the store holds in one way only, the feed: first everything, then each commit in order.
 *
 * Every function and callback here runs on the thread of the loop. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <uv.h>

/* The format that this release writes. It opens this one and, by migration, all older ones. */
#define STORE_FORMAT 1

struct store;

struct store_record {
    const char *kind;
    const char *key;
    const char *body; /* NULL deletes; deleting what is absent is no error. */
    int64_t revision; /* Set by the store. */
};

/* Holds while the record's revision is `revision`; 0 stands for an absent record. */
struct store_guard {
    const char *kind;
    const char *key;
    int64_t revision;
};

/* All or nothing. A key appears at most once among the records. */
struct store_transaction {
    const struct store_guard *guards;
    size_t n_guards;
    const struct store_record *records;
    size_t n_records;
};

struct store_error {
    int code; /* A positive errno. */
    char message[512];
};

/* The records are borrowed for the call. `revision` is the store's, once they are applied. Returns
 * NULL; or, while the store is being opened, what is wrong with them, and so refuses it. */
typedef const char *store_feed_fn(void *context, int64_t revision,
                                  const struct store_record *records, size_t n_records);

/* `err` is NULL once the transaction is durable and has been through the feed. Otherwise nothing
 * changed, and the code is EAGAIN (a guard did not hold), ENOSPC or EIO. */
typedef void store_done_fn(void *context, const struct store_error *err);

/* Opens or creates the SQLite database at `path`, mode 0600, and feeds all its records in one call,
 * by rising revision, before it returns. Rarely a second such call follows, and replaces the first.
 * A file that is damaged, has lost commits, is not ours, has a newer format or is refused by the
 * feed is refused by name and left as it is. The caller makes sure that it is the only writer. */
int store_open_sqlite(uv_loop_t *loop, const char *path, store_feed_fn *feed, void *context,
                      struct store **store, struct store_error *err);

/* Never blocks, and never calls back before it returns. Borrows what `transaction` points to until
 * `done`. Transactions take effect in the order given; several may share one sync of the disk. One
 * without records still writes to the disk, so it tells whether a failing store has recovered. */
void store_commit(struct store *store, struct store_transaction transaction, store_done_fn *done,
                  void *context);

/* Call it when no commit is outstanding. The loop must run once more to release the store. */
void store_close(struct store *store);
