#include "sched/node/alloc_run.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "sched/base/fault_point.h"
#include "sched/base/times.h"
#include "sched/node/checker.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/layout.h"
#include "sched/node/supply.h"

/* Each report costs a commit, so one that is about to be overtaken waits this long at most. */
#define PASSING_MAX_MS 100

static void task_hold(struct task_run *task, struct attempt *attempt)
{
    if (task->attempt) {
        attempt_close(task->attempt);
        task->run->host->n_attempts--;
    }
    task->attempt = attempt;
    task->run->host->n_attempts += attempt != NULL;
}

/* A try that found no space and counts as no attempt leaves neither its folder nor its number. */
static void task_observe(struct task_run *task, const struct attempt_status *status)
{
    SCOPED_ARENA arena = {0};

    alloc_machine_observe(&task->run->machine, task->index, task->number, status, host_wall_ms());
    if (status->phase == PHASE_ENDED && status->outcome == OUTCOME_NO_SPACE &&
        task->number > task_run_machine(task)->report.attempt)
        attempt_delete(layout_attempt(&arena, task_run_records(&arena, task), task->number--));
}

static void on_status(void *context, const struct attempt_status *status)
{
    struct task_run *task = context;
    struct alloc_run *run = task->run;

    if (status->phase == PHASE_ENDED)
        task_hold(task, NULL);
    if (!run->host->is_halting)
        task_observe(task, status);
    alloc_run_step(run, run->alloc);
}

static struct attempt_config task_config(struct arena *arena, struct task_run *task)
{
    const struct run_host *host = task->run->host;

    return (struct attempt_config){
        host->loop, host->spawner,
        layout_attempt(arena, task_run_records(arena, task), task->number), on_status, task};
}

/* ---- Recovery ---- */

static void attempt_recover(struct task_run *task, int number, bool is_reported)
{
    SCOPED_ARENA arena = {0};
    struct attempt_status status;
    int previous = task->number;

    task->number = number;
    struct attempt_config config = task_config(&arena, task);
    task_hold(task, attempt_adopt(&config, &status));
    if (!task->attempt && status.phase != PHASE_ENDED) {
        if (!is_reported) {
            task->number = previous;
            return;
        }
        /* It was seen to run, so a power loss has taken its record, which a service does not sync.
         */
        status.is_of_past_boot = true;
        status_end(&status, OUTCOME_INTERRUPTED);
    }
    task_observe(task, &status);
    if (status.phase == PHASE_FROZEN)
        alloc_machine_found_frozen(&task->run->machine, status.frozen_at_ms);
}

/* Numbers may have gaps: a start that fails early leaves no record. */
static void task_recover(struct task_run *task)
{
    SCOPED_ARENA arena = {0};
    int reported = task_run_machine(task)->report.attempt;
    size_t n_found = 0;
    const int64_t *found = folder_numbers(&arena, task_run_records(&arena, task), "", &n_found);

    task->number = reported;
    task->kept_from = n_found > 0 ? (int)found[0] : reported + 1;
    if (task_has_shim(task_run_machine(task)))
        attempt_recover(task, reported, true);
    for (size_t i = 0; i < n_found; i++)
        if (found[i] > reported)
            attempt_recover(task, (int)found[i], false);
}

/* The claims of batch tasks survive a power loss. If they are gone, the report is from a backup. */
static bool batch_is_gone(const struct alloc_run *run)
{
    SCOPED_ARENA arena = {0};
    bool has_run = false;

    for (size_t i = 0; i < run->machine.n_tasks; i++)
        has_run |= run->machine.tasks[i].report.attempt > 0;
    return run->machine.is_batch && has_run &&
           access(layout_alloc(&arena, run->host->state_dir, run->alloc->want->id), F_OK) < 0 &&
           errno == ENOENT;
}

struct alloc_run *alloc_run_open(struct run_host *host, const struct alloc *alloc, void *owner)
{
    struct alloc_run *run = heap_alloc(1, sizeof *run);

