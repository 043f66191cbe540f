#include "sched/node/supply.h"

#include <stdlib.h>
#include <string.h>

#include "sched/base/times.h"
#include "sched/node/rendering.h"
#include "sched/node/tidings.h"

#define FETCH_LIMIT_MS DAY_MS /* The aide has the limits that matter. */
#define RENDER_LIMIT_MS (5 * MINUTE_MS)
#define RETRY_MS (10 * SECOND_MS)

/* Changes come in bursts, so a rendering waits for this much quiet, but no longer than that. */
#define QUIET_MS 50
#define PATIENCE_MS 1000

enum chore { CHORE_NONE, CHORE_FETCH, CHORE_PREPARE, CHORE_REFRESH };

/* What a rendering is made from. */
struct edition {
    uint64_t services;
    int64_t secrets;
};

struct supply {
    struct task_run *task;
    struct ledger ledger;
    struct tidings tidings;
    struct rendering rendering; /* The latest. */
    struct edition rendered; /* What that was made from, */
    bool is_current; /* unless that was overtaken, or there is none. */
    bool has_rendered;
    int64_t secrets_written; /* The revision that the latest rendering began with. */
    struct arena start_arena;
    struct pairs start_environment; /* What the running attempt got from its templates. */

    enum chore chore; /* Due, or with `errand` under way. */
    struct errand *errand;
    bool is_prepared; /* For the next attempt, perhaps with a fault. */

    struct edition noticed; /* The latest, while it waits for quiet. */
    int64_t changed_first_at_ms; /* 0 while nothing has. */
    int64_t changed_last_at_ms;
    int64_t retry_at_ms; /* After a refresh that failed by no fault of the template. */
};

static const struct intent *intent_of(const struct task_run *task)
{
    return task->run->alloc->job->intent;
}

static struct edition edition_now(const struct supply *supply)
{
    return (struct edition){rendering_stamp(&supply->rendering, supply->task->run->host->model),
                            intent_of(supply->task)->secrets_revision};
}

static bool editions_equal(struct edition a, struct edition b)
{
    return a.services == b.services && a.secrets == b.secrets;
}

static bool supply_is_outdated(const struct supply *supply)
{
    return !supply->is_current || !editions_equal(supply->rendered, edition_now(supply));
}

static int ledger_save(const struct supply *supply)
{
    SCOPED_ARENA arena = {0};

    return ledger_store(&supply->ledger, task_run_records(&arena, supply->task));
}

static void start_environment_set(struct supply *supply, struct pairs variables)
{
    struct arena *arena = &supply->start_arena;

    arena_release(arena);
    supply->start_environment = (struct pairs){0};
    for (size_t i = 0; i < variables.count; i++)
        pairs_add(arena, &supply->start_environment, arena_strdup(arena, variables.items[i].key),
                  arena_strdup(arena, variables.items[i].value));
}

/* ---- Answers ---- */

/* The next attempt fails at once, with the answer's fault. */
static void start_refuse(struct supply *supply, const struct answer *answer)
{
    rendering_take(&supply->rendering, answer, 0);
    supply->is_prepared = true;
}

static void fetch_finish(struct supply *supply, const struct answer *answer)
{
    supply->ledger.is_fetched = answer->fault.code == 0;
    if (supply->ledger.is_fetched)
        ledger_save(supply);
    else
        start_refuse(supply, answer);
}

/* A poststop task cannot wait, or it would hold its alloc's end up for ever. */
static bool supply_waits(const struct supply *supply)
{
    return supply->rendering.fault.code == RENDERING_WAITS &&
           task_run_machine(supply->task)->hook != HOOK_POSTSTOP;
}

static void refresh_fault_note(struct supply *supply, const char *earlier_note)
{
    struct alloc_machine *machine = &supply->task->run->machine;
    const struct mishap *fault = &supply->rendering.fault;

    if (outcome_of_start_error((int)fault->code) != OUTCOME_UNSTARTABLE || fault->code == ETIMEDOUT)
        supply->retry_at_ms = host_wall_ms() + RETRY_MS;
    if (string_equal(fault->note, earlier_note))
        return;
    chronicle_add(&machine->events, host_wall_ms(), "task %s keeps its files as they are: %s",
                  task_run_machine(supply->task)->report.name, fault->note);
    machine->has_news = true;
}

static void render_finish(struct supply *supply, const struct answer *answer)
{
    SCOPED_ARENA arena = {0};
    const char *earlier_note = arena_strdup(&arena, supply->rendering.fault.note);
    int64_t secrets_sent = supply->rendered.secrets;
    bool was_overtaken = !editions_equal(supply->rendered, edition_now(supply));

    rendering_take(&supply->rendering, answer, supply->ledger.n_told);
    if (supply->start_environment.count == 0)
        start_environment_set(supply, supply->rendering.start_environment);
    supply->rendered = edition_now(supply);
    supply->is_current = !was_overtaken && !supply->rendering.needs_all;
    if (supply->rendering.needs_all)
        return;
    supply->has_rendered = true;
    supply->secrets_written = secrets_sent;
    if (supply->chore == CHORE_PREPARE)
        supply->is_prepared = !supply_waits(supply);
    else if (answer->fault.code != 0)
        refresh_fault_note(supply, earlier_note);
}

