#include <errno.h>
#include <signal.h>
#include <stdalign.h>
#include <string.h>

#include "sched/base/arena.h"
#include "sched/base/encoding.h"
#include "sched/base/error.h"
#include "sched/base/random.h"
#include "sched/base/signals.h"
#include "sched/base/suggest.h"
#include "sched/base/text.h"
#include "sched/base/times.h"
#include "tests/unit/base/rows.h"

static void arena_memory_is_zeroed_aligned_and_apart(void **state)
{
    unsigned char *pieces[100];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        size_t size = i * i * 9 + 1;

        pieces[i] = arena_alloc(&arena, size, 1);
        assert_int_equal((uintptr_t)pieces[i] % alignof(max_align_t), 0);
        assert_int_equal(pieces[i][0] | pieces[i][size - 1], 0);
        memset(pieces[i], (int)i, size);
    }
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        assert_int_equal(pieces[i][0] + pieces[i][i * i * 9], 2 * i);
}

static void a_pushed_array_keeps_its_items(void **state)
{
    size_t *items = NULL;
    size_t n_items = 0;

    (void)state;
    for (size_t i = 0; i < 1000; i++)
        *ARENA_PUSH(&arena, items, n_items) = i;
    assert_int_equal(n_items, 1000);
    for (size_t i = 0; i < n_items; i++)
        assert_int_equal(items[i], i);
}

static void an_error_may_quote_itself_and_is_cut_to_fit(void **state)
{
    struct error err;

    (void)state;
    errno = ENOENT;
    assert_int_equal(error_from_errno(&err, "cannot open %s", "a"), -ENOENT);
    assert_int_equal(error_set(&err, EINVAL, "web: %s", err.message), -EINVAL);
    assert_string_equal(err.message, "web: cannot open a: No such file or directory");
    error_set(&err, EIO, "%9999d", 1);
    assert_int_equal(strlen(err.message), sizeof err.message - 1);
}

static void a_text_grows_and_shrinks(void **state)
{
    (void)state;
    assert_string_equal(text_string(&out), "");
    for (int width = 1; width < 300; width++) {
        text_release(&out);
        text_puts(&out, "n=");
        text_printf(&out, "%0*d", width, 7);
        assert_string_equal(text_string(&out), arena_printf(&arena, "n=%0*d", width, 7));
    }
    text_resize(&out, 1);
    text_resize(&out, 3);
    assert_true(bytes_equal(text_bytes(&out), (struct bytes){"n\0\0", 3}));
}

static void trimming_drops_a_byte_order_mark_and_blanks(void **state)
{
    (void)state;
    assert_true(bytes_equal(bytes_trim(bytes_of("\xef\xbb\xbf \t1 2\r\n")), bytes_of("1 2")));
    assert_int_equal(bytes_trim(bytes_of(" \n")).length, 0);
    assert_int_equal(bytes_trim(bytes_of(NULL)).length, 0);
}

static void only_utf8_without_controls_is_printed_as_it_is(void **state)
{
    static const struct {
        const char *bytes;
        bool is_utf8;
        const char *printed;
    } rows[] = {
        {"\xc3\xa9\xf0\x9f\x98\x80", true, "\xc3\xa9\xf0\x9f\x98\x80"},
        {"a\n\t\x1b[0m", true, "a\\n\\t\\x1b[0m"},
        {"\xe2\x80\xa8", true, "\\xe2\\x80\\xa8"}, /* A line separator. */
        {"\xc0\xaf", false, "\\xc0\\xaf"}, /* Overlong. */
        {"\xed\xa0\x80", false, "\\xed\\xa0\\x80"}, /* A surrogate. */
        {"\xf4\x90\x80\x80", false, "\\xf4\\x90\\x80\\x80"}, /* Past the last character. */
        {"\xe2\x82", false, "\\xe2\\x82"},
        {"12345678", true, "12345678"},
        {"123456789", true, "12345678..."},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_string_equal(printable(&arena, bytes_of(rows[i].bytes), 8), rows[i].printed);
        assert_int_equal(bytes_are_utf8(bytes_of(rows[i].bytes)), rows[i].is_utf8);
    }
}

