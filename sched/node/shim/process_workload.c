/* sched/node/shim/process_workload.c: the workload of jobfs-shim, a child and its descendants. */
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sched/base/fault_point.h"
#include "sched/base/times.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/process.h"
#include "sched/node/shim/child.h"
#include "sched/node/shim/sandbox.h"
#include "sched/node/shim/tree.h"
#include "sched/node/shim/workload.h"

#define OUTPUT_CHUNK_BYTES 32768
#define OUTSIDERS_AFTER_MS 100 /* Most tasks are gone by then, which spares a search of /proc. */
#define STILL_ROUNDS 2 /* The first may have missed a process that was just being forked. */

struct workload {
    struct workload_report report;
    struct child child; /* Its pid is 0 once it has been reaped. */
    struct child_fault fault;
    struct log_writer *logs;
    struct arena arena;
    struct cgroup cgroup;
    int leash; /* Of the keeper, until the main process has exited; or -1. */
    pid_t keeper; /* 0 if there is none, or no more. */
    bool awaits_keeper; /* The main process has exited, and left only that. */

    bool is_asked_to_stop;
    int64_t outsiders_at_ms; /* For the processes outside the main one's group. */
    int64_t leftovers_at_ms;
    int n_still_rounds;
};

/* ---- The child ---- */

static void fault_report(struct workload *workload)
{
    const struct child_fault *fault = &workload->fault;

    workload->report.fault =
        (struct mishap){fault->error.code, fault->error.message, fault->subject};
}

static int main_start(struct workload *workload, const struct launch *launch, int64_t mark)
{
    struct error *err = &workload->fault.error;
    struct child_config config = {.launch = launch, .mark = mark, .cgroup = &workload->cgroup};

    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return error_from_errno(err, "cannot set up its shim");

    int rc = cgroup_create(&workload->arena, AT_FDCWD, launch, &workload->cgroup, err);
    FAULT_POINT("shim-cgroup-made");
    if (rc == 0 && child_has_own_pids(launch))
        rc = sandbox_start_keeper(&workload->leash, err);
    workload->keeper = rc > 0 ? rc : 0;
    return rc < 0 ? rc : child_start(&config, &workload->child, err);
}

struct workload *workload_start(const struct launch *launch, int64_t mark, struct log_writer *logs)
{
    struct workload *workload = heap_alloc(1, sizeof *workload);
    struct process main_process;

    workload->child = (struct child){.verdict = -1, .outputs = {-1, -1}};
    workload->logs = logs;
    workload->outsiders_at_ms = TIME_NEVER;
    workload->leftovers_at_ms = TIME_NEVER;
    workload->leash = -1;
    if (main_start(workload, launch, mark) < 0) {
        descriptor_close(&workload->leash);
        fault_report(workload);
        return workload;
    }
    workload->report.pid = workload->child.pid;
    if (process_read(workload->child.pid, &main_process))
        workload->report.pid_start_ticks = main_process.start_ticks;
    return workload;
}

static void verdict_read(struct workload *workload)
{
    if (workload->child.verdict < 0)
        return;

    ssize_t length = read(workload->child.verdict, &workload->fault, sizeof workload->fault);
    if (length < 0)
        return;
    descriptor_close(&workload->child.verdict);
    if (length == sizeof workload->fault)
        fault_report(workload);
    else
        workload->report.has_started = true;
}

static bool keeper_is_alone(const struct workload *workload)
{
    SCOPED_ARENA arena = {0};
    struct pids orphans = {0};

    return workload->keeper > 0 && process_children(&arena, workload->keeper, &orphans) &&
           orphans.count == 0;
}

/* A keeper that is on its way out is no leftover, so the exit is told together with its own. */
static void main_exited(struct workload *workload, int wait_status)
{
    struct workload_report *report = &workload->report;

    verdict_read(workload);
    workload->child.pid = 0;
    workload->leftovers_at_ms = host_monotonic_ms() + LEFTOVER_GRACE_MS;
    workload->awaits_keeper = keeper_is_alone(workload);
    report->has_exited = !workload->awaits_keeper;
    report->exit_signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    report->exit_code = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 0;
    report->is_out_of_memory = wait_status != 0 && cgroup_has_oom_kill(&workload->cgroup);
    descriptor_close(&workload->leash);
}

