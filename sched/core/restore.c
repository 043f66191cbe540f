#include "sched/core/restore.h"

#include <sys/param.h>

#include "sched/core/observe.h"
#include "sched/core/query.h"
#include "sched/core/reconcile.h"
#include "sched/core/runs.h"

/* The earlier store may have given out numbers after the backup, and so may an earlier restore of
 * it. The clock outruns them all, as long as a store averages under a thousand commits a second. */
int64_t restore_revision_base(int64_t age, int64_t now_ms)
{
    return MAX(age, now_ms);
}

bool restore_pauses(const struct job *job)
{
    const struct job_spec *spec = job_spec(job);

    return spec && !job->intent->removed_at_ms &&
           (job_type_is_batch(spec->type) || spec_launches(spec));
}

static struct changes changes_begin(const struct restore *restore, struct arena *arena)
{
    return (struct changes){arena, restore->random, .now_ms = restore->now_ms};
}

static int64_t gap_ms(const struct restore *restore)
{
    return MAX(0, restore->now_ms - restore->taken_at_ms);
}

/* ---- Nodes ---- */

static void node_shift(const struct restore *restore, const struct node *node,
                       struct changes *changes)
{
    struct node_facts *facts = arena_copy(changes->arena, node->facts, 1, sizeof *facts);
    struct node_intent *intent = arena_copy(changes->arena, node->intent, 1, sizeof *intent);

    if (facts->silent_since_ms) {
        facts->silent_since_ms += gap_ms(restore);
        changes_put(changes, RECORD_NODE_FACTS, facts->name, facts);
    }
    if (intent->drain_deadline_at_ms) {
        intent->drain_deadline_at_ms += gap_ms(restore);
        changes_put(changes, RECORD_NODE_INTENT, facts->name, intent);
    }
}

static void node_prepare(const struct restore *restore, const struct node *node)
{
    SCOPED_ARENA arena = {0};
    struct changes changes = changes_begin(restore, &arena);

    if (restore->is_for_one_host && !string_equal(node->name, restore->node))
        observe_node_gone(restore->model, node, &changes);
    else
        node_shift(restore, node, &changes);
    restore->commit(restore->context, &changes);
}

/* ---- Allocs ---- */

/* Losing it with its node would free its slot, and the work may have been done or still go on. */
static void alloc_leave_behind(const struct restore *restore, const struct alloc *alloc,
                               struct changes *changes)
{
    struct arena *arena = changes->arena;
    struct report *report = arena_copy(arena, alloc->seen, 1, sizeof *report);

    report->id = alloc->want->id;
    report->edition = alloc->want->edition;
    report->state = ALLOC_FAILED;
    report->is_unaccounted = true;
    report->failure = arena_printf(
        arena, "a restore left it behind on %s, where it may do its work; `retry` runs it again",
        alloc->want->node);
    report->ended_at_ms = restore->now_ms;
    report->frozen_at_ms = 0;
    report->n_services = 0;
    report->tasks = arena_copy(arena, report->tasks, report->n_tasks, sizeof *report->tasks);
    for (size_t i = 0; i < report->n_tasks; i++) {
        report->tasks[i].state = TASK_DEAD;
        report->tasks[i].pid = 0;
    }
    observe_report(restore->model, report, changes);
}

/* A shim remembers the edition of the last order that it carried out, which may be later than the
 * backup, and would take new orders for done. Editions grow more slowly than seconds pass. */
static void alloc_shift(const struct restore *restore, const struct alloc *alloc,
                        struct changes *changes)
{
    struct assignment *want = arena_copy(changes->arena, alloc->want, 1, sizeof *want);
    struct report *report = arena_copy(changes->arena, alloc->seen, 1, sizeof *report);

    want->edition = MAX(want->edition + 1, restore->now_ms / SECOND_MS);
    changes_put(changes, RECORD_ASSIGNMENT, want->id, want);
    if (report->started_at_ms && !report->frozen_at_ms) {
        report->frozen_total_ms += gap_ms(restore);
        changes_put(changes, RECORD_REPORT, want->id, report);
    }
}

