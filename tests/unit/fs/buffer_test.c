#include <errno.h>

#include "fs/buffer.h"
#include "tests/unit/unit.h"

enum { TRUNCATE = -1 };

static const struct scenario {
    const char *name;
    const char *before;
    bool appends;
    struct step {
        int offset; /* Or TRUNCATE, to `length`. */
        const char *text;
        size_t length;
    } steps[3];
    size_t n_steps;
    const char *result; /* NULL if there is nothing to commit. */
} scenarios[] = {
    {"pieces add up", "", false, {{0, "ab", 0}, {2, "cd", 0}}, 2, "abcd"},
    {"truncation alone changes nothing", "100", false, {{TRUNCATE, NULL, 1}}, 1, NULL},
    {"a short text does not keep the end of a long one", "100", false, {{0, "7", 0}}, 1, "7"},
    {"rsync --inplace", "100", false, {{0, "7", 0}, {TRUNCATE, NULL, 1}}, 2, "7"},
    {"a truncation may keep old bytes", "100", false, {{0, "7", 0}, {TRUNCATE, NULL, 2}}, 2, "70"},
    {"a patch keeps both sides", "abcde", false, {{2, "X", 0}}, 1, "abXde"},
    {"appending ignores the offset", "ab", true, {{0, "c", 0}}, 1, "abc"},
    {"room made first is no text", "", false, {{TRUNCATE, NULL, 9}, {0, "ab", 0}}, 2, "ab"},
    {"a text that is taken back", "", false, {{0, "ab", 0}, {TRUNCATE, NULL, 0}}, 2, NULL},
};

static struct buffer buffer;

static int teardown(void **state)
{
    (void)state;
    buffer_release(&buffer);
    buffer = (struct buffer){0};
    return 0;
}

static void scenario_run(void **state)
{
    const struct scenario *scenario = *state;
    struct bytes head;

    text_puts(&buffer.text, scenario->before);
    buffer.appends = scenario->appends;
    for (size_t i = 0; i < scenario->n_steps; i++) {
        const struct step *step = &scenario->steps[i];

        assert_int_equal(step->offset == TRUNCATE ? buffer_truncate(&buffer, step->length)
                                                  : buffer_write(&buffer, (size_t)step->offset,
                                                                 bytes_of(step->text), &head),
                         0);
    }
    assert_int_equal(buffer.is_dirty, scenario->result != NULL);
    if (scenario->result)
        assert_true(bytes_equal(buffer_result(&buffer), bytes_of(scenario->result)));
}

static void the_limit_is_exact(void **state)
{
    struct bytes head;

    (void)state;
    assert_int_equal(buffer_write(&buffer, SPEC_MAX_BYTES - 1, bytes_of("x"), &head), 0);
    assert_int_equal(buffer_write(&buffer, SPEC_MAX_BYTES, bytes_of("x"), &head), -EFBIG);
    assert_int_equal(buffer_write(&buffer, SIZE_MAX, bytes_of("x"), &head), -EFBIG);
    assert_int_equal(buffer_truncate(&buffer, SPEC_MAX_BYTES + 1), -EFBIG);
    assert_int_equal(buffer.text.length, SPEC_MAX_BYTES);
}

static void going_back_scans_afresh(void **state)
{
    struct bytes head;

    (void)state;
    buffer_write(&buffer, 0, bytes_of("job \"a\" {\n  group \"b\" {\n"), &head);
    buffer_is_worth_parsing(&buffer, head);
    buffer_write(&buffer, 0, bytes_of("job \"a\" {}\n"), &head);
    assert_true(bytes_equal(head, bytes_of("job \"a\" {}\n")));
    assert_true(buffer_is_worth_parsing(&buffer, head));
}

int main(void)
{
    struct CMUnitTest tests[COUNT_OF(scenarios) + 2] = {
        cmocka_unit_test_teardown(the_limit_is_exact, teardown),
        cmocka_unit_test_teardown(going_back_scans_afresh, teardown),
    };

    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        tests[i + 2] = (struct CMUnitTest){scenarios[i].name, scenario_run, NULL, teardown,
                                           (void *)&scenarios[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
