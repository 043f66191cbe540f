/* Finds the allocs of a job that are in trouble, and says of each what is wrong. */
#include <stdlib.h>
#include <string.h>

#include "sched/base/times.h"
#include "sched/core/health_text.h"
#include "sched/core/hindrance.h"

struct finding {
    struct problem problem;
    const struct crew *crew; /* With `slot`, NULL for an alloc that is history. */
    const struct slot *slot;
    int64_t at_ms;
    bool is_trouble; /* It goes before the allocs that are only slow to start. */
};

struct writer {
    struct arena *arena;
    const struct survey *survey;
    const struct roster *roster;
    const struct intent *intent;
    struct remarks *remarks;
    struct finding *findings;
    size_t n_findings;
};

/* The task that failed for good, else the one that failed last. */
static const struct task_report *alloc_culprit(const struct alloc *alloc)
{
    const struct task_report *culprit = NULL;

    for (size_t i = 0; i < alloc->seen->n_tasks; i++) {
        const struct task_report *task = &alloc->seen->tasks[i];

        if (task->failed)
            return task;
        if (task->n_failures > 0 && (!culprit || task->exited_at_ms > culprit->exited_at_ms))
            culprit = task;
    }
    return culprit;
}

/* The task whose stderr is most likely to say more, or NULL. */
static const char *alloc_suspect(const struct alloc *alloc)
{
    const struct task_report *culprit = alloc_culprit(alloc);
    struct hindrance hindrance = alloc_hindrance(alloc);

    if (culprit && culprit->state != TASK_RUNNING && !culprit->completed)
        return culprit->name;
    if (hindrance.kind == HINDRANCE_PRESTART || hindrance_is_failure(hindrance))
        return hindrance.task || alloc->seen->n_tasks == 0 ? hindrance.task
                                                           : alloc->seen->tasks[0].name;
    return culprit ? culprit->name : NULL;
}

static void finding_add(struct writer *writer, const struct crew *crew, const struct slot *slot,
                        const struct alloc *alloc)
{
    const struct task_report *culprit = alloc_culprit(alloc);

    /* The roster's allocs are copies; problems point into the model. */
    alloc = model_alloc(writer->survey->model, alloc->want->id);
    *ARENA_PUSH(writer->arena, writer->findings, writer->n_findings) = (struct finding){
        {alloc, alloc_suspect(alloc), NULL},
        crew,
        slot,
        culprit ? culprit->exited_at_ms : alloc->want->created_at_ms,
        !slot || !slot->current || alloc_is_troubled(alloc),
    };
}

/* A check that has had no result yet is no news. */
static bool alloc_is_hindered(const struct alloc *alloc)
{
    struct hindrance hindrance = alloc_hindrance(alloc);

    return hindrance.kind == HINDRANCE_CHECK
               ? hindrance.check->note || hindrance_is_failure(hindrance)
               : hindrance.kind != HINDRANCE_NONE;
}

static void slot_find_problem(struct writer *writer, const struct crew *crew,
                              const struct slot *slot)
{
    const struct alloc *current = slot->current;

    if (current && (alloc_is_troubled(current) || alloc_is_hindered(current) ||
                    slot_condition(writer->roster, crew, slot) == SLOT_UNHEALTHY))
        finding_add(writer, crew, slot, current);
    else if (!current && slot_is_in_repair(slot))
        finding_add(writer, crew, slot, slot->last);
    else if (slot_is_in_repair(slot) && slot->last_failed)
        finding_add(writer, NULL, NULL, slot->last_failed);
}

static bool alloc_is_found(const struct writer *writer, const struct alloc *alloc)
{
    for (size_t i = 0; i < writer->n_findings; i++)
        if (writer->findings[i].problem.alloc == alloc)
            return true;
    return false;
}

/* After a failure, what caused it may be gone from the slots: stopped, or reverted. */
static void history_find_problems(struct writer *writer)
{
    const struct job *job = writer->roster->job;
    size_t n_found = 0;

    for (const struct alloc *alloc = job->allocs; alloc && n_found < HEALTH_PROBLEMS_MAX;
         alloc = alloc->job_next) {
        bool has_left = alloc_is_gone(alloc) || alloc->want->desire == DESIRE_STOP;

        if (!has_left || alloc->want->version != writer->intent->goal.version ||
            alloc->want->goal != writer->roster->deployment->goal ||
            alloc_count_failures(alloc) == 0)
            continue;
        if (!alloc_is_found(writer, alloc))
            finding_add(writer, NULL, NULL, alloc);
        n_found++;
    }
}

static const char *slot_outlook(const struct writer *writer, const struct finding *finding)
{
    const struct roster *roster = writer->roster;

    if (!finding->slot || writer->intent->paused.exists)
        return "";

    struct refill refill = slot_refill(roster, finding->crew, finding->slot);
    if (refill.at_ms == TIME_NEVER)
        return "; it is not tried again";
    if (refill.at_ms <= writer->survey->now_ms)
        return "; it is to be replaced";
    return arena_printf(writer->arena, "; next alloc in %s",
                        time_until(writer->arena, writer->survey->now_ms, refill.at_ms));
}

