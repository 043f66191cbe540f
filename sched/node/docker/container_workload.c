/* sched/node/docker/container_workload.c: the workload of jobfs-docker, one container. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sched/base/signals.h"
#include "sched/base/times.h"
#include "sched/node/common/layout.h"
#include "sched/node/docker/chore.h"
#include "sched/node/docker/control.h"
#include "sched/node/docker/output.h"
#include "sched/node/docker/witness.h"
#include "sched/node/shim/workload.h"

#define PAUSE_MIN_MS 5
#define PAUSE_MAX_MS 1000
#define EXIT_LAG_MS 3000 /* How far apart the end of the output and the exit may be. */

enum step {
    STEP_PREPARE, /* The chore. */
    STEP_ATTACH,
    STEP_SURVEY, /* Asks for its stop signal; podman has its process by now. */
    STEP_START, /* Once, whatever comes of it. */
    STEP_INSPECT, /* Asks how it is, until the answer leads on. */
    STEP_FOLLOW, /* Copies its output. */
    STEP_DISCARD, /* The chore. */
};

/* Times are on the monotonic clock. */
struct workload {
    struct workload_report report;
    struct fault fault;
    enum step step;
    struct chore chore;
    struct api api;
    char id[CONTAINER_ID_BYTES];

    struct call call; /* Of the step. */
    struct call exit; /* Ends with the container, or breaks with the engine's service. */
    struct output output;
    struct control control;
    struct oom_watch oom;

    bool has_gap; /* There may be output that only the engine's log has. */
    bool is_mute; /* That log cannot be read. */
    bool is_asked_to_stop;
    int stop_signal; /* The image's, until one has been sent. */

    int64_t step_at_ms; /* When the step began. */
    int64_t quiet_since_us; /* The output's `heard_at_us` when the timer was set. */
    int64_t timer_at_ms;
    int64_t pause_ms;
};

static void container_call(struct workload *workload, struct call *call, const char *method,
                           const char *action, int64_t timeout_ms)
{
    SCOPED_ARENA arena = {0};
    const char *path = arena_printf(&arena, "/containers/%s/%s", workload->id, action);

    call_start(call, &workload->api, &(struct request){method, path, .timeout_ms = timeout_ms});
}

static void step_enter(struct workload *workload, enum step step)
{
    workload->step = step;
    workload->step_at_ms = host_monotonic_ms();
    workload->timer_at_ms = TIME_NEVER;
    call_reset(&workload->call);
    if (step == STEP_SURVEY || step == STEP_INSPECT)
        container_call(workload, &workload->call, "GET", "json", API_TIMEOUT_MS);
    if (step == STEP_START)
        container_call(workload, &workload->call, "POST", "start", API_TIMEOUT_MS);
}

static void pause_plan(struct workload *workload)
{
    call_reset(&workload->call);
    workload->pause_ms = time_max(PAUSE_MIN_MS, time_min(workload->pause_ms * 2, PAUSE_MAX_MS));
    workload->timer_at_ms = host_monotonic_ms() + workload->pause_ms;
}

/* ---- The end ---- */

static void discard_advance(struct workload *workload, int64_t now_ms)
{
    bool was_under_way = workload->chore.pid != 0;

    if (!chore_has_ended(&workload->chore))
        return;
    workload->report.is_gone = (was_under_way && workload->chore.result->is_complete) ||
                               (access(LAYOUT_CONTAINER, F_OK) < 0 && errno == ENOENT);
    if (workload->report.is_gone || (!was_under_way && now_ms < workload->timer_at_ms))
        return;
    workload->timer_at_ms = TIME_NEVER;
    if (was_under_way || !chore_discard(&workload->chore))
        pause_plan(workload);
}

static void workload_end(struct workload *workload)
{
    workload->report.fault = fault_mishap(&workload->fault);
    workload->report.is_preparing = false;
    workload->report.has_exited = true;
    call_reset(&workload->exit);
    call_reset(&workload->output.call);
    call_reset(&workload->control.call);
    oom_watch_close(&workload->oom);
    step_enter(workload, STEP_DISCARD);
    workload->timer_at_ms = 0;
}

