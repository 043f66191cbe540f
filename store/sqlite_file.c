#include "store/sqlite_file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sched/base/arena.h"
#include "store/backend.h"
#include "store/sqlite_schema.h"
#include "store/watermark.h"

#define WAL_SUFFIX "-wal"
#define INDEX_SUFFIX "-shm"
#define DRAFT_SUFFIX "-new"
#define PAGE_MIN_BYTES 512
#define BUSY_TIMEOUT_MS 2000
#define COST_OF_LOSS "tasks that the store does not know are then killed and their logs deleted"

#define SCOPED_CONNECTION __attribute__((cleanup(connection_release))) sqlite3 *
#define SCOPED_STRING __attribute__((cleanup(string_release))) char *

static void connection_release(sqlite3 **connection)
{
    sqlite3_close(*connection);
}

static void string_release(char **string)
{
    sqlite3_free(*string);
}

void statement_release(sqlite3_stmt **statement)
{
    sqlite3_finalize(*statement);
}

int file_error(sqlite3 *connection, const char *verb, struct error *err)
{
    int result = sqlite3_errcode(connection) & 0xff;
    int cause = 0;

    if (result == SQLITE_FULL)
        cause = ENOSPC;
    else if (result == SQLITE_IOERR || result == SQLITE_CANTOPEN)
        cause = errno; /* sqlite3_system_errno() is not set by a COMMIT that fails. */

    bool is_full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    return error_set(err, is_full ? ENOSPC : EIO, "cannot %s %s: %s", verb,
                     sqlite3_db_filename(connection, "main"),
                     cause ? strerror(cause) : sqlite3_errmsg(connection));
}

static const char *name_of(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

int damage_error(const char *path, const char *damage, struct error *err)
{
    /* SQLite heads a list of faults with a line that names the schema. */
    const char *last_line = strrchr(damage, '\n');

    return error_set(err, EBADMSG,
                     "the database %s is damaged (%.200s) and was left as it is; restore a "
                     "copy, or move %s* away to start empty; " COST_OF_LOSS,
                     path, last_line ? last_line + 1 : damage, name_of(path));
}

static int loss_error(const char *path, const char *finding, int64_t least_revision,
                      struct error *err)
{
    return error_set(
        err, EBADMSG,
        "the database %s has lost commits (it had reached revision %" PRId64
        ", and %s) and was left as it is; put back the right files, or delete %s" WATERMARK_SUFFIX
        " to go on without those commits; " COST_OF_LOSS,
        path, least_revision, finding, name_of(path));
}

static bool wal_has_bytes(const char *path)
{
    SCOPED_STRING wal = store_allocated(sqlite3_mprintf("%s" WAL_SUFFIX, path));
    struct stat status;

    return stat(wal, &status) == 0 && status.st_size > 0;
}

static int connection_open(const char *path, sqlite3 **connection, struct error *err)
{
    if (sqlite3_open_v2(path, connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) == 0)
        return 0;
    errno = sqlite3_system_errno(store_allocated(*connection));
    return error_from_errno(err, "cannot open %s", path);
}

static int parent_sync(const char *path)
{
    SCOPED_STRING copy = store_allocated(sqlite3_mprintf("%s", path));
    int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd < 0)
        return -1;
    int rc = fsync(fd);
    close(fd);
    return rc;
}

static int draft_write(const char *draft, struct error *err)
{
    SCOPED_CONNECTION connection = NULL;
    /* Made here for its mode, which SQLite gives to the files beside it too. */
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (fd < 0)
        return error_from_errno(err, "cannot create %s", draft);
    close(fd);

    int rc = connection_open(draft, &connection, err);
    if (rc < 0)
        return rc;
    if (sqlite3_exec(connection, "PRAGMA journal_mode = MEMORY", NULL, NULL, NULL) != SQLITE_OK ||
        schema_migrate(connection, 0) != SQLITE_OK ||
        sqlite3_exec(connection, "PRAGMA journal_mode = WAL", NULL, NULL, NULL) != SQLITE_OK)
        return file_error(connection, "create", err);
    return 0;
}

