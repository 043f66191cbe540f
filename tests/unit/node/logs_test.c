/* Logs: rotation by the shim's writer, reading them back, and both on real tasks. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sched/node/common/descriptor.h"
#include "sched/node/common/layout.h"
#include "sched/node/shim/log_writer.h"
#include "tests/unit/node/rig.h"

static const char *records_of(const struct sample *sample)
{
    return layout_records(&rig.arena, layout_alloc(&rig.arena, rig.state_dir, sample->want.id),
                          "app");
}

/* An alloc with its folders, and a log of the given writes, which `|` separates. */
static struct sample *log_write(const char *writes, int max_files, int64_t max_file_bytes)
{
    struct sample *sample = rig_add(JOB_BATCH, "true");
    struct log_writer log = log_writer_new(records_of(sample), LAYOUT_STDOUT_PREFIX);

    rig_finish(sample);
    log.max_files = max_files;
    log.max_file_bytes = max_file_bytes;
    for (char *rest = arena_strdup(&rig.arena, writes); rest;)
        log_writer_append(&log, bytes_of(strsep(&rest, "|")));
    log_writer_close(&log);
    return sample;
}

/* "OFFSET:CONTENT" for each file. */
static const char *files_of(const struct sample *sample)
{
    size_t count = 0;
    const char *records = records_of(sample);
    const int64_t *offsets = folder_numbers(&rig.arena, records, "stdout.", &count);
    const char *text = "";

    for (size_t i = 0; i < count; i++)
        text = arena_printf(&rig.arena, "%s%s%d:%s", text, i > 0 ? " " : "", (int)offsets[i],
                            file_text(layout_log(&rig.arena, records, "stdout.", offsets[i])));
    return text;
}

static void files_end_where_lines_do(void **state)
{
    (void)state;
    static const struct {
        const char *writes, *files;
    } cases[] = {
        {"abc\ndef\n", "0:abc\ndef\n"},
        {"abc\ndefg\n", "0:abc\n 4:defg\n"},
        {"abc\ndef\n|g", "0:abc\ndef\n 8:g"},
        {"abc\nd|efghi|j\nk\n", "0:abc\ndefghij\n 12:k\n"},
        {"a\n0123456789\n", "0:a\n 2:01234567 10:89\n"},
        {"1111111\n2222222\n3333333\n4444444\n", "8:2222222\n 16:3333333\n 24:4444444\n"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(files_of(log_write(cases[i].writes, 3, 8)), cases[i].files);
}

static void reads_span_files(void **state)
{
    (void)state;
    struct sample *sample = log_write("one\ntwo\nsix\nten\n", 3, 4);
    struct log_name name = log_of(sample, LOG_STDOUT);
    struct log_name missing = log_of(sample, LOG_STDERR);
    char buffer[16] = "";

    assert_int_equal(log_extent(&name).begin, 4);
    assert_int_equal(log_extent(&name).end, 16);
    assert_int_equal(log_read(&name, 3, buffer, 8), -ERANGE);
    assert_int_equal(log_read(&name, 6, buffer, 7), 7);
    assert_string_equal(buffer, "o\nsix\nt");
    assert_int_equal(log_read(&name, 14, buffer, 8), 2);
    assert_int_equal(log_read(&name, 99, buffer, 8), 0);
    assert_int_equal(log_extent(&missing).mtime_ns, 0);
    assert_int_equal(log_read(&missing, 0, buffer, 8), 0);

    /* A power loss has cut a file short. */
    assert_int_equal(truncate(layout_log(&rig.arena, records_of(sample), "stdout.", 8), 1), 0);
    assert_string_equal(output_of(sample, LOG_STDOUT), "two\ns\n\n\nten\n");
}

static const char *last_lines(const char *text, size_t n_lines)
{
    struct log_name name = log_of(log_write(text, 10, 5000), LOG_STDOUT);
    struct bytes lines = log_last_lines(&rig.arena, &name, n_lines);

    return arena_strndup(&rig.arena, lines.data, lines.length);
}

static void last_lines_are_whole_and_bounded(void **state)
{
    (void)state;
    assert_string_equal(last_lines("", 2), "");
    assert_string_equal(last_lines("a\nb\nc\n", 0), "");
    assert_string_equal(last_lines("a\nb\nc\n", 2), "b\nc\n");
    assert_string_equal(last_lines("a\n\nc", 2), "\nc");
    assert_string_equal(last_lines("a\nb\n", 9), "a\nb\n");
    assert_string_equal(last_lines(arena_printf(&rig.arena, "%9000d\nb\n", 1), 9), "b\n");
    assert_int_equal(strlen(last_lines(arena_printf(&rig.arena, "%9000d\n", 1), 9)), 8192);
}

static void json_lines_survive_rotation_and_restarts(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_BATCH, "seq -f '{\"n\": %g}' 20000; echo err >&2; exit 1");
    struct log_name name = log_of(sample, LOG_STDOUT);
    SCOPED_TEXT expected = {0};
    size_t n_files = 0;

    sample->tasks[0].restart.attempts = 2;
    sample->tasks[0].log_max_file_bytes = 7000;
    sample->tasks[0].log_max_files = 50;
    rig_finish(sample);
    for (int i = 0; i < 60000; i++)
        text_printf(&expected, "{\"n\": %d}\n", i % 20000 + 1);

    const int64_t *offsets = folder_numbers(&rig.arena, records_of(sample), "stdout.", &n_files);
    assert_int_equal(n_files, 50);
    for (size_t i = 0; i < n_files; i++)
        assert_int_equal(expected.data[offsets[i] - 1], '\n');
    assert_int_equal(log_extent(&name).end, expected.length);
    assert_true(strcmp(output_of(sample, LOG_STDOUT), expected.data + offsets[0]) == 0);
    assert_string_equal(output_of(sample, LOG_STDERR), "err\nerr\nerr\n");
}

static void a_flood_follows_new_limits_and_can_be_stopped(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_SERVICE, "exec yes");
    struct log_name name = log_of(sample, LOG_STDOUT);
    struct log_extent extent = {0};

    rig_sync(sample);
    UNTIL(log_extent(&name).begin > 0);
    sample->tasks[0].log_max_files = 2;
    sample->tasks[0].log_max_file_bytes = 1000;
    rig_sync(sample);
    for (int i = 0; i < 1000; i++) {
        struct log_extent later = log_extent(&name);

        assert_true(later.begin >= extent.begin && later.end >= extent.end);
        extent = later;
    }
    UNTIL((extent = log_extent(&name), extent.end - extent.begin <= 2000));
    sample_desire(sample, DESIRE_STOP);
    rig_finish(sample);
}

