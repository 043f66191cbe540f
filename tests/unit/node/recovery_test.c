/* Real tasks across the death of their runner, their shim or their host. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sched/node/allocs_folder.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/layout.h"
#include "tests/unit/node/rig.h"

/* One in a session of its own, with an empty environment and none of the task's descriptors. */
#define WITH_STRAY "(env -i setsid sleep 1000 >/dev/null 2>&1 & echo $!); exec sleep 1000"

static void reopen(void)
{
    rig_close();
    rig.withholds = false;
    rig_open();
}

static void shim_kill(const struct sample *sample, int attempt, int number)
{
    pid_t shim = status_of(sample, attempt).shim_pid;

    assert_true(shim > 1);
    assert_int_equal(kill(shim, number), 0);
    UNTIL(process_state(shim) == 0);
}

static void status_replace(const struct sample *sample, const struct attempt_status *status)
{
    SCOPED_FD fd = open(attempt_path(sample, 1, "status"), O_WRONLY | O_CLOEXEC);

    assert_int_equal(status_store(fd, status), 0);
}

/* For a runner that is closed. The task dies with its shim. */
static void reboot_imitate(const struct sample *sample)
{
    struct attempt_status status = status_of(sample, 1);

    shim_kill(sample, 1, SIGKILL);
    UNTIL(process_state(status.pid) == 0);
    snprintf(status.boot_id, sizeof status.boot_id, "an-earlier-boot");
    status_replace(sample, &status);
}

static void a_running_task_is_adopted_and_stopped_whole(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_SERVICE, WITH_STRAY);

    rig_start(sample);
    pid_t pid = task_of(sample)->pid;
    int n_commits = rig.n_commits;
    reopen();
    rig_commit();
    assert_int_equal(runner_count_tasks(rig.runner), 1);
    assert_int_equal(rig.n_commits, n_commits);
    assert_int_not_equal(process_state(pid), 0);

    sample_desire(sample, DESIRE_STOP);
    rig_finish(sample);
    assert_int_equal(task_of(sample)->attempt, 1);
    assert_int_equal(count_task_processes(), 0);
}

static void a_start_that_was_never_reported_is_adopted(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_SERVICE, SLEEPER);

    rig.withholds = true;
    rig_sync(sample);
    UNTIL(runner_count_tasks(rig.runner) == 1);
    reopen();
    rig_start(sample);
    assert_int_equal(task_of(sample)->pid, status_of(sample, 1).pid);
    assert_string_equal(output_of(sample, LOG_STDOUT), "up\n");
}

static void a_missed_exit_is_known_at_once(void **state)
{
    (void)state;
    struct sample *good = rig_add(JOB_BATCH, AWAIT_GO "echo last");
    struct sample *bad = rig_add(JOB_BATCH, AWAIT_GO "exit 4");

    rig_start(good);
    rig_start(bad);
    rig_close();
    file_write("go", "", 0644);
    UNTIL(status_of(good, 1).phase == PHASE_ENDED && status_of(bad, 1).phase == PHASE_ENDED);
    sample_desire(good, DESIRE_STOP);
    rig_open();
    rig_commit();
    assert_int_equal(good->seen.state, ALLOC_COMPLETE);
    assert_string_equal(output_of(good, LOG_STDOUT), "up\nlast\n");
    assert_int_equal(bad->seen.state, ALLOC_FAILED);
    assert_int_equal(task_of(bad)->exit_code, 4);
}

static void unreported_attempts_are_replayed(void **state)
{
    (void)state;
    struct sample *sample =
        rig_add(JOB_SERVICE, "echo >>runs; [ $(wc -l <runs) = 4 ] || exit 1; " SLEEPER);

    sample->tasks[0].restart.attempts = 5;
    rig.withholds = true;
    rig_sync(sample);
    UNTIL(*output_of(sample, LOG_STDOUT));
    sample->tasks[0].restart.attempts = 1; /* By this policy the fourth would not exist. */
    reopen();
    rig_start(sample);
    assert_int_equal(task_of(sample)->attempt, 4);
    assert_int_equal(task_of(sample)->n_failures, 3);
    assert_int_equal(sample->seen.state, ALLOC_RUNNING);
}

