/* The task and alloc machines, on a virtual clock and with pretended shims. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "sched/base/times.h"
#include "sched/node/machine/alloc_machine.h"
#include "tests/unit/node/sample.h"
#include "tests/unit/unit.h"

#define EPOCH_MS 1000000

/* A script is steps like "250 exit 0 1", at that many milliseconds, with these verbs:
 *
 *   up T, frozen T, exit T CODE, stopped T CODE, lost T, unstartable T, full T, reboot T
 *                              what the shim of task number T says
 *   ack T                      the shim has carried out the order in its wish
 *   run, finish, freeze, stop  a new desire
 *   restart, signal            a new order
 *   attempts N                 a new version with another restart policy
 *   cut N, back                the node is cut off, with N ms as stop_on_client_after; and is back
 *   crash                      a new machine takes over from the report
 *   tick                       only time passes
 */
static const struct scenario {
    const char *name;
    const char *script;
    const char *result;
    struct restart_policy restart;
    int64_t min_healthy_ms, deadline_ms, max_run_ms;
    enum job_type type;
    bool may_move;
    bool has_sibling;
    enum hook hook; /* These three are the sibling's. */
    bool is_sidecar;
    bool is_leader;
} scenarios[] = {
    {"a new alloc is due", "0 tick", .result = "pending e1: pending due"},
    {"a stop comes first", "0 stop", .result = "stopped e2: dead"},
    {"a freeze comes first", "0 freeze", .result = "held e2: pending"},
    {"a finish comes first", "0 finish", .result = "held e2: pending"},
    {"healthy on exec", "0 up 0", .result = "running e1 healthy: running"},

    {"a service's exit 0 uses an attempt", "0 up 0, 5 exit 0 0",
     .result = "running e1: restarting due used=1 failures=1",
     .restart = {1, 100, 0, RESTART_FAIL}},
    {"and fails it when none is left", "0 up 0, 5 exit 0 0, 5 up 0, 9 exit 0 0",
     .result = "failed e1: failed used=1 failures=2", .restart = {1, 100, 0, RESTART_FAIL}},
    {"a restart waits for its delay", "0 up 0, 5 exit 0 1, 7 tick",
     .result = "running e1 wake=8: restarting used=1 failures=1",
     .restart = {1, 100, 3, RESTART_FAIL}},
    {"and comes exactly then", "0 up 0, 5 exit 0 1, 8 tick",
     .result = "running e1: restarting due used=1 failures=1",
     .restart = {1, 100, 3, RESTART_FAIL}},
    {"the window holds to its end", "0 up 0, 5 exit 0 1, 5 up 0, 99 exit 0 1",
     .result = "failed e1: failed used=1 failures=2", .restart = {1, 100, 0, RESTART_FAIL}},
    {"then the count starts over", "0 up 0, 95 exit 0 1, 95 up 0, 100 exit 0 1",
     .result = "running e1: restarting due used=1 failures=2",
     .restart = {1, 100, 0, RESTART_FAIL}},
    {"mode delay waits out the window", "0 up 0, 5 exit 0 1, 5 up 0, 9 exit 0 1",
     .result = "running e1 wake=100: restarting used=1 failures=2",
     .restart = {1, 100, 0, RESTART_DELAY}},
    {"a crash forgets no attempt", "0 up 0, 5 exit 0 1, 5 up 0, 6 crash, 9 exit 0 1",
     .result = "failed e1: failed used=1 failures=2", .restart = {1, 100, 0, RESTART_FAIL}},
    {"a new policy applies in place", "0 up 0, 1 attempts 1, 5 exit 0 1",
     .result = "running e2: restarting due used=1 failures=1"},
    {"what cannot start is not retried", "0 unstartable 0",
     .result = "failed e1: failed failures=1", .restart = {5, 100, 0, RESTART_FAIL}},
    {"a lost shim is a failure", "0 up 0, 5 lost 0",
     .result = "running e1: restarting due used=1 failures=1",
     .restart = {1, 100, 0, RESTART_FAIL}},
    {"a reboot costs a service nothing", "0 up 0, 5 reboot 0",
     .result = "running e1: restarting due"},
    {"a reboot fails a batch task", "0 up 0, 5 reboot 0", .result = "failed e1: failed failures=1",
     .type = JOB_BATCH},

    {"a full disk is waited out", "0 full 0", .result = "pending e1 wake=500: pending",
     .type = JOB_BATCH},
    {"for ever, with longer pauses", "0 full 0, 500 tick, 900000 full 0",
     .result = "pending e1 wake=915000: pending"},
    {"also for a restart", "0 up 0, 5 exit 0 1, 5 full 0, 505 tick, 505 up 0",
     .result = "running e1 healthy: running used=1 failures=1",
     .restart = {1, 100, 0, RESTART_FAIL}},
    {"until a stop", "0 full 0, 1 stop", .result = "stopped e2: dead"},
    {"in a cluster for five minutes", "0 full 0, 500 tick, 299999 full 0",
     .result = "pending e1 wake=314999: pending", .may_move = true},
    {"and no longer", "0 full 0, 500 tick, 300000 full 0", .result = "failed e1: failed failures=1",
     .may_move = true},
    {"but anew after a start", "0 full 0, 500 tick, 500 up 0, 300000 exit 0 1, 300000 full 0",
     .result = "running e1 wake=300500: restarting used=1 failures=1",
     .restart = {1, 100, 0, RESTART_FAIL}, .may_move = true},
    {"a poststop task does not wait", "0 up 0, 1 exit 0 0, 2 full 1",
     .result = "failed e1: complete, failed failures=1", .hook = HOOK_POSTSTOP, .type = JOB_BATCH},

    {"batch completes, and has no health", "0 up 0, 5 exit 0 0", .result = "complete e1: complete",
     .deadline_ms = 1, .type = JOB_SYSBATCH},
    {"a final report is the last", "0 up 0, 5 exit 0 0, 6 stop", .result = "complete e1: complete",
     .type = JOB_BATCH},
    {"batch completes ahead of a stop", "0 up 0, 1 stop, 5 exit 0 0",
     .result = "complete e2: complete", .type = JOB_BATCH},
    {"exit 0 on the kill signal is no success", "0 up 0, 1 stop, 5 stopped 0 0",
     .result = "stopped e2: dead", .type = JOB_BATCH},
    {"a crash forgets no success", "0 up 0, 0 up 1, 5 exit 0 0, 6 crash, 9 exit 1 0",
     .result = "complete e1: complete, complete", .type = JOB_BATCH, .has_sibling = true},
    {"a stop ends the wait for a restart", "0 up 0, 5 exit 0 1, 6 stop",
     .result = "stopped e2: dead used=1 failures=1", .restart = {1, 100, 3, RESTART_FAIL}},
    {"a failure stops the sibling", "0 up 0, 0 up 1, 5 exit 0 1",
     .result = "stopping e1: failed failures=1, running stop!", .has_sibling = true},
    {"and outlives a later stop", "0 up 0, 0 up 1, 5 exit 0 1, 6 stop, 7 stopped 1 0",
     .result = "failed e2: failed failures=1, dead", .has_sibling = true},

    {"health takes its time", "0 up 0, 49 tick", .result = "running e1 wake=50: running",
     .min_healthy_ms = 50},
    {"of the slowest task", "0 up 0, 10 up 1, 60 tick",
     .result = "running e1 healthy: running, running", .min_healthy_ms = 50, .has_sibling = true},
    {"a restart takes it away", "0 up 0, 50 tick, 60 exit 0 1, 60 up 0",
     .result = "running e1 wake=110: running used=1 failures=1",
     .restart = {1, 100, 0, RESTART_FAIL}, .min_healthy_ms = 50},
    {"overdue stays", "0 up 0, 40 exit 0 1, 40 up 0, 80 tick, 90 tick",
     .result = "running e1 healthy overdue: running used=1 failures=1",
     .restart = {1, 100, 0, RESTART_FAIL}, .min_healthy_ms = 50, .deadline_ms = 80},
    {"a daemon that was away judges fairly", "0 up 0, 999 crash",
     .result = "running e1 healthy: running", .min_healthy_ms = 50, .deadline_ms = 80},
    {"once healthy, never overdue", "0 up 0, 50 tick, 60 exit 0 1, 60 up 0, 90 tick",
     .result = "running e1 wake=110: running used=1 failures=1",
     .restart = {1, 100, 0, RESTART_FAIL}, .min_healthy_ms = 50, .deadline_ms = 80},

    {"not held while it executes", "0 up 0, 5 freeze",
     .result = "running e2 healthy: running freeze!"},
    {"held once frozen", "0 up 0, 5 freeze, 6 frozen 0",
     .result = "held e2 healthy: frozen freeze!"},
    {"but not by an earlier freeze", "0 up 0, 5 freeze, 6 frozen 0, 7 run, 8 freeze",
     .result = "running e4 healthy: frozen freeze!"},
    {"frozen time earns no health", "0 up 0, 10 freeze, 10 frozen 0, 500 run, 500 up 0, 501 crash",
     .result = "running e3 wake=540: running", .min_healthy_ms = 50, .deadline_ms = 80},
    {"nor shortens a restart's delay", "0 up 0, 5 exit 0 1, 6 freeze, 500 run",
     .result = "running e3 wake=502: restarting used=1 failures=1",
     .restart = {1, 100, 3, RESTART_FAIL}},
    {"finish lets it run", "0 up 0, 5 finish", .result = "running e2 healthy: running"},
    {"but not restart", "0 up 0, 5 finish, 6 exit 0 1, 900 tick",
     .result = "held e2: restarting used=1 failures=1", .restart = {1, 100, 0, RESTART_FAIL}},
    {"max_run_duration stops it", "0 up 0, 70 tick", .result = "stopping e1: running stop!",
     .max_run_ms = 70, .type = JOB_BATCH},
    {"and fails it", "0 up 0, 70 tick, 71 stopped 0 0", .result = "failed e1: dead",
     .max_run_ms = 70, .type = JOB_BATCH},
    {"without the frozen time", "0 up 0, 10 freeze, 10 frozen 0, 200 crash, 500 run, 500 up 0",
     .result = "running e3 wake=560: running", .max_run_ms = 70, .type = JOB_BATCH},

    {"a node that is cut off keeps its tasks", "0 up 0, 5 cut 0, 900 tick",
     .result = "running e1 healthy: running"},
    {"unless they ask to be stopped", "0 up 0, 5 cut 50, 55 tick, 56 back, 57 stopped 0 0",
     .result = "stopped e1: dead"},
    {"which interrupts a batch", "0 up 0, 5 cut 50, 55 tick, 57 stopped 0 0",
     .result = "failed e1: dead", .type = JOB_BATCH},
    {"each cut counts anew", "0 up 0, 5 cut 50, 54 back, 60 cut 50, 109 tick",
     .result = "running e1 healthy wake=110: running"},

    {"an order holds the edition back", "0 up 0, 5 restart",
     .result = "running e1 healthy: running order!"},
    {"until the shim has it", "0 up 0, 5 restart, 6 ack 0", .result = "running e2: stopping"},
    {"an ordered restart is free", "0 up 0, 5 restart, 6 ack 0, 7 stopped 0 1",
     .result = "running e2: restarting due", .restart = {0, 100, 3, RESTART_FAIL}},
    {"and earns health anew", "0 up 0, 50 restart, 51 ack 0, 52 stopped 0 0, 52 up 0",
     .result = "running e2 wake=102: running", .min_healthy_ms = 50},
    {"it cuts a delay short", "0 up 0, 5 exit 0 1, 6 restart",
     .result = "running e2: restarting due used=1 failures=1",
     .restart = {1, 100, 3, RESTART_FAIL}},
    {"also when the exit overtakes it", "0 up 0, 4 restart, 5 exit 0 1",
     .result = "running e2: restarting due used=1 failures=1",
     .restart = {1, 100, 3, RESTART_FAIL}},
    {"every task must have the signal", "0 up 0, 0 up 1, 5 signal, 6 ack 0",
     .result = "running e1 healthy: running, running order!", .has_sibling = true},
    {"a signal for no process is dropped", "0 signal, 1 up 0",
     .result = "running e2 healthy: running"},

    {"a prestart task goes first", "0 up 1", .result = "running e1: pending, running",
     .hook = HOOK_PRESTART},
    {"and is not run again", "0 up 1, 1 exit 1 0, 2 crash, 3 up 0",
     .result = "running e1 healthy: running, complete", .hook = HOOK_PRESTART},
    {"a prestart sidecar need only be up", "0 up 1", .result = "running e1: pending due, running",
     .hook = HOOK_PRESTART, .is_sidecar = true},
    {"a sidecar's exit 0 is a failure, even in a batch", "0 up 1, 1 up 0, 2 exit 1 0",
     .result = "stopping e1: running stop!, failed failures=1", .hook = HOOK_PRESTART,
     .is_sidecar = true, .type = JOB_BATCH},
    {"a sidecar stops last", "0 up 1, 1 up 0, 2 stop",
     .result = "stopping e2: running stop!, running", .hook = HOOK_PRESTART, .is_sidecar = true},
    {"and meanwhile cannot fail", "0 up 1, 1 up 0, 2 stop, 3 exit 1 1, 4 stopped 0 0",
     .result = "stopped e2: dead, dead", .hook = HOOK_PRESTART, .is_sidecar = true},
    {"a batch completes once its sidecar is gone",
     "0 up 1, 1 up 0, 2 exit 0 0, 3 stopped 1 9, 4 crash", .result = "complete e1: complete, dead",
     .hook = HOOK_PRESTART, .is_sidecar = true, .type = JOB_BATCH},
    {"poststart follows even a quick main task", "0 up 0, 0 exit 0 0",
     .result = "running e1: complete, pending due", .hook = HOOK_POSTSTART, .type = JOB_BATCH},
    {"a poststop task is no part of health", "0 up 0",
     .result = "running e1 healthy: running, pending", .hook = HOOK_POSTSTOP},
    {"it runs after a stop, and a crash", "0 up 0, 1 stop, 2 stopped 0 0, 3 crash",
     .result = "stopping e2: dead, pending due", .hook = HOOK_POSTSTOP},
    {"but not if nothing ran", "0 stop", .result = "stopped e2: dead, dead", .hook = HOOK_POSTSTOP},
    {"nor in a freeze", "0 up 0, 1 freeze, 2 exit 0 0", .result = "held e2: complete, pending",
     .hook = HOOK_POSTSTOP, .type = JOB_BATCH},
    {"its failure fails a batch", "0 up 0, 1 exit 0 0, 2 up 1, 3 exit 1 1",
     .result = "failed e1: complete, failed failures=1", .hook = HOOK_POSTSTOP, .type = JOB_BATCH},
    {"a leader comes first in the report, and stops first", "0 up 0, 0 up 1, 1 stop",
     .result = "stopping e2: running stop!, running", .is_leader = true},
    {"a leader's success is the batch's", "0 up 0, 0 up 1, 1 exit 0 0, 2 stopped 1 1",
     .result = "complete e1: complete, dead", .is_leader = true, .type = JOB_BATCH},
};

