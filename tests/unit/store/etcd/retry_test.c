/* tests/unit/store/etcd/retry_test.c: requests and answers that are lost or late. */
#include "tests/unit/store/etcd/owners.h"
#include "tests/unit/store/etcd/relay.h"

static void open_through_relay(void)
{
    owner_use(&alice, relay_start());
    owner_open(&alice);
    owner_open(&bob);
    owner_commit(&alice, "");
}

static void commits_share_their_connections(void **state)
{
    (void)state;
    open_through_relay();

    struct relay before = relay;
    for (int i = 0; i < 50; i++)
        assert_string_equal(owner_commit(&alice, "a=1"), "[a=1] ok");
    assert_in_range(relay.n_connections - before.n_connections, 0, 8);
    assert_in_range(relay.n_requests - before.n_requests, 50, 70);
}

static void a_commit_whose_answer_is_lost_is_made_once(void **state)
{
    (void)state;
    open_through_relay();
    relay.mishap = MISHAP_ANSWER_LOST;
    assert_string_equal(owner_commit(&alice, "a@0 a=1"), "[a=1] ok");
    owner_commit(&alice, "");
    relay.mishap = MISHAP_ANSWER_LOST;
    assert_string_equal(owner_commit(&alice, "a@0 a=2"), "EAGAIN");
    assert_string_equal(owner_commit(&bob, ""), "[a=1] [] ok");
}

static void a_request_that_arrives_late_does_nothing(void **state)
{
    (void)state;
    open_through_relay();
    relay.mishap = MISHAP_HELD;
    assert_string_equal(owner_commit(&alice, "a=1"), "[a=1] ok");
    assert_string_equal(owner_commit(&alice, "a=2"), "[a=2] ok");
    relay_deliver_held();
    assert_string_equal(owner_commit(&bob, ""), "[a=1] [a=2] [] ok");
}

static void a_watch_that_falls_silent_is_replaced(void **state)
{
    (void)state;
    open_through_relay();
    relay.mutes_watches = true;
    owner_submit(&alice, "a=1");
    owner_expect(&bob, "[a=1]");
    owner_commit(&bob, "b=1");
    relay.mutes_watches = false;
    owner_expect(&alice, "[a=1] ok [b=1]");
}

static void a_commit_in_doubt_is_fed_before_touch_returns(void **state)
{
    (void)state;
    open_through_relay();
    relay.mishap = MISHAP_ANSWER_LOST;
    relay.cuts_after_mishap = true;
    owner_submit(&alice, "a=1");
    owner_expect(&bob, "[a=1]");
    relay_cut();
    assert_string_equal(owner_commit(&alice, "b=1"), "out ETIMEDOUT EROFS");

    uint64_t asked_ms = clock_ms();
    assert_string_equal(owner_commit(&alice, "c=1"), "EROFS");
    assert_true(clock_ms() - asked_ms < STORE_ANSWER_MS / 2);
    assert_string_equal(alice.err.message, alice.fault.message);
    assert_contains(alice.fault.message, relay.url);
    relay.is_cut = false;
    owner_expect(&alice, "[a=1] in");
    assert_string_equal(owner_commit(&alice, "d=1"), "[d=1] ok");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        OWNERS_TEST(commits_share_their_connections),
        OWNERS_TEST(a_commit_whose_answer_is_lost_is_made_once),
        OWNERS_TEST(a_request_that_arrives_late_does_nothing),
        OWNERS_TEST(a_watch_that_falls_silent_is_replaced),
        OWNERS_TEST(a_commit_in_doubt_is_fed_before_touch_returns),
    };

    members_prepare(1, "http");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