static void alloc_prepare(const struct restore *restore, const struct alloc *alloc)
{
    SCOPED_ARENA arena = {0};
    struct changes changes = changes_begin(restore, &arena);
    bool is_batch = alloc->spec && job_type_is_batch(alloc->spec->type);

    if (alloc_is_gone(alloc) || alloc->want->desire == DESIRE_RESERVE)
        return;
    if (!restore->is_for_one_host || string_equal(alloc->want->node, restore->node))
        alloc_shift(restore, alloc, &changes);
    else if (is_batch && alloc_is_present(alloc))
        alloc_leave_behind(restore, alloc, &changes);
    restore->commit(restore->context, &changes);
}

/* ---- Jobs ---- */

static void job_shift(const struct restore *restore, const struct job *job)
{
    SCOPED_ARENA arena = {0};
    struct changes changes = changes_begin(restore, &arena);
    struct intent *intent = arena_copy(&arena, job->intent, 1, sizeof *intent);

    if (!intent->paused.exists) {
        intent->paused_total_ms += gap_ms(restore);
        changes_put(&changes, RECORD_INTENT, job->id, intent);
    }
    changes_event(&changes, job, "%s restored the job from a backup of %s", restore->caller.name,
                  instant_format(&arena, restore->taken_at_ms));
    restore->commit(restore->context, &changes);
}

static void job_put_on_hold(const struct restore *restore, const struct job *job)
{
    SCOPED_ARENA arena = {0};
    struct changes changes = changes_begin(restore, &arena);
    struct error err;
    struct command pause = {
        .kind = COMMAND_PAUSE,
        .caller = restore->caller,
        .job = job->intent->name,
        .text = bytes_of(arena_printf(&arena,
                                      "restored from a backup of %s; work begun since then may "
                                      "run again; remove this file to go on\n",
                                      instant_format(&arena, restore->taken_at_ms))),
        .attrs = job->intent->directory,
        .attrs_mask = ATTRS_UID | ATTRS_GID,
    };

    if (command_decide(restore->model, &pause, &changes, &err) == 0)
        restore->commit(restore->context, &changes);
}

/* False if there is nothing to do, or no longer such a job. */
static bool plan_commit(const struct restore *restore, const char *job_id)
{
    SCOPED_ARENA arena = {0};
    struct changes changes = changes_begin(restore, &arena);
    const struct reconcile_options options = {0, restore->now_ms, PLAN_CHANGES_DEFAULT};
    const struct job *job = model_job_by_id(restore->model, job_id);

    if (job)
        job_reconcile(restore->model, job, &options, &changes);
    restore->commit(restore->context, &changes);
    return changes.n_items > 0;
}

/* A node acts on its allocs before any leader has planned, so the pause must have reached them. */
static void job_follow_pause(const struct restore *restore, const struct job *job)
{
    SCOPED_ARENA arena = {0};
    const char **ids = NULL;
    size_t n_ids = 0;

    if (!job_is_launcher(job))
        *ARENA_PUSH(&arena, ids, n_ids) = job->id;
    for (const struct run *run = job_runs(job, RUNS_BEGUN).first; run; run = run->next)
        *ARENA_PUSH(&arena, ids, n_ids) = arena_strdup(&arena, run->work->id);
    for (size_t i = 0; i < n_ids;)
        i += !plan_commit(restore, ids[i]);
}

void restore_prepare(const struct restore *restore)
{
    const struct model *model = restore->model;

    for (const struct job *job = model->jobs; job; job = job->hh.next)
        if (!job->intent->removed_at_ms)
            job_shift(restore, job);
    for (const struct alloc *alloc = model->allocs; alloc; alloc = alloc->hh.next)
        alloc_prepare(restore, alloc);
    for (const struct node *node = model->nodes, *next = NULL; node; node = next) {
        next = node->hh.next;
        node_prepare(restore, node);
    }
    for (const struct job *job = model->jobs; job; job = job->hh.next) {
        if (!restore_pauses(job))
            continue;
        if (!job->intent->paused.exists)
            job_put_on_hold(restore, job);
        job_follow_pause(restore, job);
    }
}
