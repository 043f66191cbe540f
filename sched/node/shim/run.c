/* sched/node/shim/run.c: supervises one attempt. Sleeps in poll() unless something is due. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sched/base/times.h"
#include "sched/node/descriptor.h"
#include "sched/node/layout.h"
#include "sched/node/process.h"
#include "sched/node/shim/channel.h"
#include "sched/node/shim/child.h"
#include "sched/node/shim/commands.h"
#include "sched/node/shim/log_writer.h"
#include "sched/node/shim/tree.h"

#define OUTPUT_CHUNK_BYTES 32768
#define LEFTOVER_GRACE_MS 100 /* For a filter that is still passing on the last output. */
#define OUTSIDERS_AFTER_MS 100 /* Most tasks are gone by then, which spares a search of /proc. */
#define ROUND_MAX_MS 1000
#define STILL_ROUNDS 2 /* The first may have missed a process that was just being forked. */

/* Times are on the monotonic clock, and TIME_NEVER where nothing is planned. */
struct shim {
    struct attempt_status status;
    struct wish wish;
    struct channel channel;
    struct child child; /* Its pid is 0 once it has been reaped. */
    struct log_writer logs[2];
    int signals;
    bool is_durable;
    int64_t nudge; /* The latest one that was passed on. */

    int64_t signal_at_ms;
    int64_t signalled_at_ms;
    int64_t outsiders_at_ms; /* For the processes outside the main one's group. */
    int64_t leftovers_at_ms;
    bool has_killed;

    bool is_holding; /* Some process may be stopped by us. */
    int n_still_rounds;

    int64_t round_at_ms; /* Of killing or freezing. */
    int64_t round_ms;
};

static void rounds_reset(struct shim *shim)
{
    shim->n_still_rounds = 0;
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
    /* A frozen task could do nothing with a delay. */
    shim->signal_at_ms =
        time_min(shim->signal_at_ms, host_monotonic_ms() + (shim->is_holding ? 0 : delay_ms));
}

static void main_signal(const struct shim *shim, int number)
{
    if (shim->child.pid > 0 && !(number == SIGCONT && shim->is_holding))
        kill(shim->child.pid, number);
}