    *run = (struct alloc_run){.host = host, .owner = owner, .alloc = alloc};
    uv_timer_init(host->loop, &run->timer);
    run->timer.data = run;
    alloc_machine_init(&run->machine, alloc, random_next(&host->random));
    run->machine.may_move = host->model && host->model->cluster;
    if (batch_is_gone(run))
        alloc_machine_found_gone(&run->machine);
    run->tasks = heap_alloc(run->machine.n_tasks, sizeof *run->tasks);
    for (size_t i = 0; i < run->machine.n_tasks; i++) {
        run->tasks[i] = (struct task_run){.run = run, .index = i};
        if (layout_fits_task(run->machine.tasks[i].report.name))
            task_recover(&run->tasks[i]);
    }
    return run;
}

static void alloc_run_free(uv_handle_t *handle)
{
    struct alloc_run *run = handle->data;

    alloc_machine_release(&run->machine);
    free(run->tasks);
    free(run);
}

static void errands_cancel(struct alloc_run *run)
{
    checker_close(run);
    for (size_t i = 0; i < run->machine.n_tasks; i++)
        supply_close(&run->tasks[i].supply);
}

void alloc_run_close(struct alloc_run *run, bool kills)
{
    errands_cancel(run);
    for (size_t i = 0; i < run->machine.n_tasks; i++) {
        if (kills && run->tasks[i].attempt)
            attempt_wish(run->tasks[i].attempt,
                         &(struct wish){.kill_signal = SIGKILL, .stop = REASON_FINAL});
        task_hold(&run->tasks[i], NULL);
    }
    uv_close((uv_handle_t *)&run->timer, alloc_run_free);
}

/* ---- Stepping ---- */

static void on_timer(uv_timer_t *timer)
{
    struct alloc_run *run = timer->data;

    alloc_run_step(run, run->alloc);
}

/* Returns how long the news may still be held back, or TIME_NEVER if it is not. */
static int64_t news_weigh(struct alloc_run *run)
{
    if (!run->machine.has_news || run->may_report)
        return TIME_NEVER;

    int64_t now_ms = host_monotonic_ms();
    if (run->report_by_ms == 0)
        run->report_by_ms = now_ms + PASSING_MAX_MS;
    /* One that only waits for its turn to start has nothing to tell, however long the queue is. */
    if (run->machine.report.started_at_ms == 0 && alloc_run_is_due(run)) {
        run->report_by_ms = 0;
        return TIME_NEVER;
    }
    run->may_report = now_ms >= run->report_by_ms || !alloc_machine_is_in_passing(&run->machine);
    return run->may_report ? TIME_NEVER : run->report_by_ms - now_ms;
}

static void secrets_follow(struct alloc_run *run)
{
    struct report *report = &run->machine.report;
    const struct job *job = run->alloc->job;
    int64_t revision = MAX(1, job ? job->intent->secrets_revision : 0);

    for (size_t i = 0; i < run->machine.n_tasks; i++)
        if (!supply_has_settled_secrets(run->tasks[i].supply))
            return;
    if (report->secrets_revision == revision || report_is_final(report))
        return;
    run->machine.has_news |= report->secrets_revision != 0;
    report->secrets_revision = revision;
}

/* Supplies follow the machine, and may have news for it in turn. */
static int64_t parts_step(struct alloc_run *run, int64_t now_ms)
{
    run->machine.cut_off_at_ms = run->host->model ? run->host->model->outage.cut_off_at_ms : 0;

    int64_t wake_at_ms = alloc_machine_step(&run->machine, run->alloc, now_ms);
    bool has_supplies = false;

    for (size_t i = 0; i < run->machine.n_tasks; i++) {
        wake_at_ms = time_min(wake_at_ms, supply_step(&run->tasks[i], now_ms));
        has_supplies |= run->tasks[i].supply != NULL;
    }
    if (has_supplies)
        wake_at_ms = time_min(wake_at_ms, alloc_machine_step(&run->machine, run->alloc, now_ms));
    secrets_follow(run);
    return time_min(wake_at_ms, checker_step(run, now_ms));
}

static void machine_advance(struct alloc_run *run)
{
    int64_t now_ms = host_wall_ms();
    int64_t wake_at_ms = parts_step(run, now_ms);
    int64_t wait_ms =
        time_min(wake_at_ms == TIME_NEVER ? TIME_NEVER : wake_at_ms - now_ms, news_weigh(run));

    for (size_t i = 0; i < run->machine.n_tasks; i++)
        if (run->tasks[i].attempt)
            attempt_wish(run->tasks[i].attempt, &run->machine.tasks[i].wish);
    if (wait_ms == TIME_NEVER)
        uv_timer_stop(&run->timer);
    else
        uv_timer_start(&run->timer, on_timer, (uint64_t)wait_ms, 0);
}