/* The database takes its name only once it is whole, so an empty one is always a damaged one. */
static int file_create(const char *path, int64_t least_revision, struct error *err)
{
    SCOPED_STRING draft = store_allocated(sqlite3_mprintf("%s" DRAFT_SUFFIX, path));

    if (wal_has_bytes(path))
        return damage_error(path, "only its " WAL_SUFFIX " file is there", err);
    if (least_revision > 0)
        return loss_error(path, "is missing", least_revision, err);
    (void)unlink(draft);

    int rc = draft_write(draft, err);
    if (rc == 0 && (rename(draft, path) < 0 || parent_sync(path) < 0))
        rc = error_from_errno(err, "cannot create %s", path);
    if (rc < 0)
        (void)unlink(draft);
    return rc;
}

/* Even a read-only connection creates or rewrites the -wal and -shm files. An immutable one does
 * not, but ignores the WAL; an exclusive one without locks indexes the WAL in its own memory. */
static int connection_open_traceless(const char *path, sqlite3 **connection)
{
    sqlite3_str *builder = sqlite3_str_new(NULL);

    sqlite3_str_appendall(builder, "file:");
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        sqlite3_str_appendf(builder, isalnum(*at) ? "%c" : "%%%02x", *at);
    sqlite3_str_appendall(builder, wal_has_bytes(path) ? "?vfs=unix-none" : "?immutable=1");

    SCOPED_STRING uri = store_allocated(sqlite3_str_finish(builder));
    int rc = sqlite3_open_v2(uri, connection, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL);
    if (rc != SQLITE_OK)
        return rc;
    sqlite3_db_config(*connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return sqlite3_exec(*connection, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL);
}

/* An SQLITE_ERROR is damage as well: our statements fail only where a table is missing. */
static int examination_error(sqlite3 *connection, const char *path, struct error *err)
{
    int result = sqlite3_errcode(connection);

    if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB || result == SQLITE_ERROR)
        return damage_error(path, sqlite3_errmsg(connection), err);
    return file_error(connection, "read", err);
}

static int query_start(sqlite3 *connection, const char *sql, sqlite3_stmt **statement)
{
    int rc = sqlite3_prepare_v2(connection, sql, -1, statement, NULL);

    return rc == SQLITE_OK ? sqlite3_step(*statement) : rc;
}

static int header_examine(sqlite3 *connection, const char *path, int *format, struct error *err)
{
    SCOPED_STATEMENT application = NULL;
    SCOPED_STATEMENT version = NULL;

    /* Neither parses the schema, which a newer format may have written in newer SQL. */
    if (query_start(connection, "PRAGMA application_id", &application) != SQLITE_ROW ||
        query_start(connection, "PRAGMA user_version", &version) != SQLITE_ROW)
        return examination_error(connection, path, err);

    *format = sqlite3_column_int(version, 0);
    if (sqlite3_column_int(application, 0) != SCHEMA_APPLICATION_ID || *format < 1)
        return error_set(err, EINVAL, "%s is not a jobfs database, and was left as it is", path);
    if (*format > STORE_FORMAT)
        return error_set(err, ENOTSUP,
                         "the database %s has format %d, newer than this release's %d, and "
                         "was left as it is; run a newer jobfs",
                         path, *format, STORE_FORMAT);
    return 0;
}

static int contents_examine(sqlite3 *connection, const char *path, struct error *err)
{
    /* Each yields a row that describes damage, or none. */
    static const char *const checks[] = {
        "SELECT * FROM pragma_integrity_check(1) WHERE integrity_check != 'ok'",
        "SELECT printf('%s %s is not JSON', kind, key) FROM records WHERE NOT json_valid(body)",
        "SELECT 'its revision is lost' WHERE (SELECT count(*) FROM head) != 1"
        " OR (SELECT revision FROM head) < (SELECT max(revision) FROM records)",
    };

    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        SCOPED_STATEMENT check = NULL;
        int rc = query_start(connection, checks[i], &check);

        if (rc == SQLITE_ROW)
            return damage_error(path, (const char *)sqlite3_column_text(check, 0), err);
        if (rc != SQLITE_DONE)
            return examination_error(connection, path, err);
    }
    return 0;
}

static int revision_examine(sqlite3 *connection, const char *path, int64_t least_revision,
                            struct error *err)
{
    SCOPED_STATEMENT head = NULL;

    if (query_start(connection, "SELECT revision FROM head", &head) != SQLITE_ROW)
        return examination_error(connection, path, err);
    if (sqlite3_column_int64(head, 0) >= least_revision)
        return 0;

    SCOPED_STRING finding = store_allocated(sqlite3_mprintf(
        "is at %lld: its " WAL_SUFFIX " file is damaged or missing, or it is an older copy",
        sqlite3_column_int64(head, 0)));
    return loss_error(path, finding, least_revision, err);
}

