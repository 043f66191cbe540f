#include "store/sqlite_database.h"

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "sched/base/arena.h"
#include "sched/base/fault_point.h"
#include "store/backend.h"
#include "store/sqlite_file.h"
#include "store/watermark.h"

/* The WAL is a file of fixed size that is written round and round: syncing bytes that were
 * overwritten spares the filesystem the journal commit that a longer file needs. A checkpoint
 * costs three syncs, so it should be rare, and come early enough for the next group to fit. */
#define WAL_BYTES (2 << 20)
#define WAL_CHECKPOINT_PAGES 440

#define SNAPSHOT_TRIES 5

enum query { BEGIN, COMMIT, REVISION_GET, RECORD_PUT, RECORD_DELETE, HEAD_SET, N_QUERIES };

static const char *const queries[N_QUERIES] = {
    [BEGIN] = "BEGIN IMMEDIATE",
    [COMMIT] = "COMMIT",
    [REVISION_GET] = "SELECT revision FROM records WHERE kind = ?1 AND key = ?2",
    [RECORD_PUT] = ("INSERT INTO records (kind, key, revision, body) VALUES (?1, ?2, ?3, ?4)"
                    " ON CONFLICT (key, kind) DO UPDATE SET revision = ?3, body = ?4"),
    [RECORD_DELETE] = "DELETE FROM records WHERE kind = ?1 AND key = ?2",
    [HEAD_SET] = "UPDATE head SET revision = ?1",
};

struct database {
    sqlite3 *connection;
    sqlite3_stmt *statements[N_QUERIES];
    int64_t revision; /* Of the newest durable commit. */
    struct watermark watermark;
    bool wants_checkpoint;
};

static int wal_grew(void *context, sqlite3 *connection, const char *schema, int n_pages)
{
    struct database *database = context;

    (void)connection;
    (void)schema;
    database->wants_checkpoint = n_pages >= WAL_CHECKPOINT_PAGES;
    return SQLITE_OK;
}

/* Pads the WAL with zeros, which SQLite takes for its end. Without room, commits are just slower.
 */
static void wal_reserve(sqlite3 *connection)
{
    static const char zeros[4096];
    sqlite3_file *wal = NULL;
    sqlite3_int64 size = 0;

    sqlite3_file_control(connection, "main", SQLITE_FCNTL_JOURNAL_POINTER, &wal);
    if (!wal || !wal->pMethods || wal->pMethods->xFileSize(wal, &size) != SQLITE_OK)
        return;
    for (sqlite3_int64 at = size; at + (int)sizeof zeros <= WAL_BYTES; at += (int)sizeof zeros)
        if (wal->pMethods->xWrite(wal, zeros, sizeof zeros, at) != SQLITE_OK) {
            wal->pMethods->xTruncate(wal, size);
            return;
        }
    wal->pMethods->xSync(wal, SQLITE_SYNC_NORMAL);
}

/* Writes the header's page again as it is. True if that, and so all before it, is durable. */
static bool wal_touch(sqlite3 *connection)
{
    char sql[64];

    (void)snprintf(sql, sizeof sql, "PRAGMA user_version = %d", STORE_FORMAT);
    return sqlite3_exec(connection, sql, NULL, NULL, NULL) == SQLITE_OK;
}

static void wal_prepare(struct database *database)
{
    char sql[64];

    /* Replaces SQLite's own checkpoints, which happen before a commit returns. */
    sqlite3_wal_hook(database->connection, wal_grew, database);
    (void)snprintf(sql, sizeof sql, "PRAGMA journal_size_limit = %d; BEGIN IMMEDIATE", WAL_BYTES);
    if (sqlite3_exec(database->connection, sql, NULL, NULL, NULL) != SQLITE_OK)
        return;
    wal_reserve(database->connection);
    sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
    /* The first write also syncs the WAL's header and its folder. */
    if (wal_touch(database->connection))
        watermark_raise(&database->watermark, database->revision);
}

static char *column_copy(sqlite3_stmt *row, int column)
{
    const char *text = store_allocated((void *)sqlite3_column_text(row, column));

    return heap_strdup(text);
}

/* The owner's first feed. */
struct load {
    const char *path;
    store_feed_fn *feed;
    void *context;
    int64_t revision; /* What the owner has been fed; -1 for nothing. */
};

