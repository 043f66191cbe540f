/* sched/node/shim/script.c: runs a script beside a task, as an errand. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sched/base/times.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/errand_side.h"
#include "sched/node/common/layout.h"
#include "sched/node/common/process.h"
#include "sched/node/shim/child.h"
#include "sched/node/shim/commands.h"
#include "sched/node/shim/tree.h"

#define CHUNK_BYTES 16384
#define KILL_PAUSE_MS 5

struct script {
    struct child child;
    struct cgroup cgroup;
    int64_t own_mark; /* Or 0, if it has the attempt's. */
    int signals;
    int wait_status;
    enum { SCRIPT_RUNNING, SCRIPT_EXITED, SCRIPT_LATE, SCRIPT_UNWANTED } state;
    char output[SCRIPT_TAIL_BYTES + CHUNK_BYTES]; /* The end of it. */
    size_t output_bytes;
};

static bool attempt_is_running(struct attempt_status *status)
{
    SCOPED_FD fd = open(LAYOUT_STATUS, O_RDONLY | O_CLOEXEC);
    int rc = status_load(fd, status);

    if (rc == -EBADMSG) /* It was just being replaced. */
        rc = status_load(fd, status);
    return rc == 0 && status_has_shim(status) && status->started_at_ms != 0 &&
           status->outcome == OUTCOME_NONE && status->phase != PHASE_FROZEN;
}

/* Takes one chunk, and returns its length. */
static size_t output_read(struct script *script)
{
    int *pipe = &script->child.outputs[0];
    ssize_t length = read(*pipe, script->output + script->output_bytes, CHUNK_BYTES);

    if (length == 0)
        descriptor_close(pipe);
    if (length <= 0)
        return 0;
    script->output_bytes += (size_t)length;
    if (script->output_bytes > SCRIPT_TAIL_BYTES) {
        memmove(script->output, script->output + script->output_bytes - SCRIPT_TAIL_BYTES,
                SCRIPT_TAIL_BYTES);
        script->output_bytes = SCRIPT_TAIL_BYTES;
    }
    return (size_t)length;
}

/* At most one more pipeful: an outsider that was handed the pipe could write for ever. */
static const char *output_finish(struct arena *arena, struct script *script)
{
    ssize_t left = fcntl(script->child.outputs[0], F_GETPIPE_SZ);

    for (size_t length = 0; left > 0 && (length = output_read(script)) > 0;)
        left -= (ssize_t)length;
    for (size_t i = 0; i < script->output_bytes; i++)
        if (script->output[i] == '\0')
            script->output[i] = ' ';
    return arena_strndup(arena, script->output, script->output_bytes);
}

/* False once no child is left. */
static bool children_reap(struct script *script)
{
    struct signalfd_siginfo received;
    int wait_status = 0;
    pid_t pid = 0;

    while (read(script->signals, &received, sizeof received) > 0)
        if (received.ssi_signo != SIGCHLD)
            script->state = SCRIPT_UNWANTED;
    while ((pid = waitpid(-1, &wait_status, WNOHANG | __WALL)) > 0)
        if (pid == script->child.pid && script->state == SCRIPT_RUNNING) {
            script->wait_status = wait_status;
            script->state = SCRIPT_EXITED;
        }
    return pid == 0;
}

static void script_await(struct script *script, int64_t timeout_ms)
{
    int64_t start_ms = host_monotonic_ms();

    while (script->state == SCRIPT_RUNNING) {
        struct pollfd watched[] = {{.fd = script->signals, .events = POLLIN},
                                   {.fd = script->child.outputs[0], .events = POLLIN}};
        int64_t left_ms = timeout_ms > 0 ? timeout_ms - (host_monotonic_ms() - start_ms) : INT_MAX;

        poll(watched, COUNT_OF(watched), (int)time_max(0, time_min(left_ms, INT_MAX)));
        output_read(script);
        children_reap(script);
        if (script->state == SCRIPT_RUNNING && left_ms <= 0)
            script->state = SCRIPT_LATE;
    }
}

/* Also what a script that has exited left behind, which would pile up with each run. */
static void script_kill(struct script *script)
{
    while (children_reap(script)) {
        tree_kill(&(struct cgroup){0}); /* The attempt's has the task too. */
        poll(&(struct pollfd){.fd = script->signals, .events = POLLIN}, 1, KILL_PAUSE_MS);
    }
    while (script->own_mark != 0 && tree_kill_marked(&script->cgroup, script->own_mark))
        poll(NULL, 0, KILL_PAUSE_MS);
}

static struct answer answer_of_fault(struct arena *arena, const struct child_fault *fault)
{
    return (struct answer){.fault = {fault->error.code, arena_strdup(arena, fault->error.message),
                                     arena_strdup(arena, fault->subject)}};
}

static struct answer script_answer(struct arena *arena, struct script *script)
{
    const char *output = output_finish(arena, script);
    int status = script->wait_status;
    struct child_fault fault;

    if (read(script->child.verdict, &fault, sizeof fault) == sizeof fault)
        return answer_of_fault(arena, &fault);
    if (script->state == SCRIPT_LATE)
        return (struct answer){.fault = {ETIMEDOUT, "it took too long", output}};
    return (struct answer){
        .fault = {0, "", output},
        .exit_code = WIFSIGNALED(status) ? EXIT_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status),
    };
}

static int script_start(struct arena *arena, struct script *script, const struct launch *launch,
                        const char *folder, struct error *err)
{
    struct attempt_status status;
    sigset_t signals;

    if (chdir(folder) < 0 || !attempt_is_running(&status))
        return error_set(err, ESRCH, "its task is not running");
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    script->signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    if (script->signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return error_from_errno(err, "cannot watch over it");
    script->cgroup = cgroup_load(arena, AT_FDCWD);
    /* In a pid namespace its orphans go to the keeper, and only a mark tells them from the task's.
     */
    script->own_mark = child_has_own_pids(launch) ? mark_new() : 0;

    struct child_config config = {launch, script->own_mark ? script->own_mark : status.mark,
                                  &script->cgroup, &status};
    return child_start(&config, &script->child, err);
}

int command_exec(const char *attempt_folder)
{
    static struct script script;
    SCOPED_ARENA arena = {0};
    struct child_fault fault = {0};
    struct launch launch;

    if (!errand_receive(&arena, &launch))
        return EXIT_FAILURE;

    struct answer answer;
    if (script_start(&arena, &script, &launch, attempt_folder, &fault.error) < 0) {
        answer = answer_of_fault(&arena, &fault);
    } else {
        script_await(&script, launch.timeout_ms);
        script_kill(&script);
        answer = script_answer(&arena, &script);
    }
    return script.state == SCRIPT_UNWANTED ? EXIT_FAILURE : errand_answer(&answer);
}