static void order_carry_out(struct shim *shim)
{
    shim->status.order = shim->wish.order;
    if (shim->wish.order_signal == 0)
        stop_begin(shim, REASON_RESTART, 0);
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

/* ---- The child ---- */

static void start_fail(struct shim *shim, const struct child_fault *fault)
{
    SCOPED_ARENA arena = {0};
    const char *line = arena_printf(&arena, "jobfs: the task could not start: %s%s%s\n",
                                    fault->error.message, *fault->subject ? ": " : "",
                                    printable(&arena, bytes_of(fault->subject), SIZE_MAX));

    log_writer_append(&shim->logs[1], bytes_of(line));
    shim->status.outcome = outcome_of_start_error(fault->error.code);
    snprintf(shim->status.note, NOTE_BYTES, "%.*s", NOTE_BYTES - 1, fault->error.message);
}

static void verdict_read(struct shim *shim)
{
    struct child_fault fault;

    if (shim->child.verdict < 0)
        return;

    ssize_t length = read(shim->child.verdict, &fault, sizeof fault);
    if (length < 0)
        return;
    descriptor_close(&shim->child.verdict);
    if (length == sizeof fault) {
        start_fail(shim, &fault);
        return;
    }
    shim->status.started_at_ms = host_wall_ms();
    if (shim->status.phase == PHASE_STARTING)
        shim->status.phase = PHASE_RUNNING;
}

static void main_exited(struct shim *shim, int wait_status)
{
    struct attempt_status *status = &shim->status;

    verdict_read(shim);
    shim->child.pid = 0;
    if (status->outcome == OUTCOME_NONE) {
        status->exit_signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
        status->exit_code = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 0;
        if (shim->signalled_at_ms == TIME_NEVER)
            status->outcome = OUTCOME_EXITED;
        else
            status->outcome = shim->has_killed && status->exit_signal == SIGKILL ? OUTCOME_KILLED
                                                                                 : OUTCOME_STOPPED;
    }
    stop_begin(shim, REASON_NONE, LEFTOVER_GRACE_MS);
    shim->leftovers_at_ms = host_monotonic_ms() + LEFTOVER_GRACE_MS;
}

/* False once no process is left. */
static bool children_reap(struct shim *shim)
{
    struct signalfd_siginfo received;
    int wait_status = 0;
    pid_t pid = 0;

    while (read(shim->signals, &received, sizeof received) > 0)
        if (received.ssi_signo != SIGCHLD)
            stop_begin(shim, REASON_TERMINATED, 0);
    while ((pid = waitpid(-1, &wait_status, WNOHANG | __WALL)) > 0)
        if (pid == shim->child.pid)
            main_exited(shim, wait_status);
    return pid == 0;
}

/* One chunk, so that a flood delays nothing else. Returns its length. */
static size_t output_copy(struct shim *shim, size_t stream)
{
    static char chunk[OUTPUT_CHUNK_BYTES];
    int *pipe = &shim->child.outputs[stream];
    ssize_t length = *pipe < 0 ? -1 : read(*pipe, chunk, sizeof chunk);

    if (length == 0)
        descriptor_close(pipe);
    if (length <= 0)
        return 0;
    log_writer_append(&shim->logs[stream], (struct bytes){chunk, (size_t)length});
    return (size_t)length;
}

/* At most one pipeful: an outsider that was handed the pipe could write for ever. */
static void output_finish(struct shim *shim, size_t stream)
{
    ssize_t left = fcntl(shim->child.outputs[stream], F_GETPIPE_SZ);

    for (size_t length = 0; left > 0 && (length = output_copy(shim, stream)) > 0;)
        left -= (ssize_t)length;
    log_writer_close(&shim->logs[stream]);
}

/* ---- What is due. Each returns when it wants to be called again. ---- */

static void kill_signal_send(struct shim *shim, int64_t now_ms)
{
    if (group_ask_to_stop(shim->child.pid, shim->wish.kill_signal))
        shim->outsiders_at_ms =
            now_ms + time_min(OUTSIDERS_AFTER_MS, shim->wish.kill_timeout_ms / 4);
    else
        tree_ask_to_stop(0, shim->wish.kill_signal);
    shim->signalled_at_ms = now_ms;
    shim->is_holding = false;
}

static int64_t stop_advance(struct shim *shim, int64_t now_ms)
{
    if (shim->signalled_at_ms == TIME_NEVER) {
        if (now_ms < shim->signal_at_ms)
            return shim->signal_at_ms;
        kill_signal_send(shim, now_ms);
    }
    if (now_ms >= shim->outsiders_at_ms) {
        tree_ask_to_stop(shim->status.pid, shim->wish.kill_signal);
        shim->outsiders_at_ms = TIME_NEVER;
    }
    if (now_ms >= shim->leftovers_at_ms) {
        tree_terminate_ignoring(shim->wish.kill_signal);
        shim->leftovers_at_ms = TIME_NEVER;
    }

    int64_t kill_at_ms = shim->signalled_at_ms + shim->wish.kill_timeout_ms;
    if (now_ms < kill_at_ms)
        return time_min(kill_at_ms, time_min(shim->outsiders_at_ms, shim->leftovers_at_ms));
    tree_kill();
    shim->has_killed = true;
    return round_plan(shim, now_ms);
}

static int64_t freeze_advance(struct shim *shim, int64_t now_ms)
{
    if (shim->wish.frozen_at_ms == 0) {
        if (shim->is_holding)
            tree_thaw();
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
        shim->n_still_rounds = tree_freeze() ? shim->n_still_rounds + 1 : 0;
        if (shim->n_still_rounds < STILL_ROUNDS)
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

/* Copies output until anything else needs attention. */
static void shim_wait(struct shim *shim, int64_t wake_at_ms)
{
    struct pollfd watched[6] = {[2] = {.fd = shim->signals, .events = POLLIN},
                                [3] = {.fd = shim->child.verdict, .events = POLLIN}};
    struct pollfd *outputs = &watched[4];

    channel_watch(&shim->channel, watched);
    for (;;) {
        int64_t wait_ms = time_min(wake_at_ms - host_monotonic_ms(), INT_MAX);

        if (wait_ms <= 0)
            return;
        for (size_t i = 0; i < COUNT_OF(shim->logs); i++)
            outputs[i] = (struct pollfd){.fd = shim->child.outputs[i], .events = POLLIN};

        int n_ready =
            poll(watched, COUNT_OF(watched), wake_at_ms == TIME_NEVER ? -1 : (int)wait_ms);
        for (size_t i = 0; n_ready > 0 && i < COUNT_OF(shim->logs); i++)
            if (outputs[i].revents) {
                output_copy(shim, i);
                n_ready--;
            }
        if (n_ready != 0)
            return;
    }
}

static void shim_supervise(struct shim *shim)
{
    for (;;) {
        while (channel_receive(&shim->channel, &shim->wish))
            wish_apply(shim);
        verdict_read(shim);
        if (!children_reap(shim))
            return;

        int64_t wake_at_ms = shim_advance(shim, host_monotonic_ms());
        channel_publish(&shim->channel, &shim->status, false);
        shim_wait(shim, wake_at_ms);
    }
}

/* ---- The start ---- */

/* From the attempt's folder up to allocs/: any of them may be new. */
static int folders_sync(void)
{
    static const char *const folders[] = {".", "..", "../..", "../../.."};

    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        SCOPED_FD folder = open(folders[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC);

        if (folder < 0 || fsync(folder) < 0)
            return -errno;
    }
    return 0;
}

/* Until this has succeeded the command provably has not run. */
static int claim_record(struct shim *shim, struct error *err)
{
    int rc = channel_publish(&shim->channel, &shim->status, shim->is_durable);

    if (rc == 0 && shim->is_durable)
        rc = folders_sync();
    if (rc < 0)
        return error_set(err, EIO, "cannot write to the state folder: %s", strerror(-rc));
    return 0;
}

static int task_launch(struct shim *shim, struct bytes encoded, struct child_fault *fault)
{
    SCOPED_ARENA arena = {0};
    struct error *err = &fault->error;
    struct launch launch;
    struct process main_process;

    if (!launch_decode(&arena, encoded, &launch) || !channel_receive(&shim->channel, &shim->wish))
        return error_set(err, EPROTO, "jobfs-shim does not understand this daemon");
    shim->is_durable = launch.is_durable;
    shim->status.order = launch.order;
    wish_apply(shim);

    int rc = claim_record(shim, err);
    if (rc == 0 && launch.refusal.code != 0) {
        snprintf(fault->subject, sizeof fault->subject, "%s", launch.refusal.detail);
        rc = error_set(err, (int)launch.refusal.code, "%s", launch.refusal.note);
    }
    if (rc == 0)
        rc = child_start(&launch, shim->status.mark, &shim->child, err);
    if (rc < 0)
        return rc;
    shim->status.pid = shim->child.pid;
    if (process_read(shim->child.pid, &main_process))
        shim->status.pid_start_ticks = main_process.start_ticks;
    return 0;
}

static int shim_start(struct shim *shim, struct child_fault *fault)
{
    struct error *err = &fault->error;
    SCOPED_FD launch = SHIM_FD_LAUNCH;
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    shim->signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    if (shim->signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return error_from_errno(err, "cannot set up its shim");

    size_t length = (size_t)lseek(launch, 0, SEEK_END);
    char *encoded = mmap(NULL, length, PROT_READ, MAP_PRIVATE, launch, 0);
    if (encoded == MAP_FAILED)
        return error_from_errno(err, "cannot read its launch");

    int rc = task_launch(shim, (struct bytes){encoded, length}, fault);
    munmap(encoded, length);
    return rc;
}

int command_run(void)
{
    struct child_fault fault = {0};
    struct process self = {0};

    process_read(getpid(), &self);
    struct shim shim = {
        .status = {.mark = mark_new(), .shim_pid = getpid(), .shim_start_ticks = self.start_ticks},
        .channel = {.connection = -1},
        .child = {.verdict = -1, .outputs = {-1, -1}},
        .logs = {log_writer_new("..", LAYOUT_STDOUT_PREFIX),
                 log_writer_new("..", LAYOUT_STDERR_PREFIX)},
        .signal_at_ms = TIME_NEVER,
        .signalled_at_ms = TIME_NEVER,
        .outsiders_at_ms = TIME_NEVER,
        .leftovers_at_ms = TIME_NEVER,
        .round_ms = 1,
    };

    snprintf(shim.status.boot_id, BOOT_ID_BYTES, "%s", host_boot_id());
    if (shim_start(&shim, &fault) < 0)
        start_fail(&shim, &fault);
    else
        shim_supervise(&shim);

    for (size_t i = 0; i < COUNT_OF(shim.logs); i++)
        output_finish(&shim, i);
    status_end(&shim.status, OUTCOME_LOST);
    return channel_publish(&shim.channel, &shim.status, shim.is_durable) < 0 ? EXIT_FAILURE
                                                                             : EXIT_SUCCESS;
}
