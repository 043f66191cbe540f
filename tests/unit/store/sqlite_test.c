/* tests/unit/store/sqlite_test.c: the contract on SQLite, then what a file on a disk adds. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/store/disk.h"
#include "tests/unit/store/fixture.h"
#include "tests/unit/unit.h"

#define PAGE_BYTES 4096L
#define WAL_BYTES (2 << 20)

static const char *path_of(const char *suffix)
{
    return arena_printf(&fixture.arena, "%s/state.db%s", fixture.folder, suffix);
}

void backend_settle(void)
{
    uv_run(&fixture.loop, UV_RUN_DEFAULT);
}

int backend_open(store_feed_fn *feed)
{
    return store_open_sqlite(&fixture.loop, path_of(""), feed, NULL, &fixture.store, &fixture.err);
}

static struct stat status_of(const char *suffix)
{
    struct stat status = {0};

    assert_int_equal(stat(path_of(suffix), &status), 0);
    return status;
}

static const char *padded_put(const char *key, int n_bytes)
{
    return arena_printf(&fixture.arena, "%s=\"%0*d\"", key, n_bytes, 0);
}

static void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in \"%.600s\"", part, text);
}

/* Another program's connection, which leaves what it writes in the WAL. */
static sqlite3 *visitor_open(void)
{
    sqlite3 *visitor = NULL;

    assert_int_equal(sqlite3_open(path_of(""), &visitor), SQLITE_OK);
    sqlite3_db_config(visitor, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return visitor;
}

static int row_append(void *context, int n_columns, char **values, char **names)
{
    (void)names;
    for (int i = 0; i < n_columns; i++)
        text_printf(context, "%s%c", values[i] ? values[i] : "", i + 1 < n_columns ? '|' : '\n');
    return 0;
}

static const char *visitor_query(sqlite3 *visitor, const char *sql)
{
    SCOPED_TEXT rows = {0};

    if (sqlite3_exec(visitor, sql, row_append, &rows, NULL) != SQLITE_OK)
        fail_msg("%s", sqlite3_errmsg(visitor));
    return arena_strdup(&fixture.arena, text_string(&rows));
}

static const char *sql_run(const char *sql)
{
    sqlite3 *visitor = visitor_open();
    const char *rows = visitor_query(visitor, sql);

    sqlite3_close(visitor);
    return rows;
}

static void its_files_are_private(void **state)
{
    mode_t previous = umask(0);

    (void)state;
    fixture_open();
    umask(previous);
    assert_int_equal(status_of("").st_mode & 0777, 0600);
    assert_int_equal(status_of("-wal").st_mode & 0777, 0600);
    assert_int_equal(status_of("-shm").st_mode & 0777, 0600);
    assert_int_equal(status_of("-revision").st_mode & 0777, 0600);
}

static void commits_that_wait_for_a_sync_share_the_next(void **state)
{
    (void)state;
    fixture_open();
    disk_n_syncs = 0;
    disk_hold();
    fixture_submit("a=1");
    disk_await_held();
    fixture_submit("a@1 a=2");
    fixture_submit("a@1 a=3");
    fixture_submit("a@2 b=4");
    uv_run(&fixture.loop, UV_RUN_NOWAIT);
    size_t heard_before_the_sync = fixture.trace.length;
    disk_release();

    assert_int_equal(heard_before_the_sync, 0);
    assert_string_equal(fixture_settle(),
                        "feed 1: a@1=1, ok, feed 2: a@2=2, ok, EAGAIN, feed 3: b@3=4, ok");
    assert_int_equal(disk_n_syncs, 2);
    assert_string_equal(fixture_commit("a@1 a=5"), "EAGAIN");
    assert_int_equal(disk_n_syncs, 2);
}

static void the_wal_keeps_its_size(void **state)
{
    (void)state;
    fixture_open();
    assert_int_equal(status_of("-wal").st_size, WAL_BYTES);
    assert_contains(fixture_commit(padded_put("a", 2 * WAL_BYTES)), ", ok");
    disk_n_syncs = 0;
    for (int i = 0; i < 600; i++)
        fixture_commit("b=1");
    assert_int_equal(status_of("-wal").st_size, WAL_BYTES);
    assert_in_range(disk_n_syncs, 600, 615);
}

static void a_reader_holds_up_no_commit(void **state)
{
    (void)state;
    fixture_open();
    fixture_commit("a=1");

    sqlite3 *visitor = visitor_open();
    assert_string_equal(visitor_query(visitor, "BEGIN; SELECT * FROM records"), "job|a|1|1\n");
    assert_contains(fixture_commit(padded_put("b", 2 * WAL_BYTES)), ", ok");
    assert_string_equal(fixture_commit("a=2 b="), "feed 3: a@3=2 b@3=, ok");
    assert_string_equal(fixture_open(), "feed 3: a@3=2");
    assert_string_equal(visitor_query(visitor, "END; SELECT * FROM records"), "job|a|3|2\n");
    sqlite3_close(visitor);
}

static void a_full_disk_fails_commits_until_there_is_room(void **state)
{
    struct rlimit room;

    (void)state;
    fixture_open();
    fixture_commit("a=1");
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &room), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, room.rlim_max}), 0);
    fixture_submit("a=2");
    fixture_submit(padded_put("b", WAL_BYTES));
    fixture_submit("");
    const char *trace = fixture_settle();
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &room), 0);

    assert_string_equal(trace, "ENOSPC, ENOSPC, ENOSPC");
    assert_contains(fixture.err.message, path_of(""));
    assert_string_equal(fixture_commit("a@1 b@0 a=3"), "feed 2: a@2=3, ok");
    assert_string_equal(fixture_open(), "feed 2: a@2=3");
}

