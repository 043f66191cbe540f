/* Real tasks under one runner: restarts, stopping, freezing, orders and reports. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "tests/unit/node/rig.h"

static int64_t file_size(const char *path)
{
    struct stat found = {0};

    stat(rig_path(path), &found);
    return found.st_size;
}

static void time_passes(int64_t duration_ms)
{
    int64_t until_ms = host_monotonic_ms() + duration_ms;

    UNTIL(host_monotonic_ms() >= until_ms);
}

static void a_service_runs_until_it_is_stopped(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_SERVICE, SLEEPER);

    rig_start(sample);
    assert_int_equal(sample->seen.state, ALLOC_RUNNING);
    assert_true(sample->seen.healthy);
    assert_int_equal(runner_count_tasks(rig.runner), 1);

    sample_desire(sample, DESIRE_STOP);
    rig_finish(sample);
    assert_int_equal(sample->seen.state, ALLOC_STOPPED);
    assert_int_equal(sample->seen.edition, 2);
    assert_string_equal(task_of(sample)->exit_note, "was stopped, with SIGINT");
    assert_contains(events_of(sample), " stopping: scaled down\n");
    assert_int_equal(runner_count_tasks(rig.runner), 0);
    assert_int_equal(count_task_processes(), 0);
}

static void allocs_that_are_not_to_run_start_nothing(void **state)
{
    (void)state;
    static const enum desire desires[] = {DESIRE_RESERVE, DESIRE_FINISH, DESIRE_FREEZE,
                                          DESIRE_STOP};

    for (size_t i = 0; i < COUNT_OF(desires); i++)
        rig_desire(rig_add(JOB_BATCH, "echo ran >>$T/runs"), desires[i]);
    rig_commit();
    assert_int_equal(rig.samples[0]->seen.edition, 0);
    assert_int_equal(rig.samples[1]->seen.state, ALLOC_HELD);
    assert_int_equal(rig.samples[2]->seen.state, ALLOC_HELD);
    assert_int_equal(rig.samples[3]->seen.state, ALLOC_STOPPED);

    for (size_t i = 0; i < 3; i++) {
        sample_desire(rig.samples[i], DESIRE_RUN);
        rig_finish(rig.samples[i]);
        assert_int_equal(count_lines(file_text("runs")), i + 1);
    }
}

static void a_stop_that_overtakes_the_start_prevents_it(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_BATCH, "true");

    rig_sync(sample);
    sample_desire(sample, DESIRE_STOP);
    rig_finish(sample);
    assert_int_equal(task_of(sample)->attempt, 0);
    assert_false(file_exists(attempt_path(sample, 1, "")));
}

static void a_crash_loop_leaves_one_attempt_on_the_disk(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_SERVICE, "echo again; exit 3");

    sample->tasks[0].restart.attempts = 99;
    rig_finish(sample);
    assert_string_equal(sample->seen.failure,
                        "task app exited with code 3; no restart is left of 99 in 1h");
    assert_int_equal(task_of(sample)->n_failures, 100);
    assert_int_equal(count_lines(output_of(sample, LOG_STDOUT)), 100);
    for (int attempt = 1; attempt <= 100; attempt++)
        assert_int_equal(file_exists(attempt_path(sample, attempt, "")), attempt == 100);
    assert_in_range(sample->seen.events.bytes.length, 3900, 4096);
    assert_true(sample->seen.events.offset > 0);
}

static void timers_fire(void **state)
{
    (void)state;
    struct sample *late = rig_add(JOB_SERVICE, "[ -e once ] && exec sleep 1000; touch once");
    struct sample *endless = rig_add(JOB_BATCH, SLEEPER);
    struct sample *overdue = rig_add(JOB_SERVICE, SLEEPER);

    late->tasks[0].restart = (struct restart_policy){1, HOUR_MS, 80, RESTART_FAIL};
    late->want.min_healthy_time_ms = 150;
    endless->group.max_run_duration_ms = 100;
    overdue->want.min_healthy_time_ms = HOUR_MS;
    overdue->want.healthy_deadline_ms = 100;
    rig_sync(late);
    rig_sync(overdue);
    rig_finish(endless);
    assert_contains(endless->seen.failure, "max_run_duration");
    assert_true(endless->seen.ran_too_long);
    UNTIL(overdue->seen.overdue && late->seen.healthy && task_of(late)->attempt == 2);
    assert_true(task_of(late)->started_at_ms >= task_of(late)->exited_at_ms + 80);
}

static void a_failed_task_stops_its_siblings(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_SERVICE, SLEEPER);

    rig_script(sample_add_task(sample, "helper"), AWAIT_GO "exit 9");
    rig_start(sample);
    file_write("go", "", 0644);
    rig_finish(sample);
    assert_int_equal(sample->seen.state, ALLOC_FAILED);
    assert_contains(sample->seen.failure, "task helper exited with code 9");
    assert_false(sample->seen.tasks[0].failed);
    assert_true(sample->seen.tasks[1].failed);
    assert_int_equal(count_task_processes(), 0);
}

static void the_kill_signal_reaches_every_process(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_SERVICE, "sh $T/worker near & (setsid sh $T/worker far &);"
                                                 "exec sleep 1000");

    file_write("worker", "trap 'echo bye $1; exit' USR1; echo up; while :; do sleep 0.01; done",
               0644);
    sample->tasks[0].kill_signal = SIGUSR1;
    rig_start(sample);
    UNTIL(count_lines(output_of(sample, LOG_STDOUT)) == 2);
    sample_desire(sample, DESIRE_STOP);
    rig_finish(sample);
    assert_contains(output_of(sample, LOG_STDOUT), "bye near\n");
    assert_contains(output_of(sample, LOG_STDOUT), "bye far\n");
    assert_int_equal(count_task_processes(), 0);
}

static void a_new_kill_timeout_applies_to_a_stubborn_task(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_SERVICE, "trap '' INT; " SLEEPER);

    rig_start(sample);
    rig_desire(sample, DESIRE_STOP);
    UNTIL(task_of(sample)->state == TASK_STOPPING);
    assert_int_equal(sample->seen.state, ALLOC_STOPPING);
    sample->tasks[0].kill_timeout_ms = 50;
    rig_finish(sample);
    assert_string_equal(task_of(sample)->exit_note,
                        "was stopped, with SIGKILL after its kill_timeout");
}

static void what_the_main_process_leaves_is_ended(void **state)
{
    (void)state;
    /* The shell has its background jobs ignore SIGINT, and kill_timeout is an hour. */
    struct sample *sample = rig_add(JOB_BATCH, "sleep 1000 & setsid sleep 1000 & echo done");

    rig_finish(sample);
    assert_int_equal(sample->seen.state, ALLOC_COMPLETE);
    assert_int_equal(count_task_processes(), 0);
}

