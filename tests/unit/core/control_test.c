#include "sched/core/control.h"

#include <errno.h>
#include <string.h>

#include "tests/unit/unit.h"

static void a_count_is_one_whole_number(void **state)
{
    static const struct {
        const char *text;
        int result; /* The count, or a negative errno. */
        const char *position;
    } rows[] = {
        {"5\n", 5, NULL},
        {"5", 5, NULL},
        {"  5 \r\n", 5, NULL},
        {"\xef\xbb\xbf"
         "5\r\n",
         5, NULL},
        {"0\n", 0, NULL},
        {"007\n", 7, NULL},
        {"50000\n", 50000, NULL},
        {"50001\n", -ERANGE, "1:1: "},
        {"99999999999999999999", -ERANGE, "1:1: "},
        {"\n", -EINVAL, "1:1: "},
        {"five\n", -EINVAL, "1:1: "},
        {"-1\n", -EINVAL, "1:1: "},
        {"+2\n", -EINVAL, "1:1: "},
        {"2.5\n", -EINVAL, "1:2: "},
        {"1,000\n", -EINVAL, "1:2: "},
        {"\n 3 4\n", -EINVAL, "2:3: "},
        {"3\n4\n", -EINVAL, "1:2: "},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct error err = {0};
        int count = 0;
        int rc = count_parse(bytes_of(rows[i].text), &count, &err);

        assert_int_equal(rc < 0 ? rc : count, rows[i].result);
        if (rows[i].position)
            assert_memory_equal(err.message, rows[i].position, strlen(rows[i].position));
    }
}

static void a_count_in_utf16_is_named_as_such(void **state)
{
    struct error err = {0};
    int count = 0;

    (void)state;
    assert_int_equal(count_parse((struct bytes){"\xff\xfe"
                                                "5\0",
                                                4},
                                 &count, &err),
                     -EINVAL);
    assert_non_null(strstr(err.message, "UTF-16"));
}

static void a_drain_has_at_most_a_deadline(void **state)
{
    static const struct {
        const char *text;
        int rc;
        int64_t deadline_ms;
    } rows[] = {
        {"", 0, -1},
        {"\n", 0, -1},
        {"deadline=1h\r\n", 0, 3600000},
        {"deadline=0", 0, 0},
        {"deadline=-1s", -EINVAL, -1},
        {"deadline=1", -EINVAL, -1},
        {"1h", -EINVAL, -1},
        {"deadline=1h now", -EINVAL, -1},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct error err = {0};
        int64_t deadline_ms = 0;

        assert_int_equal(drain_parse(bytes_of(rows[i].text), &deadline_ms, &err), rows[i].rc);
        assert_int_equal(deadline_ms, rows[i].deadline_ms);
    }
}

static void words_are_split_at_blanks_and_made_printable(void **state)
{
    SCOPED_ARENA arena = {0};
    struct words words = words_split(&arena, bytes_of(" signal\t HUP \x1b[2J\r\n"));

    (void)state;
    assert_int_equal(words.count, 3);
    assert_string_equal(words.items[0], "signal");
    assert_string_equal(words.items[1], "HUP");
    assert_string_equal(words.items[2], "\\x1b[2J");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_count_is_one_whole_number),
        cmocka_unit_test(a_count_in_utf16_is_named_as_such),
        cmocka_unit_test(a_drain_has_at_most_a_deadline),
        cmocka_unit_test(words_are_split_at_blanks_and_made_printable),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
