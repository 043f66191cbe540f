/* sched/node/shim/run.c: supervises one attempt. Sleeps in poll() unless something is due. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "sched/base/error.h"
#include "sched/base/fault_point.h"
#include "sched/base/times.h"
#include "sched/node/common/cgroup.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/layout.h"
#include "sched/node/common/process.h"
#include "sched/node/shim/channel.h"
#include "sched/node/shim/commands.h"
#include "sched/node/shim/workload.h"

#define ROUND_MAX_MS 1000

/* Times are on the monotonic clock, and TIME_NEVER where nothing is planned. */
struct shim {
    struct attempt_status status;
    struct wish wish;
    struct channel channel;
    struct workload *workload; /* NULL until the attempt has been claimed. */
    struct log_writer logs[N_STREAMS];
    int signals;
    bool is_durable;
    bool is_preparing; /* Nothing runs yet. */
    bool has_exited;
    int64_t nudge; /* The latest one that was passed on. */

    int64_t signal_at_ms;
    int64_t signalled_at_ms;
    bool has_killed;

    bool is_holding; /* Some process may be stopped by us. */

    int64_t round_at_ms; /* Of killing or freezing. */
    int64_t round_ms;
};

static void rounds_reset(struct shim *shim)
{
    shim->round_at_ms = 0;
    shim->round_ms = 1;
}

/* Rounds grow apart, so that a process stuck in the kernel does not keep the shim busy. */
static int64_t round_plan(struct shim *shim, int64_t now_ms)
{
    shim->round_at_ms = now_ms + shim->round_ms;
    shim->round_ms = time_min(shim->round_ms * 2, ROUND_MAX_MS);
    return shim->round_at_ms;
}

/* ---- Wishes ---- */

static void stop_begin(struct shim *shim, enum stop_reason reason, int64_t delay_ms)
{
    if (shim->status.stop == REASON_NONE || reason == REASON_FINAL)
        shim->status.stop = reason;
    if (shim->status.phase != PHASE_STOPPING)
        rounds_reset(shim);
    shim->status.phase = PHASE_STOPPING;
    shim->status.frozen_at_ms = 0;
    /* A task that is frozen, or not there yet, could do nothing with a delay. */
    if (shim->is_holding || shim->is_preparing)
        delay_ms = 0;
    shim->signal_at_ms = time_min(shim->signal_at_ms, host_monotonic_ms() + delay_ms);
}

static void main_signal(const struct shim *shim, int number)
{
    if (shim->workload && !(number == SIGCONT && shim->is_holding))
        workload_signal(shim->workload, number);
}

static void order_carry_out(struct shim *shim)
{
    shim->status.order = shim->wish.order;
    if (shim->wish.order_signal == 0)
        stop_begin(shim, REASON_RESTART, shim->wish.stop_delay_ms);
    else
        main_signal(shim, shim->wish.order_signal);
}

static void nudge_pass_on(struct shim *shim)
{
    shim->nudge = shim->wish.nudge;
    for (int number = 1; number < NSIG; number++)
        if ((uint64_t)shim->wish.nudge_signals >> (number - 1) & 1)
            main_signal(shim, number);
}

static void wish_apply(struct shim *shim)
{
    for (size_t i = 0; i < COUNT_OF(shim->logs); i++) {
        shim->logs[i].max_files = shim->wish.log_max_files;
        shim->logs[i].max_file_bytes = shim->wish.log_max_file_bytes;
    }
    if (shim->wish.order > shim->status.order)
        order_carry_out(shim);
    if (shim->wish.nudge != shim->nudge)
        nudge_pass_on(shim);
    if (shim->wish.stop != REASON_NONE)
        stop_begin(shim, shim->wish.stop, shim->wish.stop_delay_ms);
}

/* ---- What has happened ---- */

static void start_fail(struct shim *shim, const struct mishap *fault)
{
    SCOPED_ARENA arena = {0};
    const char *detail = fault->detail ? fault->detail : "";
    const char *line =
        arena_printf(&arena, "jobfs: the task could not start: %s%s%s\n", fault->note,
                     *detail ? ": " : "", printable(&arena, bytes_of(detail), SIZE_MAX));

    log_writer_append(&shim->logs[STREAM_STDERR], bytes_of(line));
    shim->status.outcome = outcome_of_start_error((int)fault->code);
    snprintf(shim->status.note, NOTE_BYTES, "%.*s", NOTE_BYTES - 1, fault->note);
}

