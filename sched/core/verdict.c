#include "sched/core/verdict.h"

#include "sched/core/query.h"
#include "sched/core/rollout.h"
#include "sched/core/runs.h"

static bool word_is_success(enum health_word word)
{
    return word == HEALTH_HEALTHY || word == HEALTH_COMPLETE || word == HEALTH_AWAITING_PROMOTION;
}

/* Waiting for trouble or for a pause ends only with that word, or with the job. */
enum verdict job_wait_verdict(const struct job *job, const struct health *health, int version,
                              const enum health_word *word)
{
    const struct version *newest = intent_newest(job->intent);
    bool is_done = health->word == HEALTH_HEALTHY || health->word == HEALTH_COMPLETE;

    if (job->intent->removed_at_ms)
        return VERDICT_CANCELED;
    if (word && !word_is_success(*word))
        return health->word == *word ? VERDICT_REACHED : VERDICT_PENDING;
    if (newest && version != VERSION_NONE && newest->number != version)
        return VERDICT_CANCELED;
    if (word ? health->word == *word ||
                   (*word == HEALTH_AWAITING_PROMOTION && health->word == HEALTH_HEALTHY)
             : is_done)
        return VERDICT_REACHED;
    if (health->word == HEALTH_FAILED || health->word == HEALTH_REVERTED ||
        job->intent->paused.exists)
        return VERDICT_CANCELED;
    return VERDICT_PENDING;
}

static bool version_may_get_outcome(const struct job *job, const struct deployment *deployment,
                                    const struct version *version)
{
    const struct goal *goal = &job->intent->goal;

    if (job_type_is_batch(version->spec->type))
        return version->run == goal->run || version->run == deployment->run;
    return version->goal == goal->number;
}

enum verdict version_wait_verdict(struct arena *arena, const struct job *job, int number,
                                  const char **detail)
{
    const struct version *version = intent_version(job->intent, number);

    *detail = arena_printf(arena, "version %d " VERSION_OVERTAKEN, number);
    if (!version)
        return VERDICT_CANCELED;

    const struct deployment *deployment = rollout_open(arena, job, NULL).deployment;
    const struct outcome *outcome = deployment_outcome(deployment, version);
    if (outcome && outcome->failure) {
        *detail = outcome->failure;
        return VERDICT_CANCELED;
    }
    if (outcome) {
        *detail = arena_printf(arena, "version %d %s", number,
                               spec_launches(version->spec)             ? "is in effect"
                               : job_type_is_batch(version->spec->type) ? "ran to its end"
                                                                        : "was rolled out");
        return VERDICT_REACHED;
    }
    if (!version_may_get_outcome(job, deployment, version))
        return VERDICT_CANCELED;
    *detail = arena_printf(arena, "version %d has no outcome yet", number);
    if (!job->intent->removed_at_ms && !job->intent->paused.exists)
        return VERDICT_PENDING;
    *detail = job->intent->removed_at_ms ? "the job was removed" : VERSION_PAUSED;
    return VERDICT_CANCELED;
}

enum verdict run_wait_verdict(const struct run *run)
{
    if (run->record->state == RUN_COMPLETE)
        return VERDICT_REACHED;
    return run_has_ended(run->record) || run->job->intent->removed_at_ms ? VERDICT_CANCELED
                                                                         : VERDICT_PENDING;
}
