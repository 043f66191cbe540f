/* tests/unit/store/contract.c: the promises of store.h, which hold for every back end. */
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "tests/unit/store/fixture.h"
#include "tests/unit/unit.h"

#define CRASH_ROUNDS 25
#define CRASH_WRITERS 4

static struct scenario {
    const char *name;
    const char *transactions[5]; /* Submitted at once. */
    const char *trace;
    const char *reopened;
} scenarios[] = {
    {"a new store is empty", {NULL}, "", "feed 0:"},
    {"a commit is fed, then answered", {"a=1"}, "feed 1: a@1=1, ok", "feed 1: a@1=1"},
    {"records load by rising revision",
     {"a=1", "b=2", "a=3"},
     "feed 1: a@1=1, ok, feed 2: b@2=2, ok, feed 3: a@3=3, ok",
     "feed 3: b@2=2 a@3=3"},
    {"kinds keep their keys apart",
     {"a=1", "node/a@0 node/a=2", "a="},
     "feed 1: a@1=1, ok, feed 2: node/a@2=2, ok, feed 3: a@3=, ok",
     "feed 3: node/a@2=2"},
    {"deleting the newest record keeps the revision",
     {"a=1", "a="},
     "feed 1: a@1=1, ok, feed 2: a@2=, ok",
     "feed 2:"},
    {"deleting what is absent is no error", {"a="}, "feed 1: a@1=, ok", "feed 1:"},
    {"a commit without records takes a revision", {""}, "feed 1:, ok", "feed 1:"},
    {"of two creators exactly one wins",
     {"a@0 a=1", "a@0 a=2"},
     "feed 1: a@1=1, ok, EAGAIN",
     "feed 1: a@1=1"},
    {"a refusal spares its neighbours and takes no revision",
     {"a=1", "a@7 b=2", "a@1 c=3"},
     "feed 1: a@1=1, ok, EAGAIN, feed 2: c@2=3, ok",
     "feed 2: a@1=1 c@2=3"},
    {"one broken guard among several refuses everything",
     {"a=1", "a@1 b@1 a= c=3"},
     "feed 1: a@1=1, ok, EAGAIN",
     "feed 1: a@1=1"},
    {"a deleted record is absent to guards",
     {"a=1", "a=", "a@1 a=2", "a@0 a=3"},
     "feed 1: a@1=1, ok, feed 2: a@2=, ok, EAGAIN, feed 3: a@3=3, ok",
     "feed 3: a@3=3"},
    {"bodies and keys keep their bytes",
     {"'\xc3\xa9;={\"b\":1.50,\"a\":\"\\u0000\xe2\x82\xac\"}"},
     "feed 1: '\xc3\xa9;@1={\"b\":1.50,\"a\":\"\\u0000\xe2\x82\xac\"}, ok",
     "feed 1: '\xc3\xa9;@1={\"b\":1.50,\"a\":\"\\u0000\xe2\x82\xac\"}"},
};

static void scenario_run(void **state)
{
    const struct scenario *scenario = *state;

    fixture_open();
    for (const char *const *words = scenario->transactions; *words; words++)
        fixture_submit(*words);
    assert_int_equal(fixture.trace.length, 0);
    assert_string_equal(fixture_settle(), scenario->trace);
    assert_string_equal(fixture_open(), scenario->reopened);
}

static void revisions_go_on_after_a_restart(void **state)
{
    (void)state;
    fixture_open();
    fixture_commit("a=1");
    fixture_commit("b=1");
    fixture_commit("b=");
    fixture_open();
    assert_string_equal(fixture_commit("a@1 b=2"), "feed 4: b@4=2, ok");
}

static void a_large_body_comes_back_whole(void **state)
{
    (void)state;
    const char *body = arena_printf(&fixture.arena, "\"%0*d\"", 1 << 20, 7);

    fixture_open();
    fixture_commit(arena_printf(&fixture.arena, "a=%s", body));
    assert_true(strcmp(fixture_open(), arena_printf(&fixture.arena, "feed 1: a@1=%s", body)) == 0);
}

