#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fs/cli/run/progress.h"
#include "tests/unit/unit.h"

/* What a pipe gets when the job's status has that word. */
static const char *lines_for(const char *word)
{
    static char lines[256];
    json_t *status = json_pack("{ss}", "status", word);
    struct progress progress = {.job = "web"};
    int file = memfd_create("lines", 0);
    int original = dup(STDOUT_FILENO);

    (void)fflush(stdout);
    dup2(file, STDOUT_FILENO);
    progress_show(&progress, status, 0);
    progress_close(&progress);
    dup2(original, STDOUT_FILENO);

    ssize_t length = pread(file, lines, sizeof lines - 1, 0);
    close(original);
    close(file);
    json_decref(status);
    assert_true(length >= 0);
    lines[length] = '\0';
    return lines;
}

static void a_status_that_is_ahead_of_the_outcome_makes_no_line(void **state)
{
    (void)state;
    assert_string_equal(lines_for("blocked"), "web: blocked\n");
    assert_string_equal(lines_for("healthy"), "");
    assert_string_equal(lines_for("complete"), "");
    assert_string_equal(lines_for("failed"), "");
    assert_string_equal(lines_for("reverted"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_status_that_is_ahead_of_the_outcome_makes_no_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
