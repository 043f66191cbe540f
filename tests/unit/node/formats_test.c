/* The released formats between daemon and shim, and what is measured of the host. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "sched/node/common/launch.h"
#include "sched/node/common/protocol.h"
#include "sched/node/fingerprint.h"
#include "tests/unit/unit.h"

/* As version 1 wrote them. These must be understood for ever. */
static const char status_v1[] =
    "jobfs-status 1\nphase ended\nboot_id b\nmark 5\nshim_pid 6\nshim_start_ticks 15\npid 7\n"
    "pid_start_ticks 8\nstarted_at_ms 9\nfrozen_at_ms 10\norder 11\n"
    "stop halt\noutcome killed\nexit_code 12\nexit_signal 13\n"
    "ended_at_ms 14\nnote two words\nsum 1175427107\n";
static const char wish_v1[] =
    "jobfs-wish 1\nkill_signal 2\nkill_timeout_ms 3\nlog_max_files 4\n"
    "log_max_file_bytes 5\nfrozen_at_ms 1\nstop final\nstop_delay_ms 6\n"
    "order 7\norder_signal 8\nnudge 9\nnudge_signals 10\nsum 4079669566\n";

static void version_1_is_read_and_written(void **state)
{
    (void)state;
    struct attempt_status status;
    struct wish wish;

    assert_true(status_decode(status_v1, strlen(status_v1), &status));
    assert_int_equal(status.outcome, OUTCOME_KILLED);
    assert_int_equal(status.exit_code, 12);
    assert_string_equal(status.note, "two words");
    struct message message = status_encode(&status);
    assert_memory_equal(message.bytes, status_v1, strlen(status_v1));

    assert_true(wish_decode(wish_v1, strlen(wish_v1), &wish));
    assert_int_equal(wish.stop, REASON_FINAL);
    message = wish_encode(&wish);
    assert_memory_equal(message.bytes, wish_v1, strlen(wish_v1));
}

static void a_later_version_may_add_keys(void **state)
{
    (void)state;
    static const char later[] =
        "jobfs-status 2\ncgroup /a/b\nphase running\npid 7\nsum 1672793541\n";
    struct attempt_status status;

    assert_true(status_decode(later, strlen(later), &status));
    assert_int_equal(status.phase, PHASE_RUNNING);
    assert_int_equal(status.pid, 7);
}

static void damage_is_noticed(void **state)
{
    (void)state;
    struct attempt_status status;
    char copy[sizeof status_v1];

    assert_false(status_decode(wish_v1, strlen(wish_v1), &status));
    for (size_t i = 0; i + 1 < strlen(status_v1); i++) {
        memcpy(copy, status_v1, sizeof copy);
        copy[i] ^= 1;
        assert_false(status_decode(copy, strlen(status_v1), &status));
        assert_false(status_decode(status_v1, i, &status));
    }
}

static void the_largest_status_fits(void **state)
{
    (void)state;
    const int64_t year_9999_ms = INT64_C(253402300799000);
    const int64_t last_tick = INT64_MAX / 10000000; /* The kernel counts nanoseconds. */
    const int last_pid = 1 << 22;
    struct attempt_status status = {.phase = PHASE_STOPPING,
                                    .mark = INT64_MAX,
                                    .shim_pid = last_pid,
                                    .shim_start_ticks = last_tick,
                                    .pid = last_pid,
                                    .pid_start_ticks = last_tick,
                                    .started_at_ms = year_9999_ms,
                                    .frozen_at_ms = year_9999_ms,
                                    .order = INT64_MAX,
                                    .stop = REASON_TERMINATED,
                                    .outcome = OUTCOME_UNSTARTABLE,
                                    .exit_code = 255,
                                    .exit_signal = SIGRTMAX,
                                    .ended_at_ms = year_9999_ms};
    struct attempt_status decoded;

    memset(status.boot_id, 'b', sizeof status.boot_id - 1);
    memset(status.note, 'n', sizeof status.note - 1);
    struct message message = status_encode(&status);
    assert_true(status_decode(message.bytes, MESSAGE_BYTES, &decoded));
    assert_string_equal(decoded.note, status.note);

    memset(status.ip, 'f', sizeof status.ip - 1);
    message = status_encode(&status);
    assert_true(status_decode(message.bytes, MESSAGE_BYTES, &decoded));
    assert_string_equal(decoded.ip, status.ip);
}

