#include "sched/node/machine/alloc_machine.h"

#include <signal.h>
#include <stdlib.h>

#include "sched/base/times.h"
#include "sched/core/query.h"
#include "sched/node/machine/alloc_step.h"
#include "sched/node/machine/lifecycle.h"

#define CUT_OFF_NOTE "its node was cut off for longer than stop_on_client_after"

/* For stopping the tasks of an alloc whose spec is no longer known. */
static const struct task_spec unknown_task = {.kill_signal = SIGINT,
                                              .kill_timeout_ms = 5 * SECOND_MS,
                                              .log_max_files = 10,
                                              .log_max_file_bytes = 10 << 20};

bool report_is_final(const struct report *report)
{
    return report->state >= ALLOC_COMPLETE;
}

static void specs_apply(struct alloc_machine *machine, const struct group_spec *group)
{
    for (size_t i = 0; group && i < machine->n_tasks; i++) {
        const struct task_spec *spec = group_spec_task(group, machine->tasks[i].report.name);

        if (spec)
            task_machine_configure(&machine->tasks[i], spec, machine->is_batch);
    }
}

/* The main task goes first, and the others keep their order. */
static const char *task_name_at(const struct group_spec *group, size_t index)
{
    size_t main = lifecycle_main_task(group);

    return group->tasks[index == 0 ? main : index <= main ? index - 1 : index].name;
}

void alloc_machine_init(struct alloc_machine *machine, const struct alloc *alloc, uint64_t seed)
{
    const struct report *seen = alloc->seen;
    bool is_new = seen->n_tasks == 0 && alloc->group;

    *machine = (struct alloc_machine){
        .report = *seen,
        .n_tasks = is_new ? alloc->group->n_tasks : seen->n_tasks,
        .events = chronicle_resume(seen->events),
        .random = {seed},
        .is_batch = alloc->spec && job_type_is_batch(alloc->spec->type),
    };
    machine->report.id = heap_strdup(alloc->want->id);
    machine->report.failure = seen->failure ? heap_strdup(seen->failure) : NULL;
    if (seen->edition == 0)
        machine->report.version = VERSION_NONE;
    machine->tasks = heap_alloc(machine->n_tasks, sizeof *machine->tasks);
    for (size_t i = 0; i < machine->n_tasks; i++) {
        struct task_report task =
            is_new ? (struct task_report){.name = task_name_at(alloc->group, i)} : seen->tasks[i];

        task_machine_init(&machine->tasks[i], &task, seen->edition);
        task_machine_configure(&machine->tasks[i], &unknown_task, machine->is_batch);
        machine->tasks[i].is_proven = seen->healthy;
        machine->tasks[i].frozen_at_ms = seen->state == ALLOC_HELD ? seen->frozen_at_ms : 0;
    }
    specs_apply(machine, alloc->group);
}

void alloc_machine_release(struct alloc_machine *machine)
{
    for (size_t i = 0; i < machine->n_tasks; i++)
        task_machine_release(&machine->tasks[i]);
    free(machine->tasks);
    free((char *)machine->report.id);
    free((char *)machine->report.failure);
    offer_withdraw(&machine->offer);
    chronicle_release(&machine->events);
}

static int64_t events_end(const struct alloc_machine *machine)
{
    return machine->events.offset + (int64_t)machine->events.text.length;
}

void alloc_machine_begin(struct alloc_machine *machine, int64_t now_ms)
{
    if (machine->report.started_at_ms == 0)
        machine->report.started_at_ms = now_ms;
}

static struct offer_context offer_context_of(struct alloc_machine *machine, int64_t now_ms)
{
    return (struct offer_context){machine->tasks, machine->n_tasks, &machine->events, now_ms};
}

void alloc_machine_checked(struct alloc_machine *machine, const struct offered *service,
                           struct check_machine *check, const struct check_result *result,
                           int64_t now_ms)
{
    struct offer_context context = offer_context_of(machine, now_ms);
    int64_t end = events_end(machine);

    offer_take_result(&machine->offer, service, check, result, &context);
    machine->has_news |= events_end(machine) != end;
}

void alloc_machine_observe(struct alloc_machine *machine, size_t task, int attempt,
                           const struct attempt_status *status, int64_t now_ms)
{
    struct task_context context = {&machine->events, &machine->random, now_ms, machine->may_move};
    struct task_machine *observed = &machine->tasks[task];
    enum task_state state = observed->report.state;
    int64_t end = events_end(machine);

    alloc_machine_begin(machine, status->started_at_ms ? status->started_at_ms : now_ms);
    task_machine_observe(observed, attempt, status, &context);
    machine->has_news |= observed->report.state != state || events_end(machine) != end;
}