void alloc_run_step(struct alloc_run *run, const struct alloc *alloc)
{
    run->alloc = alloc;
    if (!run->host->is_halting)
        machine_advance(run);
    run->host->on_change(run->owner);
}

static struct task_run *due_task(const struct alloc_run *run)
{
    for (size_t i = 0; i < run->machine.n_tasks && !run->host->is_halting; i++)
        if (supply_is_due(run->tasks[i].supply) ||
            (run->machine.tasks[i].is_due && supply_is_ready(run->tasks[i].supply)))
            return &run->tasks[i];
    return NULL;
}

bool alloc_run_is_due(const struct alloc_run *run)
{
    return due_task(run) != NULL;
}

bool alloc_run_watches_services(const struct alloc_run *run)
{
    for (size_t i = 0; i < run->machine.n_tasks; i++)
        if (supply_watches_services(run->tasks[i].supply))
            return true;
    return false;
}

bool alloc_run_was_supplied(const struct alloc_run *run)
{
    for (size_t i = 0; i < run->machine.n_tasks; i++) {
        const struct task_spec *spec = task_run_spec(&run->tasks[i]);

        if (!spec || task_run_renders(&run->tasks[i], spec))
            return true;
    }
    return false;
}

static void task_start(struct task_run *task)
{
    SCOPED_ARENA arena = {0};
    const struct task_machine *machine = task_run_machine(task);
    struct attempt_status status;

    FAULT_POINT("attempt-due");
    task->number++;
    if (task_run_spec(task)) {
        struct attempt_config config = task_config(&arena, task);
        struct launch launch = task_run_launch(&arena, task);

        launch.order = machine->order_done;
        supply_hand_over(task->supply, &launch);
        task_hold(task, attempt_start(&config, &launch, &machine->wish, &status));
    } else {
        status = status_unstarted(OUTCOME_UNSTARTABLE,
                                  layout_fits_task(machine->report.name)
                                      ? "its group no longer has a task of that name"
                                      : "its name cannot be the name of its folder");
    }
    task_observe(task, &status);
}

void alloc_run_start(struct alloc_run *run)
{
    machine_advance(run); /* The alloc may have changed since its last step. */

    struct task_run *task = due_task(run);
    if (task && supply_is_due(task->supply))
        supply_start(task->supply);
    else if (task)
        task_start(task);
    alloc_run_step(run, run->alloc);
}

void alloc_run_halt(struct alloc_run *run)
{
    uv_timer_stop(&run->timer);
    errands_cancel(run);
    for (size_t i = 0; i < run->machine.n_tasks; i++) {
        struct wish wish = run->machine.tasks[i].wish;

        wish.stop = wish.stop == REASON_NONE ? REASON_HALT : wish.stop;
        wish.stop_delay_ms = 0;
        if (run->tasks[i].attempt)
            attempt_wish(run->tasks[i].attempt, &wish);
    }
}

/* ---- Reports ---- */

bool alloc_run_has_report(const struct alloc_run *run)
{
    return run->may_report;
}

struct report alloc_run_take_report(struct alloc_run *run, struct arena *arena)
{
    run->machine.has_news = false;
    run->may_report = false;
    run->report_by_ms = 0;
    run->took_final = report_is_final(&run->machine.report);
    for (size_t i = 0; i < run->machine.n_tasks; i++)
        run->tasks[i].needed_from = run->machine.tasks[i].report.attempt;
    return alloc_machine_report(&run->machine, arena);
}

bool alloc_run_settle(struct alloc_run *run, bool committed)
{
    SCOPED_ARENA arena = {0};

    if (!committed) {
        run->machine.has_news = true;
        run->may_report = true;
        return false;
    }
    for (size_t i = 0; i < run->machine.n_tasks; i++) {
        struct task_run *task = &run->tasks[i];

        for (; task->kept_from > 0 && task->kept_from < task->needed_from; task->kept_from++)
            attempt_delete(layout_attempt(&arena, task_run_records(&arena, task), task->kept_from));
    }
    return run->took_final;
}