static void on_answer(void *context, const struct answer *answer)
{
    struct supply *supply = context;
    struct alloc_run *run = supply->task->run;

    supply->errand = NULL;
    if (supply->chore == CHORE_FETCH)
        fetch_finish(supply, answer);
    else
        render_finish(supply, answer);
    supply->chore = CHORE_NONE;
    alloc_run_step(run, run->alloc);
}

/* ---- Errands ---- */

bool supply_is_due(const struct supply *supply)
{
    return supply && supply->chore != CHORE_NONE && !supply->errand;
}

/* A name is recorded before it is written, so that a later rendering knows to remove it. */
static void secrets_announce(struct supply *supply)
{
    const struct intent *intent = intent_of(supply->task);
    size_t length = supply->ledger.secrets.length;

    for (size_t i = 0; i < intent->n_secrets; i++)
        if (!ledger_has_secret(&supply->ledger, intent->secrets[i].name))
            text_printf(&supply->ledger.secrets, "%s\n", intent->secrets[i].name);
    if (supply->ledger.secrets.length != length)
        ledger_save(supply);
}

/* Templates see the time of the task's start, or each rendering would be a change. */
static const char *render_begin(struct supply *supply, struct arena *arena)
{
    const struct alloc_run *run = supply->task->run;

    if (supply->chore == CHORE_PREPARE)
        supply->ledger.rendered_at_ms = host_wall_ms();
    secrets_announce(supply);
    supply->rendered = edition_now(supply);
    supply->is_current = false;
    supply->changed_first_at_ms = supply->retry_at_ms = 0;
    return rendering_request(arena, run->host->model, run->alloc, &supply->rendering,
                             &supply->ledger, supply->chore == CHORE_REFRESH);
}

/* The aide needs the alloc's folder, which no attempt may have made yet. */
static bool folder_is_ready(struct supply *supply)
{
    SCOPED_ARENA arena = {0};
    int code = supply->chore == CHORE_REFRESH ? 0 : -ledger_save(supply);

    if (!error_is_lack_of_space(code))
        return true;

    const char *note = arena_printf(&arena, "cannot write to the state folder: %s", strerror(code));
    start_refuse(supply, &(struct answer){.fault = {code, note, ""}});
    supply->chore = CHORE_NONE;
    return false;
}

void supply_start(struct supply *supply)
{
    if (!folder_is_ready(supply))
        return;

    SCOPED_ARENA arena = {0};
    struct alloc_run *run = supply->task->run;
    struct launch launch = task_run_launch(&arena, supply->task);
    bool fetches = supply->chore == CHORE_FETCH;
    const struct errand_config config = {.loop = run->host->loop,
                                         .spawner = run->host->spawner,
                                         .program = PROGRAM_AIDE,
                                         .verb = fetches ? "fetch" : "render",
                                         .limit_ms = fetches ? FETCH_LIMIT_MS : RENDER_LIMIT_MS,
                                         .done = on_answer,
                                         .context = supply};

    launch.job = run->alloc->spec->json;
    launch.group = run->alloc->group->name;
    launch.request = fetches ? NULL : render_begin(supply, &arena);
    alloc_machine_begin(&run->machine, host_wall_ms());
    supply->errand = errand_start(&config, &launch);
}

/* ---- What is to be done ---- */

static enum chore chore_before_start(const struct supply *supply, const struct task_spec *spec)
{
    if (supply->is_prepared)
        return CHORE_NONE;
    if (spec->n_artifacts > 0 && !supply->ledger.is_fetched)
        return CHORE_FETCH;
    if (!task_run_renders(supply->task, spec) ||
        (supply_waits(supply) && !supply_is_outdated(supply)))
        return CHORE_NONE;
    return CHORE_PREPARE;
}

static const char *occupation_of(struct arena *arena, const struct supply *supply)
{
    if (supply->chore == CHORE_FETCH)
        return "fetching its artifacts";
    if (supply_waits(supply))
        return arena_printf(arena, "waiting for a secret: %s", supply->rendering.fault.note);
    return NULL;
}

/* When the running task's files are to be rendered again, or TIME_NEVER. */
static int64_t refresh_at_ms(struct supply *supply, const struct task_spec *spec, int64_t now_ms)
{
    int64_t quiet_ms = QUIET_MS;
    int64_t patience_ms = PATIENCE_MS;

    if (!task_run_renders(supply->task, spec))
        return TIME_NEVER;
    if (!supply->has_rendered || supply->rendering.needs_all)
        return now_ms;
    if (!supply_is_outdated(supply))
        return supply->retry_at_ms ? supply->retry_at_ms : TIME_NEVER;
    if (supply->changed_first_at_ms == 0 || !editions_equal(supply->noticed, edition_now(supply)))
        supply->changed_last_at_ms = now_ms;
    if (supply->changed_first_at_ms == 0)
        supply->changed_first_at_ms = now_ms;
    supply->noticed = edition_now(supply);
    for (size_t i = 0; i < spec->n_templates; i++) {
        quiet_ms = time_max(quiet_ms, spec->templates[i].wait_min_ms);
        patience_ms = time_max(patience_ms, spec->templates[i].wait_max_ms);
    }
    return time_min(supply->changed_last_at_ms + quiet_ms,
                    supply->changed_first_at_ms + time_max(quiet_ms, patience_ms));
}