static void a_claim_that_never_ran_costs_nothing(void **state)
{
    (void)state;
    /* The daemon that made it may still be dying, with the lock in its hands. */
    for (int is_locked = 0; is_locked < 2; is_locked++) {
        struct sample *sample = rig_add(JOB_BATCH, "echo ran");

        rig_finish(sample);
        rig_close();

        int claim = open(attempt_path(sample, 1, "status"), O_WRONLY | O_CLOEXEC);
        assert_int_equal(flock(claim, LOCK_EX), 0);
        assert_int_equal(ftruncate(claim, 0), 0);
        if (!is_locked)
            descriptor_close(&claim);
        sample->seen = (struct report){0};
        rig_open();
        descriptor_close(&claim);
        rig_finish(sample);
        assert_int_equal(task_of(sample)->n_failures, 0);
        assert_string_equal(output_of(sample, LOG_STDOUT), "ran\nran\n");
    }
}

static void a_runner_killed_at_any_moment_runs_each_task_once(void **state)
{
    (void)state;
    rig_close();
    for (int i = 0; i < 60; i++)
        rig_add(JOB_BATCH, "echo ran");
    for (useconds_t delay_us = 0; delay_us < 12000; delay_us += 200) {
        pid_t daemon = fork();

        if (daemon == 0) {
            rig_open();
            _exit(uv_run(&rig.loop, UV_RUN_DEFAULT));
        }
        usleep(delay_us);
        kill(daemon, SIGKILL);
        waitpid(daemon, NULL, 0);
    }
    rig_open();
    for (size_t i = 0; i < rig.n_samples; i++) {
        rig_finish(rig.samples[i]);
        if (rig.samples[i]->seen.state != ALLOC_COMPLETE)
            fail_msg("%s", events_of(rig.samples[i]));
        assert_string_equal(output_of(rig.samples[i], LOG_STDOUT), "ran\n");
    }
}

static void a_stop_goes_on_without_the_runner(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_SERVICE, "trap '' INT; " SLEEPER);

    sample->tasks[0].shutdown_delay_ms = 50;
    sample->tasks[0].kill_timeout_ms = 50;
    rig_start(sample);
    rig_desire(sample, DESIRE_STOP);
    rig_close();
    UNTIL(status_of(sample, 1).phase == PHASE_ENDED);
    assert_int_equal(count_task_processes(), 0);
    rig_open();
    rig_commit();
    assert_int_equal(sample->seen.state, ALLOC_STOPPED);
}

static void a_freeze_that_was_never_reported_still_counts(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_BATCH, AWAIT_GO "exit 0");

    rig_start(sample);
    rig_desire(sample, DESIRE_FREEZE);
    rig_close();
    UNTIL(status_of(sample, 1).phase == PHASE_FROZEN);

    int64_t frozen_at_ms = status_of(sample, 1).frozen_at_ms;
    file_write("go", "", 0644);
    UNTIL(host_wall_ms() > frozen_at_ms + 50);
    sample_desire(sample, DESIRE_RUN);
    rig_open();
    rig_finish(sample);
    assert_int_equal(sample->seen.state, ALLOC_COMPLETE);
    assert_true(sample->seen.frozen_total_ms > 50);
}

static void a_signal_is_sent_once(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_SERVICE, "trap 'echo hup' HUP; trap 'echo usr1' USR1;"
                                                 "echo up; while :; do sleep 0.01; done");

    rig_start(sample);
    rig.withholds = true;
    rig_order(sample, ORDER_SIGNAL, NULL, SIGHUP);
    UNTIL(strstr(output_of(sample, LOG_STDOUT), "hup"));
    reopen();
    rig_order(sample, ORDER_SIGNAL, NULL, SIGUSR1);
    UNTIL(sample->seen.edition == 3 && strstr(output_of(sample, LOG_STDOUT), "usr1"));
    assert_string_equal(output_of(sample, LOG_STDOUT), "up\nhup\nusr1\n");
}

static void health_is_of_the_new_attempt(const struct sample *sample)
{
    if (sample->seen.edition == 2 && sample->seen.healthy)
        assert_int_equal(task_of(sample)->attempt, 2);
}

