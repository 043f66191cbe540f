/* tests/unit/store/etcd/lease_test.c: how long leased records last, and what they cost. */
#include <unistd.h>

#include "tests/unit/store/etcd/owners.h"
#include "tests/unit/store/etcd/relay.h"

static void leased_records_go_together_a_while_after_their_owner(void **state)
{
    (void)state;
    owner_use(&bob, relay_start());
    owner_open(&bob);
    owner_commit(&bob, "bob~1");
    owner_open(&alice);
    owner_commit(&alice, "a~1 b~2 c=3");
    owner_expect(&bob, "[a~1 b~2 c=3]");
    owner_close(&alice);

    uint64_t closed_ms = clock_ms();
    struct relay before = relay;
    owner_expect(&bob, "[a~ b~]");
    assert_true(clock_ms() - closed_ms > STORE_LEASE_MS / 2);

    /* Meanwhile the other has outlived its first term, on renewals alone. */
    assert_in_range(relay.n_renewals - before.n_renewals, 1, (clock_ms() - closed_ms) / 1000);
    assert_int_equal(relay.n_requests - before.n_requests, relay.n_renewals - before.n_renewals);
    assert_string_equal(owner_open(&alice), "[bob~1 c=3]");
}

static void a_store_whose_lease_is_revoked_takes_another(void **state)
{
    (void)state;
    owner_open(&alice);
    owner_commit(&alice, "a~1");
    etcdctl("lease revoke %s",
            etcdctl("get --prefix --keys-only %swriters/ | sed 's,.*/,,'", alice.config.prefix));
    assert_string_equal(owner_commit(&alice, "a@0 a~2"), "[a~] [a~2] ok");
}

/* To the store, a loop that does not run is a process that is stopped. */
static void an_owner_that_was_stopped_past_its_lease_recovers(void **state)
{
    (void)state;
    owner_open(&alice);
    owner_commit(&alice, "a~1");
    while (*etcdctl("get %srecords/job/a", alice.config.prefix))
        usleep(500000);
    etcdctl("put %srecords/job/b 1", alice.config.prefix);
    assert_string_equal(owner_commit(&alice, "a@0 a~2"), "[a~] [b=1] [a~2] ok");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        OWNERS_TEST(leased_records_go_together_a_while_after_their_owner),
        OWNERS_TEST(a_store_whose_lease_is_revoked_takes_another),
        OWNERS_TEST(an_owner_that_was_stopped_past_its_lease_recovers),
    };

    members_prepare(1, "http");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