static int connection_open_shared(const char *path, sqlite3 **connection)
{
    int rc = sqlite3_open_v2(path, connection, SQLITE_OPEN_READONLY, NULL);

    return rc == SQLITE_OK ? sqlite3_busy_timeout(*connection, BUSY_TIMEOUT_MS) : rc;
}

static int reader_open(const char *path, int access_mode, int (*connect)(const char *, sqlite3 **),
                       sqlite3 **reader, struct error *err)
{
    char real_path[PATH_MAX]; /* The WAL lies beside the target of a link. */
    struct stat status;

    if (!realpath(path, real_path) || stat(real_path, &status) < 0 ||
        eaccess(real_path, access_mode) < 0)
        return error_from_errno(err, "cannot open %s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(err, EINVAL, "the database %s is not a regular file", path);
    /* SQLite would take an empty one for a new database, and delete its WAL. */
    if (status.st_size < PAGE_MIN_BYTES)
        return damage_error(path, "it is shorter than one page", err);
    if (connect(real_path, reader) != SQLITE_OK)
        return examination_error(store_allocated(*reader), path, err);
    return 0;
}

static int reader_examine(sqlite3 *reader, const char *path, int64_t least_revision, int *format,
                          struct error *err)
{
    int rc = header_examine(reader, path, format, err);

    rc = rc < 0 ? rc : contents_examine(reader, path, err);
    return rc < 0 ? rc : revision_examine(reader, path, least_revision, err);
}

int file_examine(const char *path, int64_t least_revision, sqlite3 **reader, int *format,
                 struct error *err)
{
    struct stat status;
    int rc = 0;

    if (lstat(path, &status) < 0 && errno == ENOENT)
        rc = file_create(path, least_revision, err);
    rc = rc < 0 ? rc : reader_open(path, R_OK | W_OK, connection_open_traceless, reader, err);
    return rc < 0 ? rc : reader_examine(*reader, path, least_revision, format, err);
}

/* The WAL's index exists for as long as a writer does. Without one, taking locks would create it.
 */
static struct snapshot file_look(const char *path)
{
    char real_path[PATH_MAX];
    struct stat status;

    if (!realpath(path, real_path) || stat(real_path, &status) < 0)
        return (struct snapshot){0};

    SCOPED_STRING index = store_allocated(sqlite3_mprintf("%s" INDEX_SUFFIX, real_path));
    return (struct snapshot){NULL, access(index, F_OK) == 0, status.st_mtim};
}

int file_snapshot(const char *path, int64_t least_revision, struct snapshot *snapshot,
                  struct error *err)
{
    _Static_assert(STORE_FORMAT == 1, "a snapshot of an older format must be migrated in memory");
    int format = 0;

    *snapshot = file_look(path);
    int rc = reader_open(path, R_OK,
                         snapshot->is_locked ? connection_open_shared : connection_open_traceless,
                         &snapshot->reader, err);
    if (rc < 0)
        return rc;
    if (sqlite3_exec(snapshot->reader, "BEGIN", NULL, NULL, NULL) != SQLITE_OK)
        return examination_error(snapshot->reader, path, err);
    return reader_examine(snapshot->reader, path, least_revision, &format, err);
}

bool file_stood_still(const char *path, const struct snapshot *snapshot)
{
    struct snapshot now = file_look(path);

    return snapshot->is_locked ||
           (!now.is_locked && now.modified_at.tv_sec == snapshot->modified_at.tv_sec &&
            now.modified_at.tv_nsec == snapshot->modified_at.tv_nsec);
}

int file_open(const char *path, int format, sqlite3 **connection, struct error *err)
{
    /* The owner keeps every record in memory, so the cache serves only writes. */
    static const char settings[] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                                   "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -512";
    SCOPED_CONNECTION opened = NULL;
    int rc = connection_open(path, &opened, err);

    if (rc < 0)
        return rc;
    sqlite3_busy_timeout(opened, BUSY_TIMEOUT_MS);
    if (sqlite3_exec(opened, settings, NULL, NULL, NULL) != SQLITE_OK)
        return file_error(opened, "open", err);
    if (schema_migrate(opened, format) != SQLITE_OK)
        return file_error(opened, "upgrade", err);
    *connection = opened;
    opened = NULL;
    return 0;
}
