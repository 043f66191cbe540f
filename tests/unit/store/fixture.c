#include "tests/unit/store/fixture.h"

#include <ftw.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/unit.h"

struct fixture fixture;

static void trace_start_entry(void)
{
    if (fixture.trace.length > 0)
        text_puts(&fixture.trace, ", ");
}

static const char *feed_trace(void *context, int64_t revision, const struct store_record *records,
                              size_t n_records)
{
    (void)context;
    fixture.revision = revision;
    trace_start_entry();
    text_printf(&fixture.trace, "feed %" PRId64 ":", revision);
    for (const struct store_record *record = records; record < records + n_records; record++) {
        text_puts(&fixture.trace, " ");
        if (strcmp(record->kind, "job") != 0)
            text_printf(&fixture.trace, "%s/", record->kind);
        text_printf(&fixture.trace, "%s@%" PRId64 "=%s", record->key, record->revision,
                    record->body ? record->body : "");
    }
    return NULL;
}

static void done_trace(void *context, const struct error *err)
{
    (void)context;
    if (err)
        fixture.err = *err;
    trace_start_entry();
    text_puts(&fixture.trace, err ? strerrorname_np(err->code) : "ok");
}

int fixture_setup(void **state)
{
    const char *parent = getenv("TMPDIR");

    (void)state;
    fixture = (struct fixture){0};
    /* The name holds what a URI or a format string would take amiss. */
    fixture.folder =
        mkdtemp(arena_printf(&fixture.arena, "%s/store %%41?#.XXXXXX", parent ? parent : "/tmp"));
    return fixture.folder ? uv_loop_init(&fixture.loop) : -1;
}

static int entry_remove(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

int fixture_teardown(void **state)
{
    (void)state;
    fixture_close();

    int rc = nftw(fixture.folder, entry_remove, 4, FTW_DEPTH | FTW_PHYS);
    text_release(&fixture.trace);
    arena_release(&fixture.arena);
    return rc < 0 ? rc : uv_loop_close(&fixture.loop);
}

int fixture_try_open(void)
{
    return backend_open(feed_trace);
}

void fixture_close(void)
{
    fixture_settle();
    if (fixture.store)
        store_close(fixture.store);
    fixture.store = NULL;
    uv_run(&fixture.loop, UV_RUN_DEFAULT);
}

const char *fixture_open(void)
{
    fixture_close();
    if (fixture_try_open() < 0)
        fail_msg("%s", fixture.err.message);
    return fixture_settle();
}

struct store_transaction transaction_parse(const char *words)
{
    struct store_guard *guards = NULL;
    struct store_record *records = NULL;
    size_t n_guards = 0;
    size_t n_records = 0;
    char *rest = arena_strdup(&fixture.arena, words);

    for (char *word = strtok_r(rest, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        size_t length = strcspn(word, "=@");
        char *key = arena_strndup(&fixture.arena, word, length);
        const char *kind = strchr(key, '/') ? strsep(&key, "/") : "job";
        const char *value = word + length + 1;

        if (word[length] == '@')
            *ARENA_PUSH(&fixture.arena, guards, n_guards) =
                (struct store_guard){kind, key, strtoll(value, NULL, 10)};
        else
            *ARENA_PUSH(&fixture.arena, records, n_records) =
                (struct store_record){.kind = kind, .key = key, .body = *value ? value : NULL};
    }
    return (struct store_transaction){guards, n_guards, records, n_records, false};
}

void fixture_submit(const char *words)
{
    store_commit(fixture.store, transaction_parse(words), done_trace, NULL);
}

const char *fixture_settle(void)
{
    backend_settle();

    const char *trace = arena_strdup(&fixture.arena, text_string(&fixture.trace));
    text_resize(&fixture.trace, 0);
    return trace;
}

const char *fixture_commit(const char *words)
{
    fixture_submit(words);
    return fixture_settle();
}

void fixture_crash_after(void (*work)(void))
{
    int status = 0;

    fixture_close();
    pid_t child = fork();
    if (child == 0) {
        /* A failed assertion must end the child, not go on to the next test. */
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        assert_int_equal(uv_loop_fork(&fixture.loop), 0);
        fixture_open();
        work();
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}