static int records_feed(sqlite3 *connection, const struct load *load, size_t n_records,
                        struct error *err)
{
    SCOPED_STATEMENT row = NULL;
    struct store_record *records = heap_alloc(n_records, sizeof *records);
    size_t n_read = 0;

    sqlite3_prepare_v2(connection,
                       "SELECT kind, key, body, revision FROM records ORDER BY revision, rowid", -1,
                       &row, NULL);
    while (row && n_read < n_records && sqlite3_step(row) == SQLITE_ROW)
        records[n_read++] = (struct store_record){column_copy(row, 0),
                                                  column_copy(row, 1),
                                                  column_copy(row, 2),
                                                  sqlite3_column_int64(row, 3),
                                                  false,
                                                  NULL};

    int rc = n_read == n_records ? 0 : file_error(connection, "read", err);
    sqlite3_reset(row);
    const char *objection =
        rc < 0 ? NULL : load->feed(load->context, load->revision, records, n_records);
    if (objection)
        rc = damage_error(load->path, objection, err);
    for (size_t i = 0; i < n_read; i++) {
        free((char *)records[i].kind);
        free((char *)records[i].key);
        free((char *)records[i].body);
    }
    free(records);
    return rc;
}

/* Feeds what the connection shows, unless the owner has just that. */
static int load_update(struct load *load, sqlite3 *connection, struct error *err)
{
    SCOPED_STATEMENT head = NULL;

    if (sqlite3_prepare_v2(connection, "SELECT revision, (SELECT count(*) FROM records) FROM head",
                           -1, &head, NULL) != SQLITE_OK ||
        sqlite3_step(head) != SQLITE_ROW)
        return file_error(connection, "read", err);
    if (sqlite3_column_int64(head, 0) == load->revision)
        return 0;
    load->revision = sqlite3_column_int64(head, 0);
    return records_feed(connection, load, (size_t)sqlite3_column_int64(head, 1), err);
}

/* The owner judges the records before anything is written, unless they need a migration first. */
static int database_connect(struct database *database, struct load *load, struct error *err)
{
    sqlite3 *reader = NULL;
    int format = 0;
    int rc = file_examine(load->path, watermark_read(&database->watermark), &reader, &format, err);

    if (rc == 0 && format == STORE_FORMAT)
        rc = load_update(load, reader, err);
    sqlite3_close(reader);
    rc = rc < 0 ? rc : file_open(load->path, format, &database->connection, err);
    /* The reader sees a commit that a crash cut off during its sync. The writer does not, if
     * another program has kept the WAL's index alive since. */
    rc = rc < 0 ? rc : load_update(load, database->connection, err);
    database->revision = load->revision;
    return rc;
}

int store_read_sqlite(const char *path, store_feed_fn *feed, void *context, struct error *err)
{
    struct watermark watermark = watermark_of(path);
    int64_t least_revision = watermark_read(&watermark);

    watermark_release(&watermark);
    for (int i = 0; i < SNAPSHOT_TRIES; i++) {
        struct snapshot snapshot;
        int rc = file_snapshot(path, least_revision, &snapshot, err);

        if (rc == 0)
            rc = load_update(&(struct load){path, feed, context, -1}, snapshot.reader, err);
        sqlite3_close(snapshot.reader);
        if (file_stood_still(path, &snapshot))
            return rc;
    }
    return error_set(err, EBUSY, "cannot read %s: its writer keeps starting and ending", path);
}

static int statements_prepare(struct database *database, struct error *err)
{
    for (size_t i = 0; i < N_QUERIES; i++)
        if (sqlite3_prepare_v3(database->connection, queries[i], -1, SQLITE_PREPARE_PERSISTENT,
                               &database->statements[i], NULL) != SQLITE_OK)
            return file_error(database->connection, "read", err);
    return 0;
}

int database_open(const char *path, store_feed_fn *feed, void *context, struct database **database,
                  struct error *err)
{
    struct database *opened = heap_alloc(1, sizeof *opened);
    struct load load = {path, feed, context, -1};

    opened->watermark = watermark_of(path);
    int rc = database_connect(opened, &load, err);
    if (rc == 0)
        rc = statements_prepare(opened, err);
    if (rc < 0) {
        database_close(opened);
        return rc;
    }
    wal_prepare(opened);
    sqlite3_db_release_memory(opened->connection);
    *database = opened;
    return 0;
}