static void commit_while_syncs_fail(void)
{
    fixture_commit("a=1");
    disk_sync_errno = EIO;
    const char *trace = fixture_commit("a=2 b=2");
    disk_sync_errno = 0;
    assert_string_equal(trace, "EIO");
}

static void a_failed_sync_fails_only_its_commit(void **state)
{
    (void)state;
    fixture_open();
    commit_while_syncs_fail();
    assert_string_equal(fixture_commit("a@1 b@0 a=3"), "feed 2: a@2=3, ok");
    assert_string_equal(fixture_open(), "feed 2: a@2=3");
}

static void a_failed_commit_does_not_return_after_a_crash(void **state)
{
    (void)state;
    fixture_crash_after(commit_while_syncs_fail);
    assert_string_equal(fixture_open(), "feed 1: a@1=1");
}

static void commit_until_its_sync(void)
{
    disk_hold();
    fixture_submit("a=2");
    disk_await_held();
}

static void a_crash_during_a_sync_beside_a_reader_leaves_feed_and_store_agreed(void **state)
{
    (void)state;
    fixture_open();
    fixture_commit("a=1");

    sqlite3 *visitor = visitor_open();
    assert_string_equal(visitor_query(visitor, "SELECT body FROM records"), "1\n");
    fixture_close();
    fixture_crash_after(commit_until_its_sync);
    assert_string_equal(fixture_open(), "feed 2: a@2=2, feed 1: a@1=1");
    assert_string_equal(fixture_commit("a@1 a=3"), "feed 2: a@2=3, ok");
    sqlite3_close(visitor);
}