static enum attempt_outcome exit_judge(const struct shim *shim,
                                       const struct workload_report *report)
{
    if (report->is_lost)
        return OUTCOME_VANISHED;
    if (shim->signalled_at_ms == TIME_NEVER)
        return report->is_out_of_memory ? OUTCOME_OUT_OF_MEMORY : OUTCOME_EXITED;
    return shim->has_killed && report->exit_signal == SIGKILL ? OUTCOME_KILLED : OUTCOME_STOPPED;
}

static void main_exited(struct shim *shim, const struct workload_report *report)
{
    shim->has_exited = true;
    if (shim->status.outcome == OUTCOME_NONE) {
        shim->status.exit_signal = report->exit_signal;
        shim->status.exit_code = report->exit_code;
        shim->status.outcome = exit_judge(shim, report);
    }
    stop_begin(shim, REASON_NONE, LEFTOVER_GRACE_MS);
}

static void report_take(struct shim *shim, const struct workload_report *report)
{
    struct attempt_status *status = &shim->status;

    status->pid = report->pid;
    status->pid_start_ticks = report->pid_start_ticks;
    shim->is_preparing = report->is_preparing;
    if (report->fault.code == 0)
        snprintf(status->note, NOTE_BYTES, "%s", report->note ? report->note : "");
    else if (status->outcome == OUTCOME_NONE)
        start_fail(shim, &report->fault);
    if (report->has_started && status->started_at_ms == 0) {
        status->started_at_ms = host_wall_ms();
        memcpy(status->ip, report->ip, IP_BYTES);
        if (status->phase == PHASE_STARTING)
            status->phase = PHASE_RUNNING;
    }
    if (report->has_exited && !shim->has_exited)
        main_exited(shim, report);
}

static void signals_read(struct shim *shim)
{
    struct signalfd_siginfo received;

    while (read(shim->signals, &received, sizeof received) > 0)
        if (received.ssi_signo != SIGCHLD)
            stop_begin(shim,
                       received.ssi_signo == SHIM_HALT_SIGNAL ? REASON_HALT : REASON_TERMINATED, 0);
}

/* ---- What is due. Each returns when it wants to be called again. ---- */

static int64_t stop_advance(struct shim *shim, int64_t now_ms)
{
    if (shim->signalled_at_ms == TIME_NEVER) {
        if (now_ms < shim->signal_at_ms)
            return shim->signal_at_ms;
        shim->signalled_at_ms = now_ms;
        shim->is_holding = false;
        workload_ask_to_stop(shim->workload, &shim->wish, now_ms);
        FAULT_POINT("shim-signalled");
    }

    int64_t kill_at_ms = shim->signalled_at_ms + shim->wish.kill_timeout_ms;
    if (now_ms < kill_at_ms)
        return time_min(kill_at_ms, workload_ask_to_stop(shim->workload, &shim->wish, now_ms));
    workload_kill(shim->workload);
    shim->has_killed = true;
    return round_plan(shim, now_ms);
}

static int64_t freeze_advance(struct shim *shim, int64_t now_ms)
{
    if (shim->wish.frozen_at_ms == 0) {
        if (shim->is_holding)
            workload_thaw(shim->workload);
        shim->is_holding = false;
        shim->status.phase = PHASE_RUNNING;
        shim->status.frozen_at_ms = 0;
        rounds_reset(shim);
        return TIME_NEVER;
    }
    if (shim->status.phase != PHASE_FROZEN) {
        if (now_ms < shim->round_at_ms)
            return shim->round_at_ms;
        shim->is_holding = true;
        if (!workload_freeze(shim->workload))
            return round_plan(shim, now_ms);
    }
    shim->status.phase = PHASE_FROZEN;
    shim->status.frozen_at_ms = shim->wish.frozen_at_ms;
    return TIME_NEVER;
}

static int64_t shim_advance(struct shim *shim, int64_t now_ms)
{
    switch (shim->status.phase) {
    case PHASE_RUNNING:
    case PHASE_FROZEN:
        return freeze_advance(shim, now_ms);
    case PHASE_STOPPING:
        return stop_advance(shim, now_ms);
    case PHASE_STARTING:
    case PHASE_ENDED:
        break;
    }
    return TIME_NEVER;
}

