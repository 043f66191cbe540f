#include "store/etcd/replica.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BOOT_ID_BYTES 36

/* An exclusive lock spares the WAL its shared memory, and each write its system calls. */
static const char settings[] = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF;"
                               "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL;"
                               "PRAGMA wal_autocheckpoint = 256; PRAGMA cache_size = -256;"
                               "PRAGMA journal_size_limit = 2097152;";

static const char schema[] =
    "CREATE TABLE origin (id INTEGER PRIMARY KEY, boot, format, prefix, cluster, identity, "
    "revision);"
    "CREATE TABLE records (kind, key, body, revision, is_leased, PRIMARY KEY (kind, key));";

enum statement { PUT_ORIGIN, PUT_RECORD, DELETE_RECORD, GET_ORIGIN, GET_RECORDS, N_STATEMENTS };

static const char *const statement_texts[N_STATEMENTS] = {
    [PUT_ORIGIN] = "REPLACE INTO origin VALUES (1, ?, ?, ?, ?, ?, ?)",
    [PUT_RECORD] = "REPLACE INTO records VALUES (?, ?, ?, ?, ?)",
    [DELETE_RECORD] = "DELETE FROM records WHERE kind = ? AND key = ?",
    [GET_ORIGIN] = ("SELECT cluster, identity, revision FROM origin"
                    " WHERE boot = ? AND format = ? AND prefix = ?"),
    [GET_RECORDS] = "SELECT * FROM records",
};

struct replica {
    char *path;
    char boot[BOOT_ID_BYTES + 1];
    sqlite3 *db;
    sqlite3_stmt *statements[N_STATEMENTS];
};

static bool boot_read(char *boot)
{
    int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    bool is_read = fd >= 0 && read(fd, boot, BOOT_ID_BYTES) == BOOT_ID_BYTES;

    if (fd >= 0)
        close(fd);
    return is_read;
}

/* The database goes first: without its WAL it would be whole, and behind. */
void store_drop_replica(const char *path)
{
    SCOPED_ARENA arena = {0};

    if (unlink(path) < 0 && truncate(path, 0) < 0 && access(path, F_OK) == 0)
        return;
    unlink(arena_printf(&arena, "%s-wal", path));
    unlink(arena_printf(&arena, "%s-journal", path));
}

void replica_close(struct replica **replica)
{
    if (!*replica)
        return;
    for (size_t i = 0; i < N_STATEMENTS; i++)
        sqlite3_finalize((*replica)->statements[i]);
    sqlite3_close((*replica)->db);
    free((*replica)->path);
    free(*replica);
    *replica = NULL;
}

void replica_discard(struct replica **replica)
{
    if (*replica)
        store_drop_replica((*replica)->path);
    replica_close(replica);
}

static bool script_run(const struct replica *replica, const char *script)
{
    return sqlite3_exec(replica->db, script, NULL, NULL, NULL) == SQLITE_OK;
}

static struct replica *replica_connect(const char *path, const char *script)
{
    struct replica *replica = heap_alloc(1, sizeof *replica);
    bool is_good = boot_read(replica->boot) &&
                   sqlite3_open_v2(path, &replica->db, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
                   script_run(replica, settings) && script_run(replica, script);

    replica->path = heap_strdup(path);
    for (size_t i = 0; i < N_STATEMENTS && is_good; i++)
        is_good = sqlite3_prepare_v2(replica->db, statement_texts[i], -1, &replica->statements[i],
                                     NULL) == SQLITE_OK;
    if (!is_good)
        replica_close(&replica);
    return replica;
}

struct replica *replica_create(const char *path)
{
    if (!path)
        return NULL;
    store_drop_replica(path);

    /* SQLite gives its other files the mode of this one. */
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return NULL;
    close(fd);