static const char *silence_trouble(const struct writer *writer, const struct alloc *alloc)
{
    int64_t after_ms = alloc->group ? alloc->group->lost_after_ms : TIME_NEVER;
    const char *node = alloc->want->node;

    if (writer->roster->is_batch || after_ms == TIME_NEVER)
        return arena_printf(writer->arena,
                            "node %s is silent; it may still run there, and keeps its slot until "
                            "the node is back or it is given up",
                            node);

    int64_t lost_at_ms = alloc->node->facts->silent_since_ms + after_ms;
    if (lost_at_ms <= writer->survey->now_ms)
        return arena_printf(writer->arena, "node %s is silent; it is about to be given up", node);
    return arena_printf(writer->arena, "node %s is silent; it is given up in %s", node,
                        time_until(writer->arena, writer->survey->now_ms, lost_at_ms));
}

static const char *live_trouble(const struct writer *writer, const struct alloc *alloc)
{
    const struct task_report *task = alloc_culprit(alloc);
    const char *hindrance = hindrance_phrase(writer->arena, alloc_hindrance(alloc));
    const char *overdue = alloc->want->is_late ? "; it missed its healthy_deadline after a restart"
                          : alloc->seen->overdue ? "; it missed its healthy_deadline"
                                                 : "";

    if (alloc_is_unknown(alloc))
        return silence_trouble(writer, alloc);
    if (alloc->seen->failure)
        return alloc->seen->failure;
    /* A hook that has completed since is not what is wrong now. */
    if (!task || !task->exit_note || (task->completed && (hindrance || *overdue)))
        return hindrance  ? arena_printf(writer->arena, "%s%s", hindrance, overdue)
               : *overdue ? overdue + strlen("; ")
                          : "it is not healthy";
    if (task->state == TASK_RESTARTING && alloc->want->desire == DESIRE_RUN)
        return arena_printf(
            writer->arena, "task %s %s; restart in %s%s", task->name, task->exit_note,
            time_until(writer->arena, writer->survey->now_ms, task->restart_at_ms), overdue);
    return arena_printf(writer->arena, "%s%stask %s has failed %d time%s; last it %s%s",
                        hindrance ? hindrance : "", hindrance ? "; " : "", task->name,
                        task->n_failures, plural(task->n_failures), task->exit_note, overdue);
}

static const char *finding_line(const struct writer *writer, const struct finding *finding)
{
    const struct alloc *alloc = finding->problem.alloc;
    const char *name = arena_printf(
        writer->arena, "%s%s (%s, version %d)", alloc->want->is_canary ? "canary " : "",
        alloc_slot_name(writer->arena, alloc), alloc->short_id, alloc->want->version);

    if (alloc->seen->state == ALLOC_FAILED && alloc->seen->failure)
        return arena_printf(writer->arena, "%s failed: %s%s", name, alloc->seen->failure,
                            slot_outlook(writer, finding));
    if (alloc_was_taken_away(alloc))
        return arena_printf(writer->arena, "%s was stopped: %s", name, alloc->want->stop_note);
    if (alloc->want->desire == DESIRE_STOP) {
        const struct task_report *task = alloc_culprit(alloc);

        if (task)
            return arena_printf(writer->arena, "%s: task %s failed %d time%s before it was stopped",
                                name, task->name, task->n_failures, plural(task->n_failures));
    }
    return arena_printf(writer->arena, "%s: %s", name, live_trouble(writer, alloc));
}

static int finding_compare(const void *left, const void *right)
{
    const struct finding *a = left;
    const struct finding *b = right;

    if (a->is_trouble != b->is_trouble)
        return b->is_trouble - a->is_trouble;
    if (a->at_ms != b->at_ms)
        return a->at_ms < b->at_ms ? 1 : -1;
    return strcmp(a->problem.alloc->short_id, b->problem.alloc->short_id);
}

void health_find_problems(struct health *health, const struct survey *survey,
                          struct remarks *remarks)
{
    const struct roster *roster = &survey->roster;
    struct writer *writer =
        &(struct writer){roster->arena, survey, roster, roster->job->intent, .remarks = remarks};

    EACH_CREW (roster, crew)
        EACH_SLOT (crew, slot)
            if (slot->is_wanted)
                slot_find_problem(writer, crew, slot);
    if (roster->deployment->failure && !roster->is_batch)
        history_find_problems(writer);
    if (writer->n_findings == 0)
        return;

    qsort(writer->findings, writer->n_findings, sizeof *writer->findings, finding_compare);
    health->n_problems =
        writer->n_findings < HEALTH_PROBLEMS_MAX ? writer->n_findings : HEALTH_PROBLEMS_MAX;

    struct problem *problems = arena_alloc(writer->arena, health->n_problems, sizeof *problems);
    for (size_t i = 0; i < health->n_problems; i++) {
        problems[i] = writer->findings[i].problem;
        problems[i].line = finding_line(writer, &writer->findings[i]);
    }
    health->problems = problems;
    if (alloc_is_unknown(problems[0].alloc) && alloc_is_present(problems[0].alloc))
        remark_hint(writer->remarks,
                    arena_printf(writer->arena, "echo stop > ../../allocs/%s/ctl",
                                 problems[0].alloc->short_id),
                    "give it up now; if its node is only cut off, it may then run twice");
    if (problems[0].task)
        remark_hint_cause(writer->remarks);
    remark_hint(
        writer->remarks,
        arena_printf(writer->arena, "cat ../../allocs/%s/events", problems[0].alloc->short_id),
        "all that happened to that alloc");
}
