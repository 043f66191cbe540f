/* tests/unit/node/rig.h: a real runner in a folder of its own, with the rig for its engine.
 *
 * The test program is a subreaper, so its teardown sees any process that was left over. */
#pragma once

#include "sched/base/times.h"
#include "sched/node/common/logs.h"
#include "sched/node/common/protocol.h"
#include "sched/node/runner.h"
#include "tests/unit/node/sample.h"
#include "tests/unit/unit.h"

#define RIG_MAX_ALLOCS 100

/* Scripts. The second goes on once the test has written the file `go`. */
#define SLEEPER "echo up; exec sleep 1000"
#define AWAIT_GO "echo up; until [ -e $T/go ]; do sleep 0.01; done; "

extern struct rig {
    struct arena arena;
    const char *root; /* Everyone may write here. Scripts know it as $T. */
    const char *state_dir;
    uv_loop_t loop;
    struct runner *runner;
    struct sample *samples[RIG_MAX_ALLOCS];
    size_t n_samples;
    bool has_reports;
    bool withholds; /* Reports are not committed, as if the daemon died first. */
    int n_commits; /* Of single reports. */
    void (*on_commit)(const struct sample *sample);
} rig;

int rig_setup(void **state);
int rig_teardown(void **state);
#define RIG_TEST(function) cmocka_unit_test_setup_teardown(function, rig_setup, rig_teardown)

/* An alloc whose task runs a shell script. The runner does not know of it before rig_sync(). */
struct sample *rig_add(enum job_type type, const char *script);
void rig_script(struct task_spec *task, const char *script);
void rig_sync(struct sample *sample);
void rig_desire(struct sample *sample, enum desire desire);
void rig_order(struct sample *sample, enum order_kind kind, const char *task, int signal);

void rig_open(void); /* Syncs every alloc, and sweeps. */
void rig_halt(void); /* And waits until that is done. */
void rig_close(void);

/* Runs the loop and commits until the condition holds; fails the test if that takes a minute. */
#define UNTIL(condition)                                     \
    for (int64_t since = host_monotonic_ms(); !(condition);) \
    rig_turn(since, #condition, __LINE__)
void rig_turn(int64_t since_ms, const char *condition, int line);
void rig_commit(void);

/* Sync it and wait: until its first task runs and has printed a line, or until it is final. */
void rig_start(struct sample *sample);
void rig_finish(struct sample *sample);

/* Of the first task. */
const struct task_report *task_of(const struct sample *sample);
struct log_name log_of(const struct sample *sample, enum log_stream stream);
const char *output_of(const struct sample *sample, enum log_stream stream);
const char *attempt_path(const struct sample *sample, int attempt, const char *file);
struct attempt_status status_of(const struct sample *sample, int attempt); /* Zeroed if none. */
const char *events_of(const struct sample *sample);

/* Relative paths are within rig.root. A file that is missing reads as empty. */
const char *rig_path(const char *path);
const char *file_text(const char *path);
void file_write(const char *path, const char *text, mode_t mode);
bool file_exists(const char *path);
size_t count_lines(const char *text);

char process_state(pid_t pid); /* As ps shows it; 0 for one that is dead. */
size_t count_task_processes(void); /* Living descendants, other than shims. */
