/* tests/unit/store/etcd/sharing_test.c: several stores, large changes, and prefixes that are not
 * ours. */
#include <inttypes.h>

#include "tests/unit/store/etcd/owners.h"

static const char *keys_under(const char *folder)
{
    return etcdctl("get --prefix --keys-only %s%s | grep -c . || true", alice.config.prefix,
                   folder);
}

static void each_commit_reaches_the_other_store_in_one_call(void **state)
{
    (void)state;
    owner_open(&alice);
    owner_open(&bob);
    owner_submit(&alice, "web:1.a=1 b/c=2");
    owner_submit(&alice, "");
    owner_submit(&alice, "b/c@0 d=1");
    owner_commit(&alice, "b/c= absent=");
    owner_expect(&bob, "[web:1.a=1 b/c=2] [b/c=]");
    assert_int_equal(bob.revision, alice.revision);
    assert_string_equal(etcdctl("get --print-value-only %srecords/job/web:1.a", bob.config.prefix),
                        "1");
}

static void a_refusal_follows_the_commit_that_caused_it(void **state)
{
    (void)state;
    owner_open(&alice);
    owner_open(&bob);
    for (int i = 0; i < 20; i++) {
        owner_submit(&alice, arena_printf(&scratch, "k%d@0 k%d=alice", i, i));
        owner_submit(&bob, arena_printf(&scratch, "k%d@0 k%d=bob", i, i));
        AWAIT(alice.n_outstanding + bob.n_outstanding == 0);

        bool alice_won = strstr(text_string(&alice.trace), "ok") != NULL;
        const char *fed = arena_printf(&scratch, "[k%d=%s]", i, alice_won ? "alice" : "bob");
        owner_expect(alice_won ? &alice : &bob, arena_printf(&scratch, "%s ok", fed));
        owner_expect(alice_won ? &bob : &alice, arena_printf(&scratch, "%s EAGAIN", fed));
    }
}

static bool alice_keeps_writing(void)
{
    while (alice.n_outstanding < 2)
        owner_submit(&alice, "a=alice");
    return true;
}

/* Bob is so far off that Alice, left to herself, commits while each of his is on its way. */
static void a_writer_that_keeps_losing_gets_a_turn(void **state)
{
    const uint64_t distance_ms = 60;

    (void)state;
    owner_open(&alice);
    owner_open(&bob);
    for (int n_losses = 0; !strstr(text_string(&bob.trace), "[a=bob]"); n_losses++) {
        const char *words = arena_printf(&scratch, "!a@%" PRId64 " a=bob", bob.revision);
        uint64_t arrives_at_ms = clock_ms() + distance_ms;

        assert_in_range(n_losses, 0, 40);
        AWAIT(alice_keeps_writing() && clock_ms() >= arrives_at_ms);
        owner_submit(&bob, words);
        AWAIT(alice_keeps_writing() && bob.n_outstanding == 0);
    }

    /* One that asks and then has nothing more to commit holds nobody up for good. */
    assert_contains(owner_commit(&bob, "!a@0 a=bob"), "EAGAIN");
    AWAIT(alice.n_outstanding == 0);
    owner_trace(&alice);
    assert_string_equal(owner_commit(&alice, "b=1"), "[b=1] ok");
}

static void two_prefixes_do_not_meet(void **state)
{
    (void)state;
    alice.config.prefix = "/fleet/";
    bob.config.prefix = "/fleet0/"; /* Just where the range of the first ends. */
    owner_open(&alice);
    owner_open(&bob);
    assert_string_equal(owner_commit(&alice, "a@0 a=1"), "[a=1] ok");
    assert_string_equal(owner_commit(&bob, "a@0 a=2"), "[a=2] ok");
    assert_string_equal(owner_commit(&alice, ""), "[] ok");
    assert_string_equal(owner_open(&alice), "[a=1]");
}

static void a_cluster_within_the_prefix_does_not_lock_out_the_outer_one(void **state)
{
    (void)state;
    alice.config.prefix = "/outer/";
    bob.config.prefix = "/outer/staging/";
    owner_open(&alice);
    owner_commit(&alice, "a=1");
    owner_open(&bob);
    owner_commit(&bob, "b=2");
    assert_string_equal(owner_open(&alice), "[a=1]");
}

/* `n` words such as "k0007=BODY", in the order that a load gives them. */
static const char *words_of(int n, const char *ending)
{
    SCOPED_TEXT words = {0};

    for (int i = 0; i < n; i++)
        text_printf(&words, "%sk%04d%s", i ? " " : "", i, ending);
    return arena_strdup(&scratch, words.data);
}

static void the_largest_transaction_is_atomic(void **state)
{
    const char *body = body_of_length(2000, 1); /* Together, more than one request takes. */
    const char *records = words_of(STORE_RECORDS_MAX, arena_printf(&scratch, "=%s", body));
    const char *words = arena_printf(&scratch, "%s %s", words_of(STORE_GUARDS_MAX, "@0"), records);
    const char *fed =
        arena_printf(&scratch, "[%s]",
                     words_of(STORE_RECORDS_MAX, arena_printf(&scratch, "=%s", body_shown(body))));

    (void)state;
    owner_open(&alice);
    assert_string_equal(owner_commit(&alice, words), arena_printf(&scratch, "%s ok", fed));
    assert_string_equal(owner_open(&bob), fed); /* In several pages. */
    assert_contains(owner_commit(&alice, words_of(STORE_RECORDS_MAX, "=")), "k1023=] ok");
    AWAIT(string_equal(keys_under("pieces/"), "0"));
}

