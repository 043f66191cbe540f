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

static const char *order_shown(struct arena *arena, struct bytes line)
{
    struct run_order order;
    struct error err;

    if (run_order_parse(arena, line, &order, &err) < 0)
        return arena_strdup(arena, err.message);

    const char *shown = order.name ? order.name : "-";
    for (size_t i = 0; i < order.n_meta; i++)
        shown = arena_printf(arena, "%s %s:<%s>", shown, order.meta[i].key, order.meta[i].value);
    return order.payload_file ? arena_printf(arena, "%s [%s]", shown, order.payload_file) : shown;
}

static void a_dispatch_has_a_name_meta_and_a_payload(void **state)
{
    static const char *const rows[][2] = {
        {"launch\n", "-"},
        {" dispatch\tr1 \r\n", "r1"},
        {"dispatch r1 a=1 b= c=x=y", "r1 a:<1> b:<> c:<x=y>"},
        {"dispatch a=1 r1", "r1 a:<1>"},
        {"dispatch r1 a='x \"y' \"b=\\\"z\\\\\" c='\\'", "r1 a:<x \"y> b:<\"z\\> c:<\\>"},
        {"dispatch --payload in r1", "r1 [in]"},
        {"dispatch r1 --payload='my file'", "r1 [my file]"},
        {"dispatch r1 --payload", "1:13: --payload takes one file, once"},
        {"dispatch r1 --payload=", "1:13: --payload takes one file, once"},
        {"dispatch r1 --payloads x", "1:13: --payload takes one file, once"},
        {"dispatch r1 --payload a --payload b", "1:25: --payload takes one file, once"},
        {"dispatch r1 a=1 a=2", "1:17: the meta key \"a\" is given twice"},
        {"dispatch r1 a=x y",
         "1:17: expected KEY=VALUE or --payload FILE; a value with blanks needs quotes"},
        {"dispatch r1 =x",
         "1:13: expected KEY=VALUE or --payload FILE; a value with blanks needs quotes"},
        {"dispatch r1 a=it's",
         "1:13: a quote is not closed; put a value that has one into the other kind"},
        {"dispatch r1 a=\xff", "1:1: the line is not UTF-8 text; a payload can hold any bytes"},
    };
    SCOPED_ARENA arena = {0};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_string_equal(order_shown(&arena, bytes_of(rows[i][0])), rows[i][1]);
    assert_non_null(strstr(order_shown(&arena, (struct bytes){"launch a\0b", 10}), "not UTF-8"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_count_is_one_whole_number),
        cmocka_unit_test(a_count_in_utf16_is_named_as_such),
        cmocka_unit_test(a_drain_has_at_most_a_deadline),
        cmocka_unit_test(a_dispatch_has_a_name_meta_and_a_payload),
        cmocka_unit_test(words_are_split_at_blanks_and_made_printable),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