static void chore_set(struct supply *supply, enum chore chore)
{
    if (chore != supply->chore)
        errand_cancel(&supply->errand);
    supply->chore = chore;
}

static void start_follow(struct supply *supply, const struct task_spec *spec)
{
    SCOPED_ARENA arena = {0};

    if (!supply->errand || supply->chore == CHORE_REFRESH)
        chore_set(supply, chore_before_start(supply, spec));
    task_machine_occupy(task_run_machine(supply->task), occupation_of(&arena, supply));
}

static int64_t run_follow(struct supply *supply, const struct task_spec *spec, int64_t now_ms)
{
    if (supply->chore == CHORE_REFRESH)
        return TIME_NEVER;

    int64_t at_ms = refresh_at_ms(supply, spec, now_ms);
    chore_set(supply, at_ms <= now_ms ? CHORE_REFRESH : CHORE_NONE);

    int64_t tell_at_ms = tidings_step(&supply->tidings, &supply->rendering, now_ms);
    return time_min(at_ms <= now_ms ? TIME_NEVER : at_ms, tell_at_ms);
}

static void supply_open(struct task_run *task, const struct task_spec *spec)
{
    SCOPED_ARENA arena = {0};
    struct supply *supply = task->supply = heap_alloc(1, sizeof *supply);

    supply->task = task;
    supply->ledger = ledger_load(task_run_records(&arena, task), spec->n_templates + 1);
    supply->tidings = (struct tidings){.task = task, .ledger = &supply->ledger};
}

int64_t supply_step(struct task_run *task, int64_t now_ms)
{
    const struct task_machine *machine = task_run_machine(task);
    const struct task_spec *spec = task_run_spec(task);

    if (!spec || machine->report.state == TASK_DEAD) {
        supply_close(&task->supply);
        return TIME_NEVER;
    }
    if (!task->supply && (spec->n_artifacts > 0 || task_run_renders(task, spec)))
        supply_open(task, spec);
    if (!task->supply)
        return TIME_NEVER;
    if (machine->report.state == TASK_RUNNING && !task_is_leaving(machine) &&
        machine->wish.frozen_at_ms == 0)
        return run_follow(task->supply, spec, now_ms);
    tidings_rest(&task->supply->tidings);
    if (machine->is_due) {
        start_follow(task->supply, spec);
    } else {
        task->supply->is_prepared = false;
        chore_set(task->supply, CHORE_NONE);
    }
    return TIME_NEVER;
}

void supply_close(struct supply **supply)
{
    if (*supply) {
        errand_cancel(&(*supply)->errand);
        tidings_rest(&(*supply)->tidings);
        ledger_release(&(*supply)->ledger);
        arena_release(&(*supply)->rendering.arena);
        arena_release(&(*supply)->start_arena);
    }
    free(*supply);
    *supply = NULL;
}

/* ---- For an attempt ---- */

bool supply_is_ready(const struct supply *supply)
{
    return !supply || supply->is_prepared || (supply->chore == CHORE_NONE && !supply_waits(supply));
}

void supply_hand_over(struct supply *supply, struct launch *launch)
{
    if (!supply || !supply->is_prepared)
        return;

    const struct rendering *rendering = &supply->rendering;
    supply->is_prepared = false;
    launch->overrides = rendering->environment;
    start_environment_set(supply, rendering->environment);
    if (rendering->fault.code == 0) {
        memcpy(supply->ledger.told, rendering->digests,
               supply->ledger.n_told * sizeof *rendering->digests);
        ledger_save(supply);
        return;
    }
    launch->refusal = rendering->fault;
    /* It may have failed on a service that is not there yet. */
    if ((supply_watches_services(supply) && !error_is_lack_of_space((int)rendering->fault.code)) ||
        rendering->fault.code == ETIMEDOUT)
        launch->refusal.code = EAGAIN;
}

struct pairs supply_environment(const struct supply *supply)
{
    return supply ? supply->start_environment : (struct pairs){0};
}

bool supply_is_catching_up(const struct supply *supply)
{
    return supply && supply->chore == CHORE_REFRESH && !supply->has_rendered;
}

bool supply_has_settled_secrets(const struct supply *supply)
{
    if (!supply)
        return true;

    const struct task_machine *machine = task_run_machine(supply->task);
    bool renders_anyway =
        task_has_shim(machine) ? task_is_leaving(machine) : !supply->is_prepared && !supply->errand;
    return renders_anyway ||
           (supply->secrets_written == intent_of(supply->task)->secrets_revision &&
            supply->tidings.due_at_ms == 0 && !supply->tidings.script);
}

bool supply_watches_services(const struct supply *supply)
{
    return supply && (supply->rendering.n_services > 0 || supply->rendering.reads_all_services);
}