static void start_fail(struct workload *workload, const struct call *call)
{
    fault_from_call(&workload->fault, call, EAGAIN, "the engine could not start its container");
    workload_end(workload);
}

/* An engine tells a death by signal N as the code 128 + N, which a program may also choose. It is
 * taken for a signal only if that one is known to have been sent. */
static void exit_take(struct workload *workload, const json_t *code, bool is_out_of_memory)
{
    struct workload_report *report = &workload->report;
    int status = (int)json_integer_value(code);
    int number = status - EXIT_SIGNALLED;

    report->is_lost = !json_is_integer(code) || status < 0;
    report->is_out_of_memory = status != 0 && (is_out_of_memory || oom_watch_read(&workload->oom));
    if ((number == SIGKILL && (workload->control.wants_kill || report->is_out_of_memory)) ||
        (number == workload->stop_signal && workload->is_asked_to_stop))
        report->exit_signal = number;
    else if (!report->is_lost)
        report->exit_code = status;
    workload_end(workload);
}

/* ---- The start ---- */

struct workload *workload_start(const struct launch *launch, int64_t mark, struct log_writer *logs)
{
    struct workload *workload = heap_alloc(1, sizeof *workload);

    (void)mark;
    workload->report.is_preparing = true;
    workload->output.logs = launch->discards_output ? NULL : logs;
    workload->oom = (struct oom_watch){.counter = -1, .alarm = -1};
    workload->stop_signal = SIGTERM;
    step_enter(workload, STEP_PREPARE);
    if (!chore_prepare(&workload->chore, launch)) {
        fault_from_errno(&workload->fault, "cannot set up its shim", "");
        workload_end(workload);
    }
    return workload;
}

static void prepare_advance(struct workload *workload)
{
    const struct chore_result *result = workload->chore.result;

    if (!chore_has_ended(&workload->chore))
        return;
    if (!workload->is_asked_to_stop && !result->is_complete)
        fault_set(&workload->fault, EAGAIN, "the process that prepared its container died", "");
    else if (!workload->is_asked_to_stop)
        workload->fault = result->fault;
    if (workload->is_asked_to_stop || workload->fault.code != 0) {
        workload_end(workload);
        return;
    }
    memcpy(workload->id, result->id, sizeof workload->id);
    memcpy(workload->report.ip, result->ip, IP_BYTES);
    workload->report.note = NULL;
    workload->api.address = result->address;
    workload->output.has_tty = result->has_tty;
    output_attach(&workload->output, &workload->api, workload->id);
    step_enter(workload, STEP_ATTACH);
    workload->timer_at_ms = workload->step_at_ms + API_TIMEOUT_MS;
}

static void attach_advance(struct workload *workload, int64_t now_ms)
{
    const struct call *call = &workload->output.call;

    if (call->state == CALL_DONE)
        start_fail(workload, call);
    else if (call->status != 0 && call->status < HTTP_BAD_REQUEST)
        step_enter(workload, STEP_SURVEY);
    else if (now_ms >= workload->timer_at_ms)
        start_fail(workload, &(struct call){.broken = ETIMEDOUT});
}

static void process_take(struct workload *workload, const json_t *state)
{
    pid_t pid = (pid_t)json_integer_value(json_object_get(state, "Pid"));
    struct process process;

    if (pid <= 0 || workload->report.pid != 0)
        return;
    workload->report.pid = pid;
    if (container_process_read(workload->id, pid, &process)) {
        workload->report.pid_start_ticks = process.start_ticks;
        oom_watch_open(&workload->oom, workload->id, pid);
    }
}

/* "SIGQUIT", "3" or "SIGRTMIN+3"; 0 for anything else. */
static int stop_signal_parse(const char *name)
{
    const char *realtime = strstr(name, "RTMIN+");
    long number = strtol(realtime ? realtime + strlen("RTMIN+") : name, NULL, 10);

    number += realtime ? SIGRTMIN : 0;
    return number > 0 && number < NSIG ? (int)number : signal_parse(name);
}