static void shim_supervise(struct shim *shim)
{
    for (;;) {
        struct pollfd watched[WORKLOAD_OTHERS] = {[2] = {.fd = shim->signals, .events = POLLIN}};

        while (channel_receive(&shim->channel, &shim->wish))
            wish_apply(shim);
        signals_read(shim);

        const struct workload_report *report = workload_observe(shim->workload);
        report_take(shim, report);
        if (report->is_gone)
            return;

        int64_t wake_at_ms = shim_advance(shim, host_monotonic_ms());
        channel_publish(&shim->channel, &shim->status, false);
        channel_watch(&shim->channel, watched);
        workload_wait(shim->workload, watched, wake_at_ms);
    }
}

/* ---- The start ---- */

/* Until this has succeeded the command provably has not run. */
static int claim_record(struct shim *shim, struct error *err)
{
    int rc = channel_publish(&shim->channel, &shim->status, false);

    FAULT_POINT("shim-claim-written");
    if (rc == 0 && shim->is_durable)
        rc = channel_sync();
    if (rc < 0)
        return error_set(err, error_is_lack_of_space(-rc) ? -rc : EIO,
                         "cannot write to the state folder: %s", strerror(-rc));
    return 0;
}

static int task_launch(struct shim *shim, struct bytes encoded, struct error *err)
{
    SCOPED_ARENA arena = {0};
    struct launch launch;

    if (!launch_decode(&arena, encoded, &launch) || !channel_receive(&shim->channel, &shim->wish))
        return error_set(err, EPROTO, "its shim does not understand this daemon");
    shim->is_durable = launch.is_durable;
    shim->status.order = launch.order;
    wish_apply(shim);

    FAULT_POINT("shim-started");
    /* First, since what is still in the daemon's group may be killed with the daemon. */
    int rc = cgroup_join_shims(&launch, err);
    rc = rc < 0 ? rc : claim_record(shim, err);
    if (rc < 0)
        return rc;
    FAULT_POINT("shim-claimed");
    if (launch.refusal.code != 0)
        start_fail(shim, &launch.refusal);
    else
        shim->workload = workload_start(&launch, shim->status.mark, shim->logs);
    return 0;
}

static int shim_start(struct shim *shim, struct error *err)
{
    SCOPED_FD launch = SHIM_FD_LAUNCH;
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SHIM_HALT_SIGNAL);
    shim->signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    if (shim->signals < 0)
        return error_from_errno(err, "cannot set up its shim");

    size_t length = (size_t)lseek(launch, 0, SEEK_END);
    char *encoded = mmap(NULL, length, PROT_READ, MAP_PRIVATE, launch, 0);
    if (encoded == MAP_FAILED)
        return error_from_errno(err, "cannot read its launch");

    int rc = task_launch(shim, (struct bytes){encoded, length}, err);
    munmap(encoded, length);
    return rc;
}

int command_run(void)
{
    struct error err = {0};
    struct process self = {0};

    process_read(getpid(), &self);
    struct shim shim = {
        .status = {.mark = mark_new(), .shim_pid = getpid(), .shim_start_ticks = self.start_ticks},
        .channel = {.connection = -1},
        .logs = {log_writer_new("..", LAYOUT_STDOUT_PREFIX),
                 log_writer_new("..", LAYOUT_STDERR_PREFIX)},
        .signal_at_ms = TIME_NEVER,
        .signalled_at_ms = TIME_NEVER,
        .round_ms = 1,
    };

    snprintf(shim.status.boot_id, BOOT_ID_BYTES, "%s", host_boot_id());
    if (shim_start(&shim, &err) < 0)
        start_fail(&shim, &(struct mishap){.code = err.code, .note = err.message});
    if (shim.workload) {
        FAULT_POINT("shim-forked");
        shim_supervise(&shim);
        FAULT_POINT("shim-reaped");
        workload_close(shim.workload);
    }
    for (size_t i = 0; i < COUNT_OF(shim.logs); i++)
        log_writer_close(&shim.logs[i]);
    FAULT_POINT("shim-closed");
    status_end(&shim.status, OUTCOME_LOST);
    return channel_publish(&shim.channel, &shim.status, shim.is_durable) < 0 ? EXIT_FAILURE
                                                                             : EXIT_SUCCESS;
}
