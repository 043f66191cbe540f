#include "sched/core/dependency.h"

#include "sched/core/health.h"
#include "sched/core/query.h"
#include "sched/core/runs.h"

#define NAMED_MAX 5

const struct job_spec *job_aimed_spec(const struct job *job)
{
    const struct intent *intent = job->intent;

    if (intent->goal.number == 0 || intent->removed_at_ms)
        return NULL;
    return intent_version(intent, intent->goal.version)->spec;
}

/* A revert is how someone gets out of trouble, and a retry repairs what has passed, so nothing
 * holds either once the job has started. */
bool job_is_gated(const struct job *job)
{
    const struct job_spec *spec = job_aimed_spec(job);
    const struct goal *goal = &job->intent->goal;
    const struct deployment *deployment = job->deployment;
    bool is_retry = goal->version == deployment->version && goal->run == deployment->run;

    if (!spec || spec->n_dependencies == 0 || spec_launches(spec))
        return false;
    return deployment->cleared_goal == 0 ||
           (deployment->cleared_goal != goal->number && !goal->is_revert && !is_retry);
}

/* Jobs that tick together, or catch up after the same outage, are planned in any order. */
static bool launch_is_due(const struct model *model, const struct job *job, int64_t now_ms)
{
    return job_is_launcher(job) &&
           launcher_next_tick_ms(model, job_aimed_spec(job), job->deployment->ticked_until_ms) <=
               now_ms;
}

/* NULL if it holds. A launcher is complete while it is idle after a run that completed. */
static const char *dependency_obstacle(struct arena *arena, const struct model *model,
                                       const struct dependency *dependency, int64_t now_ms)
{
    const struct job *job = model_job(model, dependency->job);

    if (!job)
        return "there is no such job";

    SCOPED_ARENA scratch = {0};
    enum health_word word = job_health(&scratch, model, job, now_ms).word;
    if (word == HEALTH_HEALTHY && launch_is_due(model, job, now_ms))
        return "it is about to launch";
    if (word == HEALTH_COMPLETE ||
        (word == HEALTH_HEALTHY && dependency->condition == DEPENDS_HEALTHY))
        return NULL;
    if (word == HEALTH_HEALTHY && job_is_launcher(job))
        return job_last_success(job) ? NULL : "none of its runs has completed yet";
    if (word == HEALTH_EMPTY)
        return "it has no spec";
    if (dependency->condition == DEPENDS_COMPLETE && !job_type_is_batch(job_spec(job)->type))
        return arena_printf(arena, "it is a %s job, which never is",
                            job_type_name(job_spec(job)->type));
    if (word == HEALTH_HEALTHY)
        return "its count is 0";
    return word == HEALTH_FAILED ? "it has failed"
                                 : arena_printf(arena, "it is %s", health_word_name(word));
}

const char *dependencies_unmet(struct arena *arena, const struct model *model,
                               const struct job_spec *spec, int64_t now_ms)
{
    SCOPED_TEXT out = {0};
    int n_unmet = 0;

    for (size_t i = 0; i < spec->n_dependencies; i++) {
        const struct dependency *dependency = &spec->dependencies[i];
        const char *obstacle = dependency_obstacle(arena, model, dependency, now_ms);

        if (obstacle && ++n_unmet <= NAMED_MAX)
            text_printf(
                &out, "%sthe job %s to be %s (%s)", n_unmet > 1 ? ", and " : "", dependency->job,
                dependency->condition == DEPENDS_HEALTHY ? "healthy" : "complete", obstacle);
    }
    if (n_unmet > NAMED_MAX)
        text_printf(&out, ", and %d more", n_unmet - NAMED_MAX);
    return n_unmet > 0 ? arena_strdup(arena, text_string(&out)) : NULL;
}