/* Runs a statement whose parameters are bound. `value` takes the first column, if a row comes. */
static int query_run(struct database *database, enum query query, int64_t *value, struct error *err)
{
    sqlite3_stmt *statement = database->statements[query];
    int result = sqlite3_step(statement);
    int rc = 0;

    if (result == SQLITE_ROW && value)
        *value = sqlite3_column_int64(statement, 0);
    else if (result != SQLITE_DONE)
        rc = file_error(database->connection, "write", err);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return rc;
}

static void name_bind(sqlite3_stmt *statement, const char *kind, const char *key)
{
    sqlite3_bind_text(statement, 1, kind, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, 2, key, -1, SQLITE_STATIC);
}

static int guard_check(struct database *database, const struct store_guard *guard,
                       struct error *err)
{
    int64_t revision = 0;

    name_bind(database->statements[REVISION_GET], guard->kind, guard->key);
    int rc = query_run(database, REVISION_GET, &revision, err);
    if (rc < 0 || revision == guard->revision)
        return rc;
    return error_set(err, EAGAIN, "%s %s is at revision %" PRId64 ", not %" PRId64, guard->kind,
                     guard->key, revision, guard->revision);
}

static int record_write(struct database *database, const struct store_record *record,
                        int64_t revision, struct error *err)
{
    enum query query = record->body ? RECORD_PUT : RECORD_DELETE;
    sqlite3_stmt *statement = database->statements[query];

    name_bind(statement, record->kind, record->key);
    if (record->body) {
        sqlite3_bind_int64(statement, 3, revision);
        sqlite3_bind_text(statement, 4, record->body, -1, SQLITE_STATIC);
    }
    return query_run(database, query, NULL, err);
}

/* Every guard is judged before the first write, so a refusal leaves nothing to undo. */
static int transaction_write(struct database *database, const struct store_transaction *transaction,
                             int64_t revision, struct error *err)
{
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < transaction->n_guards; i++)
        rc = guard_check(database, &transaction->guards[i], err);
    for (size_t i = 0; rc == 0 && i < transaction->n_records; i++)
        rc = record_write(database, &transaction->records[i], revision, err);
    return rc;
}

static int group_write(struct database *database, struct commit *group, struct error *err)
{
    int64_t revision = database->revision;
    struct commit *commit = NULL;
    int rc = query_run(database, BEGIN, NULL, err);

    if (rc < 0)
        return rc;
    DL_FOREACH (group, commit) {
        rc = transaction_write(database, &commit->transaction, revision + 1, err);
        if (rc == 0)
            commit->revision = ++revision;
        else if (rc == -EAGAIN)
            commit->err = *err;
        else
            return rc;
    }
    rc = 0;
    if (revision > database->revision) {
        sqlite3_bind_int64(database->statements[HEAD_SET], 1, revision);
        rc = query_run(database, HEAD_SET, NULL, err);
    }
    FAULT_POINT("store-written");
    if (rc == 0)
        rc = query_run(database, COMMIT, NULL, err);
    if (rc == 0 && revision > database->revision) {
        FAULT_POINT("store-synced");
        database->revision = revision;
        watermark_raise(&database->watermark, revision);
    }
    return rc;
}

void database_commit(struct database *database, struct commit *group)
{
    struct error err = {0};
    struct commit *commit = NULL;

    if (group_write(database, group, &err) == 0)
        return;

    bool may_be_written = (sqlite3_errcode(database->connection) & 0xff) != SQLITE_BUSY;
    if (!sqlite3_get_autocommit(database->connection))
        sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
    /* After a failed sync the group lies whole in the WAL, where recovery from a crash would find
     * it. Any later write takes its place. */
    if (may_be_written)
        wal_touch(database->connection);
    /* A WAL that cannot grow may still start over. */
    database->wants_checkpoint = true;
    /* Refusals too, since they were judged against writes that are now undone. */
    DL_FOREACH (group, commit) {
        commit->revision = 0;
        commit->err = err;
    }
}

void database_tidy(struct database *database)
{
    if (!database->wants_checkpoint)
        return;
    /* Waits for no reader. If it falls short, the next commit asks again. */
    sqlite3_wal_checkpoint_v2(database->connection, "main", SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    FAULT_POINT("store-checkpointed");
    database->wants_checkpoint = false;
}

void database_close(struct database *database)
{
    for (size_t i = 0; i < N_QUERIES; i++)
        sqlite3_finalize(database->statements[i]);
    sqlite3_close(database->connection);
    watermark_release(&database->watermark);
    free(database);
}
