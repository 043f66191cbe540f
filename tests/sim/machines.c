/* Nodes and their processes. A job's env says how its task behaves: MODE is good, crash or sick
 * (never healthy), ONLY_ON confines that to one node, and WORK is how long a batch task takes.
 * A task is also never healthy while it runs with bad files. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "sched/core/observe.h"
#include "sched/core/record.h"
#include "tests/sim/world.h"

#define CRASH_AFTER_MS 500
#define RESTART_DELAY_MS (2 * SECOND_MS)
#define STOP_TAKES_MS SECOND_MS

struct machine *machine_find(struct world *world, const char *name)
{
    for (size_t i = 0; i < world->n_machines; i++)
        if (strcmp(world->machines[i].facts.name, name) == 0)
            return &world->machines[i];
    return NULL;
}

void machine_announce(struct world *world, struct machine *machine)
{
    SCOPED_ARENA arena = {0};
    struct changes changes = world_changes(world, &arena);
    struct node_facts *facts = arena_copy(&arena, &machine->facts, 1, sizeof *facts);

    observe_node(world->model, facts, &changes);
    /* An earlier announcement may still be on its way, and this one must overwrite it. */
    if (changes.n_items == 0) {
        facts->id = model_node(world->model, facts->name)->facts->id;
        changes_put(&changes, RECORD_NODE_FACTS, facts->name, facts);
    }
    store_send(world, &changes)->must_land = true;
}

void machine_destroy(struct world *world, struct machine *machine)
{
    machine->is_destroyed = machine->is_cut_off = true;
    for (struct process *process = world->processes; process; process = process->hh.next)
        if (strcmp(process->want->node, machine->facts.name) == 0)
            process->exists = false;
}

/* ---- Files and services ---- */

/* Even editions are good ones. */
static int files_edition(struct world *world, const char *job)
{
    SCOPED_ARENA arena = {0};

    return fact_get(world, arena_printf(&arena, "files %s", job));
}

void files_change(struct world *world, const char *job, bool are_good)
{
    SCOPED_ARENA arena = {0};

    fact_set(world, arena_printf(&arena, "files %s", job),
             files_edition(world, job) / 2 * 2 + 2 + !are_good);
    for (struct process *process = world->processes; process; process = process->hh.next)
        if (process->exists && strcmp(process->job, job) == 0)
            process->task.is_stale = process->has_news = true;
}

/* A name with `${...}` in it becomes what stands before that. */
static void process_offer_service(struct world *world, struct process *process,
                                  const struct group_spec *group)
{
    const struct service_spec *spec = group && group->n_services > 0 ? group->services : NULL;

    process->report.services = &process->service;
    process->report.n_services = spec != NULL;
    if (!spec)
        return;
    process->check.name = "alive";
    process->service = (struct service_report){
        .name = arena_strndup(&world->arena, spec->name, strcspn(spec->name, "$")),
        .address = machine_find(world, process->want->node)->facts.name,
        .port = process->want->n_ports > 0 ? process->want->ports[0].number : 0,
        .checks = &process->check,
        .n_checks = spec->n_checks,
    };
    process->ignores_check = spec->n_checks > 0 && (process->want->ignores_checks ||
                                                    spec->checks[0].on_update == ON_UPDATE_IGNORE);
}

static bool process_passes_check(const struct process *process)
{
    return process->behaviour == BEHAVES_WELL && process->files % 2 == 0 && !process->is_ill;
}

static void process_run_check(struct process *process)
{
    bool passes = process_passes_check(process);

    process->service.is_up = process->task.state == TASK_RUNNING;
    process->check.state = passes ? CHECK_PASSING : CHECK_CRITICAL;
    process->check.note = passes ? NULL : "connection refused";
}

void process_fall_ill(struct process *process)
{
    process->is_ill = process->has_news = true;
    if (process->ignores_check)
        return;
    process->report.healthy = false;
    process->healthy_at_ms = TIME_NEVER;
}

/* ---- A process's life ---- */

static void process_end(struct world *world, struct process *process, enum alloc_state state)
{
    process->exists = process->is_frozen = false;
    process->report.state = state;
    process->report.healthy = false;
    process->report.ended_at_ms = world->now_ms;
    process->task.state = TASK_DEAD;
    process->task.is_stale = false;
    process->report.n_services = 0;
    process->has_news = true;
}

static void process_count_failure(struct world *world, struct process *process)
{
    process->task.n_failures++;
    process->task.exited_at_ms = world->now_ms;
    process->task.exit_code = 1;
    process->task.exit_note = "exited with code 1";
    process->report.healthy = false;
    process->has_news = true;
}

void process_fail(struct world *world, struct process *process)
{
    process_count_failure(world, process);
    process->task.failed = true;
    process->report.failure = "task main exited with code 1";
    process_end(world, process, ALLOC_FAILED);
}

