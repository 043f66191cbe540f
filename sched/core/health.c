/* The words and counts of a job's health; health_text.c explains them. */
#include "sched/core/health.h"

#include <string.h>

#include "sched/core/dependency.h"
#include "sched/core/health_text.h"
#include "sched/core/launcher_health.h"
#include "sched/core/rollout.h"
#include "sched/core/runs.h"

static const char *const health_words[] = {
    [HEALTH_EMPTY] = "empty",
    [HEALTH_PROGRESSING] = "progressing",
    [HEALTH_WAITING] = "waiting",
    [HEALTH_BLOCKED] = "blocked",
    [HEALTH_AWAITING_PROMOTION] = "awaiting-promotion",
    [HEALTH_HEALTHY] = "healthy",
    [HEALTH_DEGRADED] = "degraded",
    [HEALTH_COMPLETE] = "complete",
    [HEALTH_FAILED] = "failed",
    [HEALTH_REVERTED] = "reverted",
    [HEALTH_PAUSING] = "pausing",
    [HEALTH_PAUSED] = "paused",
    [HEALTH_UNKNOWN] = "unknown",
};

const char *health_word_name(enum health_word word)
{
    return health_words[word];
}

bool health_word_parse(const char *name, enum health_word *word)
{
    for (*word = 0; *word < COUNT_OF(health_words); ++*word)
        if (strcmp(health_words[*word], name) == 0)
            return true;
    return false;
}

const char *job_word_name(enum job_word word)
{
    static const char *const words[] = {
        [JOB_WORD_EMPTY] = "empty",       [JOB_WORD_PENDING] = "pending",
        [JOB_WORD_RUNNING] = "running",   [JOB_WORD_PAUSED] = "paused",
        [JOB_WORD_COMPLETE] = "complete", [JOB_WORD_FAILED] = "failed",
    };

    return words[word];
}

/* So that a wait which follows the write of a secret also covers the restarts that it causes. */
static bool alloc_is_behind_secrets(const struct alloc *alloc)
{
    int64_t revision = alloc->seen->secrets_revision;

    return revision != 0 && revision < alloc->job->intent->secrets_revision;
}

static void survey_slots(struct survey *survey)
{
    const struct roster *roster = &survey->roster;

    EACH_CREW (roster, crew) {
        EACH_SLOT (crew, slot) {
            if (!slot->is_wanted)
                continue;
            survey->n_in_repair += slot_is_in_repair(slot);
            survey->n_stale += slot->current && alloc_is_stale(slot->current);
            survey->has_old_address |= slot->current && alloc_has_old_address(slot->current);
            survey->n_behind_secrets += slot->current && alloc_is_behind_secrets(slot->current);
            survey->n_down_for_refresh += slot_is_down_for_refresh(slot);
            survey->n_awaiting_restart +=
                !roster->is_batch && slot->current && alloc_awaits_restart(roster, slot->current);
        }
    }
    for (const struct alloc *alloc = roster->job->allocs; alloc; alloc = alloc->job_next) {
        survey->n_reserved += alloc_is_present(alloc) && alloc->want->desire == DESIRE_RESERVE;
        survey->n_executing += alloc_may_execute(alloc);
        survey->n_started += alloc_is_present(alloc) && alloc->seen->state != ALLOC_PENDING;
        survey->n_held += alloc_is_present(alloc) && (alloc->want->desire == DESIRE_FREEZE ||
                                                      alloc->want->desire == DESIRE_FINISH);
    }
}

static bool has_pending_requests(const struct job *job)
{
    const struct intent *intent = job->intent;

    for (size_t i = 0; i < intent->n_requests; i++)
        if (intent->requests[i].serial > job->deployment->last_request &&
            intent->requests[i].kind != REQUEST_SIGNAL)
            return true;
    return false;
}

static enum health_word batch_word(const struct survey *survey, const struct tally *total)
{
    if (survey->roster.deployment->state != DEPLOYMENT_SUCCEEDED ||
        total->complete < total->wanted || total->stopping > 0 ||
        roster_lacks_nodes(&survey->roster))
        return HEALTH_PROGRESSING;
    return total->wanted > 0 ? HEALTH_COMPLETE : HEALTH_HEALTHY;
}

/* `healthy` waits for the leader's verdict, so that whoever has seen it can rely on the version
 * being the stable one. */