void alloc_machine_found_frozen(struct alloc_machine *machine, int64_t frozen_at_ms)
{
    if (machine->report.frozen_at_ms == 0)
        machine->report.frozen_at_ms = frozen_at_ms;
}

void alloc_machine_found_gone(struct alloc_machine *machine)
{
    for (size_t i = 0; i < machine->n_tasks; i++) {
        machine->tasks[i].report.state = TASK_DEAD;
        machine->tasks[i].report.pid = 0;
    }
    if (machine->report.failure)
        return;
    machine->report.is_unaccounted = true;
    machine->report.failure = heap_strdup(
        "its node has no trace of it, so it may have done its work; `retry` runs it again");
}

static bool any_task(const struct alloc_machine *machine, bool (*test)(const struct task_machine *))
{
    for (size_t i = 0; i < machine->n_tasks; i++)
        if (test(&machine->tasks[i]))
            return true;
    return false;
}

static bool task_has_failed(const struct task_machine *task)
{
    return task->report.failed;
}

static bool task_is_alive(const struct task_machine *task)
{
    return task->report.state != TASK_DEAD;
}

static bool task_is_failed_hook(const struct task_machine *task)
{
    return task->report.failed && task->hook != HOOK_NONE && !task->is_sidecar;
}

static bool task_has_started(const struct task_machine *task)
{
    return task->report.attempt > 0;
}

/* Only the end of an alloc stops a task for good. */
static bool task_was_stopped(const struct task_machine *task)
{
    return !task_is_alive(task) && !task->report.completed && !task->report.failed;
}

static bool task_is_in_passing(const struct task_machine *task)
{
    bool is_frozen = task->report.state == TASK_FROZEN;

    if (!task_has_shim(task))
        return task->is_due;
    return task->is_starting || task->report.state == TASK_STOPPING || task->wish.order != 0 ||
           task->wish.stop != REASON_NONE || (task->wish.frozen_at_ms != 0) != is_frozen;
}

bool alloc_machine_is_in_passing(const struct alloc_machine *machine)
{
    return any_task(machine, task_is_in_passing);
}

/* ---- The parts of a step ---- */

static struct troupe troupe_of(const struct alloc_machine *machine, bool is_ending)
{
    return (struct troupe){machine->tasks, machine->n_tasks, is_ending};
}

static bool alloc_winds_down(const struct alloc_machine *machine)
{
    struct troupe troupe = troupe_of(machine, false);

    return machine->is_batch && lifecycle_winds_down(&troupe);
}

static enum desire desire_given(const struct step *step)
{
    return step->machine->is_forsaken ? DESIRE_STOP : step->alloc->want->desire;
}

static bool alloc_is_ending(const struct step *step)
{
    return desire_given(step) == DESIRE_STOP || step->machine->report.failure ||
           !step->alloc->group || alloc_winds_down(step->machine);
}

static bool task_is_at_work(const struct task_machine *task)
{
    return task_has_shim(task) && !task->is_sidecar;
}

/* Finishing includes the poststop tasks. Sidecars never end by themselves, so they are frozen while
 * the tasks that they serve may not start. */
static enum desire desire_of(const struct step *step)
{
    const struct alloc_machine *machine = step->machine;

    if (desire_given(step) != DESIRE_FINISH)
        return desire_given(step);
    if (alloc_is_ending(step))
        return DESIRE_RUN;
    return any_task(machine, task_has_shim) && !any_task(machine, task_is_at_work) ? DESIRE_FREEZE
                                                                                   : DESIRE_FINISH;
}

static void version_follow(struct step *step)
{
    struct report *report = &step->machine->report;
    int version = step->alloc->want->version;

    specs_apply(step->machine, step->alloc->group);
    if (report->version == version)
        return;
    step_note(step, arena_printf(step->arena, "received version %d%s", version,
                                 report->version == VERSION_NONE ? "" : ", applied in place"));
    report->version = version;
}

/* The timers also stand still while a finishing alloc may not restart its tasks. */
static void clock_follow(struct step *step)
{
    struct alloc_machine *machine = step->machine;
    struct report *report = &machine->report;
    enum desire desire = desire_of(step);
    bool stands =
        desire == DESIRE_FREEZE || (desire == DESIRE_FINISH && !any_task(machine, task_has_shim));

    if (stands && report->frozen_at_ms == 0 && report->started_at_ms != 0) {
        report->frozen_at_ms = step->now_ms;
    } else if (!stands && report->frozen_at_ms != 0) {
        for (size_t i = 0; i < machine->n_tasks; i++)
            task_machine_thaw(&machine->tasks[i], report->frozen_at_ms, step->now_ms);
        report->frozen_total_ms += time_max(0, step->now_ms - report->frozen_at_ms);
        report->frozen_at_ms = 0;
    }
}

