/* store/store.h: durable, versioned records. Knows nothing of jobs.
 *
 * A record is a JSON body under a kind and a key. Every commit that takes effect gets a higher
 * revision than any before, and stamps it on the records that it puts. The owner learns what the
 * store holds in one way only, the feed: first everything, then each commit in order, whoever made
 * it. A store in SQLite has one owner; one in etcd is shared by many.
 *
 * Every function and callback here runs on the thread of the loop. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <uv.h>

#include "http/tls.h"
#include "sched/base/error.h"

/* The format that this release writes. It opens this one and, by migration, all older ones. */
#define STORE_FORMAT 1

/* What one transaction may hold in any store. A shared one refuses more with EFBIG, as it does
 * bodies of more than 32 MiB together. */
#define STORE_GUARDS_MAX 112
#define STORE_RECORDS_MAX 1024

/* A shared store's times. */
#define STORE_LEASE_MS 5000
#define STORE_ANSWER_MS 5000

struct store;

struct store_record {
    const char *kind;
    const char *key;
    const char *body; /* NULL deletes; deleting what is absent is no error. */
    int64_t revision; /* Set by the store. */
    /* Only in a shared store: it is deleted, like any other through the feed, once the owner that
     * put it has been out of touch or closed for STORE_LEASE_MS. All of that owner's go together. A
     * stall in etcd can end the lease of an owner that is in touch, too.
     */
    bool is_leased;
    /* The committer's own. A store that is not shared feeds it back with the record, so that its
     * owner need not read what it has just written. NULL in every other feed. */
    void *echo;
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
    /* For one that keeps losing to its guards. If it loses again, the other owners of a shared
     * store hold back their commits for a moment, or until the next such one has got through. */
    bool asks_for_turn;
};

/* The records are borrowed for the call. `revision` is the store's, once they are applied. A shared
 * store that has missed commits gives in one call what differs from all that it fed before, by
 * rising revision. Returns NULL; or, while the store is being opened, what is wrong with the
 * records, and so refuses it. */
typedef const char *store_feed_fn(void *context, int64_t revision,
                                  const struct store_record *records, size_t n_records);

/* `err` is NULL once the transaction is durable and has been through the feed, with all before it.
 * With these codes nothing changed:
 *
 *   EAGAIN        a guard did not hold; the commit that broke it has been through the feed
 *   ENOSPC, EIO   the store cannot be written
 *   EFBIG         the transaction is too large
 *   EROFS         a shared store has no quorum or cannot be reached
 *
 * With ETIMEDOUT, a shared store gave no answer within STORE_ANSWER_MS. If the transaction takes
 * effect, it is fed before any later one of this owner's is, and before the store is in touch
 * again. */
typedef void store_done_fn(void *context, const struct error *err);

enum store_touch {
    STORE_IN_TOUCH, /* The feed has caught up. */
    STORE_OUT_OF_REACH, /* No endpoint works. The store keeps trying them. */
    STORE_UNUSABLE, /* etcd was wiped, has gone back or is damaged. Until the store is reopened. */
};

/* While a shared store is out of touch, its feed may be behind and commits fail at once. `fault`
 * says why, with the code EROFS; it is NULL with STORE_IN_TOUCH. Called when either changes, which
 * the message may do all the time. */
typedef void store_touch_fn(void *context, enum store_touch touch, const struct error *fault);

struct store_owner {
    store_feed_fn *feed;
    store_touch_fn *on_touch; /* May be NULL. */
    void *context;
};

struct etcd_config {
    const char **endpoints; /* "http://HOST:PORT" or "https://HOST:PORT", with nothing after. */
    size_t n_endpoints;
    const char *prefix; /* Of every key. It ends in a slash. */
    struct tls_files tls;
    bool leaves_compaction; /* To whoever runs etcd. */
    bool only_reads; /* Writes nothing to etcd, so there are no commits; its feed ends after one. */
    const char *replica_path; /* For a copy of all that was fed, with PATH-wal; or NULL. */
};

/* Feeds all records in one call, as of one revision, and runs the loop until then. Where no
 * endpoint answers within a few seconds, it feeds the replica instead and calls `on_touch` with the
 * fault before it returns, provided that the replica is whole and of this boot and prefix;
 * otherwise it fails. A prefix with a newer format, or with only keys that are not ours, is refused
 * and left as it is. Borrows `config` until the store is closed. */
int store_open_etcd(uv_loop_t *loop, const struct etcd_config *config,
                    const struct store_owner *owner, struct store **store, struct error *err);

/* Deletes the files of a replica that is not open. */
void store_drop_replica(const char *path);

/* Opens or creates the SQLite database at `path`, mode 0600, and feeds all its records in one call,
 * by rising revision, before it returns. Rarely a second such call follows, and replaces the first.
 * A file that is damaged, has lost commits, is not ours, has a newer format or is refused by the
 * feed is refused by name and left as it is. The caller makes sure that it is the only writer. */
int store_open_sqlite(uv_loop_t *loop, const char *path, store_feed_fn *feed, void *context,
                      struct store **store, struct error *err);

/* Feeds the database at `path` as of one commit, as store_open_sqlite() does, but also beside its
 * writer, which it does not hold up. Blocks. Creates and changes nothing; ENOENT if there is none.
 */
int store_read_sqlite(const char *path, store_feed_fn *feed, void *context, struct error *err);

/* Never blocks, and never calls back before it returns. Borrows what `transaction` points to until
 * `done`. Transactions take effect in the order given; several may share one sync of the disk. One
 * without records still writes to the disk, so it tells whether a failing store has recovered, and
 * brings a shared store's feed up to date. */
void store_commit(struct store *store, struct store_transaction transaction, store_done_fn *done,
                  void *context);

/* Call it when no commit is outstanding. The loop must run once more to release the store. */
void store_close(struct store *store);
