#include "fs/hidden.h"
#include "tests/unit/unit.h"

static struct hidden hidden;

static int teardown(void **state)
{
    (void)state;
    hidden_remove_prefix(&hidden, "");
    return 0;
}

static void a_name_is_hidden_from_its_remover_alone(void **state)
{
    (void)state;
    hidden_add(&hidden, "a:status", 7, 0);
    assert_true(hidden_has(&hidden, "a:status", 7, HIDDEN_MS - 1));
    assert_false(hidden_has(&hidden, "a:status", 8, 0));
    assert_false(hidden_has(&hidden, "a:status", HIDDEN_FROM_ALL, 0));
    assert_false(hidden_has(&hidden, "a:status", 7, HIDDEN_MS));
}

static void hiding_again_prolongs(void **state)
{
    (void)state;
    hidden_add(&hidden, "a:spec", HIDDEN_FROM_ALL, 0);
    hidden_add(&hidden, "a:spec", HIDDEN_FROM_ALL, 500);
    hidden_add(&hidden, "b:spec", HIDDEN_FROM_ALL, HIDDEN_MS);
    assert_true(hidden_has(&hidden, "a:spec", 8, HIDDEN_MS + 499));
    hidden_remove(&hidden, "a:spec", 9);
    assert_false(hidden_has(&hidden, "a:spec", 8, HIDDEN_MS));
}

static void one_job_is_forgotten(void **state)
{
    (void)state;
    hidden_add(&hidden, "a:spec", HIDDEN_FROM_ALL, 0);
    hidden_add(&hidden, "b:spec", HIDDEN_FROM_ALL, 0);
    hidden_remove_prefix(&hidden, "a:");
    assert_false(hidden_has(&hidden, "a:spec", 1, 0));
    assert_true(hidden_has(&hidden, "b:spec", 1, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_name_is_hidden_from_its_remover_alone, teardown),
        cmocka_unit_test_teardown(hiding_again_prolongs, teardown),
        cmocka_unit_test_teardown(one_job_is_forgotten, teardown),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