static bool run_is_too_long(struct step *step)
{
    const struct report *report = &step->machine->report;
    int64_t limit_ms = step->alloc->group->max_run_duration_ms;

    return limit_ms > 0 && report->started_at_ms != 0 && report->frozen_at_ms == 0 &&
           step_reaches(step, alloc_age_at_ms(report, limit_ms));
}

static bool cut_is_too_long(struct step *step)
{
    int64_t limit_ms = step->alloc->group ? step->alloc->group->stop_on_client_after_ms : 0;

    return limit_ms > 0 && step->machine->cut_off_at_ms != 0 &&
           step_reaches(step, step->machine->cut_off_at_ms + limit_ms);
}

static const char *failure_find(struct step *step)
{
    const struct alloc_machine *machine = step->machine;
    const struct group_spec *group = step->alloc->group;

    for (size_t i = 0; i < machine->n_tasks; i++)
        if (task_has_failed(&machine->tasks[i]))
            return task_failure(step->arena, &machine->tasks[i]);
    if (desire_given(step) == DESIRE_STOP || !group || alloc_winds_down(machine))
        return NULL;
    step->machine->report.ran_too_long = run_is_too_long(step);
    if (machine->report.ran_too_long)
        return "it ran for longer than its max_run_duration";
    if (machine->is_batch && cut_is_too_long(step))
        return CUT_OFF_NOTE;
    if (!any_task(machine, task_was_stopped))
        return NULL;
    step->machine->report.is_unaccounted = !machine->is_batch;
    return "its tasks were stopped, and the store has no record of why";
}

static void tasks_step(struct step *step)
{
    struct alloc_machine *machine = step->machine;
    const struct assignment *want = step->alloc->want;
    const struct group_spec *group = step->alloc->group;
    const struct node *node = step->alloc->node;
    bool is_out_of_time = machine->report.failure && !any_task(machine, task_has_failed);
    struct task_context context = {&machine->events, &machine->random, step->now_ms,
                                   machine->may_move};
    struct task_goal goal = {
        .desire = desire_of(step),
        .frozen_at_ms = machine->report.frozen_at_ms,
        .group_delay_ms = group && !is_out_of_time ? group->shutdown_delay_ms : -1,
        .delays_restarts = group && group->n_services > 0,
        .address = group && group->n_ports > 0 && node ? node_address(node) : NULL,
        .orders = want->orders,
        .n_orders = want->n_orders,
    };
    struct troupe troupe = troupe_of(machine, alloc_is_ending(step));
    int64_t edition = want->edition;

    for (size_t i = 0; i < machine->n_tasks; i++) {
        struct task_machine *task = &machine->tasks[i];
        struct task_goal own = lifecycle_goal(step->arena, &troupe, task, goal);

        step->wake_at_ms = time_min(step->wake_at_ms, task_machine_step(task, &own, &context));
        machine->has_news |= task->has_news;
        task->has_news = false;
        edition = task_edition_done(task, edition);
    }
    if (edition > machine->report.edition)
        machine->report.edition = edition;
}

static void services_step(struct step *step)
{
    struct alloc_machine *machine = step->machine;
    struct offer_context context = offer_context_of(machine, step->now_ms);

    if (alloc_is_ending(step))
        offer_withdraw(&machine->offer);
    else
        step->wake_at_ms =
            time_min(step->wake_at_ms, offer_step(&machine->offer, step->alloc, &context));
    machine->has_news |= machine->offer.has_news;
    machine->offer.has_news = false;
}

static enum alloc_state state_derive(const struct step *step)
{
    const struct alloc_machine *machine = step->machine;
    enum desire desire = desire_of(step);