static void a_tree_that_forks_without_pause_is_frozen_and_killed(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_BATCH, "exec '" RESTLESS_PATH "' $T/hops");

    sample->tasks[0].kill_timeout_ms = 50;
    rig_start(sample);
    UNTIL(file_size("hops") > 100);
    rig_desire(sample, DESIRE_FREEZE);
    UNTIL(sample->seen.state == ALLOC_HELD);

    int64_t hops = file_size("hops");
    time_passes(100);
    assert_int_equal(file_size("hops"), hops);
    rig_desire(sample, DESIRE_RUN);
    UNTIL(file_size("hops") > hops + 100);
    sample_desire(sample, DESIRE_STOP);
    rig_finish(sample);
    hops = file_size("hops");
    time_passes(50);
    assert_int_equal(file_size("hops"), hops);
}

static void a_frozen_tree_goes_on_or_is_stopped(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_BATCH, "setsid sleep 1000 & trap 'echo bye; exit' INT;"
                                               "echo $!; wait");

    sample->tasks[0].shutdown_delay_ms = HOUR_MS;
    rig_start(sample);

    pid_t far = (pid_t)strtol(output_of(sample, LOG_STDOUT), NULL, 10);
    for (int i = 0; i < 2; i++) {
        rig_desire(sample, DESIRE_RUN);
        UNTIL(sample->seen.state == ALLOC_RUNNING && process_state(far) == 'S');
        rig_desire(sample, DESIRE_FREEZE);
        UNTIL(sample->seen.state == ALLOC_HELD);
        assert_int_equal(process_state(far), 'T');
        assert_int_equal(process_state(task_of(sample)->pid), 'T');
    }
    sample_desire(sample, DESIRE_STOP);
    rig_finish(sample);
    assert_int_equal(sample->seen.state, ALLOC_STOPPED);
    assert_contains(output_of(sample, LOG_STDOUT), "bye\n");
}

static void shutdown_delay_passes_before_the_signal(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_SERVICE, SLEEPER);

    sample->group.shutdown_delay_ms = 100;
    sample->tasks[0].shutdown_delay_ms = 150;
    rig_start(sample);

    int64_t asked_at_ms = host_monotonic_ms();
    sample_desire(sample, DESIRE_STOP);
    rig_finish(sample);
    assert_true(host_monotonic_ms() - asked_at_ms >= 250);
}

static void shutdown_delay_ends_with_the_task(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_BATCH, AWAIT_GO);

    sample->group.shutdown_delay_ms = HOUR_MS;
    rig_start(sample);
    rig_desire(sample, DESIRE_STOP);
    UNTIL(task_of(sample)->state == TASK_STOPPING);
    file_write("go", "", 0644);
    rig_finish(sample);
    assert_int_equal(sample->seen.state, ALLOC_COMPLETE);
}

