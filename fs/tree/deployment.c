/* jobs/JOB/deployment/. */
#include "fs/tree/rows.h"

static enum verdict health_judge(const struct view *view, const struct health *health,
                                 struct wait_memory *memory, struct text *out)
{
    const struct version *newest = intent_newest(view->job->intent);
    enum health_word word;
    bool has_word = view->word && health_word_parse(view->word, &word);

    if (memory->version == VERSION_NONE && newest)
        memory->version = newest->number;

    enum verdict verdict =
        job_wait_verdict(view->job, health, memory->version, has_word ? &word : NULL);

    if (verdict == VERDICT_REACHED)
        render_deployment_status(view, out);
    return verdict;
}

static enum verdict deployment_judge(const struct view *view, struct wait_memory *memory,
                                     struct text *out)
{
    struct health health = job_health(view->arena, view->model, view->job, view->now_ms);

    return health_judge(view, &health, memory, out);
}

/* `reverted` is the word from the first moment of a revert on, however far that has got. */
static enum health_word word_behind_revert(const struct job *job, const struct health *health)
{
    const struct deployment *deployment = job->deployment;
    const struct tally *total = &health->total;

    if (health->launches)
        return HEALTH_HEALTHY; /* Its next run has the older version. */
    if (deployment->goal != job->intent->goal.number)
        return HEALTH_PROGRESSING;
    if (deployment->state == DEPLOYMENT_FAILED)
        return HEALTH_FAILED;

    int n_done = job_type_is_batch(job_spec(job)->type) ? total->complete : total->healthy;
    bool has_verdict = deployment->state == DEPLOYMENT_SUCCEEDED || total->wanted == 0;

    return has_verdict && n_done >= total->wanted && total->stopping == 0 ? HEALTH_HEALTHY
                                                                          : HEALTH_PROGRESSING;
}

static enum verdict restored_judge(const struct view *view, struct wait_memory *memory,
                                   struct text *out)
{
    struct health health = job_health(view->arena, view->model, view->job, view->now_ms);

    if (health.word == HEALTH_REVERTED)
        health.word = word_behind_revert(view->job, &health);
    return health_judge(view, &health, memory, out);
}

static bool wait_word_match(struct place *place, const char *name)
{
    const char *word = name_after(name, "wait.");
    enum health_word parsed;

    if (!word || !health_word_parse(word, &parsed))
        return false;
    place->view.word = word;
    return true;
}

static bool wait_unknown_match(struct place *place, const char *name)
{
    return string_equal(name_after(name, "wait."), health_word_name(HEALTH_UNKNOWN)) &&
           wait_word_match(place, name);
}

const struct row deployment_rows[] = {
    STATUS_ROWS(render_deployment_status, render_deployment_json,
                "How the job is doing now, why, and what to do next."),
    {.name = "cause",
     .kind = ROW_TEXT,
     .flags = ROW_PRIVATE,
     .render = render_cause,
     .help = "Of what failed: how it ended, what its checks ask, its last output."},
    LINK_TO_UNLISTED("wait"),
    {.name = ".wait",
     .kind = ROW_WAIT,
     .flags = ROW_UNLISTED,
     .judge = deployment_judge,
     .help = "Opens once it is healthy or complete; fails if it will not be."},
    {.name = "wait.restored",
     .kind = ROW_WAIT,
     .flags = ROW_UNLISTED,
     .judge = restored_judge,
     .help = "The same, but after a revert it waits for the older version."},
    {.name = "wait.unknown",
     .kind = ROW_WAIT,
     .flags = ROW_AWAITS_OUTAGE,
     .match = wait_unknown_match,
     .judge = deployment_judge},
    {.name = "wait.WORD",
     .kind = ROW_WAIT,
     .match = wait_word_match,
     .judge = deployment_judge,
     .help = "Waits for that word, as in wait.paused."},
    {0},
};
