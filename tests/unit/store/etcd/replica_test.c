/* tests/unit/store/etcd/replica_test.c: opening while etcd is out of reach. */
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "store/etcd/replica.h"
#include "tests/unit/store/etcd/owners.h"
#include "tests/unit/store/etcd/relay.h"

static const char *replica_give(struct owner *owner, const char *name)
{
    return owner->config.replica_path = arena_printf(&scratch, "%s/%s", members.folder, name);
}

static bool replica_is_trusted(const char *name, const char *prefix)
{
    struct replica_origin origin = {.prefix = prefix};
    struct delta delta;
    struct replica *replica = replica_open(arena_printf(&scratch, "%s/%s", members.folder, name),
                                           &scratch, &origin, &delta);
    bool is_trusted = replica != NULL;

    replica_close(&replica);
    return is_trusted;
}

static void a_store_that_was_killed_opens_from_its_replica_and_catches_up(void **state)
{
    (void)state;
    owner_use(&alice, relay_start());
    replica_give(&alice, "live");
    owner_open(&alice);
    owner_commit(&alice, "z=1 b=1 gone=1");
    owner_commit(&alice, "a=@pieces gone=");
    assert_string_equal(shell("stat -c %%a live*"), "600\n600");
    shell("cp live killed; cp live-wal killed-wal");
    owner_close(&alice);
    relay_cut();
    owner_open(&bob);
    owner_commit(&bob, "b= c=1");

    replica_give(&alice, "killed");
    assert_string_equal(owner_open(&alice), "[b=1 z=1 a=@pieces] out");
    assert_string_equal(owner_commit(&alice, "d=1"), "EROFS");
    relay.is_cut = false;
    owner_expect(&alice, "[b= c=1] in");
    assert_string_equal(owner_commit(&alice, "d=1"), "[d=1] ok");

    relay_cut();
    assert_string_equal(owner_open(&alice), "[z=1 a=@pieces c=1 d=1] out");
    etcdctl("del --prefix %s", alice.config.prefix);
    relay.is_cut = false;
    AWAIT(strstr(alice.fault.message, "has been wiped"));
    assert_string_equal(owner_trace(&alice), "");
}

static void only_a_whole_replica_of_this_boot_and_prefix_is_trusted(void **state)
{
    const char *prefix = alice.config.prefix;

    (void)state;
    replica_give(&alice, "good");
    owner_open(&alice);
    owner_commit(&alice, arena_printf(&scratch, "a=%s", body_of_length(50000, 1)));
    owner_close(&alice);
    shell("cp good rebooted; sqlite3 rebooted \"UPDATE origin SET boot = 'earlier'\";"
          "head -c 30000 good > cut; echo nonsense > other; : > empty");
    assert_true(replica_is_trusted("good", prefix));
    assert_false(replica_is_trusted("good", "/another/"));
    assert_false(replica_is_trusted("rebooted", prefix));
    assert_false(replica_is_trusted("cut", prefix));
    assert_false(replica_is_trusted("other", prefix));
    assert_false(replica_is_trusted("empty", prefix));
    assert_false(replica_is_trusted("absent", prefix));

    replica_give(&alice, "other");
    owner_open(&alice);
    owner_close(&alice);
    assert_true(replica_is_trusted("other", prefix));
}

static void a_replica_that_cannot_be_written_is_deleted_and_stops_nothing(void **state)
{
    const char *path = replica_give(&alice, "limited");
    struct rlimit before;

    (void)state;
    owner_open(&alice);
    assert_int_equal(access(path, F_OK), 0);
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, before.rlim_max});

    const char *trace =
        owner_commit(&alice, arena_printf(&scratch, "a=%s", body_of_length(200000, 1)));
    setrlimit(RLIMIT_FSIZE, &before);
    assert_contains(trace, "] ok");
    assert_string_equal(owner_commit(&alice, "b=1"), "[b=1] ok");
    assert_string_equal(shell("find . -name 'limited*'"), "");
}

static void a_replica_keeps_its_size(void **state)
{
    const char *words = arena_printf(&scratch, "a=%s", body_of_length(100000, 1));

    (void)state;
    replica_give(&alice, "busy");
    owner_open(&alice);
    for (int i = 0; i < 40; i++)
        owner_commit(&alice, words);
    assert_in_range(strtol(shell("cat busy* | wc -c"), NULL, 10), 100000, 2000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        OWNERS_TEST(a_store_that_was_killed_opens_from_its_replica_and_catches_up),
        OWNERS_TEST(only_a_whole_replica_of_this_boot_and_prefix_is_trusted),
        OWNERS_TEST(a_replica_that_cannot_be_written_is_deleted_and_stops_nothing),
        OWNERS_TEST(a_replica_keeps_its_size),
    };

    members_prepare(1, "http");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