static void every_count_of_records_fits_beside_all_guards(void **state)
{
    static const int counts[] = {STORE_GUARDS_MAX, STORE_GUARDS_MAX + 1, 120, 121, 129};

    (void)state;
    owner_open(&alice);
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        const char *records = words_of(counts[i], "=1");

        assert_string_equal(
            owner_commit(&alice, arena_printf(&scratch, "%s %s", words_of(STORE_GUARDS_MAX, "x@0"),
                                              records)),
            arena_printf(&scratch, "[%s] ok", records));
    }
    assert_string_equal(keys_under("records/"), "129");
}

static void more_than_that_is_refused(void **state)
{
    (void)state;
    owner_open(&alice);
    assert_string_equal(owner_commit(&alice, words_of(STORE_RECORDS_MAX + 1, "=1")), "EFBIG");
    assert_string_equal(owner_commit(&alice, words_of(STORE_GUARDS_MAX + 1, "@0")), "EFBIG");
    assert_string_equal(owner_commit(&alice, arena_printf(&scratch, "a=%0*d", 33 << 20, 0)),
                        "EFBIG");
    assert_contains(alice.err.message, "at most 32 MiB");
}

static void a_large_body_travels_in_pieces_that_go_with_it(void **state)
{
    const char *body = body_of_length((3 << 20) + 1, 2);
    const char *fed = arena_printf(&scratch, "[a=%s b=@b]", body_shown(body));

    (void)state;
    owner_open(&alice);
    owner_open(&bob);
    assert_contains(owner_commit(&alice, arena_printf(&scratch, "a=%s b=@b", body)), fed);
    owner_expect(&bob, fed);
    assert_string_equal(owner_open(&bob), fed);
    assert_string_equal(keys_under("pieces/"), "14");

    assert_string_equal(owner_commit(&bob, "a=1"), "[a=1] ok");
    assert_string_equal(owner_commit(&bob, "a@0 c=@refused"), "EAGAIN");
    AWAIT(string_equal(keys_under("pieces/"), "1"));
    assert_string_equal(owner_open(&alice), "[b=@b a=1]");
}

static void pieces_are_collected_only_once_their_writer_is_gone(void **state)
{
    const char *prefix = alice.config.prefix;

    (void)state;
    owner_open(&alice);
    owner_commit(&alice, "");
    etcdctl("put %swriters/00000000000000aa '0000000000000006 +'", prefix);
    etcdctl("put %spieces/00000000000000aa-7-0/00000000 half", prefix);
    owner_commit(&alice, "");
    owner_commit(&alice, "");
    assert_string_equal(keys_under("pieces/"), "1");
    etcdctl("del %swriters/00000000000000aa", prefix);
    owner_commit(&alice, "");
    AWAIT(string_equal(keys_under("pieces/"), "0"));
}

static void what_cannot_be_used_is_refused_and_left_alone(void **state)
{
    static const struct {
        const char *format;
        const char *other;
        const char *message;
    } rows[] = {
        {NULL, "registry/pods x", "holds a key that is not jobfs's, registry/pods"},
        {NULL, "records/job/a 1", "holds a key that is not jobfs's, records/job/a"},
        {"yaml", NULL, "holds a key that is not jobfs's, format"},
        {"jobfs 2 ab", "novelty x", "has format 2, from a newer jobfs; this one reads up to 1"},
        {"jobfs 1 ab", "records/job/a '@aa-1-0 5'", "has a damaged record, job/a"},
        {"jobfs 1 ab", "records/job/a 1", "cannot be used: it makes no sense"},
    };

    (void)state;
    alice.complaint = "it makes no sense";
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const char *prefix = alice.config.prefix = arena_printf(&scratch, "/foreign%zu/", i);

        if (rows[i].format)
            etcdctl("put %sformat '%s'", prefix, rows[i].format);
        if (rows[i].other)
            etcdctl("put %s%s", prefix, rows[i].other);
        assert_true(owner_try_open(&alice) < 0);
        assert_string_equal(alice.err.message,
                            arena_printf(&scratch, "the prefix %s in etcd at %s %s", prefix,
                                         members.each[0].url, rows[i].message));
        assert_string_equal(keys_under(""), rows[i].format && rows[i].other ? "2" : "1");
    }
}

static void a_reader_writes_nothing(void **state)
{
    (void)state;
    bob.config.only_reads = true;
    assert_string_equal(owner_open(&bob), "[]");
    assert_string_equal(owner_commit(&bob, "a=1"), "EROFS");
    assert_string_equal(keys_under(""), "0");
    owner_open(&alice);
    owner_commit(&alice, "a=1");
    assert_string_equal(owner_trace(&bob), "");
    assert_string_equal(owner_open(&bob), "[a=1]");
    assert_string_equal(keys_under("writers/"), "1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        OWNERS_TEST(each_commit_reaches_the_other_store_in_one_call),
        OWNERS_TEST(a_refusal_follows_the_commit_that_caused_it),
        OWNERS_TEST(a_writer_that_keeps_losing_gets_a_turn),
        OWNERS_TEST(two_prefixes_do_not_meet),
        OWNERS_TEST(a_cluster_within_the_prefix_does_not_lock_out_the_outer_one),
        OWNERS_TEST(the_largest_transaction_is_atomic),
        OWNERS_TEST(every_count_of_records_fits_beside_all_guards),
        OWNERS_TEST(more_than_that_is_refused),
        OWNERS_TEST(a_large_body_travels_in_pieces_that_go_with_it),
        OWNERS_TEST(pieces_are_collected_only_once_their_writer_is_gone),
        OWNERS_TEST(what_cannot_be_used_is_refused_and_left_alone),
        OWNERS_TEST(a_reader_writes_nothing),
    };

    members_prepare(1, "http");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
