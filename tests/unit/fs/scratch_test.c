#include <errno.h>
#include <stdio.h>

#include "fs/scratch.h"
#include "tests/unit/unit.h"

static struct scratch_space space;
static struct error err;

static int teardown(void **state)
{
    (void)state;
    scratch_space_release(&space);
    return space.bytes == 0 && !space.areas ? 0 : -1;
}

static struct scratch *make(const char *area, const char *path, bool is_directory)
{
    struct scratch like = {.path = (char *)path, .is_directory = is_directory};
    struct scratch *scratch = NULL;

    assert_int_equal(scratch_create(&space, area, &like, &scratch, &err), 0);
    return scratch;
}

static void an_area_has_a_quota_of_its_own(void **state)
{
    struct scratch *big = make("a", "a/big", false);
    struct scratch *small = make("a", "a/small", false);

    (void)state;
    assert_int_equal(scratch_resize(&space, big, SCRATCH_AREA_MAX_BYTES - 1, &err), 0);
    assert_int_equal(scratch_write(&space, small, 0, bytes_of("x"), &err), 0);
    assert_int_equal(scratch_write(&space, small, 1, bytes_of("y"), &err), -EFBIG);
    assert_int_equal(scratch_write(&space, small, SIZE_MAX, bytes_of("y"), &err), -EFBIG);
    assert_string_equal(text_string(&small->text), "x");
    assert_int_equal(scratch_write(&space, make("b", "b/other", false), 0, bytes_of("z"), &err), 0);
    assert_int_equal(scratch_resize(&space, big, 0, &err), 0);
    assert_int_equal(scratch_write(&space, small, 1, bytes_of("y"), &err), 0);
}

static void the_number_of_files_is_bounded(void **state)
{
    struct scratch *scratch = NULL;
    char path[32];

    (void)state;
    for (int i = 0; i < SCRATCH_AREA_MAX_FILES; i++) {
        snprintf(path, sizeof path, "a/%d", i);
        make("a", path, false);
    }
    assert_int_equal(scratch_create(&space, "a", &(struct scratch){.path = "a/x"}, &scratch, &err),
                     -EFBIG);
}

static void a_removed_file_counts_while_it_is_open(void **state)
{
    struct scratch *scratch = make("a", "a/f", false);
    uint64_t serial = scratch->serial;

    (void)state;
    scratch_open(&space, scratch);
    scratch_write(&space, scratch, 0, bytes_of("abc"), &err);
    scratch_unlink_area(&space, "a");
    assert_null(scratch_find(&space, "a", "a/f"));
    assert_int_equal(space.bytes, 3);
    scratch_close(&space, scratch, 0);
    assert_null(scratch_by_serial(&space, serial));
    assert_int_equal(space.bytes, 0);
}

static void a_folder_takes_its_contents_along(void **state)
{
    struct scratch *folder = make("a", "a/d", true);
    struct scratch *inside = make("a", "a/d/f", false);
    struct scratch *beside = make("a", "a/dd", false);

    (void)state;
    scratch_rename(&space, folder, "a/e");
    assert_string_equal(scratch_name_in(inside, "a/e"), "f");
    assert_null(scratch_name_in(inside, "a"));
    assert_string_equal(beside->path, "a/dd");
    assert_true(scratch_has_children(folder));
    assert_false(scratch_has_children(beside));
}

static void only_what_is_unused_expires(void **state)
{
    struct scratch *open = make("a", "a/open", false);

    (void)state;
    make("a", "a/old", false);
    make("a", "a/d", true);
    scratch_sign(make("a", "a/d/new", false), 0, 500);
    scratch_open(&space, open);
    assert_int_equal(scratch_expire(&space, SCRATCH_LIFETIME_MS - 1), SCRATCH_LIFETIME_MS);
    assert_non_null(scratch_find(&space, "a", "a/old"));
    assert_int_equal(scratch_expire(&space, SCRATCH_LIFETIME_MS), SCRATCH_LIFETIME_MS + 500);
    assert_null(scratch_find(&space, "a", "a/old"));
    assert_int_equal(HASH_COUNT(space.files), 3);
    scratch_close(&space, open, SCRATCH_LIFETIME_MS);
    scratch_expire(&space, 2 * SCRATCH_LIFETIME_MS);
    assert_int_equal(scratch_expire(&space, 3 * SCRATCH_LIFETIME_MS), TIME_NEVER);
    assert_null(space.files);
}

static void every_author_is_remembered(void **state)
{
    struct scratch *scratch = make("a", "a/f", false);

    (void)state;
    scratch_sign(scratch, 0, 0);
    assert_true(scratch_is_only_by(scratch, 1000));
    scratch_sign(scratch, 1000, 0);
    scratch_sign(scratch, 0, 0);
    assert_true(scratch_is_only_by(scratch, 1000));
    assert_false(scratch_is_only_by(scratch, 0));
    scratch_sign(scratch, 1001, 0);
    assert_false(scratch_is_only_by(scratch, 1000));
    assert_false(scratch_is_only_by(scratch, 1001));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(an_area_has_a_quota_of_its_own, teardown),
        cmocka_unit_test_teardown(the_number_of_files_is_bounded, teardown),
        cmocka_unit_test_teardown(a_removed_file_counts_while_it_is_open, teardown),
        cmocka_unit_test_teardown(a_folder_takes_its_contents_along, teardown),
        cmocka_unit_test_teardown(only_what_is_unused_expires, teardown),
        cmocka_unit_test_teardown(every_author_is_remembered, teardown),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
