#include "tests/unit/node/rig.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sched/node/common/descriptor.h"
#include "sched/node/common/layout.h"
#include "sched/node/common/process.h"

#define TURN_MS 2

struct rig rig;

static void flag_raise(void *flag)
{
    *(bool *)flag = true;
}

void rig_open(void)
{
    struct runner_config config = {rig.state_dir,    SHIM_PATH, flag_raise,
                                   &rig.has_reports, {0},       NULL};
    struct error err;

    assert_int_equal(uv_loop_init(&rig.loop), 0);
    if (runner_open(&rig.loop, &config, &rig.runner, &err) < 0)
        fail_msg("%s", err.message);
    for (size_t i = 0; i < rig.n_samples; i++)
        rig_sync(rig.samples[i]);
    runner_sweep(rig.runner);
}

void rig_halt(void)
{
    bool is_halted = false;

    runner_halt(rig.runner, flag_raise, &is_halted);
    UNTIL(is_halted);
}

void rig_close(void)
{
    runner_close(rig.runner);
    rig.runner = NULL;
    uv_run(&rig.loop, UV_RUN_NOWAIT);
    assert_int_equal(uv_loop_close(&rig.loop), 0);
}

int rig_setup(void **state)
{
    (void)state;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    rig = (struct rig){0};
    rig.root = mkdtemp(arena_strdup(&rig.arena, "/tmp/jobfs-node-XXXXXX"));
    assert_non_null(rig.root);
    /* Too long for the path of a socket. */
    rig.state_dir = arena_printf(&rig.arena, "%s/state-%0110d", rig.root, 0);
    assert_int_equal(chmod(rig.root, 0777), 0);
    assert_int_equal(mkdir(rig.state_dir, 0700), 0);
    assert_int_equal(chmod(rig.state_dir, 0711), 0);
    rig_open();
    return 0;
}

static bool is_own_child(const struct process *process, const void *context)
{
    (void)context;
    return process->parent == getpid();
}

static bool children_are_gone(void)
{
    pid_t pid = 0;

    while ((pid = waitpid(-1, NULL, WNOHANG)) > 0)
        continue;
    return pid < 0;
}

/* So that a test that has failed still leaves nothing behind. */
static void descendants_kill(void)
{
    while (!children_are_gone()) {
        SCOPED_ARENA arena = {0};
        struct processes all = processes_find(&arena, is_own_child, NULL);

        for (size_t i = 0; i < all.count; i++)
            process_signal(&all.items[i], SIGKILL);
    }
}

static int entry_delete(const char *path, const struct stat *found, int type, struct FTW *walk)
{
    (void)found, (void)type, (void)walk;
    return remove(path);
}

/* Forgetting every alloc must leave no process and no file. */
int rig_teardown(void **state)
{
    const char *allocs = layout_allocs(&rig.arena, rig.state_dir);
    int64_t until_ms = host_monotonic_ms() + MINUTE_MS;
    bool is_clean = false;

    (void)state;
    if (rig.runner)
        rig_close();
    rig.n_samples = 0;
    rig_open();
    while (!is_clean && host_monotonic_ms() < until_ms) {
        uv_run(&rig.loop, UV_RUN_NOWAIT);
        poll(NULL, 0, TURN_MS);
        is_clean = children_are_gone() && rmdir(allocs) == 0;
    }
    rig_close();
    descendants_kill();
    nftw(rig.root, entry_delete, 16, FTW_DEPTH | FTW_PHYS);
    arena_release(&rig.arena);
    return is_clean ? 0 : -1;
}

void rig_script(struct task_spec *task, const char *script)
{
    const char *args[] = {"-c", arena_printf(&rig.arena, "T=%s; %s", rig.root, script)};

    task->command = "/bin/sh";
    task->args = arena_copy(&rig.arena, args, COUNT_OF(args), sizeof *args);
    task->n_args = COUNT_OF(args);
}

struct sample *rig_add(enum job_type type, const char *script)
{
    const char *id = arena_printf(&rig.arena, "%08zu-alloc", rig.n_samples);
    struct sample *sample = sample_new(&rig.arena, id, type);

    rig_script(&sample->tasks[0], script);
    rig.samples[rig.n_samples++] = sample;
    return sample;
}

void rig_sync(struct sample *sample)
{
    if (rig.runner)
        runner_sync(rig.runner, &sample->alloc);
}

void rig_desire(struct sample *sample, enum desire desire)
{
    sample_desire(sample, desire);
    rig_sync(sample);
}

void rig_order(struct sample *sample, enum order_kind kind, const char *task, int signal)
{
    sample_order(sample, kind, task, signal);
    rig_sync(sample);
}