/* A failed assertion jumps past cleanup attributes, so teardown frees this. */
static struct stage {
    struct arena arena;
    struct sample *sample;
    struct alloc_machine machine;
    struct attempt_status shims[SAMPLE_MAX_TASKS];
    int attempts[SAMPLE_MAX_TASKS];
    int64_t wake_at_ms;
} stage;

static int teardown(void **state)
{
    (void)state;
    alloc_machine_release(&stage.machine);
    arena_release(&stage.arena);
    stage = (struct stage){0};
    return 0;
}

static bool is(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static void shim_end(struct attempt_status *shim, const char *verb, int code, int64_t now_ms)
{
    shim->phase = PHASE_ENDED;
    shim->ended_at_ms = now_ms;
    shim->exit_code = code;
    shim->is_of_past_boot = is(verb, "reboot");
    shim->outcome = is(verb, "exit")      ? OUTCOME_EXITED
                    : is(verb, "stopped") ? OUTCOME_STOPPED
                    : is(verb, "lost")    ? OUTCOME_LOST
                    : is(verb, "full")    ? OUTCOME_NO_SPACE
                    : is(verb, "reboot")  ? OUTCOME_INTERRUPTED
                                          : OUTCOME_UNSTARTABLE;
}

static void shim_act(const char *verb, size_t index, int code, int64_t now_ms)
{
    const struct task_machine *task = &stage.machine.tasks[index];
    struct attempt_status *shim = &stage.shims[index];

    if (!task_has_shim(task)) {
        assert_true(task->is_due);
        stage.attempts[index]++;
        *shim = (struct attempt_status){.pid = 42, .started_at_ms = is(verb, "up") ? now_ms : 0};
    }
    if (task->wish.stop != REASON_NONE)
        shim->stop = task->wish.stop;
    if (is(verb, "up") || is(verb, "frozen")) {
        shim->phase = is(verb, "up") ? PHASE_RUNNING : PHASE_FROZEN;
        shim->frozen_at_ms = task->wish.frozen_at_ms;
    } else if (is(verb, "ack")) {
        shim->order = task->wish.order;
        shim->phase = task->wish.order_signal ? shim->phase : PHASE_STOPPING;
        shim->stop = task->wish.order_signal ? shim->stop : REASON_RESTART;
    } else {
        shim_end(shim, verb, code, now_ms);
    }
    alloc_machine_observe(&stage.machine, index, stage.attempts[index], shim, now_ms);
}

static void act(const char *verb, int first, int second, int64_t now_ms)
{
    static const char *const desires[] = {"reserve", "run", "finish", "freeze", "stop"};
    struct sample *sample = stage.sample;

    for (size_t i = 0; i < COUNT_OF(desires); i++)
        if (is(verb, desires[i])) {
            sample_desire(sample, (enum desire)i);
            return;
        }
    if (is(verb, "restart") || is(verb, "signal")) {
        sample_order(sample, is(verb, "signal") ? ORDER_SIGNAL : ORDER_RESTART, NULL, SIGHUP);
    } else if (is(verb, "attempts")) {
        sample->tasks[0].restart.attempts = first;
        sample->want.version++;
        sample->want.edition++;
    } else if (is(verb, "cut") || is(verb, "back")) {
        sample->group.stop_on_client_after_ms = first;
        stage.machine.cut_off_at_ms = is(verb, "cut") ? now_ms : 0;
    } else if (is(verb, "crash")) {
        struct report report = alloc_machine_report(&stage.machine, &stage.arena);

        sample_commit(sample, &stage.arena, &report);
        alloc_machine_release(&stage.machine);
        alloc_machine_init(&stage.machine, &sample->alloc, 1);
    } else if (!is(verb, "tick")) {
        shim_act(verb, (size_t)first, second, now_ms);
    }
}

static void play(const struct scenario *scenario, uint64_t seed)
{
    struct sample *sample = stage.sample = sample_new(&stage.arena, "id", scenario->type);

    if (scenario->has_sibling || scenario->hook != HOOK_NONE || scenario->is_leader) {
        struct task_spec *sibling = sample_add_task(sample, "sibling");

        sibling->hook = scenario->hook;
        sibling->is_sidecar = scenario->is_sidecar;
        sibling->is_leader = scenario->is_leader;
    }
    if (scenario->restart.interval_ms > 0)
        sample->tasks[0].restart = scenario->restart;
    sample->want.min_healthy_time_ms = scenario->min_healthy_ms;
    sample->want.healthy_deadline_ms = scenario->deadline_ms;
    sample->group.max_run_duration_ms = scenario->max_run_ms;
    alloc_machine_init(&stage.machine, &sample->alloc, seed);
    stage.machine.may_move = scenario->may_move;
    alloc_machine_step(&stage.machine, &sample->alloc, EPOCH_MS);
    for (char *rest = arena_strdup(&stage.arena, scenario->script); rest;) {
        char *at = strsep(&rest, ",");
        int64_t now_ms = EPOCH_MS + strtol(at, &at, 10);
        const char *verb = arena_strndup(&stage.arena, at + 1, strcspn(at + 1, " "));
        long first = strtol(at + 1 + strlen(verb), &at, 10);

        act(verb, (int)first, (int)strtol(at, NULL, 10), now_ms);
        stage.wake_at_ms = alloc_machine_step(&stage.machine, &sample->alloc, now_ms);

        /* Stepping again finds nothing new. */
        stage.machine.has_news = false;
        assert_int_equal(alloc_machine_step(&stage.machine, &sample->alloc, now_ms),
                         stage.wake_at_ms);
        assert_false(stage.machine.has_news);
    }
}

static void task_print(struct text *out, const struct task_machine *task)
{
    static const char *const states[] = {"pending",    "running",  "frozen",
                                         "restarting", "stopping", "dead"};
    const struct task_report *report = &task->report;

    text_puts(out, report->failed      ? "failed"
                   : report->completed ? "complete"
                                       : states[report->state]);
    text_puts(out, task->is_due ? " due" : "");
    if (task_has_shim(task))
        text_printf(out, "%s%s%s", task->wish.frozen_at_ms ? " freeze!" : "",
                    task->wish.stop ? " stop!" : "", task->wish.order ? " order!" : "");
    if (report->window_attempts > 0)
        text_printf(out, " used=%d", report->window_attempts);
    if (report->n_failures > 0)
        text_printf(out, " failures=%d", report->n_failures);
}

static const char *result_print(void)
{
    static const char *const states[] = {"pending",  "running", "held",   "stopping",
                                         "complete", "failed",  "stopped"};
    const struct report *report = &stage.machine.report;
    SCOPED_TEXT out = {0};

    text_printf(&out, "%s e%d%s%s", states[report->state], (int)report->edition,
                report->healthy ? " healthy" : "", report->overdue ? " overdue" : "");
    if (stage.wake_at_ms != TIME_NEVER)
        text_printf(&out, " wake=%d", (int)(stage.wake_at_ms - EPOCH_MS));
    for (size_t i = 0; i < stage.machine.n_tasks; i++) {
        text_puts(&out, i == 0 ? ": " : ", ");
        task_print(&out, &stage.machine.tasks[i]);
    }
    return arena_strdup(&stage.arena, text_string(&out));
}

static void scenario_run(void **state)
{
    const struct scenario *scenario = *state;

    play(scenario, 1);
    assert_string_equal(result_print(), scenario->result);
}

static void jitter_adds_up_to_a_quarter(void **state)
{
    int64_t least_ms = TIME_NEVER;
    int64_t most_ms = 0;

    for (uint64_t seed = 0; seed < 300; seed++) {
        teardown(state);
        play(&(struct scenario){.script = "0 up 0, 0 exit 0 1",
                                .restart = {1, 100, 40, RESTART_FAIL}},
             seed);
        least_ms = time_min(least_ms, stage.wake_at_ms - EPOCH_MS);
        most_ms = time_max(most_ms, stage.wake_at_ms - EPOCH_MS);
    }
    assert_int_equal(least_ms, 40);
    assert_int_equal(most_ms, 50);
}

static void the_events_tell_the_story(void **state)
{
    (void)state;
    play(&(struct scenario){.script =
                                "1 up 0, 2 attempts 1, 3 crash, 4 signal, 5 ack 0, 6 exit 0 7,"
                                "7 up 0, 8 freeze, 9 frozen 0, 10 run, 10 up 0, 11 stop,"
                                "12 stopped 0 0"},
         1);
    assert_string_equal(text_string(&stage.machine.events.text),
                        "1970-01-01T00:16:40.000Z received version 0\n"
                        "1970-01-01T00:16:40.001Z task app started: pid 42, attempt 1\n"
                        "1970-01-01T00:16:40.001Z healthy\n"
                        "1970-01-01T00:16:40.002Z received version 1, applied in place\n"
                        "1970-01-01T00:16:40.005Z task app was sent SIGHUP\n"
                        "1970-01-01T00:16:40.006Z task app exited with code 7; restart 1 of 1 now\n"
                        "1970-01-01T00:16:40.007Z task app started: pid 42, attempt 2\n"
                        "1970-01-01T00:16:40.007Z healthy\n"
                        "1970-01-01T00:16:40.009Z frozen\n"
                        "1970-01-01T00:16:40.010Z resumed\n"
                        "1970-01-01T00:16:40.011Z stopping: scaled down\n"
                        "1970-01-01T00:16:40.012Z task app was stopped, and exited with code 0\n"
                        "1970-01-01T00:16:40.012Z stopped\n");
}

int main(void)
{
    struct CMUnitTest tests[2 + COUNT_OF(scenarios)] = {
        cmocka_unit_test_teardown(jitter_adds_up_to_a_quarter, teardown),
        cmocka_unit_test_teardown(the_events_tell_the_story, teardown),
    };

    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        tests[2 + i] = (struct CMUnitTest){.name = scenarios[i].name,
                                           .test_func = scenario_run,
                                           .teardown_func = teardown,
                                           .initial_state = (void *)&scenarios[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