static void json_escapes_are_read_and_written(void **state)
{
    static const struct {
        const char *text;
        size_t length;
        uint32_t code;
        const char *written; /* Empty if the character stands for itself. */
    } rows[] = {
        {"\\nx", 2, '\n', "\\n"},          {"\\/", 2, '/', ""},
        {"\\u0000", 6, 0, "\\u0000"},      {"\\u003C", 6, '<', "\\u003c"},
        {"\\u2029", 6, 0x2029, "\\u2029"}, {"\\ud83d\\ude00", 12, 0x1f600, ""},
        {"\\ud83d\\u0041", 6, 0xd83d, ""},
    };
    static const char *const invalid[] = {"\\", "\\a", "\\u12", "\\u+123"};
    uint32_t code = 0;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_int_equal(json_escape_read(bytes_of(rows[i].text), 0, &code), rows[i].length);
        assert_int_equal(code, rows[i].code);
        text_resize(&out, 0);
        assert_int_equal(json_escape_append(&out, code, true), *rows[i].written != '\0');
        assert_string_equal(text_string(&out), rows[i].written);
    }
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        assert_int_equal(json_escape_read(bytes_of(invalid[i]), 0, &code), 0);
    assert_false(json_escape_append(&out, '<', false));
}

static void durations_are_read_as_go_reads_them(void **state)
{
    static const struct {
        const char *string;
        int64_t ns;
    } valid[] = {
        {"0", 0},
        {"+5s", 5000000000},
        {"-250ms", -250000000},
        {"1h30m", 5400000000000},
        {"1.5h", 5400000000000},
        {".5us", 500},
        {"2\xc2\xb5s", 2000},
        {"9223372036854775807ns", INT64_MAX},
    };
    static const char *const invalid[] = {
        "", "-", "5", "s", ".s", "1d", "1 s", "1s2", "9223372036854775808ns", "2562048h",
    };
    int64_t ns = 0;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(valid); i++) {
        assert_true(duration_parse(valid[i].string, &ns));
        assert_int_equal(ns, valid[i].ns);
    }
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        if (duration_parse(invalid[i], &ns))
            fail_msg("\"%s\" was accepted", invalid[i]);
}

static void times_are_shown_briefly(void **state)
{
    static const struct {
        int64_t ms;
        const char *shown;
    } rows[] = {
        {-1, "0s"},     {999, "999ms"},    {1000, "1s"},    {1500, "1.5s"},
        {59999, "59s"}, {588000, "9m48s"}, {7200000, "2h"}, {273600000, "3d4h"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_string_equal(duration_format(&arena, rows[i].ms), rows[i].shown);
    assert_string_equal(instant_format(&arena, 1700000000025), "2023-11-14T22:13:20.025Z");
}

static void signals_go_by_three_spellings(void **state)
{
    (void)state;
    assert_int_equal(signal_parse("SIGHUP"), SIGHUP);
    assert_int_equal(signal_parse("USR1"), SIGUSR1);
    assert_int_equal(signal_parse("term"), SIGTERM);
    assert_int_equal(signal_parse("SIG"), 0);
    assert_int_equal(signal_parse(""), 0);
    assert_string_equal(signal_name(SIGABRT), "SIGABRT");
}

static const char *suggested(const char *word)
{
    static const char *const names[] = {"mount", "count", "env", "kill_timeout"};
    struct suggestion suggestion = {.word = word};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        suggestion_offer(&suggestion, names[i]);
    return suggestion.best ? suggestion.best : "";
}

static void only_a_likely_slip_gets_a_suggestion(void **state)
{
    (void)state;
    assert_string_equal(suggested("cuont"), "count");
    assert_string_equal(suggested("COUNT"), "count");
    assert_string_equal(suggested("kil_timout"), "kill_timeout");
    assert_string_equal(suggested("e"), "");
    assert_string_equal(suggested(arena_printf(&arena, "count%200s", "")), "");
}

static void a_seed_gives_the_published_sequence(void **state)
{
    struct random random = {0};

    (void)state;
    assert_string_equal(random_uuid(&random, &arena), "e220a839-7b1d-cdaf-6e78-9e6aa1b965f4");
    assert_string_equal(random_key(&random, &arena), "06c45d188009454f");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arena_memory_is_zeroed_aligned_and_apart),
        cmocka_unit_test(a_pushed_array_keeps_its_items),
        cmocka_unit_test(an_error_may_quote_itself_and_is_cut_to_fit),
        cmocka_unit_test(a_text_grows_and_shrinks),
        cmocka_unit_test(trimming_drops_a_byte_order_mark_and_blanks),
        cmocka_unit_test(only_utf8_without_controls_is_printed_as_it_is),
        cmocka_unit_test(json_escapes_are_read_and_written),
        cmocka_unit_test(durations_are_read_as_go_reads_them),
        cmocka_unit_test(times_are_shown_briefly),
        cmocka_unit_test(signals_go_by_three_spellings),
        cmocka_unit_test(only_a_likely_slip_gets_a_suggestion),
        cmocka_unit_test(a_seed_gives_the_published_sequence),
    };

    return cmocka_run_group_tests(tests, NULL, teardown);
}