static void process_restart(struct world *world, struct process *process, int64_t delay_ms)
{
    process->report.healthy = process->task.is_stale = process->is_ill = false;
    process->task.state = TASK_RUNNING;
    process->task.started_at_ms = world->now_ms + delay_ms;
    process->restarts_at_ms = TIME_NEVER;
    process->files = files_edition(world, process->job);
    process->has_news = true;
    process->healthy_at_ms =
        process->is_batch || !(process_passes_check(process) || process->ignores_check)
            ? TIME_NEVER
            : world->now_ms + delay_ms + process->want->min_healthy_time_ms;
}

/* A stale task takes its time to stop, and is reported as stale until it has. */
static void process_take_restart(struct world *world, struct process *process)
{
    if (!process->task.is_stale) {
        process_restart(world, process, 0);
        return;
    }
    process->task.state = TASK_STOPPING;
    process->report.healthy = false;
    process->healthy_at_ms = TIME_NEVER;
    process->restarts_at_ms = world->now_ms + STOP_TAKES_MS;
}

void process_stumble(struct world *world, struct process *process)
{
    process_count_failure(world, process);
    process_restart(world, process, RESTART_DELAY_MS);
}

static void process_start(struct world *world, struct process *process, const struct alloc *alloc)
{
    const struct task_spec *task = &alloc->group->tasks[0];
    const char *mode = pairs_find(task->env, task->n_env, "MODE");
    const char *only_on = pairs_find(task->env, task->n_env, "ONLY_ON");
    int64_t work_ns = 0;

    if (*only_on && strcmp(only_on, alloc->want->node) != 0)
        mode = "good";
    if (world->has_outage)
        mode = "crash";
    process->behaviour = strcmp(mode, "crash") == 0  ? BEHAVES_CRASH
                         : strcmp(mode, "sick") == 0 ? BEHAVES_SICK
                                                     : BEHAVES_WELL;
    duration_parse(pairs_find(task->env, task->n_env, "WORK"), &work_ns);
    process->ends_at_ms = process->behaviour == BEHAVES_CRASH ? world->now_ms + CRASH_AFTER_MS
                          : process->is_batch                 ? world->now_ms + work_ns / NS_PER_MS
                                                              : TIME_NEVER;
    check_start(world, process);
    process->exists = true;
    process->report.state = ALLOC_RUNNING;
    process->report.started_at_ms = world->now_ms;
    process_restart(world, process, 0);
}

static void timer_shift(int64_t *at_ms, int64_t by_ms)
{
    if (*at_ms != TIME_NEVER)
        *at_ms += by_ms;
}

void processes_shift_timers(struct world *world, int64_t by_ms)
{
    for (struct process *process = world->processes; process; process = process->hh.next) {
        timer_shift(&process->healthy_at_ms, by_ms);
        timer_shift(&process->ends_at_ms, by_ms);
        timer_shift(&process->stops_at_ms, by_ms);
        timer_shift(&process->restarts_at_ms, by_ms);
        if (process->exists)
            process->report.started_at_ms += by_ms;
        if (process->is_frozen)
            process->report.frozen_at_ms += by_ms;
    }
}

static void process_thaw(struct world *world, struct process *process)
{
    int64_t frozen_ms = world->now_ms - process->report.frozen_at_ms;

    process->is_frozen = false;
    process->report.state = ALLOC_RUNNING;
    process->report.frozen_total_ms += frozen_ms;
    timer_shift(&process->healthy_at_ms, frozen_ms);
    timer_shift(&process->ends_at_ms, frozen_ms);
}

static void process_follow(struct world *world, struct process *process, const struct alloc *alloc)
{
    const struct assignment *want = process->want;

    process_offer_service(world, process, alloc->group);
    if (process->is_frozen && (want->desire == DESIRE_RUN || want->desire == DESIRE_STOP))
        process_thaw(world, process);
    if (!process->exists && want->desire == DESIRE_RUN)
        process_start(world, process, alloc);
    else if (!process->exists && want->desire == DESIRE_STOP)
        process_end(world, process, ALLOC_STOPPED);
    else if (!process->exists)
        process->report.state = ALLOC_HELD;
    if (process->exists && !process->is_frozen && want->desire == DESIRE_FREEZE) {
        process->is_frozen = true;
        process->report.state = ALLOC_HELD;
        process->report.frozen_at_ms = world->now_ms;
    }
    if (process->exists && want->desire == DESIRE_STOP && process->stops_at_ms == TIME_NEVER)
        process->stops_at_ms = world->now_ms + STOP_TAKES_MS;
    for (size_t i = 0; i < want->n_orders; i++)
        if (want->orders[i].edition > process->report.edition && process->exists &&
            want->orders[i].kind == ORDER_RESTART)
            process_take_restart(world, process);
    process->report.edition = want->edition;
    process->has_news = true;
}