    struct replica *replica = replica_connect(path, schema);
    if (!replica)
        store_drop_replica(path);
    return replica;
}

static void text_bind(sqlite3_stmt *statement, int index, const char *text)
{
    sqlite3_bind_text(statement, index, text, -1, SQLITE_STATIC);
}

static bool statement_run(sqlite3_stmt *statement)
{
    bool is_done = sqlite3_step(statement) == SQLITE_DONE;

    sqlite3_reset(statement);
    return is_done;
}

static sqlite3_stmt *origin_bind(const struct replica *replica, enum statement which,
                                 const char *prefix)
{
    sqlite3_stmt *statement = replica->statements[which];

    text_bind(statement, 1, replica->boot);
    sqlite3_bind_int(statement, 2, STORE_FORMAT);
    text_bind(statement, 3, prefix);
    return statement;
}

static bool origin_write(const struct replica *replica, struct replica_origin origin)
{
    sqlite3_stmt *statement = origin_bind(replica, PUT_ORIGIN, origin.prefix);

    text_bind(statement, 4, origin.cluster);
    text_bind(statement, 5, origin.identity);
    sqlite3_bind_int64(statement, 6, origin.revision);
    return statement_run(statement);
}

static bool record_write(const struct replica *replica, const struct store_record *record)
{
    sqlite3_stmt *statement = replica->statements[record->body ? PUT_RECORD : DELETE_RECORD];

    text_bind(statement, 1, record->kind);
    text_bind(statement, 2, record->key);
    if (record->body) {
        text_bind(statement, 3, record->body);
        sqlite3_bind_int64(statement, 4, record->revision);
        sqlite3_bind_int(statement, 5, record->is_leased);
    }
    return statement_run(statement);
}

void replica_write(struct replica **replica, struct replica_origin origin, struct delta delta)
{
    if (!*replica)
        return;

    bool is_good = script_run(*replica, "BEGIN") && origin_write(*replica, origin);
    for (size_t i = 0; i < delta.n_records && is_good; i++)
        is_good = record_write(*replica, &delta.records[i]);
    if (!is_good || !script_run(*replica, "COMMIT"))
        replica_discard(replica);
}

static const char *column_copy(struct arena *arena, sqlite3_stmt *statement, int index)
{
    const char *text = (const char *)sqlite3_column_text(statement, index);

    return arena_strdup(arena, text ? text : "");
}

static bool origin_read(const struct replica *replica, struct arena *arena,
                        struct replica_origin *origin)
{
    sqlite3_stmt *statement = origin_bind(replica, GET_ORIGIN, origin->prefix);
    bool is_found = sqlite3_step(statement) == SQLITE_ROW;

    if (is_found) {
        origin->cluster = column_copy(arena, statement, 0);
        origin->identity = column_copy(arena, statement, 1);
        origin->revision = sqlite3_column_int64(statement, 2);
    }
    sqlite3_reset(statement);
    return is_found;
}

static bool records_read(const struct replica *replica, struct arena *arena, struct delta *delta)
{
    sqlite3_stmt *statement = replica->statements[GET_RECORDS];
    int rc = 0;

    *delta = (struct delta){0};
    while ((rc = sqlite3_step(statement)) == SQLITE_ROW)
        *ARENA_PUSH(arena, delta->records, delta->n_records) = (struct store_record){
            .kind = column_copy(arena, statement, 0),
            .key = column_copy(arena, statement, 1),
            .body = column_copy(arena, statement, 2),
            .revision = sqlite3_column_int64(statement, 3),
            .is_leased = sqlite3_column_int(statement, 4) != 0,
        };
    sqlite3_reset(statement);
    delta_sort(*delta);
    return rc == SQLITE_DONE;
}

struct replica *replica_open(const char *path, struct arena *arena, struct replica_origin *origin,
                             struct delta *delta)
{
    struct replica *replica = path ? replica_connect(path, "") : NULL;

    if (replica && !(origin_read(replica, arena, origin) && records_read(replica, arena, delta)))
        replica_close(&replica);
    return replica;
}