static void a_launch_is_read_whole_or_not_at_all(void **state)
{
    (void)state;
    static const char v1[] = "jobfs-launch\0001\0alloc_folder\0/a\0task\0t\0owner\0o\0uid\0005\0"
                             "gid\0006\0later_key\0x\0arg.\0\0env.K\0v\0command\0c";
    SCOPED_ARENA arena = {0};
    struct launch launch;

    for (size_t length = 0; length < sizeof v1; length++)
        assert_false(launch_decode(&arena, (struct bytes){v1, length}, &launch));
    assert_true(launch_decode(&arena, (struct bytes){v1, sizeof v1}, &launch));
    assert_int_equal(launch.uid, 5);
    assert_int_equal(launch.args.count, 1);
    assert_string_equal(pairs_find(launch.env.items, launch.env.count, "K"), "v");
}

static const char *attribute(const struct node_facts *facts, const char *key)
{
    const char *value = pairs_find(facts->attributes, facts->n_attributes, key);

    return value ? value : "";
}

static void the_host_is_measured(void **state)
{
    (void)state;
    SCOPED_ARENA arena = {0};
    struct node_facts facts = {0};
    char hostname[256] = "";

    gethostname(hostname, sizeof hostname - 1);
    node_fingerprint(&arena, (struct node_setting){0}, &facts);
    assert_string_equal(facts.name, hostname);
    assert_string_equal(facts.datacenter, "dc1");
    assert_string_equal(facts.pool, "default");
    assert_string_equal(attribute(&facts, "unique.hostname"), hostname);
    assert_string_equal(attribute(&facts, "driver.raw_exec"), "1");
#ifdef __x86_64__
    assert_string_equal(attribute(&facts, "cpu.arch"), "amd64");
#endif
    assert_in_range(facts.capacity.cpu_mhz / strtol(attribute(&facts, "cpu.numcores"), NULL, 10),
                    100, 10000);
    assert_int_equal(strtoll(attribute(&facts, "memory.totalbytes"), NULL, 10) >> 20,
                     facts.capacity.memory_mb);
    for (size_t i = 1; i < facts.n_attributes; i++)
        assert_true(strcmp(facts.attributes[i - 1].key, facts.attributes[i].key) < 0);
}

static void what_was_configured_stands(void **state)
{
    (void)state;
    SCOPED_ARENA arena = {0};
    struct node_facts facts = {.name = "n", .datacenter = "d", .capacity = {123, 2}};

    node_fingerprint(&arena, (struct node_setting){.address = "192.0.2.7"}, &facts);
    assert_string_equal(attribute(&facts, "unique.network.ip-address"), "192.0.2.7");
    assert_string_equal(facts.name, "n");
    assert_string_equal(facts.datacenter, "d");
    assert_string_equal(attribute(&facts, "cpu.totalcompute"), "123");
    assert_string_equal(attribute(&facts, "memory.totalbytes"), "2097152");
}

/* As in a sandbox that allows no netlink socket. */
static void a_host_whose_interfaces_cannot_be_listed_has_the_loopback(void **state)
{
    (void)state;
    SCOPED_ARENA arena = {0};
    struct node_facts facts = {.log_address = "0.0.0.0:4650"};
    struct rlimit limit;

    assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max}), 0);
    node_fingerprint(&arena, (struct node_setting){0}, &facts);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
    assert_string_equal(attribute(&facts, "unique.network.ip-address"), "127.0.0.1");
    assert_string_equal(facts.log_address, "127.0.0.1:4650");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_is_read_and_written),
        cmocka_unit_test(a_later_version_may_add_keys),
        cmocka_unit_test(damage_is_noticed),
        cmocka_unit_test(the_largest_status_fits),
        cmocka_unit_test(a_launch_is_read_whole_or_not_at_all),
        cmocka_unit_test(the_host_is_measured),
        cmocka_unit_test(what_was_configured_stands),
        cmocka_unit_test(a_host_whose_interfaces_cannot_be_listed_has_the_loopback),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
