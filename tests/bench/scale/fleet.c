#include "tests/bench/scale/fleet.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "sched/base/times.h"
#include "sched/core/command.h"
#include "sched/core/observe.h"
#include "sched/core/record.h"
#include "sched/spec/spec.h"

#define EPOCH_MS (20000 * DAY_MS)
#define COMMIT_MS 5
#define HEALTHY_AFTER_MS (10 * SECOND_MS) /* The default min_healthy_time. */

struct due_report {
    char id[UUID_LENGTH + 1];
    int64_t started_at_ms;
    struct due_report *prev, *next;
};

void bench_fail(const char *format, ...)
{
    SCOPED_ARENA arena = {0};
    va_list arguments;

    va_start(arguments, format);
    (void)fprintf(stderr, "bench-scale: %s\n", arena_vprintf(&arena, format, arguments));
    va_end(arguments);
    exit(1);
}

struct fleet fleet_new(void)
{
    return (struct fleet){.model = model_new(),
                          .now_ms = EPOCH_MS,
                          .options = {1U << JOB_SYSTEM, 0, PLAN_CHANGES_DEFAULT}};
}

static struct changes fleet_changes(struct fleet *fleet, struct arena *arena)
{
    return (struct changes){arena, &fleet->random, .now_ms = fleet->now_ms};
}

void fleet_apply(struct fleet *fleet, struct committed_change *changes, size_t n_changes)
{
    struct error err;

    committed_changes_sort(changes, n_changes);
    for (size_t i = 0; i < n_changes; i++)
        if (model_apply(fleet->model, &changes[i], &err) < 0)
            bench_fail("the model refuses a record: %s", err.message);
}

/* Changes point into the model, which applying one of them alters, so all are copied first. */
static void fleet_commit(struct fleet *fleet, const struct changes *changes)
{
    struct committed_change *copies = arena_alloc(changes->arena, changes->n_items, sizeof *copies);

    for (size_t i = 0; i < changes->n_items; i++) {
        const struct change *change = &changes->items[i];

        copies[i] = (struct committed_change){
            {change->kind, arena_strdup(changes->arena, change->key),
             change->record ? record_clone(change->kind, change->record) : NULL},
            fleet->model->revision + 1};
    }
    fleet_apply(fleet, copies, changes->n_items);
    for (size_t i = 0; i < changes->n_items; i++)
        free((void *)copies[i].change.record);
}

/* ---- Nodes and jobs ---- */

void fleet_add_node(struct fleet *fleet, int n_allocs)
{
    SCOPED_ARENA arena = {0};
    struct changes changes = fleet_changes(fleet, &arena);
    int number = fleet->n_nodes++;
    const char *name = arena_printf(&arena, "node-%d", number);
    struct pair attributes[] = {
        {"cpu.arch", "amd64"},
        {"cpu.frequency", "2600"},
        {"cpu.numcores", "8"},
        {"cpu.totalcompute", "20800"},
        {"driver.docker", "1"},
        {"driver.exec", "1"},
        {"driver.raw_exec", "1"},
        {"kernel.arch", "x86_64"},
        {"kernel.name", "linux"},
        {"kernel.version", "6.12.0"},
        {"memory.totalbytes", "34359738368"},
        {"os.name", "debian"},
        {"os.version", "13"},
        {"unique.hostname", name},
        {NODE_ADDRESS_ATTRIBUTE, arena_printf(&arena, "10.0.%d.%d", number / 256, number % 256)},
    };
    struct pair rack = {"rack", arena_printf(&arena, "r%d", number % FLEET_RACKS)};
    struct node_facts facts = {
        .name = name,
        .datacenter = "dc1",
        .node_class = number % 10 == 9 ? "spare" : "worker",
        .pool = "default",
        .capacity = {.cpu_mhz = (int64_t)n_allocs * ALLOC_CPU_MHZ,
                     .memory_mb = (int64_t)n_allocs * ALLOC_MEMORY_MB},
        .attributes = attributes,
        .n_attributes = COUNT_OF(attributes),
        .meta = &rack,
        .n_meta = 1,
        .users = {.is_told = true},
    };

    observe_node(fleet->model, &facts, &changes);
    fleet_commit(fleet, &changes);
}