static void a_restart_happens_once_wherever_the_runner_dies(void **state)
{
    (void)state;
    rig.on_commit = health_is_of_the_new_attempt;
    for (int stage = 0; stage < 4; stage++) {
        struct sample *sample = rig_add(JOB_SERVICE, SLEEPER);

        rig_start(sample);
        rig.withholds = true;
        sample_order(sample, ORDER_RESTART, NULL, 0);
        if (stage >= 1)
            rig_sync(sample);
        UNTIL(stage < 3 || status_of(sample, 2).phase == PHASE_RUNNING);
        rig_close();
        UNTIL(stage != 2 || status_of(sample, 1).phase == PHASE_ENDED);
        rig.withholds = false;
        rig_open();
        UNTIL(sample->seen.edition == 2 && sample->seen.healthy);
        assert_int_equal(task_of(sample)->n_failures, 0);
    }
}

static void a_killed_shim_takes_its_task_along(void **state)
{
    (void)state;
    struct sample *bystander = rig_add(JOB_SERVICE, SLEEPER);

    rig_start(bystander);
    for (int is_runner_down = 0; is_runner_down < 2; is_runner_down++) {
        struct sample *sample = rig_add(JOB_SERVICE, WITH_STRAY);

        rig_start(sample);
        if (is_runner_down)
            rig_close();
        shim_kill(sample, 1, SIGKILL);
        if (is_runner_down)
            rig_open();
        rig_finish(sample);
        assert_contains(sample->seen.failure, "task app lost its shim");
        assert_int_equal(task_of(sample)->n_failures, 1);
        assert_int_equal(count_task_processes(), 1);
    }
    assert_int_not_equal(process_state(task_of(bystander)->pid), 0);
}

static void a_terminated_shim_stops_its_task(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_SERVICE, WITH_STRAY);

    rig_start(sample);
    shim_kill(sample, 1, SIGTERM);
    rig_finish(sample);
    assert_contains(sample->seen.failure, "was stopped because its shim was terminated");
    assert_int_equal(count_task_processes(), 0);
}

static void a_recycled_pid_is_left_alone(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_SERVICE, SLEEPER);
    struct sample *bystander = rig_add(JOB_SERVICE, SLEEPER);

    rig_start(sample);
    rig_start(bystander);
    rig_close();
    shim_kill(sample, 1, SIGKILL);

    struct attempt_status status = status_of(sample, 1);
    status.pid = task_of(bystander)->pid;
    status.pid_start_ticks--;
    status_replace(sample, &status);
    rig_open();
    rig_finish(sample);
    assert_int_not_equal(process_state(status.pid), 0);
}

static void a_recycled_shim_pid_is_no_shim(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_SERVICE, WITH_STRAY);
    struct error err;

    rig_start(sample);
    rig_close();
    shim_kill(sample, 1, SIGKILL);

    struct attempt_status status = status_of(sample, 1);
    status.shim_pid = 1;
    status_replace(sample, &status);
    assert_int_equal(allocs_folder_check(rig.state_dir, &err), 0);
    rig_open();
    rig_finish(sample);
    assert_int_equal(count_task_processes(), 0);
}

static void the_copy_of_a_living_attempt_is_refused_and_never_swept(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_SERVICE, WITH_STRAY);
    const char *copy = layout_alloc(&rig.arena, rig.state_dir, "copy");
    const char *records = layout_records(&rig.arena, copy, "app");
    const char *attempt = layout_attempt(&rig.arena, records, 1);
    struct error err;

    rig_start(sample);
    assert_int_equal(allocs_folder_check(rig.state_dir, &err), 0);
    assert_true(mkdir(copy, 0700) == 0 && mkdir(records, 0700) == 0 && mkdir(attempt, 0700) == 0);
    file_write(arena_printf(&rig.arena, "%s/status", attempt),
               file_text(attempt_path(sample, 1, "status")), 0600);
    assert_int_equal(allocs_folder_check(rig.state_dir, &err), -EBUSY);

    runner_sweep(rig.runner);
    UNTIL(!file_exists(copy));
    assert_int_equal(count_task_processes(), 2);
}

