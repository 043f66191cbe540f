#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fs/child.h"
#include "sched/node/common/layout.h"
#include "tests/unit/unit.h"

static uv_loop_t loop;
static struct child *child;
static char heard[512];
static int n_forks;

static void on_fork(void)
{
    n_forks++;
}

static void on_child_exit(void *context)
{
    (void)context;
    assert_true(read(child->socket, heard, sizeof heard - 1) >= 0);
    child_end(&child);
}

static int start(const char *program, const char *script, struct error *err)
{
    struct child_config config = {&loop,       program,       (const char *[]){"-c", script, NULL},
                                  SOCK_STREAM, on_child_exit, NULL};

    return child_start(&config, &child, err);
}

/* What the script has written to its socket. */
static const char *run(const char *script)
{
    struct error err;

    memset(heard, 0, sizeof heard);
    assert_int_equal(start("sh", script, &err), 0);
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_null(child);
    return heard;
}

static int setup(void **state)
{
    (void)state;
    layout_programs_are_in("/bin");
    return uv_loop_init(&loop);
}

static int teardown(void **state)
{
    (void)state;
    uv_run(&loop, UV_RUN_DEFAULT);
    return uv_loop_close(&loop);
}

static void it_starts_without_a_fork(void **state)
{
    (void)state;
    pthread_atfork(on_fork, NULL, NULL);
    assert_string_equal(run("echo here >&0"), "here\n");
    assert_int_equal(n_forks, 0);
}

static void it_shares_no_terminal_and_no_folder(void **state)
{
    (void)state;
    assert_string_equal(run("set -- $(cat /proc/$$/stat); echo $(($6 == $$)) "
                            "$(cd /proc/$$; readlink cwd fd/[12]) >&0"),
                        "1 / /dev/null /dev/null\n");
}

static void it_takes_a_signal_that_the_daemon_ignores(void **state)
{
    (void)state;
    signal(SIGPIPE, SIG_IGN);
    assert_string_equal(run("echo before >&0; kill -PIPE $$; echo after >&0"), "before\n");
}

static void a_missing_program_is_named(void **state)
{
    struct error err;

    (void)state;
    assert_int_equal(start("jobfs-missing", "", &err), -ENOENT);
    assert_non_null(strstr(err.message, "cannot run /bin/jobfs-missing: "));
    assert_null(child);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_starts_without_a_fork),
        cmocka_unit_test(it_shares_no_terminal_and_no_folder),
        cmocka_unit_test(it_takes_a_signal_that_the_daemon_ignores),
        cmocka_unit_test(a_missing_program_is_named),
    };

    return cmocka_run_group_tests(tests, setup, teardown);
}