static struct process *process_add(struct world *world, const struct alloc *alloc)
{
    struct process *process = heap_alloc(1, sizeof *process);

    strncat(process->id, alloc->want->id, sizeof process->id - 1);
    process->job = arena_strdup(&world->arena, alloc->job->intent->name);
    process->is_batch = job_type_is_batch(job_spec(alloc->job)->type);
    process->healthy_at_ms = process->ends_at_ms = process->stops_at_ms = TIME_NEVER;
    process->restarts_at_ms = TIME_NEVER;
    process->task.name = "main";
    process->report = (struct report){.id = process->id, .tasks = &process->task, .n_tasks = 1};
    HASH_ADD_STR(world->processes, id, process);
    return process;
}

static void alloc_deliver(struct world *world, const struct alloc *alloc)
{
    struct process *process = NULL;

    if (alloc->want->desire == DESIRE_RESERVE || alloc->seen->edition == alloc->want->edition ||
        machine_find(world, alloc->want->node)->is_cut_off)
        return;
    HASH_FIND_STR(world->processes, alloc->want->id, process);
    process = process ? process : process_add(world, alloc);
    if (process->report.edition == alloc->want->edition || process->report.state >= ALLOC_COMPLETE)
        return;
    free(process->want);
    process->want = record_clone(RECORD_ASSIGNMENT, alloc->want);
    process_follow(world, process, alloc);
}

static int64_t process_overdue_at_ms(const struct process *process)
{
    const struct report *report = &process->report;

    if (report->overdue || report->first_healthy_at_ms || !process->want->healthy_deadline_ms)
        return TIME_NEVER;
    return report->started_at_ms + report->frozen_total_ms + process->want->healthy_deadline_ms;
}

static void process_age(struct world *world, struct process *process)
{
    if (!process->exists || process->is_frozen)
        return;
    if (process->ends_at_ms <= world->now_ms && process->behaviour == BEHAVES_CRASH) {
        process_fail(world, process);
    } else if (process->ends_at_ms <= world->now_ms) {
        process_end(world, process, ALLOC_COMPLETE);
    } else if (process->stops_at_ms <= world->now_ms) {
        process_end(world, process, ALLOC_STOPPED);
    } else if (process->restarts_at_ms <= world->now_ms) {
        process_restart(world, process, 0);
    } else if (process->healthy_at_ms <= world->now_ms) {
        process->healthy_at_ms = TIME_NEVER;
        process->report.healthy = process->has_news = true;
        if (!process->report.first_healthy_at_ms)
            process->report.first_healthy_at_ms = world->now_ms;
    } else if (process_overdue_at_ms(process) <= world->now_ms) {
        process->report.overdue = process->has_news = true;
    }
}

static bool process_report(struct world *world, struct process *process)
{
    SCOPED_ARENA arena = {0};
    struct changes changes = world_changes(world, &arena);

    if (!process->has_news || process->is_reporting ||
        machine_find(world, process->want->node)->is_cut_off)
        return false;
    process->has_news = false;
    process->is_reporting = true;
    process_run_check(process);
    observe_report(world->model, &process->report, &changes);
    store_send(world, &changes)->process = process;
    return true;
}

static void process_delete(struct world *world, struct process *process)
{
    assert((world->processes == process) == !process->hh.prev);
    HASH_DEL(world->processes, process);
    free(process->want);
    free(process);
}

bool machines_step(struct world *world)
{
    struct process *process = NULL;
    struct process *next = NULL;
    bool has_reported = false;

    for (const struct node *node = world->model->nodes; node; node = node->hh.next)
        for (const struct alloc *alloc = node->allocs; alloc; alloc = alloc->node_next)
            alloc_deliver(world, alloc);
    HASH_ITER (hh, world->processes, process, next) {
        process_age(world, process);
        has_reported |= process_report(world, process);
        if (process->report.state >= ALLOC_COMPLETE && !process->has_news && !process->is_reporting)
            process_delete(world, process);
    }
    return has_reported;
}

int64_t machines_next_event_ms(const struct world *world)
{
    int64_t at_ms = TIME_NEVER;

    for (const struct process *process = world->processes; process; process = process->hh.next)
        if (process->exists && !process->is_frozen)
            at_ms = MIN(MIN(MIN(at_ms, process->restarts_at_ms),
                            MIN(process->ends_at_ms, process->stops_at_ms)),
                        MIN(process->healthy_at_ms, process_overdue_at_ms(process)));
    return at_ms;
}

void processes_release(struct world *world)
{
    struct process *process, *next;

    HASH_ITER (hh, world->processes, process, next)
        process_delete(world, process);
}