static void orders_reach_the_named_task(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_SERVICE, "trap 'echo hup' HUP; trap 'echo usr1' USR1;"
                                                 "echo up; while :; do sleep 0.01; done");

    rig_script(sample_add_task(sample, "helper"), SLEEPER);
    rig_start(sample);
    sample_order(sample, ORDER_SIGNAL, "app", SIGHUP);
    sample_order(sample, ORDER_RESTART, "helper", 0);
    sample_order(sample, ORDER_SIGNAL, "app", SIGUSR1);
    sample->orders[2].edition = sample->want.edition = 3;
    rig_sync(sample);
    UNTIL(sample->seen.edition == 3 && sample->seen.healthy && sample->seen.tasks[1].attempt == 2);
    UNTIL(strcmp(output_of(sample, LOG_STDOUT), "up\nhup\nusr1\n") == 0);
    assert_int_equal(sample->seen.tasks[0].attempt, 1);
    assert_int_equal(sample->seen.tasks[1].n_failures, 0);
}

static void a_failed_commit_is_offered_again(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_BATCH, "true");
    const struct report *reports = NULL;
    bool is_final = false;

    rig.withholds = true;
    rig_sync(sample);
    while (!is_final) {
        UNTIL(rig.has_reports);
        rig.has_reports = false;
        assert_int_equal(runner_take_reports(rig.runner, &rig.arena, 1, &reports), 1);
        is_final = reports[0].state == ALLOC_COMPLETE;
        runner_settle(rig.runner, !is_final);
    }
    assert_true(rig.has_reports);
    rig.withholds = false;
    rig_finish(sample);
    rig_desire(sample, DESIRE_STOP);
    assert_int_equal(runner_take_reports(rig.runner, &rig.arena, 1, &reports), 0);
}

static void forgetting_kills_and_deletes(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_SERVICE, "trap '' INT TERM; setsid sleep 1000 & " SLEEPER);

    rig_start(sample);
    runner_forget(rig.runner, sample->want.id);
    UNTIL(!file_exists(attempt_path(sample, 1, "")));
    assert_int_equal(count_task_processes(), 0);
}

static void closing_does_not_strand_a_removal_that_rests(void **state)
{
    (void)state;
    struct sample *first = rig_add(JOB_BATCH, "true");
    struct sample *second = rig_add(JOB_BATCH, "true");

    rig_finish(first);
    rig_finish(second);
    runner_forget(rig.runner, first->want.id);
    UNTIL(!file_exists(attempt_path(first, 1, "")));
    assert_true(file_exists(attempt_path(second, 1, "")));

    runner_forget(rig.runner, second->want.id);
    rig_close();
    while (wait(NULL) > 0)
        continue;
    assert_false(file_exists(attempt_path(second, 1, "")));
}

static void an_alloc_that_loses_its_spec_is_stopped(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_SERVICE, SLEEPER);

    rig_start(sample);
    sample->alloc = (struct alloc){.want = &sample->want, .seen = &sample->seen};
    rig_finish(sample);
    assert_int_equal(count_task_processes(), 0);
}

static const char *switches_of(const struct sample *sample)
{
    const char *path = arena_printf(&rig.arena, "/proc/%d/status", status_of(sample, 1).shim_pid);

    return strstr(file_text(path), "voluntary_ctxt_switches");
}

static void many_start_in_slices_and_then_nothing_wakes(void **state)
{
    (void)state;
    for (size_t i = 0; i < RIG_MAX_ALLOCS; i++)
        rig_sync(rig_add(JOB_SERVICE, SLEEPER));
    uv_run(&rig.loop, UV_RUN_NOWAIT);
    assert_in_range(runner_count_tasks(rig.runner), 1, RIG_MAX_ALLOCS - 1);
    for (size_t i = 0; i < RIG_MAX_ALLOCS; i++)
        rig_start(rig.samples[i]);

    UNTIL(uv_backend_timeout(&rig.loop) == -1);
    UNTIL(process_state(status_of(rig.samples[0], 1).shim_pid) == 'S');
    const char *switches = switches_of(rig.samples[0]);
    time_passes(200);
    assert_string_equal(switches_of(rig.samples[0]), switches);
    assert_int_equal(uv_backend_timeout(&rig.loop), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_service_runs_until_it_is_stopped),
        RIG_TEST(allocs_that_are_not_to_run_start_nothing),
        RIG_TEST(a_stop_that_overtakes_the_start_prevents_it),
        RIG_TEST(a_crash_loop_leaves_one_attempt_on_the_disk),
        RIG_TEST(timers_fire),
        RIG_TEST(a_failed_task_stops_its_siblings),
        RIG_TEST(the_kill_signal_reaches_every_process),
        RIG_TEST(a_new_kill_timeout_applies_to_a_stubborn_task),
        RIG_TEST(what_the_main_process_leaves_is_ended),
        RIG_TEST(a_tree_that_forks_without_pause_is_frozen_and_killed),
        RIG_TEST(a_frozen_tree_goes_on_or_is_stopped),
        RIG_TEST(shutdown_delay_passes_before_the_signal),
        RIG_TEST(shutdown_delay_ends_with_the_task),
        RIG_TEST(orders_reach_the_named_task),
        RIG_TEST(a_failed_commit_is_offered_again),
        RIG_TEST(forgetting_kills_and_deletes),
        RIG_TEST(closing_does_not_strand_a_removal_that_rests),
        RIG_TEST(an_alloc_that_loses_its_spec_is_stopped),
        RIG_TEST(many_start_in_slices_and_then_nothing_wakes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
