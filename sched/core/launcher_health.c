#include "sched/core/launcher_health.h"

#include <sys/param.h>

#include "sched/calendar/zone.h"
#include "sched/core/dependency.h"
#include "sched/core/query.h"
#include "sched/core/runs.h"

struct look {
    struct arena *arena;
    const struct model *model;
    const struct job *job;
    const struct job_spec *spec;
    int64_t now_ms;
    struct health health;
    struct remarks *remarks;

    const struct run *failed; /* The telling run, if it has. */
    const struct run *blocked;
    bool is_skipping;
    int n_executing;
};

static void runs_survey(struct look *look)
{
    const struct job *job = look->job;
    const struct run *telling = job_telling_run(job);

    look->failed = telling && telling->record->state == RUN_FAILED ? telling : NULL;
    look->is_skipping = job->deployment->skip_reason &&
                        (!telling || telling->record->serial < job->deployment->skip_serial);
    for (const struct run *run = job_runs(job, RUNS_BEGUN).first; run; run = run->next) {
        if (!look->blocked && run_blocked_reason(run))
            look->blocked = run;
        for (const struct alloc *alloc = run->work->allocs; alloc; alloc = alloc->job_next)
            look->n_executing += alloc_may_execute(alloc);
    }
}

static struct launch_tally launches_of(const struct look *look)
{
    const struct job *job = look->job;
    const struct run *success = job_last_success(job);
    bool is_current = job->deployment->goal == job->intent->goal.number;
    int64_t next_at_ms =
        launcher_next_tick_ms(look->model, look->spec,
                              MAX(look->now_ms, is_current ? job->deployment->ticked_until_ms : 0));
    bool is_off = job->intent->paused.exists || !launcher_has_work(job->intent, look->spec);

    return (struct launch_tally){
        .n_queued = job_runs(job, RUNS_QUEUED).count,
        .n_begun = job_runs(job, RUNS_BEGUN).count,
        .last_success_at_ms = success ? success->record->ended_at_ms : 0,
        .next_launch_at_ms = is_off || next_at_ms == TIME_NEVER ? 0 : next_at_ms,
        .has_skipped = look->is_skipping,
    };
}

static bool zone_is_lost(const struct look *look)
{
    const struct periodic_spec *periodic = look->spec->periodic;

    return periodic && look->model->find_zone && !look->model->find_zone(periodic->time_zone);
}

static enum health_word word_of(const struct look *look)
{
    const struct job *job = look->job;
    const struct launch_tally *launches = look->health.launches;
    bool is_on = launcher_has_work(job->intent, look->spec);
    bool has_queue = launches->n_queued > 0 && is_on;

    if (job->intent->paused.exists)
        return look->n_executing > 0 ? HEALTH_PAUSING : HEALTH_PAUSED;
    if (look->health.version != intent_newest(job->intent)->number)
        return HEALTH_REVERTED;
    if (look->blocked)
        return HEALTH_BLOCKED;
    if (has_queue && (job->deployment->awaited || job_predecessor(look->model, job)))
        return HEALTH_WAITING;
    if (is_on && (look->failed || look->is_skipping || zone_is_lost(look)))
        return HEALTH_DEGRADED;
    return has_queue || launches->n_begun > 0 ? HEALTH_PROGRESSING : HEALTH_HEALTHY;
}

/* ---- Words ---- */

static const char *headline_of(const struct look *look)
{
    const struct launch_tally *launches = look->health.launches;

    if (launches->n_begun + launches->n_queued == 0)
        return arena_printf(look->arena, "version %d: no run is under way", look->health.version);
    return arena_printf(look->arena, "version %d: %zu run%s under way, %zu queued",
                        look->health.version, launches->n_begun,
                        plural((long long)launches->n_begun), launches->n_queued);
}

static void trouble_describe(struct look *look)
{
    const struct deployment *deployment = look->job->deployment;
    const struct run *run = look->blocked ? look->blocked : look->failed;

    if (look->failed)
        remark_note(look->remarks, "the run %s failed at %s: %s", look->failed->record->name,
                    instant_format(look->arena, look->failed->record->ended_at_ms),
                    look->failed->record->failure);
    if (look->is_skipping)
        remark_note(look->remarks, "%s", deployment->skip_reason);
    if (look->blocked)
        remark_note(look->remarks, "the run %s cannot be placed: %s", look->blocked->record->name,
                    run_blocked_reason(look->blocked));
    if (look->health.word == HEALTH_WAITING)
        remark_note(look->remarks, "the next run waits for %s",
                    deployment->awaited ? deployment->awaited
                                        : "the allocs of the removed job of this name to stop");
    if (zone_is_lost(look))
        remark_note(look->remarks,
                    "nothing is launched: this host's tzdata lacks the job's time_zone");
    if (run)
        remark_hint(look->remarks,
                    arena_printf(look->arena, "cat runs/%s/status", run->record->name),
                    "that run and its allocs");
}

/* Those of the run that failed, else of the oldest that is under way. */
static void problems_take(struct look *look)
{
    const struct run *run = look->failed ? look->failed : job_runs(look->job, RUNS_BEGUN).first;

    if (!run || !job_spec(run->work))
        return;

    struct health own = job_health(look->arena, look->model, run->work, look->now_ms);
    look->health.problems = own.problems;
    look->health.n_problems = own.n_problems;
    if (own.n_problems > 0 && own.problems[0].task)
        remark_hint_cause(look->remarks);
}

static void schedule_describe(struct look *look)
{
    const struct periodic_spec *periodic = look->spec->periodic;
    const struct launch_tally *launches = look->health.launches;

    remark_note(look->remarks, "last success: %s",
                launches->last_success_at_ms
                    ? instant_format(look->arena, launches->last_success_at_ms)
                    : "none yet");
    if (!launcher_has_work(look->job->intent, look->spec))
        remark_note(look->remarks, "the count is 0, so no run begins");
    else if (periodic && launches->next_launch_at_ms)
        remark_note(look->remarks, "next launch: %s (%s)",
                    instant_format(look->arena, launches->next_launch_at_ms),
                    zone_format(look->arena, look->model->find_zone(periodic->time_zone),
                                launches->next_launch_at_ms));
    else if (periodic && !look->job->intent->paused.exists && !zone_is_lost(look))
        remark_note(look->remarks, "next launch: none; the schedule is %s",
                    periodic->is_enabled ? "over" : "not enabled");
    if (periodic && look->health.word == HEALTH_DEGRADED && launches->n_begun == 0)
        remark_hint(look->remarks, "echo launch > ctl", "run it now");
}

struct health launcher_health(struct arena *arena, const struct model *model, const struct job *job,
                              int64_t now_ms, struct remarks *remarks, int *n_executing)
{
    struct look look = {
        arena, model, job, job_aimed_spec(job), .now_ms = now_ms, .remarks = remarks};

    runs_survey(&look);

    struct launch_tally launches = launches_of(&look);
    look.health.version = job->intent->goal.version;
    look.health.stable_version = VERSION_NONE;
    look.health.launches = arena_copy(arena, &launches, 1, sizeof launches);
    look.health.word = word_of(&look);
    look.health.job_word = job->intent->paused.exists ? JOB_WORD_PAUSED : JOB_WORD_RUNNING;
    look.health.headline = headline_of(&look);
    if (look.health.word == HEALTH_REVERTED)
        remark_note(remarks, "spec holds version %d, but new runs take %d",
                    intent_newest(job->intent)->number, look.health.version);
    trouble_describe(&look);
    problems_take(&look);
    schedule_describe(&look);
    *n_executing = look.n_executing;
    return look.health;
}