static void outage_check(struct sample *service, struct sample *batch, const char *note)
{
    rig_open();
    rig_finish(batch);
    assert_int_equal(batch->seen.state, ALLOC_FAILED);
    assert_contains(batch->seen.failure, note);
    UNTIL(task_of(service)->attempt == 2 && service->seen.healthy);
    assert_int_equal(task_of(service)->n_failures, 0);
    assert_int_equal(task_of(service)->window_attempts, 0);
}

static void after_a_reboot_services_start_and_batch_has_failed(void **state)
{
    (void)state;
    for (int loss = 0; loss < 3; loss++) {
        struct sample *service = rig_add(JOB_SERVICE, SLEEPER);
        struct sample *batch = rig_add(JOB_BATCH, SLEEPER);

        rig_start(service);
        rig_start(batch);
        rig_close();
        reboot_imitate(service);
        reboot_imitate(batch);
        /* What a power loss can do to a record. */
        if (loss > 0) {
            file_write(attempt_path(service, 1, "status"), loss == 1 ? "" : "jobfs-sta", 0600);
            file_write(attempt_path(batch, 1, "status"), "jobfs-sta", 0600);
        }
        outage_check(service, batch, "was interrupted by a reboot");
    }
}

static void a_halt_is_like_a_reboot(void **state)
{
    (void)state;
    struct sample *service = rig_add(JOB_SERVICE, WITH_STRAY);
    struct sample *batch = rig_add(JOB_BATCH, "trap 'exit 0' INT; " AWAIT_GO);
    struct sample *unstarted = rig_add(JOB_SERVICE, SLEEPER);

    service->tasks[0].shutdown_delay_ms = HOUR_MS;
    rig_start(service);
    rig_start(batch);
    rig_sync(unstarted);
    rig_halt();
    assert_int_equal(count_task_processes(), 0);
    assert_int_equal(batch->seen.state, ALLOC_RUNNING);
    rig_close();
    outage_check(service, batch, "was stopped as the daemon exited");
}

static void a_sweep_ends_what_the_model_does_not_know(void **state)
{
    (void)state;
    struct sample *kept = rig_add(JOB_SERVICE, SLEEPER);
    struct sample *alive = rig_add(JOB_SERVICE, WITH_STRAY);
    struct sample *shimless = rig_add(JOB_SERVICE, WITH_STRAY);

    for (size_t i = 0; i < rig.n_samples; i++)
        rig_start(rig.samples[i]);
    rig_close();
    shim_kill(shimless, 1, SIGKILL);
    rig.n_samples = 1;
    rig_open();
    UNTIL(!file_exists(attempt_path(alive, 1, "")) && !file_exists(attempt_path(shimless, 1, "")));
    assert_int_equal(count_task_processes(), 1);
    assert_string_equal(output_of(kept, LOG_STDOUT), "up\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_running_task_is_adopted_and_stopped_whole),
        RIG_TEST(a_start_that_was_never_reported_is_adopted),
        RIG_TEST(a_missed_exit_is_known_at_once),
        RIG_TEST(unreported_attempts_are_replayed),
        RIG_TEST(a_claim_that_never_ran_costs_nothing),
        RIG_TEST(a_runner_killed_at_any_moment_runs_each_task_once),
        RIG_TEST(a_stop_goes_on_without_the_runner),
        RIG_TEST(a_freeze_that_was_never_reported_still_counts),
        RIG_TEST(a_signal_is_sent_once),
        RIG_TEST(a_restart_happens_once_wherever_the_runner_dies),
        RIG_TEST(a_killed_shim_takes_its_task_along),
        RIG_TEST(a_terminated_shim_stops_its_task),
        RIG_TEST(a_recycled_pid_is_left_alone),
        RIG_TEST(a_recycled_shim_pid_is_no_shim),
        RIG_TEST(the_copy_of_a_living_attempt_is_refused_and_never_swept),
        RIG_TEST(after_a_reboot_services_start_and_batch_has_failed),
        RIG_TEST(a_halt_is_like_a_reboot),
        RIG_TEST(a_sweep_ends_what_the_model_does_not_know),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
