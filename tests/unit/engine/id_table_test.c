/* Against this machine's own databases, in which Debian's `daemon` is user and group 1. */
#include "sched/engine/id_table.h"

#include <errno.h>
#include <nss.h>
#include <string.h>
#include <sys/resource.h>

#include "sched/core/record.h"
#include "tests/unit/unit.h"

static struct arena arena;
static struct id_table table;

static int setup(void **state)
{
    (void)state;
    id_table_init(&table);
    return 0;
}

static int teardown(void **state)
{
    (void)state;
    id_table_release(&table);
    arena_release(&arena);
    return 0;
}

static const struct assignment *alloc_read(const char *body)
{
    struct error err = {0};
    void *record = NULL;

    assert_int_equal(
        record_decode_named(&arena, RECORD_ASSIGNMENT, body, &table.translator, &record, &err), 0);
    return record;
}

static void assert_written(const struct assignment *want, const char *part)
{
    const char *body = record_encode_named(&arena, RECORD_ASSIGNMENT, want, &table.translator);

    if (!strstr(body, part))
        fail_msg("no %s in %s", part, body);
}

static void a_name_gets_this_hosts_number(void **state)
{
    const struct assignment *want =
        alloc_read("{\"uid\":77,\"uid_name\":\"daemon\",\"gid\":78,\"gid_name\":\"daemon\"}");

    (void)state;
    assert_int_equal(want->uid, 1);
    assert_int_equal(want->gid, 1);
    assert_string_equal(want->owner, "daemon");
    assert_written(&(struct assignment){.uid = 1}, "\"uid_name\":\"daemon\"");
}

static void missing_users_stay_apart_and_keep_their_names(void **state)
{
    const struct assignment *ann = alloc_read("{\"uid\":1,\"uid_name\":\"no-ann\"}");
    const struct assignment *bob = alloc_read("{\"uid\":1,\"uid_name\":\"no-bob\"}");

    (void)state;
    assert_true(id_is_stand_in(ann->uid) && id_is_stand_in(bob->uid));
    assert_int_not_equal(ann->uid, bob->uid);
    assert_int_equal(alloc_read("{\"uid\":9,\"uid_name\":\"no-ann\"}")->uid, ann->uid);
    assert_false(id_table_has(&table, ID_USER, ann->uid));
    assert_written(ann, "\"uid_name\":\"no-ann\"");
    assert_written(bob, "\"uid_name\":\"no-bob\"");
}

static void names_that_would_share_a_stand_in_get_two(void **state)
{
    (void)state;
    assert_int_not_equal(alloc_read("{\"uid\":5,\"uid_name\":\"b!\"}")->uid,
                         alloc_read("{\"uid\":5,\"uid_name\":{\"hex\":\"61a4\"}}")->uid);
}

static void a_number_without_a_name_never_gets_one(void **state)
{
    const struct assignment *want = alloc_read("{\"uid\":1,\"uid_name\":\"\"}");

    (void)state;
    assert_true(id_is_stand_in(want->uid));
    assert_string_equal(want->owner, "1");
    assert_written(want, "\"uid\":1,\"uid_name\":\"\"");
    assert_int_equal(alloc_read("{\"uid\":3999777,\"uid_name\":\"\"}")->uid, 3999777);
}

static void only_zero_is_root(void **state)
{
    (void)state;
    assert_true(id_is_stand_in(alloc_read("{\"uid\":5,\"uid_name\":\"root\"}")->uid));
    assert_int_equal(alloc_read("{\"owner\":\"daemon\"}")->uid, 0);
}

static void a_record_without_names_goes_by_its_owner(void **state)
{
    const char *job =
        "{\"directory\":{\"uid\":77},\"owner\":\"daemon\",\"spec_attrs\":{\"uid\":1}}";
    struct error err = {0};
    void *record = NULL;

    (void)state;
    assert_int_equal(alloc_read("{\"owner\":\"daemon\",\"uid\":77}")->uid, 1);
    assert_int_equal(alloc_read("{\"owner\":\"3999777\",\"uid\":3999777}")->uid, 3999777);
    assert_int_equal(
        record_decode_named(&arena, RECORD_INTENT, job, &table.translator, &record, &err), 0);
    assert_int_equal(((struct intent *)record)->directory.uid, 1);
    assert_true(id_is_stand_in(((struct intent *)record)->spec_attrs.uid));
}

