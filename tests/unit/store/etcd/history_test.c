/* tests/unit/store/etcd/history_test.c: an etcd that has forgotten some of its past, or all. */
#include "tests/unit/store/etcd/owners.h"
#include "tests/unit/store/etcd/relay.h"

static void open_through_relay(void)
{
    owner_use(&alice, relay_start());
    owner_open(&alice);
    owner_commit(&alice, "a=1 b=1 c=1");
    owner_open(&bob);
}

/* Whether the cut has lasted long enough to be told depends on the machine. */
static void relay_mend_and_expect(const char *fed)
{
    relay.is_cut = false;
    AWAIT(strchr(text_string(&alice.trace), ']') && !alice.fault.code);

    const char *trace = owner_trace(&alice);
    assert_string_equal(trace, *trace == 'o' ? arena_printf(&scratch, "out %s in", fed) : fed);
}

static void a_compaction_under_the_watch_gives_the_difference(void **state)
{
    (void)state;
    open_through_relay();
    relay_cut();
    owner_commit(&bob, "z=@pieces b= fleeting=1");
    owner_commit(&bob, "a=2 fleeting=");
    etcdctl("compact %lld", etcd_revision());
    relay_mend_and_expect("[z=@pieces a=2 b=]");
    assert_string_equal(owner_commit(&alice, "b@0 b=3"), "[b=3] ok");
}

static void a_delete_just_at_the_compaction_is_not_missed(void **state)
{
    (void)state;
    open_through_relay();
    owner_commit(&bob, "");
    owner_commit(&alice, "");
    relay_cut();
    etcdctl("del %srecords/job/b", alice.config.prefix);
    etcdctl("compact --physical %lld", etcd_revision());
    relay_mend_and_expect("[b=]");
}

static void a_commit_whose_verdict_was_compacted_is_still_answered(void **state)
{
    (void)state;
    open_through_relay();
    relay.mishap = MISHAP_ANSWER_LOST;
    relay.cuts_after_mishap = true;
    owner_submit(&alice, "d@0 d=1");
    owner_expect(&bob, "[d=1]");
    owner_commit(&bob, "a=2");
    etcdctl("compact %lld", etcd_revision());
    relay_cut();
    relay.is_cut = false;
    owner_expect(&alice, "[d=1 a=2] ok");
}

/* Nothing is fed, least of all a deletion of everything. */
static void expect_restart_asked(enum store_touch touch, const char *cause)
{
    AWAIT(strstr(alice.fault.message, "restart this daemon"));
    assert_contains(alice.fault.message, cause);
    assert_int_equal(alice.touch, touch);
    assert_string_equal(owner_commit(&alice, "x=1"), "out EROFS");
}

static void a_prefix_that_is_deleted_is_not_believed(void **state)
{
    (void)state;
    owner_open(&alice);
    owner_commit(&alice, "a=1");
    etcdctl("del --prefix %s", alice.config.prefix);
    expect_restart_asked(STORE_UNUSABLE, "has been wiped");
    assert_string_equal(owner_open(&alice), "[]");
}

static void a_newer_format_stops_the_store(void **state)
{
    (void)state;
    owner_open(&alice);
    owner_commit(&alice, "a=1");
    etcdctl("put %sformat 'jobfs 2 ab'", alice.config.prefix);
    expect_restart_asked(STORE_UNUSABLE, "has format 2");
}

static void a_new_store_in_a_wiped_etcd_is_not_taken_for_the_old(void **state)
{
    (void)state;
    open_through_relay();
    owner_close(&bob);
    relay_cut();
    members_wipe();
    members_start();
    owner_open(&bob);
    while (bob.revision <= alice.revision)
        owner_commit(&bob, "other=1");
    relay.is_cut = false;
    expect_restart_asked(STORE_UNUSABLE, "has been wiped");
}

static void etcd_go_back(void)
{
    open_through_relay();
    owner_close(&bob);
    shell("cp -a data0 earlier");
    for (int i = 0; i < 10; i++)
        owner_commit(&alice, "d=1");
    relay_cut();
    members_wipe();
    shell("mv earlier data0");
    members_start();
}

static void an_etcd_that_went_back_is_not_believed(void **state)
{
    (void)state;
    etcd_go_back();
    relay.is_cut = false;
    expect_restart_asked(STORE_UNUSABLE, "has gone back to an earlier state");
}

static void nor_is_it_once_others_have_raised_its_revision_again(void **state)
{
    (void)state;
    etcd_go_back();
    owner_open(&bob);
    while (bob.revision <= alice.revision)
        owner_commit(&bob, "other=1");
    relay.is_cut = false;
    expect_restart_asked(STORE_UNUSABLE, "has gone back to an earlier state");
}

static void another_cluster_is_not_believed(void **state)
{
    (void)state;
    owner_open(&alice);
    owner_commit(&alice, "a=1");
    members_wipe();
    members.flags = "--initial-cluster-token other";
    members_start();
    expect_restart_asked(STORE_OUT_OF_REACH, "another etcd cluster");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        OWNERS_TEST(a_compaction_under_the_watch_gives_the_difference),
        OWNERS_TEST(a_delete_just_at_the_compaction_is_not_missed),
        OWNERS_TEST(a_commit_whose_verdict_was_compacted_is_still_answered),
        OWNERS_TEST(a_prefix_that_is_deleted_is_not_believed),
        OWNERS_TEST(a_newer_format_stops_the_store),
        OWNERS_TEST(a_new_store_in_a_wiped_etcd_is_not_taken_for_the_old),
        OWNERS_TEST(an_etcd_that_went_back_is_not_believed),
        OWNERS_TEST(nor_is_it_once_others_have_raised_its_revision_again),
        OWNERS_TEST(another_cluster_is_not_believed),
    };

    members_prepare(1, "http");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
