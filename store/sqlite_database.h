/* store/sqlite_database.h: the records in SQLite, by calls that block. Private to store/.
 *
 * One thread at a time may use a database. */
#pragma once

#include "store/store.h"

struct database;

/* A transaction on its way to the disk, and its outcome. */
struct commit {
    struct store_transaction transaction;
    int64_t revision; /* 0 if it took no effect; then `err` says why. */
    struct error err;
    store_done_fn *done;
    void *context;
    struct commit *prev, *next; /* A utlist. */
};

/* Feeds as store_open_sqlite() promises. */
int database_open(const char *path, store_feed_fn *feed, void *context, struct database **database,
                  struct error *err);

/* Judges each commit of the list after those before it, and gives each its outcome. Those whose
 * guards hold become durable together, by one sync, or fail together. */
void database_commit(struct database *database, struct commit *group);

/* Upkeep that no commit should wait for. Call it once a group has been answered. */
void database_tidy(struct database *database);

void database_close(struct database *database);
