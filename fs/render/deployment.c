/* A job's health: deployment/status and its JSON twin. */
#include <sys/param.h>

#include "fs/render/parts.h"
#include "fs/table.h"
#include "sched/core/hindrance.h"

#define GROUPS_SHOWN_MAX 100
#define RUNS_SHOWN_MAX 5

static struct health health_of(const struct view *view)
{
    struct health health = job_health(view->arena, view->model, view->job, view->now_ms);

    if (has_watched_fault(view)) {
        const char **notes = arena_alloc(view->arena, health.n_notes + 1, sizeof *notes);

        for (size_t i = 0; i < health.n_notes; i++)
            notes[i] = health.notes[i];
        notes[health.n_notes++] = WATCHED_FAULT_NOTE;
        health.notes = notes;
    }
    return health;
}

static bool alloc_is_starting(const struct alloc *alloc)
{
    const struct report *seen = alloc->seen;

    for (size_t i = 0; i < seen->n_tasks; i++)
        if (seen->tasks[i].n_failures > 0)
            return false;
    return alloc->want->desire == DESIRE_RUN && seen->first_healthy_at_ms == 0 && !seen->overdue &&
           !seen->failure && !alloc->want->is_late && !alloc_is_unknown(alloc);
}

const char *problem_line(const struct view *view, const struct problem *problem)
{
    const struct alloc *alloc = problem->alloc;
    const struct check_report *check = alloc_hindrance(alloc).check;

    if (!check || !check->note || !alloc_is_starting(alloc))
        return problem->line;
    return arena_printf(
        view->arena, "%s%s (%s, version %d) is starting, and check \"%s\" has not passed yet: %s",
        alloc->want->is_canary ? "canary " : "", alloc_slot_name(view->arena, alloc),
        alloc->short_id, alloc->want->version, user_text(view->arena, bytes_of(check->name)),
        user_text(view->arena, bytes_of(check->note)));
}

static void print_groups(const struct view *view, const struct health *health, struct text *out)
{
    struct table table = {.arena = view->arena, .n_columns = 2};
    size_t n_shown = MIN(health->n_groups, GROUPS_SHOWN_MAX);

    for (size_t i = 0; i < n_shown; i++) {
        table_addf(&table, "  %s:", health->groups[i].name);
        table_add(&table, health->groups[i].line);
    }
    table_print(&table, out);
    if (n_shown < health->n_groups)
        text_printf(out, "  and %zu more groups\n", health->n_groups - n_shown);
}

void render_deployment_status(const struct view *view, struct text *out)
{
    struct health health = health_of(view);

    text_printf(out, "%s\n%s\n", health_word_name(health.word), health.headline);
    /* With one group, the headline has said it. */
    if (health.n_groups > 1)
        print_groups(view, &health, out);
    for (size_t i = 0; i < health.n_notes && lines_left(out) > STATUS_MAX_LINES / 4; i++)
        text_printf(out, "%s\n", health.notes[i]);
    for (size_t i = 0; i < health.n_problems; i++)
        text_printf(out, "%s  %s\n", i == 0 ? "\nproblems:\n" : "",
                    problem_line(view, &health.problems[i]));
    print_runs(view, out, RUNS_SHOWN_MAX);
    for (size_t i = 0; i < health.n_hints; i++)
        text_printf(out, "%s  %s\n", i == 0 ? "\nnext, in the job's directory:\n" : "",
                    health.hints[i]);
}

static json_t *json_of_tally(const struct tally *tally)
{
    return json_pack("{si si si si si si si si si si si si si}", "wanted", tally->wanted, "healthy",
                     tally->healthy, "starting", tally->starting, "running", tally->running,
                     "complete", tally->complete, "unhealthy", tally->unhealthy, "failed",
                     tally->failed, "outdated", tally->outdated, "outdated_healthy",
                     tally->outdated_healthy, "blocked", tally->blocked, "stopping",
                     tally->stopping, "canaries_wanted", tally->canaries_wanted, "canaries_healthy",
                     tally->canaries_healthy);
}

static json_t *json_of_group(struct arena *arena, const struct group_health *group)
{
    json_t *object = json_object();

    json_put(object, "name", json_of_string(arena, group->name));
    json_put(object, "counts", json_of_tally(&group->tally));
    json_put(object, "blocked_reason", json_of_string(arena, group->blocked_reason));
    json_put(object, "deadline_at", json_of_instant(arena, group->deadline_at_ms));
    return object;
}

static json_t *json_of_problem(const struct view *view, const struct problem *problem)
{
    struct arena *arena = view->arena;
    json_t *object = json_object();

    json_put(object, "alloc", json_string(problem->alloc->want->id));
    json_put(object, "slot", json_of_string(arena, alloc_slot_name(arena, problem->alloc)));
    json_put(object, "task", json_of_string(arena, problem->task));
    json_put(object, "message", json_of_string(arena, problem_line(view, problem)));
    return object;
}

json_t *json_of_health(const struct view *view, const struct health *health)
{
    struct arena *arena = view->arena;
    json_t *object = json_object();
    json_t *groups = json_array();
    json_t *problems = json_array();

    for (size_t i = 0; i < health->n_groups; i++)
        json_array_append_new(groups, json_of_group(arena, &health->groups[i]));
    for (size_t i = 0; i < health->n_problems; i++)
        json_array_append_new(problems, json_of_problem(view, &health->problems[i]));
    json_put(object, "status", json_string(health_word_name(health->word)));
    json_put(object, "headline", json_of_string(arena, health->headline));
    json_put(object, "version", json_of_version(health->version));
    json_put(object, "stable_version", json_of_version(health->stable_version));
    json_put(object, "reverted_by_hand",
             json_boolean(health->word == HEALTH_REVERTED && view->job->intent->goal.is_revert));
    json_put(object, "counts", json_of_tally(&health->total));
    json_put(object, "groups", groups);
    json_put(object, "launches", json_of_launches(view, health->launches));
    json_put(object, "notes", json_of_lines(arena, health->notes, health->n_notes));
    json_put(object, "problems", problems);
    json_put(object, "hints", json_of_lines(arena, health->hints, health->n_hints));
    return object;
}

void render_deployment_json(const struct view *view, struct text *out)
{
    struct health health = health_of(view);
    json_t *object = json_of_health(view, &health);

    json_put(object, "runs", json_of_runs(view));
    json_print(out, object);
}