static void survey_take(struct workload *workload)
{
    json_auto_t *answer = call_json(&workload->call);
    int number = stop_signal_parse(member_text(json_object_get(answer, "Config"), "StopSignal"));

    if (!call_is_ok(&workload->call)) {
        start_fail(workload, &workload->call);
        return;
    }
    if (number != 0)
        workload->stop_signal = number;
    process_take(workload, json_object_get(answer, "State"));
    workload->report.is_preparing = false;
    step_enter(workload, STEP_START);
}

static void start_take(struct workload *workload)
{
    const struct call *call = &workload->call;

    if (!call_is_ok(call) && (!call->broken || call->is_unsent)) {
        start_fail(workload, call);
        return;
    }
    container_call(workload, &workload->exit, "POST", "wait", 0);
    step_enter(workload, STEP_INSPECT);
}

/* ---- While it runs ---- */

static void follow_begin(struct workload *workload, bool is_running)
{
    if (workload->output.call.state != CALL_OPEN && !workload->is_mute) {
        output_resume(&workload->output, &workload->api, workload->id, is_running);
        workload->has_gap = is_running; /* An engine may stop following short of the end. */
    }
    if (is_running && workload->exit.state != CALL_OPEN)
        container_call(workload, &workload->exit, "POST", "wait", 0);
    step_enter(workload, STEP_FOLLOW);
}

static void follow_advance(struct workload *workload, int64_t now_ms)
{
    SCOPED_ARENA arena = {0};
    struct call *stream = &workload->output.call;

    if (stream->state == CALL_DONE && stream->status >= HTTP_BAD_REQUEST) {
        output_remark(&workload->output, "output was lost here, and the engine has no copy",
                      call_complaint(&arena, stream));
        workload->is_mute = true;
    }
    /* Something outside the container may hold its output open. */
    if (workload->exit.state != CALL_OPEN && stream->state == CALL_OPEN &&
        (workload->timer_at_ms == TIME_NEVER ||
         workload->quiet_since_us != workload->output.heard_at_us)) {
        workload->quiet_since_us = workload->output.heard_at_us;
        workload->timer_at_ms = now_ms + EXIT_LAG_MS;
    }
    if (stream->state == CALL_DONE || now_ms >= workload->timer_at_ms ||
        (stream->state == CALL_IDLE && workload->exit.state != CALL_OPEN)) {
        workload->has_gap |= stream->broken != 0;
        call_reset(stream);
        if (now_ms - workload->step_at_ms > PAUSE_MAX_MS)
            workload->pause_ms = 0;
        step_enter(workload, STEP_INSPECT);
        pause_plan(workload);
    }
}

static void state_take(struct workload *workload, const json_t *state, int64_t now_ms)
{
    const char *word = member_text(state, "Status");
    bool is_running = json_is_true(json_object_get(state, "Running")) ||
                      json_is_true(json_object_get(state, "Paused")) ||
                      strcmp(word, "stopping") == 0;
    bool is_late = now_ms - workload->step_at_ms >= EXIT_LAG_MS;
    bool has_more = workload->output.call.state == CALL_OPEN || workload->has_gap;

    if (strcmp(word, "created") == 0 || strcmp(word, "initialized") == 0) {
        start_fail(workload, &(struct call){.broken = ECONNRESET});
        return;
    }
    process_take(workload, state);
    workload->report.has_started = true;
    if (is_running ? has_more || is_late || workload->is_mute : has_more && !workload->is_mute)
        follow_begin(workload, is_running);
    else if (is_running)
        pause_plan(workload);
    else
        exit_take(workload, json_object_get(state, "ExitCode"),
                  json_is_true(json_object_get(state, "OOMKilled")));
}

static void inspect_advance(struct workload *workload, int64_t now_ms)
{
    struct call *call = &workload->call;

    if (call->state == CALL_IDLE && now_ms >= workload->timer_at_ms) {
        workload->timer_at_ms = TIME_NEVER;
        container_call(workload, call, "GET", "json", API_TIMEOUT_MS);
    }
    if (call->state != CALL_DONE)
        return;

    json_auto_t *answer = call_json(call);
    const json_t *state = json_object_get(answer, "State");
    bool is_unknown = call->status >= HTTP_BAD_REQUEST && call->status < HTTP_SERVER_ERROR;

    workload->report.note = NULL;
    if (workload->exit.broken) {
        workload->has_gap |= workload->output.call.state != CALL_OPEN;
        call_reset(&workload->exit);
    }
    if (call_is_ok(call) && state) {
        container_ip_take(answer, workload->report.ip);
        state_take(workload, state, now_ms);
    } else if (is_unknown || access(LAYOUT_CONTAINER, F_OK) < 0) {
        json_auto_t *exit = call_json(&workload->exit);

        output_remark(&workload->output, "the engine has lost its container", workload->id);
        exit_take(workload, json_object_get(exit, "StatusCode"), false);
    } else {
        workload->has_gap |= workload->output.call.state != CALL_OPEN;
        workload->report.note = "waiting for the engine";
        pause_plan(workload);
    }
}

