/* tests/unit/store/etcd/quota_test.c: an etcd with little room. */
#include <stdlib.h>

#include "tests/unit/store/etcd/owners.h"

#define MIB (1 << 20)

static void etcd_renew(int quota_bytes, const char *flags)
{
    members_wipe();
    members.flags =
        arena_printf(&members.arena, "--quota-backend-bytes %d --backend-batch-interval 5ms %s",
                     quota_bytes, flags);
    members_start();
}

static long database_bytes(void)
{
    return strtol(etcdctl("endpoint status -w json | jq .[0].Status.dbSize"), NULL, 10);
}

static bool is_compacted(long long revision)
{
    return strstr(etcdctl("get none --rev %lld || true", revision), "has been compacted") != NULL;
}

static void churn_does_not_grow_the_database(void **state)
{
    const char *words = arena_printf(&scratch, "a~%s b=%s", body_of_length(MIB / 5, 1),
                                     body_of_length(MIB * 3 / 10, 2));
    long halfway_bytes = 0;

    (void)state;
    etcd_renew(20 * MIB, "");
    owner_open(&alice);
    for (int i = 1; i <= 56; i++) {
        assert_contains(owner_commit(&alice, words), "] ok");
        if (i == 28)
            halfway_bytes = database_bytes();
    }
    assert_in_range(database_bytes(), 4 * MIB, halfway_bytes + 3L * MIB);
    assert_false(is_compacted(alice.revision - 10));
}

static void revisions_are_compacted_too_across_restarts(void **state)
{
    (void)state;
    etcd_renew(100 * MIB, "");
    owner_open(&alice);
    owner_commit(&alice, "a=1");
    owner_close(&alice);
    etcdctl("put %shistory ''", alice.config.prefix);

    long long mark = etcd_revision();
    /* Many requests at once make revisions far faster than commits do. */
    shell("curl -sS --noproxy '*' -Z -d '{\"key\":\"eA==\"}' '%s/v3/kv/put?[1-4980]' >/dev/null",
          members.each[0].url);
    owner_open(&alice);
    owner_commit(&alice, "a=2");
    owner_commit(&alice, "a=3");
    assert_false(is_compacted(mark - 1));
    for (int i = 0; i < 20; i++)
        owner_commit(&alice, "a=4");
    AWAIT(is_compacted(mark - 1));
    assert_false(is_compacted(mark));
}

static void a_full_etcd_is_read_and_takes_commits_again_once_mended(void **state)
{
    const char *body = body_of_length(MIB / 5, 1);
    const char *trace = NULL;
    int n_made = 0;

    (void)state;
    etcd_renew(10 * MIB, "");
    alice.config.leaves_compaction = true;
    owner_open(&alice);
    while (strstr(
        trace = owner_commit(&alice, arena_printf(&scratch, "a=%s n=%d", body, n_made + 1)), "ok"))
        assert_in_range(++n_made, 1, 100);
    assert_string_equal(trace, "ENOSPC");
    assert_contains(alice.err.message, "etcdctl alarm disarm");
    assert_false(is_compacted(2));
    assert_string_equal(owner_commit(&alice, ""), "ENOSPC");

    assert_string_equal(owner_open(&bob),
                        arena_printf(&scratch, "[a=%s n=%d]", body_shown(body), n_made));
    assert_string_equal(owner_commit(&bob, "b=1"), "ENOSPC");

    etcdctl("compact --physical %lld", etcd_revision());
    etcdctl("defrag");
    etcdctl("alarm disarm");
    assert_string_equal(owner_commit(&alice, "a=1"), "[a=1] ok");
    owner_expect(&bob, "[a=1]");
    AWAIT(strstr(owner_commit(&bob, "b~1"), "[b~1] ok"));
    assert_int_equal(bob.n_faults, 0);
}

static void limits_below_the_defaults_are_named(void **state)
{
    (void)state;
    etcd_renew(10 * MIB, "--max-request-bytes 10000");
    owner_open(&alice);
    assert_string_equal(
        owner_commit(&alice, arena_printf(&scratch, "a=%s", body_of_length(20000, 1))), "EFBIG");
    assert_contains(alice.err.message, "--max-request-bytes");
    assert_string_equal(owner_commit(&alice, "a=1"), "[a=1] ok");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        OWNERS_TEST(churn_does_not_grow_the_database),
        OWNERS_TEST(revisions_are_compacted_too_across_restarts),
        OWNERS_TEST(a_full_etcd_is_read_and_takes_commits_again_once_mended),
        OWNERS_TEST(limits_below_the_defaults_are_named),
    };

    members_prepare(1, "http");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