const struct workload_report *workload_observe(struct workload *workload)
{
    int wait_status = 0;
    pid_t pid = 0;

    verdict_read(workload);
    while ((pid = waitpid(-1, &wait_status, WNOHANG | __WALL)) > 0)
        if (pid == workload->child.pid)
            main_exited(workload, wait_status);
        else if (pid == workload->keeper)
            workload->keeper = 0;
    workload->report.has_exited |= workload->awaits_keeper && workload->keeper == 0;
    workload->report.is_gone = pid < 0;
    return &workload->report;
}

/* ---- Output ---- */

/* One chunk, so that a flood delays nothing else. Returns its length. */
static size_t output_copy(struct workload *workload, size_t stream)
{
    static char chunk[OUTPUT_CHUNK_BYTES];
    int *pipe = &workload->child.outputs[stream];
    ssize_t length = *pipe < 0 ? -1 : read(*pipe, chunk, sizeof chunk);

    if (length == 0)
        descriptor_close(pipe);
    if (length <= 0)
        return 0;
    log_writer_append(&workload->logs[stream], (struct bytes){chunk, (size_t)length});
    return (size_t)length;
}

/* At most one pipeful: an outsider that was handed the pipe could write for ever. */
static void output_finish(struct workload *workload, size_t stream)
{
    ssize_t left = fcntl(workload->child.outputs[stream], F_GETPIPE_SZ);

    for (size_t length = 0; left > 0 && (length = output_copy(workload, stream)) > 0;)
        left -= (ssize_t)length;
}

void workload_wait(struct workload *workload, const struct pollfd others[WORKLOAD_OTHERS],
                   int64_t wake_at_ms)
{
    struct pollfd watched[N_STREAMS + 1 + WORKLOAD_OTHERS] = {
        [N_STREAMS] = {.fd = workload->child.verdict, .events = POLLIN}};

    memcpy(&watched[N_STREAMS + 1], others, WORKLOAD_OTHERS * sizeof *others);
    for (;;) {
        int64_t wait_ms = time_min(wake_at_ms - host_monotonic_ms(), INT_MAX);

        if (wait_ms <= 0)
            return;
        for (size_t i = 0; i < N_STREAMS; i++)
            watched[i] = (struct pollfd){.fd = workload->child.outputs[i], .events = POLLIN};

        int n_ready =
            poll(watched, COUNT_OF(watched), wake_at_ms == TIME_NEVER ? -1 : (int)wait_ms);
        for (size_t i = 0; n_ready > 0 && i < N_STREAMS; i++)
            if (watched[i].revents) {
                output_copy(workload, i);
                n_ready--;
            }
        if (n_ready != 0)
            return;
    }
}

void workload_close(struct workload *workload)
{
    cgroup_remove(&workload->cgroup, AT_FDCWD);
    for (size_t i = 0; i < N_STREAMS; i++)
        output_finish(workload, i);
    arena_release(&workload->arena);
    free(workload);
}

/* ---- Signals ---- */

void workload_signal(struct workload *workload, int number)
{
    if (workload->child.pid > 0)
        kill(workload->child.pid, number);
}

int64_t workload_ask_to_stop(struct workload *workload, const struct wish *wish, int64_t now_ms)
{
    if (!workload->is_asked_to_stop) {
        if (group_ask_to_stop(workload->child.pid, wish->kill_signal))
            workload->outsiders_at_ms =
                now_ms + time_min(OUTSIDERS_AFTER_MS, wish->kill_timeout_ms / 4);
        else
            tree_ask_to_stop(&workload->cgroup, 0, wish->kill_signal);
        workload->is_asked_to_stop = true;
    }
    if (now_ms >= workload->outsiders_at_ms) {
        tree_ask_to_stop(&workload->cgroup, workload->report.pid, wish->kill_signal);
        workload->outsiders_at_ms = TIME_NEVER;
    }
    if (now_ms >= workload->leftovers_at_ms) {
        tree_terminate_ignoring(&workload->cgroup, wish->kill_signal);
        workload->leftovers_at_ms = TIME_NEVER;
    }
    return time_min(workload->outsiders_at_ms, workload->leftovers_at_ms);
}

void workload_kill(struct workload *workload)
{
    tree_kill(&workload->cgroup);
}

bool workload_freeze(struct workload *workload)
{
    workload->n_still_rounds = tree_freeze(&workload->cgroup) ? workload->n_still_rounds + 1 : 0;
    return workload->n_still_rounds >= STILL_ROUNDS;
}

void workload_thaw(struct workload *workload)
{
    workload->n_still_rounds = 0;
    tree_thaw(&workload->cgroup);
}