static void fleet_command(struct fleet *fleet, struct command command)
{
    SCOPED_ARENA arena = {0};
    struct changes changes = fleet_changes(fleet, &arena);
    struct error err;

    command.caller.name = "root";
    if (command_decide(fleet->model, &command, &changes, &err) < 0)
        bench_fail("a command on %s is refused: %s", command.job, err.message);
    fleet_commit(fleet, &changes);
}

void fleet_add_job(struct fleet *fleet, const char *name, const char *text)
{
    SCOPED_ARENA arena = {0};
    struct spec_result parsed = spec_parse(&arena, bytes_of(text), name);

    if (parsed.verdict != SPEC_VALID)
        bench_fail("the spec of %s is not valid: %s", name, parsed.faults[0].message);
    fleet_command(fleet, (struct command){.kind = COMMAND_CREATE, .job = name});
    fleet_command(fleet, (struct command){.kind = COMMAND_REGISTER,
                                          .job = name,
                                          .text = bytes_of(text),
                                          .spec = parsed.spec});
}

/* ---- Reports and plans ---- */

/* Each report is a commit of its own, as on so many nodes few of them share one. */
static void report_send(struct fleet *fleet, const struct due_report *due, bool is_healthy)
{
    SCOPED_ARENA arena = {0};
    struct changes changes = fleet_changes(fleet, &arena);
    struct task_report task = {.name = "main",
                               .state = TASK_RUNNING,
                               .attempt = 1,
                               .pid = 2,
                               .started_at_ms = due->started_at_ms};
    struct report report = {.id = due->id,
                            .edition = 1,
                            .state = ALLOC_RUNNING,
                            .started_at_ms = due->started_at_ms,
                            .healthy = is_healthy,
                            .first_healthy_at_ms = is_healthy ? fleet->now_ms : 0,
                            .secrets_revision = 1,
                            .tasks = &task,
                            .n_tasks = 1};

    observe_report(fleet->model, &report, &changes);
    fleet_commit(fleet, &changes);
}

static struct due_report *queue_take(struct due_report **queue, int64_t started_by_ms)
{
    struct due_report *due = *queue;

    if (!due || due->started_at_ms > started_by_ms)
        return NULL;
    DL_DELETE(*queue, due);
    return due;
}

static void reports_send(struct fleet *fleet)
{
    struct due_report *due = NULL;

    while ((due = queue_take(&fleet->starting, fleet->now_ms))) {
        report_send(fleet, due, false);
        DL_APPEND(fleet->settling, due);
    }
    while ((due = queue_take(&fleet->settling, fleet->now_ms - HEALTHY_AFTER_MS))) {
        report_send(fleet, due, true);
        free(due);
    }
}

static void allocs_start(struct fleet *fleet, const struct changes *changes)
{
    for (size_t i = 0; i < changes->n_items; i++) {
        const struct assignment *want = changes->items[i].record;

        if (changes->items[i].kind != RECORD_ASSIGNMENT)
            continue;
        if (!want || want->desire != DESIRE_RUN || model_alloc(fleet->model, want->id))
            bench_fail("a plan does something else to an alloc than start it");

        struct due_report *due = heap_alloc(1, sizeof *due);
        memcpy(due->id, want->id, UUID_LENGTH);
        due->started_at_ms = fleet->now_ms;
        DL_APPEND(fleet->starting, due);
    }
}

/* True if the plan had changes. */
static bool job_plan(struct fleet *fleet, const struct job *job)
{
    SCOPED_ARENA arena = {0};
    struct changes changes = fleet_changes(fleet, &arena);

    agenda_done(fleet->model->agenda, job,
                job_reconcile(fleet->model, job, &fleet->options, &changes));
    fleet->n_plans++;
    if (changes.n_items + changes.n_guards > fleet->largest_plan)
        fleet->largest_plan = changes.n_items + changes.n_guards;
    allocs_start(fleet, &changes);
    fleet_commit(fleet, &changes);
    return changes.n_items > 0;
}

bool fleet_step(struct fleet *fleet)
{
    const struct job *job = NULL;

    fleet->now_ms += COMMIT_MS;
    reports_send(fleet);
    while ((job = agenda_next(fleet->model->agenda, fleet->now_ms)))
        if (job_plan(fleet, job))
            return true;
    return fleet->settling != NULL;
}
