/* sched/node/run_parts.h: the inside of an alloc_run, for its supplies, tidings and checkers. */
#pragma once

#include "sched/node/alloc_run.h"
#include "sched/node/errand.h"

struct task_run {
    struct alloc_run *run;
    size_t index;
    struct attempt *attempt; /* While it has processes. */
    int number; /* Of the latest attempt. */
    int kept_from; /* The folders of earlier attempts have been deleted. */
    int needed_from; /* A recovery from the report being committed would read none before this. */
    struct supply *supply; /* NULL for a task that has no artifact, template or secret. */
};

struct alloc_run {
    uv_timer_t timer;
    struct run_host *host;
    void *owner;
    const struct alloc *alloc;
    struct alloc_machine machine;
    struct task_run *tasks;
    struct checker *checker; /* A list of the checks that are running. */
    int64_t report_by_ms; /* Monotonic; 0 while there is no news. */
    bool may_report;
    bool took_final;
};

struct script {
    const char *command;
    const char *const *args;
    size_t n_args;
    int64_t timeout_ms;
    struct pairs overrides; /* The variables from templates. */
};

struct task_machine *task_run_machine(const struct task_run *task);
const char *task_run_records(struct arena *arena, const struct task_run *task);

/* NULL if the group no longer has the task, or its name cannot be that of a folder. */
const struct task_spec *task_run_spec(const struct task_run *task);

/* Whether it has templates or a payload, or its job has or had secrets. */
bool task_run_renders(const struct task_run *task, const struct task_spec *spec);

/* For a task that has a spec. */
struct launch task_run_launch(struct arena *arena, const struct task_run *task);

/* Beside its running attempt. */
struct errand *task_run_script(const struct task_run *task, const struct script *script,
                               answer_fn *done, void *context);

/* NULL if the script succeeded; else why not, without its output. */
const char *script_failure(struct arena *arena, const struct answer *answer);