    if (!any_task(machine, task_is_alive)) {
        struct troupe troupe = troupe_of(machine, true);

        if (machine->is_batch && lifecycle_work_is_done(&troupe) &&
            !any_task(machine, task_is_failed_hook))
            return ALLOC_COMPLETE;
        return machine->report.failure ? ALLOC_FAILED : ALLOC_STOPPED;
    }
    if (desire == DESIRE_STOP || !step->alloc->group)
        return ALLOC_STOPPING;
    /* Under DESIRE_FINISH a frozen task is about to be thawed. */
    if ((desire == DESIRE_FREEZE && !any_task(machine, task_executes)) ||
        (desire == DESIRE_FINISH && !any_task(machine, task_has_shim)))
        return ALLOC_HELD;
    if (machine->report.failure)
        return ALLOC_STOPPING;
    return any_task(machine, task_has_started) ? ALLOC_RUNNING : ALLOC_PENDING;
}

/* NULL for a change that the tasks' own lines tell. */
static const char *state_describe(const struct step *step, enum alloc_state state)
{
    const struct report *report = &step->machine->report;
    const char *note = step->alloc->want->stop_note;

    if (!note)
        note = step->machine->is_forsaken ? CUT_OFF_NOTE : "no longer wanted";
    switch (state) {
    case ALLOC_PENDING:
    case ALLOC_RUNNING:
        return report->state == ALLOC_HELD ? "resumed" : NULL;
    case ALLOC_HELD:
        return any_task(step->machine, task_has_shim) ? "frozen" : "held: no task may start";
    case ALLOC_STOPPING:
        return arena_printf(step->arena, "stopping: %s", report->failure ? report->failure : note);
    case ALLOC_COMPLETE:
        return "complete";
    case ALLOC_FAILED:
        return arena_printf(step->arena, "failed: %s", report->failure);
    case ALLOC_STOPPED:
        return report->state == ALLOC_STOPPING ? "stopped"
                                               : arena_printf(step->arena, "stopped: %s", note);
    }
    return NULL;
}

static void state_follow(struct step *step)
{
    struct report *report = &step->machine->report;
    enum alloc_state state = state_derive(step);
    const char *line = state == report->state ? NULL : state_describe(step, state);

    if (line)
        step_note(step, line);
    report->state = state;
    if (!report_is_final(report))
        return;
    report->ended_at_ms = step->now_ms;
    report->frozen_at_ms = 0;
    step->wake_at_ms = TIME_NEVER;
    if (state == ALLOC_COMPLETE) {
        free((char *)report->failure);
        report->failure = NULL;
    }
}

int64_t alloc_machine_step(struct alloc_machine *machine, const struct alloc *alloc, int64_t now_ms)
{
    SCOPED_ARENA arena = {0};
    struct step step = {machine, alloc, &arena, now_ms, TIME_NEVER};
    struct report *report = &machine->report;
    const struct report before = *report;
    int64_t end = events_end(machine);

    if (report_is_final(report) || alloc->want->desire == DESIRE_RESERVE)
        return TIME_NEVER;
    if (machine->awake_since_ms == 0)
        machine->awake_since_ms = now_ms;
    /* That is no fault of a service's version. A batch slot, though, has been interrupted. */
    machine->is_forsaken |= !machine->is_batch && cut_is_too_long(&step);
    version_follow(&step);
    clock_follow(&step);

    const char *failure = report->failure ? NULL : failure_find(&step);
    if (failure)
        report->failure = heap_strdup(failure);
    tasks_step(&step);
    services_step(&step);
    alloc_health_follow(&step, alloc_is_ending(&step));
    state_follow(&step);

    machine->has_news |= failure || events_end(machine) != end || report->state != before.state ||
                         report->edition != before.edition || report->healthy != before.healthy ||
                         report->frozen_at_ms != before.frozen_at_ms;
    return step.wake_at_ms;
}

struct report alloc_machine_report(const struct alloc_machine *machine, struct arena *arena)
{
    struct report report = machine->report;

    report.id = arena_strdup(arena, report.id);
    report.failure = arena_strdup(arena, report.failure);
    report.events = chronicle_tail(&machine->events);
    report.events.bytes.data =
        arena_strndup(arena, report.events.bytes.data, report.events.bytes.length);
    report.n_tasks = machine->n_tasks;
    report.tasks = arena_alloc(arena, report.n_tasks, sizeof *report.tasks);
    for (size_t i = 0; i < report.n_tasks; i++) {
        report.tasks[i] = machine->tasks[i].report;
        report.tasks[i].name = arena_strdup(arena, report.tasks[i].name);
        report.tasks[i].exit_note = arena_strdup(arena, report.tasks[i].exit_note);
        report.tasks[i].activity = arena_strdup(arena, report.tasks[i].activity);
        report.tasks[i].address = arena_strdup(arena, report.tasks[i].address);
    }
    report.n_services = machine->offer.n_services;
    report.services = offer_report(&machine->offer, arena);
    return report;
}
