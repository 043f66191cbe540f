#include <string.h>

#include "fs/cli/mount_point.h"
#include "fs/cli/options.h"
#include "tests/unit/unit.h"

static const struct refusal_case {
    const char *line;
    const char *message; /* A part of it. */
} refusals[] = {
    {"--stop-on-exit", "needs a directory"},
    {"a b", "one directory"},
    {"m --statedir s", "did you mean `--state-dir`?"},
    {"m --state-dir", "needs a value"},
    {"m --state-dir --stop-on-exit", "needs a value"},
    {"m --stop-on-exit=no", "takes no value"},
    {"m --cpu 0", "a whole number"},
    {"m --memory 4G", "a whole number"},
    {"m --meta rack", "KEY=VALUE"},
    {"m --meta a=1 --meta a=2", "twice"},
    {"m --preempt system,none", "not `none`"},
    {"m --node-name a/b", "a name of"},
};

static struct arena arena;
static struct options options;
static struct error err;

static int teardown(void **state)
{
    (void)state;
    arena_release(&arena);
    return 0;
}

static int parse(const char *line)
{
    char **words = NULL;
    size_t n_words = 0;

    for (char *rest = arena_strdup(&arena, line); rest;)
        *ARENA_PUSH(&arena, words, n_words) = strsep(&rest, " ");
    *ARENA_PUSH(&arena, words, n_words) = NULL;
    return options_parse(&arena, words, &options, &err);
}

static void refusal_run(void **state)
{
    const struct refusal_case *refusal = *state;

    assert_true(parse(refusal->line) < 0);
    if (!strstr(err.message, refusal->message))
        fail_msg("the message is: %s", err.message);
}

static void flags_go_on_either_side(void **state)
{
    (void)state;
    assert_int_equal(parse("--cpu 500 --meta a=b=c m --memory=64 --preempt batch,service"), 0);
    assert_string_equal(options.directory, "m");
    assert_int_equal(options.engine.node.capacity.cpu_mhz, 500);
    assert_int_equal(options.engine.node.capacity.memory_mb, 64);
    assert_string_equal(options.engine.node.meta[0].value, "b=c");
    assert_int_equal(options.engine.preempt_types, 1U << JOB_BATCH | 1U << JOB_SERVICE);
}

static void only_system_jobs_preempt_unless_told(void **state)
{
    (void)state;
    assert_int_equal(parse("-- --m"), 0);
    assert_string_equal(options.directory, "--m");
    assert_int_equal(options.engine.preempt_types, 1U << JOB_SYSTEM);
    assert_int_equal(parse("m --preempt none"), 0);
    assert_int_equal(options.engine.preempt_types, 0);
}

static void paths_resolve_before_they_exist(void **state)
{
    (void)state;
    assert_string_equal(path_resolve(&arena, "/proc/../no such/a/./b/../c/"), "/no such/a/c");
    assert_true(path_is_within("/m/state", "/m"));
    assert_true(path_is_within("/m", "/m"));
    assert_true(path_is_within("/m", "/"));
    assert_false(path_is_within("/m-state", "/m"));
}

int main(void)
{
    struct CMUnitTest tests[COUNT_OF(refusals) + 3] = {
        cmocka_unit_test_teardown(flags_go_on_either_side, teardown),
        cmocka_unit_test_teardown(only_system_jobs_preempt_unless_told, teardown),
        cmocka_unit_test_teardown(paths_resolve_before_they_exist, teardown),
    };

    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        tests[i + 3] = (struct CMUnitTest){refusals[i].line, refusal_run, NULL, teardown,
                                           (void *)&refusals[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
