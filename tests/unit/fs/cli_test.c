#include <string.h>

#include "fs/cli/options.h"
#include "fs/cli/path.h"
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
    {"m --memory 4G", "a whole number of MB"},
    {"m --docker-host /run/docker.sock", "unix:///PATH"},
    {"m --meta rack", "KEY=VALUE"},
    {"m --meta a=1 --meta a=2", "twice"},
    {"m --preempt system,none", "not `none`"},
    {"m --node-name a/b", "a name of"},
    {"m --etcd 10.0.0.1:2379", "takes URLs"},
    {"m --etcd https://a,", "takes URLs"},
    {"m --etcd https://a/v3", "no path"},
    {"m --etcd https://a:0", "takes URLs"},
    {"m --etcd http://localhost:1@a", "takes URLs"},
    {"m --etcd https://[fd00::1", "takes URLs"},
    {"m --etcd http://127.0.0.1,http://10.0.0.1", "http://10.0.0.1:2379 is plain http"},
    {"m --etcd HTTP://127.0.0.1.example", "plain http"},
    {"m --no-tasks", "--no-tasks needs --etcd"},
    {"m --etcd https://a --tls-cert /dev/null", "go together"},
    {"m --etcd https://a --tls-ca /no/such", "--tls-ca: cannot read /no/such"},
    {"m --etcd https://a --listen 4650", "an IP address and a port"},
    {"m --etcd https://a --listen 0.0.0.0:4650", "--listen needs --tls-ca"},
    {"m --etcd https://a --listen [::]:4650 --no-tasks", "there are none"},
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

static void endpoints_get_one_spelling(void **state)
{
    (void)state;
    assert_int_equal(parse("m --etcd http://[0::1]:1/,HTTPS://a --etcd http://localhost:2"), 0);
    assert_int_equal(options.engine.etcd.n_endpoints, 3);
    assert_string_equal(options.engine.etcd.endpoints[0], "http://[::1]:1");
    assert_string_equal(options.engine.etcd.endpoints[1], "https://a:2379");
    assert_string_equal(options.engine.etcd.prefix, "/jobfs/");
    assert_int_equal(parse("m --etcd http://a --etcd-plain-http --etcd-prefix test"), 0);
    assert_string_equal(options.engine.etcd.prefix, "test/");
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
    struct CMUnitTest tests[COUNT_OF(refusals) + 4] = {
        cmocka_unit_test_teardown(flags_go_on_either_side, teardown),
        cmocka_unit_test_teardown(only_system_jobs_preempt_unless_told, teardown),
        cmocka_unit_test_teardown(endpoints_get_one_spelling, teardown),
        cmocka_unit_test_teardown(paths_resolve_before_they_exist, teardown),
    };

    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        tests[i + 4] = (struct CMUnitTest){refusals[i].line, refusal_run, NULL, teardown,
                                           (void *)&refusals[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