static void file_write(const char *suffix, off_t offset, const char *text)
{
    int fd = open(path_of(suffix), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

    assert_int_equal(pwrite(fd, text, strlen(text), offset), strlen(text));
    close(fd);
}

static void a_creation_that_was_cut_short_is_done_again(void **state)
{
    (void)state;
    file_write("-new", 0, "SQLite for");
    assert_string_equal(fixture_open(), "feed 0:");
    assert_int_equal(access(path_of("-new"), F_OK), -1);
}

/* As a power loss or a full disk may leave it. */
static void a_watermark_that_lags_or_is_torn_refuses_nothing(void **state)
{
    static const char *const remains[] = {"", "99", "0000000000000000001\n",
                                          "9999999 and then some garbage"};

    (void)state;
    fixture_open();
    fixture_commit("a=1");
    fixture_commit("a=2");
    for (size_t i = 0; i < COUNT_OF(remains); i++) {
        fixture_close();
        assert_int_equal(truncate(path_of("-revision"), 0), 0);
        file_write("-revision", 0, remains[i]);
        assert_string_equal(fixture_open(), "feed 2: a@2=2");
    }
    fixture_close();
    assert_int_equal(unlink(path_of("")), 0);
    assert_int_equal(fixture_try_open(), -EBADMSG);
    assert_contains(fixture.err.message, "had reached revision 2");
    assert_int_equal(unlink(path_of("-revision")), 0);
    assert_string_equal(fixture_open(), "feed 0:");
}

/* The name and bytes of every file in the folder. */
static struct bytes folder_snapshot(void)
{
    SCOPED_TEXT all = {0};
    struct dirent **entries = NULL;
    int n_entries = scandir(fixture.folder, &entries, NULL, alphasort);

    for (int i = 0; i < n_entries; i++) {
        const char *path =
            arena_printf(&fixture.arena, "%s/%s", fixture.folder, entries[i]->d_name);
        int fd = open(path, O_RDONLY | O_CLOEXEC);
        char block[PAGE_BYTES];

        text_puts(&all, path);
        for (ssize_t length = 0; (length = read(fd, block, sizeof block)) > 0;)
            text_append(&all, block, (size_t)length);
        close(fd);
        free(entries[i]);
    }
    free(entries);
    return (struct bytes){arena_strndup(&fixture.arena, all.data, all.length), all.length};
}

/* Harm done to a database whose last pages hold one long record. */
static struct harm {
    const char *name;
    const char *complaint;
    const char *sql;
    off_t garbage_at; /* From the end if negative. */
    off_t length; /* Likewise. */
    bool is_emptied;
    bool is_deleted;
} harms[] = {
    {"garbage in the header", "damaged", .garbage_at = 1},
    {"a corrupt page", "damaged", .garbage_at = PAGE_BYTES},
    {"garbage within a body", "damaged", .garbage_at = -2 * PAGE_BYTES + 100},
    {"a file cut to a few bytes", "damaged", .length = 50},
    {"a file without its last page", "damaged", .length = -PAGE_BYTES},
    {"a file cut within its last page", "damaged", .length = -PAGE_BYTES + 10},
    {"an empty file", "damaged", .is_emptied = true},
    {"an empty file with a WAL", "damaged", "UPDATE head SET revision = 9", .is_emptied = true},
    {"a WAL alone", "damaged", "UPDATE head SET revision = 9", .is_deleted = true},
    {"a corrupt page beside a WAL", "damaged", "UPDATE head SET revision = 9",
     .garbage_at = PAGE_BYTES},
    {"a missing file", "revision 1, and is missing", .is_deleted = true},
    {"an older copy", "revision 1, and is at 0",
     .sql = "DELETE FROM records; UPDATE head SET revision = 0"},
    {"a missing table", "damaged", .sql = "DROP TABLE head"},
    {"a revision that went back", "damaged", .sql = "UPDATE head SET revision = 0"},
    {"another program's database", "not a jobfs database", .sql = "PRAGMA application_id = 0"},
    {"a newer format in the WAL", "format 99, newer", .sql = "PRAGMA user_version = 99"},
    {"a newer format", "format 99, newer",
     .sql = "PRAGMA user_version = 99; PRAGMA wal_checkpoint(TRUNCATE)"},
};

static void harm_do(const struct harm *harm)
{
    off_t size = status_of("").st_size;

    if (harm->sql)
        sql_run(harm->sql);
    if (harm->garbage_at != 0)
        file_write("", (size + harm->garbage_at) % size, "\x01\"garbage\x02");
    if (harm->length != 0 || harm->is_emptied)
        assert_int_equal(truncate(path_of(""), (size + harm->length) % size), 0);
    if (harm->is_deleted)
        assert_int_equal(unlink(path_of("")), 0);
}

static void harm_is_refused_and_left_alone(void **state)
{
    const struct harm *harm = *state;

    fixture_open();
    fixture_commit(padded_put("a", 5 * PAGE_BYTES));
    fixture_close();
    harm_do(harm);

    struct bytes before = folder_snapshot();
    assert_true(fixture_try_open() < 0);
    assert_string_equal(fixture_settle(), "");
    assert_contains(fixture.err.message, path_of(""));
    assert_contains(fixture.err.message, harm->complaint);
    assert_true(bytes_equal(folder_snapshot(), before));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(its_files_are_private),
        STORE_TEST(commits_that_wait_for_a_sync_share_the_next),
        STORE_TEST(the_wal_keeps_its_size),
        STORE_TEST(a_reader_holds_up_no_commit),
        STORE_TEST(a_full_disk_fails_commits_until_there_is_room),
        STORE_TEST(a_failed_sync_fails_only_its_commit),
        STORE_TEST(a_failed_commit_does_not_return_after_a_crash),
        STORE_TEST(a_crash_during_a_sync_beside_a_reader_leaves_feed_and_store_agreed),
        STORE_TEST(a_creation_that_was_cut_short_is_done_again),
        STORE_TEST(a_watermark_that_lags_or_is_torn_refuses_nothing),
    };
    struct CMUnitTest rows[COUNT_OF(harms)];

    for (size_t i = 0; i < COUNT_OF(rows); i++)
        rows[i] = (struct CMUnitTest){harms[i].name, harm_is_refused_and_left_alone, fixture_setup,
                                      fixture_teardown, &harms[i]};
    return contract_run() + cmocka_run_group_tests(tests, NULL, NULL) +
           cmocka_run_group_tests(rows, NULL, NULL);
}
