/* tests/unit/store/etcd/failover_test.c: three members with the default timing, that fail. */
#include <signal.h>

#include "tests/unit/store/etcd/owners.h"

static void open_at_leader(size_t leader)
{
    for (size_t i = 0; i < members.count; i++)
        alice.endpoints[i] = bob.endpoints[i] = members.each[(leader + i) % members.count].url;
    owner_open(&alice);
    owner_open(&bob);
    owner_commit(&alice, "alive~1");
    owner_expect(&bob, "[alive~1]");
}

/* An election can go to a second round, and then outlasts the store's patience. */
static void commit_through_election(void)
{
    const char *trace = owner_commit(&alice, "a@0 a=1");

    if (alice.n_faults == 0) {
        assert_string_equal(trace, "[a=1] ok");
    } else {
        print_message("a long election: %s\n", trace);
        AWAIT(!alice.fault.code);
        owner_commit(&alice, "a@0 a=1");
    }
    AWAIT(strstr(text_string(&bob.trace), "[a=1]"));
    assert_string_equal(
        etcdctl("get %srecords/job/a -w json | jq .kvs[0].version", bob.config.prefix), "1");
}

static void a_commit_and_a_watch_outlive_the_leader(void **state)
{
    size_t leader = members_leader();

    (void)state;
    open_at_leader(leader);
    member_kill(leader);
    commit_through_election();
    assert_string_equal(owner_open(&bob), "[alive~1 a=1]");
}

static void they_outlive_a_leader_that_hangs(void **state)
{
    size_t leader = members_leader();
    pid_t pid = members.each[leader].pid;

    (void)state;
    open_at_leader(leader);
    kill(pid, SIGSTOP);
    members.each[leader].pid = 0; /* So that etcdctl asks another. */
    commit_through_election();
    members.each[leader].pid = pid;
    assert_string_equal(owner_open(&bob), "[alive~1 a=1]");
    member_kill(leader);
}

static void without_a_quorum_nothing_is_written_until_it_returns(void **state)
{
    (void)state;
    owner_open(&alice);
    owner_commit(&alice, "a=1");
    member_kill(1);
    member_kill(2);
    AWAIT(strstr(alice.fault.message, "no leader"));
    assert_string_equal(
        alice.fault.message,
        arena_printf(&scratch,
                     "etcd is out of reach (%s: it has no leader, so no quorum; %s, %s: "
                     "connection refused)",
                     members.each[0].url, members.each[1].url, members.each[2].url));
    assert_string_equal(owner_commit(&alice, "b=1"), "out EROFS");

    /* The cause lasts, and so does its message, for as long as another store takes to give up. */
    size_t n_faults = alice.n_faults;
    assert_int_equal(owner_try_open(&bob), -EROFS);
    assert_string_equal(bob.err.message, alice.fault.message);
    assert_int_equal(alice.n_faults, n_faults);

    members_start();
    owner_expect(&alice, "in");
    assert_string_equal(owner_commit(&alice, "b@0 b=2"), "[b=2] ok");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        OWNERS_TEST(a_commit_and_a_watch_outlive_the_leader),
        OWNERS_TEST(they_outlive_a_leader_that_hangs),
        OWNERS_TEST(without_a_quorum_nothing_is_written_until_it_returns),
    };

    members_prepare(3, "http");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
