#include "sched/core/preview.h"

#include <string.h>

#include "sched/core/command.h"
#include "sched/core/dependency.h"
#include "sched/core/rollout.h"
#include "sched/core/runs.h"
#include "sched/core/slot.h"
#include "sched/spec/diff.h"

#define STEPS_MAX 200

struct fates {
    int n_new;
    int n_replaced;
    int n_in_place;
    int n_stopped;
    int n_complete;
};

static struct fates crew_fates(const struct roster *roster, const struct crew *crew)
{
    struct fates fates = {0};

    EACH_SLOT (crew, slot) {
        if (slot->is_canary && !slot->node)
            continue;
        if (!slot->is_wanted)
            fates.n_stopped += slot->current != NULL;
        else if (slot_condition(roster, crew, slot) == SLOT_COMPLETE)
            fates.n_complete++;
        else if (!slot->current)
            fates.n_new++;
        else if (alloc_needs_replacing(roster, crew, slot->current))
            fates.n_replaced++;
        else
            fates.n_in_place++;
    }
    return fates;
}

static void crew_preview(struct text *out, const struct roster *roster, const struct crew *crew)
{
    const struct update_policy *update = &crew->spec->update;
    struct fates fates = crew_fates(roster, crew);

    text_printf(out, "group %s: %d to place, %d to replace, %d to update in place, %d to stop",
                crew->spec->name, fates.n_new, fates.n_replaced, fates.n_in_place, fates.n_stopped);
    if (fates.n_complete > 0)
        text_printf(out, "; %d complete, and not run again", fates.n_complete);
    if (fates.n_replaced > 0 && update->canary > 0)
        text_puts(out, "; canaries first");
    if ((roster->is_batch ? fates.n_new : fates.n_replaced) > 0 && update->max_parallel > 0)
        text_printf(out, "; %d at a time", update->max_parallel);
    text_puts(out, "\n");
    if (crew->progress->blocked_reason)
        text_printf(out, "group %s: %d would be blocked: %s\n", crew->spec->name,
                    crew->progress->n_blocked, crew->progress->blocked_reason);
}

static void step_preview(struct text *out, struct arena *arena, const struct model *model,
                         const struct job_spec *spec, const struct assignment *want)
{
    const struct alloc *alloc = model_alloc(model, want->id);

    if (!alloc && job_type_is_system(spec->type))
        text_printf(out, "  place %s.%s\n", want->group, want->node);
    else if (!alloc)
        text_printf(out, "  place %s%s.%d on %s\n", want->is_canary ? "canary " : "", want->group,
                    want->index, want->node);
    else if (want->stop_cause == STOP_PREEMPTED)
        text_printf(out, "  preempt %s of job %s\n", alloc_label(arena, alloc),
                    alloc->job->intent->name);
    else if (want->desire == DESIRE_STOP)
        text_printf(out, "  stop %s: %s\n", alloc_label(arena, alloc), want->stop_note);
}

static void steps_preview(struct text *out, const struct model *model, const struct job_spec *spec,
                          const struct changes *changes)
{
    SCOPED_TEXT steps = {0};

    for (size_t i = 0; i < changes->n_items; i++)
        if (changes->items[i].kind == RECORD_ASSIGNMENT && changes->items[i].record)
            step_preview(&steps, changes->arena, model, spec, changes->items[i].record);
    if (steps.length > 0)
        text_printf(out, "first steps:\n%s", steps.data);
}

static void outcome_preview(struct text *out, const struct model *model, const struct job *job,
                            const struct changes *changes)
{
    const struct deployment *planned = changes_find(changes, RECORD_DEPLOYMENT, job->id);
    struct job after = *job;

    after.intent = changes_find(changes, RECORD_INTENT, job->id);
    after.deployment = planned ? planned : job->deployment;

    struct deployment *deployment = rollout_open(changes->arena, &after, NULL).deployment;
    if (deployment->awaited) {
        text_printf(out, "it would wait for %s\n", deployment->awaited);
        return;
    }
    if (deployment->goal != after.intent->goal.number && job_is_gated(&after)) {
        text_puts(out, "nothing would start until the job is resumed\n");
        return;
    }
    if (deployment->goal != after.intent->goal.number) {
        text_printf(out, "it would run when the run of version %d has ended\n",
                    deployment->version);
        return;
    }

    struct roster roster = roster_build(changes->arena, model, &after, deployment);
    EACH_CREW (&roster, crew)
        crew_preview(out, &roster, crew);
    if (after.intent->paused.exists)
        text_puts(out, "nothing would start until the job is resumed\n");
    if (nodes_owe_answer(model, after.intent, roster.spec))
        text_puts(out, "it would be placed only on nodes that have its tasks' users\n");
    steps_preview(out, model, roster.spec, changes);
}

void job_preview(struct text *out, const struct model *model, const struct job *job,
                 const struct job_spec *spec, const struct reconcile_options *options,
                 int64_t now_ms)
{
    SCOPED_ARENA arena = {0};
    const struct version *newest = intent_newest(job->intent);
    struct changes changes = {.arena = &arena, .random = &(struct random){0}, .now_ms = now_ms};
    struct reconcile_options wider = *options;
    struct error err = {0};
    struct command command = {
        .kind = COMMAND_REGISTER,
        .caller = {job->intent->directory.uid, job->intent->directory.gid, job->intent->owner},
        .job = job->intent->name,
        .spec = spec,
    };

    if (newest && strcmp(newest->spec->json, spec->json) == 0) {
        text_printf(out, "no change: the draft means the same as version %d\n", newest->number);
        return;
    }
    if (command_decide(model, &command, &changes, &err) < 0) {
        text_printf(out, "the draft would be refused: %s\n", err.message);
        return;
    }
    text_printf(out, "the draft would become version %d\n", newest ? newest->number + 1 : 0);
    spec_diff(out, newest ? newest->spec : NULL, spec);
    text_puts(out, "\n");
    if (spec_launches(spec)) {
        text_puts(out, "it would apply to the runs that have not begun\n");
        return;
    }
    wider.max_changes = STEPS_MAX;
    job_reconcile(model, job, &wider, &changes);
    outcome_preview(out, model, job, &changes);
}