static enum health_word service_word(const struct survey *survey, const struct tally *total)
{
    const struct job *job = survey->roster.job;
    const struct deployment *deployment = survey->roster.deployment;
    bool has_succeeded = deployment->state == DEPLOYMENT_SUCCEEDED;
    bool has_verdict =
        has_succeeded || deployment->is_revert ||
        deployment_outcome(deployment, intent_version(job->intent, deployment->version));

    if (total->canaries_wanted > 0)
        return HEALTH_PROGRESSING;
    if (has_succeeded && total->unhealthy + total->failed + survey->n_in_repair > 0)
        return HEALTH_DEGRADED;
    if (total->healthy < total->wanted || total->stopping + survey->n_awaiting_restart > 0 ||
        survey->n_stale + survey->n_behind_secrets + survey->n_held > 0 || !has_verdict ||
        has_pending_requests(job) || roster_lacks_nodes(&survey->roster))
        return HEALTH_PROGRESSING;
    return HEALTH_HEALTHY;
}

static enum health_word survey_word(const struct survey *survey, const struct tally *total)
{
    const struct roster *roster = &survey->roster;
    const struct intent *intent = roster->job->intent;
    const struct deployment *deployment = roster->deployment;

    if (intent->paused.exists)
        return survey->n_executing > 0 ? HEALTH_PAUSING : HEALTH_PAUSED;
    if (deployment->goal != intent->goal.number || survey->predecessor ||
        job_is_gated(roster->job) || roster_has_older_run(roster))
        return HEALTH_WAITING;
    if (deployment->version != intent_newest(intent)->number)
        return HEALTH_REVERTED;
    if (deployment->state == DEPLOYMENT_FAILED) {
        bool is_off = total->wanted + total->stopping == 0 && !roster_lacks_nodes(roster);

        return is_off ? HEALTH_HEALTHY : HEALTH_FAILED;
    }
    if (tally_has_proven_canaries(total) && !survey->is_auto_promoted)
        return HEALTH_AWAITING_PROMOTION;
    if (total->blocked > 0)
        return HEALTH_BLOCKED;
    return roster->is_batch ? batch_word(survey, total) : service_word(survey, total);
}

static enum job_word survey_job_word(const struct survey *survey, const struct health *health)
{
    const struct tally *total = &health->total;

    if (survey->roster.job->intent->paused.exists)
        return JOB_WORD_PAUSED;
    if (survey->n_started > 0)
        return JOB_WORD_RUNNING;
    if (total->wanted > 0 && total->complete == total->wanted)
        return JOB_WORD_COMPLETE;
    if (health->word == HEALTH_FAILED || (total->failed > 0 && total->failed == total->wanted))
        return JOB_WORD_FAILED;
    return health->word == HEALTH_HEALTHY ? JOB_WORD_RUNNING : JOB_WORD_PENDING;
}

struct health job_health(struct arena *arena, const struct model *model, const struct job *job,
                         int64_t now_ms)
{
    struct health health = {.version = VERSION_NONE, .stable_version = VERSION_NONE};
    struct survey survey = {
        .roster = {.arena = arena, .job = job}, .model = model, .now_ms = now_ms};
    struct remarks remarks = {.arena = arena};

    if (model->outage.cause)
        remark_note(&remarks, "%s", outage_line(arena, &model->outage));
    if (job_is_launcher(job)) {
        health = launcher_health(arena, model, job, now_ms, &remarks, &survey.n_executing);
        survey.roster.spec = job_aimed_spec(job);
    } else if (job_spec(job)) {
        survey.roster = roster_build(arena, model, job, rollout_open(arena, job, NULL).deployment);
        survey.predecessor = job_predecessor(model, job);
        survey.is_auto_promoted = roster_promotes_itself(&survey.roster);
        survey_slots(&survey);
        health.version = survey.roster.deployment->version;
        health.stable_version = survey.roster.deployment->stable_version;
        health.total = roster_tally(&survey.roster);
        health.word = survey_word(&survey, &health.total);
        health.job_word = survey_job_word(&survey, &health);
    }
    health_explain(&health, &survey, &remarks);
    health.notes = remarks.notes;
    health.n_notes = remarks.n_notes;
    health.hints = remarks.hints;
    health.n_hints = remarks.n_hints;
    if (model->outage.lag == LAG_CLUSTER ||
        (model->outage.lag == LAG_TASKS &&
         (job->n_allocs > 0 || job_runs(job, RUNS_BEGUN).count > 0)))
        health.word = HEALTH_UNKNOWN;
    return health;
}