static void a_body_moves_into_a_cluster_and_back(void **state)
{
    const char *plain = "{\"directory\":{\"uid\":1},\"owner\":\"daemon\"}";
    const char *foreign = "{\"directory\":{\"uid\":1,\"uid_name\":\"no-ann\"}}";
    const char *body = plain;
    struct error err = {0};

    (void)state;
    assert_int_equal(id_table_name_body(&table, &arena, RECORD_INTENT, &body, &err), 0);
    assert_non_null(strstr(body, "\"uid\":1,\"uid_name\":\"daemon\""));
    assert_int_equal(id_table_number_body(&table, &arena, RECORD_INTENT, &body, &err), 0);
    assert_string_equal(body, plain);

    body = foreign;
    assert_int_equal(id_table_name_body(&table, &arena, RECORD_INTENT, &body, &err), 0);
    assert_string_equal(body, foreign);
    assert_int_equal(id_table_number_body(&table, &arena, RECORD_INTENT, &body, &err), -ENOENT);
    assert_non_null(strstr(err.message, "no-ann"));
}

static void a_task_may_name_its_user_by_uid(void **state)
{
    (void)state;
    assert_true(id_table_has_task_user(&table, "root"));
    assert_true(id_table_has_task_user(&table, "1"));
    assert_false(id_table_has_task_user(&table, "3999777"));
    assert_false(id_table_has_task_user(&table, "no-ann"));
}

static void a_review_of_what_is_unchanged_has_no_news(void **state)
{
    (void)state;
    alloc_read("{\"uid\":1,\"uid_name\":\"no-ann\",\"gid\":7,\"gid_name\":\"daemon\"}");
    id_table_has_task_user(&table, "daemon");
    assert_int_equal(id_review_open(&table, &arena, false).n_questions, 1);

    struct id_review review = id_review_open(&table, &arena, true);
    id_review_run(&review);
    assert_int_equal(review.n_questions, 3);
    assert_false(id_review_has_news(&review));
}

/* Without descriptors /etc/passwd cannot be read, and no other source is asked. */
static void a_failed_look_up_is_a_guess_until_a_review(void **state)
{
    const char *body = "{\"directory\":{\"uid\":1},\"owner\":\"daemon\"}";
    struct error err = {0};
    struct rlimit limit;

    (void)state;
    assert_int_equal(__nss_configure_lookup("passwd", "files"), 0);
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});

    int of_body = id_table_name_body(&table, &arena, RECORD_INTENT, &body, &err);
    int of_nameless = id_require(&table.translator, ID_USER, 3999777, &err);
    setrlimit(RLIMIT_NOFILE, &limit);
    assert_int_equal(of_body, -EIO);
    assert_int_equal(of_nameless, -EIO);
    assert_true(table.has_doubts);

    struct id_review review = id_review_open(&table, &arena, true);
    id_review_run(&review);
    id_review_apply(&table, &review);
    assert_int_equal(id_require(&table.translator, ID_USER, 1, &err), 0);
    assert_int_equal(id_require(&table.translator, ID_USER, 3999777, &err), 0);
    assert_written(&(struct assignment){.uid = 1}, "\"uid_name\":\"daemon\"");
    assert_false(table.has_doubts);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_name_gets_this_hosts_number),
        TEST(missing_users_stay_apart_and_keep_their_names),
        TEST(names_that_would_share_a_stand_in_get_two),
        TEST(a_number_without_a_name_never_gets_one),
        TEST(only_zero_is_root),
        TEST(a_record_without_names_goes_by_its_owner),
        TEST(a_body_moves_into_a_cluster_and_back),
        TEST(a_task_may_name_its_user_by_uid),
        TEST(a_review_of_what_is_unchanged_has_no_news),
        TEST(a_failed_look_up_is_a_guess_until_a_review),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