static void done_close(void *context, const struct error *err)
{
    (void)context;
    assert_null(err);
    store_close(fixture.store);
    fixture.store = NULL;
}

static void done_commit_again(void *context, const struct error *err)
{
    assert_null(err);
    store_commit(fixture.store, transaction_parse("a@1 a=2"), done_close, context);
}

static void an_answer_may_commit_or_close(void **state)
{
    (void)state;
    fixture_open();
    store_commit(fixture.store, transaction_parse("a=1"), done_commit_again, NULL);
    assert_string_equal(fixture_settle(), "feed 1: a@1=1, feed 2: a@2=2");
    assert_null(fixture.store);
}

static size_t inheritable_count(void)
{
    size_t count = 0;

    for (int fd = 0; fd < 256; fd++)
        count += fcntl(fd, F_GETFD) == 0;
    return count;
}

static void no_descriptor_reaches_a_child(void **state)
{
    size_t before = inheritable_count();

    (void)state;
    fixture_open();
    fixture_commit("a=1");
    assert_int_equal(inheritable_count(), before);
}

/* Shared with the child that is killed. Commit N puts N under two keys. */
static struct progress {
    int64_t submitted;
    int64_t acknowledged;
    long lifetime_ns;
} * progress;

static void pair_submit(void);

static void done_acknowledge(void *context, const struct error *err)
{
    (void)context;
    assert_null(err);
    progress->acknowledged = fixture.revision;
    pair_submit();
}

static void pair_submit(void)
{
    int64_t n = ++progress->submitted;
    const char *words = arena_printf(&fixture.arena, "a=%" PRId64 " b=%" PRId64, n, n);

    store_commit(fixture.store, transaction_parse(words), done_acknowledge, NULL);
}

static void commit_until_killed(void)
{
    struct sigevent death = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    struct itimerspec lifetime = {.it_value.tv_nsec = progress->lifetime_ns};
    timer_t timer = NULL;

    for (int i = 0; i < CRASH_WRITERS; i++)
        pair_submit();
    while (progress->acknowledged == 0)
        uv_run(&fixture.loop, UV_RUN_ONCE);
    assert_int_equal(timer_create(CLOCK_MONOTONIC, &death, &timer), 0);
    assert_int_equal(timer_settime(timer, 0, &lifetime, NULL), 0);
    uv_run(&fixture.loop, UV_RUN_DEFAULT);
}

static void a_kill_loses_no_answered_commit_and_splits_none(void **state)
{
    (void)state;
    progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(progress, MAP_FAILED);

    for (long round = 1; round <= CRASH_ROUNDS; round++) {
        *progress = (struct progress){fixture.revision, 0, round * round * 97000};
        fixture_crash_after(commit_until_killed);

        const char *trace = fixture_open();
        long long n = fixture.revision;
        assert_in_range(n, progress->acknowledged, progress->submitted);
        assert_string_equal(
            trace,
            arena_printf(&fixture.arena, "feed %lld: a@%lld=%lld b@%lld=%lld", n, n, n, n, n));
    }
    munmap(progress, sizeof *progress);
}

int contract_run(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(revisions_go_on_after_a_restart),
        STORE_TEST(a_large_body_comes_back_whole),
        STORE_TEST(an_answer_may_commit_or_close),
        STORE_TEST(no_descriptor_reaches_a_child),
        STORE_TEST(a_kill_loses_no_answered_commit_and_splits_none),
    };
    struct CMUnitTest rows[COUNT_OF(scenarios)];

    for (size_t i = 0; i < COUNT_OF(rows); i++)
        rows[i] = (struct CMUnitTest){scenarios[i].name, scenario_run, fixture_setup,
                                      fixture_teardown, &scenarios[i]};
    return cmocka_run_group_tests(rows, NULL, NULL) + cmocka_run_group_tests(tests, NULL, NULL);
}