static void disabled_logs_keep_nothing(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_BATCH, "seq 100000 && seq 100000 >&2");

    sample->tasks[0].logs_disabled = true;
    rig_finish(sample);
    assert_int_equal(sample->seen.state, ALLOC_COMPLETE);
    assert_string_equal(output_of(sample, LOG_STDOUT), "");
    assert_string_equal(output_of(sample, LOG_STDERR), "");
}

static void needs_own_mounts(void)
{
    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
        skip();
}

static void a_full_disk_costs_output_but_not_the_task(void **state)
{
    (void)state;
    const char *allocs = layout_allocs(&rig.arena, rig.state_dir);
    needs_own_mounts();
    assert_int_equal(mount("tmpfs", allocs, "tmpfs", 0, "size=256k"), 0);
    struct sample *sample = rig_add(JOB_BATCH, "head -c 100000 /dev/zero >ballast; seq 200000;"
                                               "touch $T/full;"
                                               "until [ -e $T/go ]; do sleep 0.01; done;"
                                               "rm ballast; echo after; seq 200000; exit 7");
    struct sample *late = rig_add(JOB_BATCH, "touch $T/ran");

    rig_sync(sample);
    UNTIL(file_exists("full"));
    rig_sync(late);
    UNTIL(task_of(late)->activity);
    assert_contains(task_of(late)->activity, "No space left on device");
    assert_false(file_exists("ran"));

    rig_desire(late, DESIRE_STOP);
    rig_finish(late);
    assert_int_equal(late->seen.state, ALLOC_STOPPED);

    file_write("go", "", 0644);
    rig_finish(sample);
    assert_int_equal(status_of(sample, 1).exit_code, 7);
    assert_contains(output_of(sample, LOG_STDOUT),
                    " bytes of output were lost here: No space left on device\n");
    assert_contains(output_of(sample, LOG_STDOUT), "after\n1\n2\n");
    assert_int_equal(umount2(allocs, MNT_DETACH), 0);
}

static void deleting_stays_out_of_mounts(void **state)
{
    (void)state;
    needs_own_mounts();
    struct sample *sample = rig_add(JOB_BATCH, "mkdir $T/volume; touch $T/volume/data local/junk");
    const char *folder = task_folder(&rig.arena, rig.state_dir, sample->want.id, "app");

    rig_finish(sample);
    assert_int_equal(
        mount(rig_path("volume"), arena_printf(&rig.arena, "%s/tmp", folder), NULL, MS_BIND, NULL),
        0);

    int mounted = open(arena_printf(&rig.arena, "%s/tmp", folder), O_PATH | O_CLOEXEC);
    runner_forget(rig.runner, sample->want.id);
    rig_halt(); /* Which waits for the deletion. */
    assert_false(file_exists(records_of(sample)));
    assert_true(file_exists("volume/data"));
    assert_int_equal(umount2(arena_printf(&rig.arena, "/proc/self/fd/%d", mounted), MNT_DETACH), 0);
    close(mounted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(files_end_where_lines_do),
        RIG_TEST(reads_span_files),
        RIG_TEST(last_lines_are_whole_and_bounded),
        RIG_TEST(json_lines_survive_rotation_and_restarts),
        RIG_TEST(a_flood_follows_new_limits_and_can_be_stopped),
        RIG_TEST(disabled_logs_keep_nothing),
        RIG_TEST(a_full_disk_costs_output_but_not_the_task),
        RIG_TEST(deleting_stays_out_of_mounts),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
