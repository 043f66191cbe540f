/* Deletes what is no longer needed. The newest alloc of each slot is what remembers that a batch
 * slot has completed and how often a slot has failed, so it is kept for as long as the slot is. */
#include <stdlib.h>

#include "sched/core/journal.h"
#include "sched/core/plan/planner.h"
#include "sched/core/runs.h"

#define HISTORY_ALLOCS 16
#define HISTORY_FAILED_ALLOCS 8
#define REMOVED_JOB_LIFE_MS (7 * DAY_MS)

struct history {
    const struct alloc **allocs;
    size_t n_allocs;
};

static void history_offer(struct planner *planner, struct history *history,
                          const struct alloc *alloc)
{
    if (alloc_is_gone(alloc))
        *ARENA_PUSH(planner->arena, history->allocs, history->n_allocs) = alloc;
}

static int newest_first(const void *left, const void *right)
{
    int64_t a = (*(const struct alloc *const *)left)->want->serial;
    int64_t b = (*(const struct alloc *const *)right)->want->serial;

    return (a < b) - (a > b);
}

/* Until another batch run has begun, the job may go back to the last that has. */
static bool alloc_is_of_kept_run(const struct alloc *alloc, const struct deployment *deployment,
                                 const struct alloc *begun)
{
    return alloc->want->run == deployment->run || (begun && alloc->want->run == begun->want->run);
}

static void strays_offer(struct planner *planner, struct history *history)
{
    const struct roster *roster = &planner->roster;
    const struct alloc *begun =
        roster->is_batch && roster->n_strays > 0 ? job_last_begun(planner->job) : NULL;

    for (size_t i = 0; i < roster->n_strays; i++) {
        const struct alloc *stray = roster->strays[i];

        if (!roster->is_batch || !alloc_is_of_kept_run(stray, roster->deployment, begun) ||
            !stray->node)
            history_offer(planner, history, stray);
    }
}

void plan_collect(struct planner *planner)
{
    const struct roster *roster = &planner->roster;
    struct history history = {0};
    int n_failed = 0;

    EACH_CREW (roster, crew) {
        EACH_BUSY_SLOT (crew, slot) {
            for (size_t i = 0; i < slot->n_allocs; i++) {
                const struct alloc *alloc = slot->allocs[i];
                /* A reservation can be dropped, and then the alloc before it speaks again. */
                bool is_needed = alloc == slot->last || alloc == slot->last_failed ||
                                 slot->last->want->desire == DESIRE_RESERVE;

                if (!is_needed || !(slot->is_wanted || roster->is_batch))
                    history_offer(planner, &history, alloc);
            }
        }
    }
    strays_offer(planner, &history);
    if (history.n_allocs <= HISTORY_ALLOCS)
        return;

    qsort(history.allocs, history.n_allocs, sizeof *history.allocs, newest_first);
    for (size_t i = 0; i < history.n_allocs; i++) {
        const struct alloc *alloc = history.allocs[i];
        bool is_recent_failure =
            alloc->seen->state == ALLOC_FAILED && ++n_failed <= HISTORY_FAILED_ALLOCS;

        if (i >= HISTORY_ALLOCS && !is_recent_failure && plan_has_room(planner))
            plan_delete(planner, alloc);
    }
}

/* ---- Removed jobs ---- */

static bool job_can_be_restored(struct planner *planner)
{
    const struct intent *intent = planner->job->intent;

    for (const struct job *other = model_namesakes(planner->model, intent->name); other;
         other = other->namesake_next)
        if (other->intent->removed_at_ms && other->intent->n_versions > 0 &&
            other->intent->revision > intent->revision)
            return false;
    return intent->n_versions > 0 &&
           !plan_is_due(planner, intent->removed_at_ms + REMOVED_JOB_LIFE_MS);
}

/* There may be more of them than one plan can delete, so the intent keeps count. */
static void secrets_purge(struct planner *planner)
{
    struct intent *intent = arena_copy(planner->arena, planner->job->intent, 1, sizeof *intent);

    changes_put(planner->changes, RECORD_INTENT, intent->id, intent);
    do
        changes_put(planner->changes, RECORD_TEXT, intent->secrets[--intent->n_secrets].text_key,
                    NULL);
    while (intent->n_secrets > 0 && plan_has_room(planner));
}

static void job_purge(struct planner *planner)
{
    const struct job *job = planner->job;
    const struct intent *intent = job->intent;
    struct changes *changes = planner->changes;

    if (intent->n_secrets > 0) {
        secrets_purge(planner);
        return;
    }
    for (size_t i = 0; i < job->events.n_entries; i++) {
        if (!plan_has_room(planner))
            return;
        changes_put(changes, RECORD_EVENTS, job->events.entries[i].key, NULL);
    }
    for (size_t i = 0; i < intent->n_versions; i++) {
        changes_put(changes, RECORD_SPEC, intent->versions[i].key, NULL);
        changes_put(changes, RECORD_TEXT, intent->versions[i].key, NULL);
    }
    if (intent->text_key)
        changes_put(changes, RECORD_TEXT, intent->text_key, NULL);
    changes_put(changes, RECORD_REFUSAL, job->id, NULL);
    changes_put(changes, RECORD_DEPLOYMENT, job->id, NULL);
    changes_put(changes, RECORD_INTENT, job->id, NULL);
}

void plan_retire_alloc(struct planner *planner, const struct alloc *original, const char *note)
{
    struct alloc *alloc = arena_copy(planner->arena, original, 1, sizeof *alloc);
    bool is_batch = job_type_is_batch(job_spec(planner->job)->type);

    if (alloc->want->desire != DESIRE_STOP) {
        if (plan_has_room(planner))
            plan_stop(planner, NULL, alloc, STOP_REMOVED, note);
    } else if (alloc_is_present(alloc) && alloc_is_unknown(alloc) && !is_batch &&
               plan_is_loss_due(planner, alloc) && plan_has_room(planner)) {
        plan_stop(planner, NULL, alloc, STOP_LOST, "its node is silent");
    }
}

/* True if there is none left. Those under way end by their own plans. */
static bool runs_purge(struct planner *planner)
{
    size_t n_left = 0;

    for (enum run_stage stage = 0; stage < N_RUN_STAGES; stage++) {
        n_left += job_runs(planner->job, stage).count;
        for (const struct run *run = job_runs(planner->job, stage).first;
             run && stage != RUNS_BEGUN && !planner->is_cut; run = run->next)
            run_put_away(planner, run, false);
    }
    return n_left == 0;
}

/* What `restore` needs is kept: the job's records and runs, and the allocs of its batch run. */
void plan_retire(struct planner *planner)
{
    const struct job *job = planner->job;
    const struct alloc *begun = job_last_begun(job);
    bool is_kept = job_can_be_restored(planner);

    for (const struct alloc *alloc = job->allocs; alloc; alloc = alloc->job_next) {
        bool is_needed = is_kept && job_type_is_batch(job_spec(job)->type) &&
                         alloc_is_of_kept_run(alloc, job->deployment, begun);

        if (!alloc_is_gone(alloc))
            plan_retire_alloc(planner, alloc, "the job is removed");
        else if (!is_needed && plan_has_room(planner))
            plan_delete(planner, alloc);
    }
    if (!is_kept && runs_purge(planner) && planner->changes->n_items == 0 && !job->allocs)
        job_purge(planner);
}