void rig_commit(void)
{
    SCOPED_ARENA arena = {0};
    const struct report *reports = NULL;

    if (!rig.has_reports || rig.withholds)
        return;
    rig.has_reports = false;

    size_t n_reports = runner_take_reports(rig.runner, &arena, SIZE_MAX, &reports);
    for (size_t i = 0; i < n_reports; i++) {
        struct sample *sample = rig.samples[strtoul(reports[i].id, NULL, 10)];

        sample_commit(sample, &rig.arena, &reports[i]);
        rig.n_commits++;
        if (rig.on_commit)
            rig.on_commit(sample);
    }
    runner_settle(rig.runner, true);
}

void rig_turn(int64_t since_ms, const char *condition, int line)
{
    if (host_monotonic_ms() - since_ms > MINUTE_MS)
        fail_msg("line %d: gave up waiting for %s\n%s", line, condition,
                 rig.n_samples > 0 ? events_of(rig.samples[0]) : "");
    if (!rig.runner) {
        poll(NULL, 0, TURN_MS);
        return;
    }
    poll(&(struct pollfd){.fd = uv_backend_fd(&rig.loop), .events = POLLIN}, 1,
         uv_backend_timeout(&rig.loop) == 0 ? 0 : TURN_MS);
    uv_run(&rig.loop, UV_RUN_NOWAIT);
    rig_commit();
}

void rig_start(struct sample *sample)
{
    rig_sync(sample);
    UNTIL(task_of(sample)->state == TASK_RUNNING && strchr(output_of(sample, LOG_STDOUT), '\n'));
}

void rig_finish(struct sample *sample)
{
    rig_sync(sample);
    UNTIL(sample->seen.state >= ALLOC_COMPLETE);
}

const struct task_report *task_of(const struct sample *sample)
{
    static const struct task_report unreported;

    return sample->seen.n_tasks > 0 ? &sample->seen.tasks[0] : &unreported;
}

struct log_name log_of(const struct sample *sample, enum log_stream stream)
{
    return (struct log_name){rig.state_dir, sample->want.id, sample->tasks[0].name, stream};
}

const char *output_of(const struct sample *sample, enum log_stream stream)
{
    struct log_name name = log_of(sample, stream);
    struct log_extent extent = log_extent(&name);
    size_t size = (size_t)(extent.end - extent.begin);
    char *text = arena_alloc(&rig.arena, size + 1, 1);

    return log_read(&name, extent.begin, text, size) < 0 ? "" : text;
}

const char *attempt_path(const struct sample *sample, int attempt, const char *file)
{
    return arena_printf(&rig.arena, "%s/allocs/%s/task.%s/%d/%s", rig.state_dir, sample->want.id,
                        sample->tasks[0].name, attempt, file);
}

struct attempt_status status_of(const struct sample *sample, int attempt)
{
    SCOPED_FD fd = open(attempt_path(sample, attempt, "status"), O_RDONLY | O_CLOEXEC);
    struct attempt_status status = {0};

    for (int i = 0; i < 100 && status_load(fd, &status) == -EBADMSG; i++)
        poll(NULL, 0, 1);
    return status;
}

const char *events_of(const struct sample *sample)
{
    return arena_strndup(&rig.arena, sample->seen.events.bytes.data,
                         sample->seen.events.bytes.length);
}

const char *rig_path(const char *path)
{
    return path[0] == '/' ? path : arena_printf(&rig.arena, "%s/%s", rig.root, path);
}

const char *file_text(const char *path)
{
    char buffer[8192];

    file_read_start(AT_FDCWD, rig_path(path), buffer, sizeof buffer);
    return arena_strdup(&rig.arena, buffer);
}

void file_write(const char *path, const char *text, mode_t mode)
{
    SCOPED_FD fd = open(rig_path(path), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);

    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
}

bool file_exists(const char *path)
{
    struct stat found;

    return lstat(rig_path(path), &found) == 0;
}

size_t count_lines(const char *text)
{
    size_t count = 0;

    for (; *text; text++)
        count += *text == '\n';
    return count;
}

char process_state(pid_t pid)
{
    struct process process;

    if (!process_read(pid, &process) || process_is_dead(&process))
        return 0;
    return process.state;
}

size_t count_task_processes(void)
{
    SCOPED_ARENA arena = {0};
    struct processes all = processes_find(&arena, is_own_child, NULL);
    size_t count = 0;

    for (size_t i = 0; i < all.count; i++) {
        char name[32];

        file_read_start(AT_FDCWD, arena_printf(&arena, "/proc/%d/comm", all.items[i].pid), name,
                        sizeof name);
        count += !process_is_dead(&all.items[i]) && *name && strcmp(name, "jobfs-shim\n") != 0;
    }
    return count;
}
