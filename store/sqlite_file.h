/* store/sqlite_file.h: from a path to a connection that is safe to write. Private to store/. */
#pragma once

#include <sqlite3.h>
#include <time.h>

#include "store/store.h"

/* Creates the database if there is none; else examines it without changing a byte, and refuses what
 * is damaged, foreign, newer, or short of `least_revision`. `reader` changes no byte either. The
 * caller closes it, after a failure too, and before file_open(). */
int file_examine(const char *path, int64_t least_revision, sqlite3 **reader, int *format,
                 struct error *err);

/* Examines an existing database likewise, whether or not it has a writer. `reader` is left in a
 * transaction, so it shows one commit, provided that file_stood_still() agrees afterwards. */
struct snapshot {
    sqlite3 *reader; /* The caller closes it, after a failure too. */
    bool is_locked; /* SQLite's locks keep a writer from what it reads. */
    struct timespec modified_at;
};

int file_snapshot(const char *path, int64_t least_revision, struct snapshot *snapshot,
                  struct error *err);
bool file_stood_still(const char *path, const struct snapshot *snapshot);

/* For a file that has been examined. The connection is in WAL mode, at the current format. */
int file_open(const char *path, int format, sqlite3 **connection, struct error *err);

/* Refuses the file, and says how to go on. */
int damage_error(const char *path, const char *damage, struct error *err);

/* Describes the call that has just failed as "cannot VERB PATH: cause", with ENOSPC or EIO. */
int file_error(sqlite3 *connection, const char *verb, struct error *err);

void statement_release(sqlite3_stmt **statement);

#define SCOPED_STATEMENT __attribute__((cleanup(statement_release))) sqlite3_stmt *
