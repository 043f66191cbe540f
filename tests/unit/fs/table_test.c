#include "fs/table.h"
#include "tests/unit/unit.h"

static struct arena arena;
static struct text out;

static int teardown(void **state)
{
    (void)state;
    arena_release(&arena);
    text_release(&out);
    return 0;
}

static void columns_align_by_characters_and_lines_end_clean(void **state)
{
    static const char *const cells[] = {"größer", "", "x", "a", "22", ""};
    struct table table = table_with_headings(&arena, "JOB N NOTE");

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        table_add(&table, cells[i]);
    table_print(&table, &out);
    assert_string_equal(text_string(&out), "JOB     N   NOTE\n"
                                           "größer      x\n"
                                           "a       22\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(columns_align_by_characters_and_lines_end_clean, teardown),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