/* ---- The interface ---- */

static void step_advance(struct workload *workload, int64_t now_ms)
{
    switch (workload->step) {
    case STEP_PREPARE:
        prepare_advance(workload);
        break;
    case STEP_ATTACH:
        attach_advance(workload, now_ms);
        break;
    case STEP_SURVEY:
        if (workload->call.state == CALL_DONE)
            survey_take(workload);
        break;
    case STEP_START:
        if (workload->call.state == CALL_DONE)
            start_take(workload);
        break;
    case STEP_INSPECT:
        inspect_advance(workload, now_ms);
        break;
    case STEP_FOLLOW:
        follow_advance(workload, now_ms);
        break;
    case STEP_DISCARD:
        discard_advance(workload, now_ms);
        break;
    }
}

static bool is_controllable(const struct workload *workload)
{
    return workload->step == STEP_INSPECT || workload->step == STEP_FOLLOW;
}

const struct workload_report *workload_observe(struct workload *workload)
{
    int64_t now_ms = host_monotonic_ms();
    enum step before = STEP_PREPARE;

    api_advance(&workload->api);
    oom_watch_read(&workload->oom);
    do {
        before = workload->step;
        step_advance(workload, now_ms);
    } while (workload->step != before);
    if (is_controllable(workload))
        control_advance(&workload->control, &workload->api, workload->id, now_ms);
    if (workload->step == STEP_PREPARE || workload->step == STEP_DISCARD)
        workload->report.note = workload->chore.pid != 0 ? workload->chore.result->note : NULL;
    return &workload->report;
}

void workload_wait(struct workload *workload, const struct pollfd others[WORKLOAD_OTHERS],
                   int64_t wake_at_ms)
{
    struct pollfd watched[WORKLOAD_OTHERS + 1] = {oom_watch_pollfd(&workload->oom)};
    int64_t now_ms = host_monotonic_ms();

    memcpy(&watched[1], others, WORKLOAD_OTHERS * sizeof *others);
    if (is_controllable(workload))
        wake_at_ms = time_min(
            wake_at_ms, control_advance(&workload->control, &workload->api, workload->id, now_ms));
    api_wait(&workload->api, watched, COUNT_OF(watched),
             time_min(wake_at_ms, workload->timer_at_ms) - now_ms);
}

void workload_signal(struct workload *workload, int number)
{
    if (!workload->report.is_preparing)
        control_signal(&workload->control, number);
}

int64_t workload_ask_to_stop(struct workload *workload, const struct wish *wish, int64_t now_ms)
{
    (void)now_ms;
    if (workload->is_asked_to_stop || workload->step == STEP_DISCARD)
        return TIME_NEVER;
    workload->is_asked_to_stop = true;
    if (workload->step == STEP_PREPARE) {
        chore_cancel(&workload->chore);
    } else if (workload->report.is_preparing) {
        workload_end(workload);
    } else {
        workload->stop_signal = wish->kill_signal ? wish->kill_signal : workload->stop_signal;
        workload->control.wants_pause = false;
        control_signal(&workload->control, workload->stop_signal);
    }
    return TIME_NEVER;
}

void workload_kill(struct workload *workload)
{
    workload->control.wants_kill = true;
}

bool workload_freeze(struct workload *workload)
{
    workload->control.wants_pause = true;
    return workload->control.is_paused;
}

void workload_thaw(struct workload *workload)
{
    workload->control.wants_pause = false;
}

void workload_close(struct workload *workload)
{
    api_close(&workload->api);
    free(workload);
}
