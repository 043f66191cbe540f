#include "sched/core/runs.h"

#include <string.h>

#include "sched/calendar/civil.h"
#include "sched/calendar/schedule.h"
#include "sched/core/query.h"

bool spec_launches(const struct job_spec *spec)
{
    return spec && (spec->periodic || spec->parameterized);
}

bool job_is_launcher(const struct job *job)
{
    return !job->run && spec_launches(job_spec(job));
}

const struct job *job_root(const struct job *job)
{
    return job->run ? job->run->job : job;
}

const char *run_key(struct arena *arena, const char *job_id, const char *name)
{
    return arena_printf(arena, "%s.%s", job_id, name);
}

const struct run *job_run(const struct job *job, const char *name)
{
    SCOPED_ARENA arena = {0};
    const char *key = run_key(&arena, job->intent->id, name);
    struct run *run = NULL;

    if (job->runs)
        HASH_FIND_STR(job->runs->by_key, key, run);
    return run;
}

static const struct run *run_newer(const struct run *a, const struct run *b)
{
    return !a || (b && b->record->serial > a->record->serial) ? b : a;
}

const struct run *job_latest_run(const struct job *job)
{
    const struct run *latest =
        run_newer(job_runs(job, RUNS_QUEUED).last, job_runs(job, RUNS_BEGUN).last);

    for (const struct run *run = job_runs(job, RUNS_ENDED).first; run; run = run->next)
        latest = run_newer(latest, run);
    return run_newer(latest, job_runs(job, RUNS_ARCHIVED).last);
}

const struct run *job_telling_run(const struct job *job)
{
    const struct run *telling = NULL;
    bool is_queue = job_spec(job)->parameterized != NULL;

    for (const struct run *run = job_runs(job, RUNS_ENDED).first; run; run = run->next)
        if (run->record->state != RUN_CANCELED)
            telling = is_queue ? run : run_newer(telling, run);
    return telling;
}

const struct run *job_last_success(const struct job *job)
{
    const struct run *success = NULL;

    for (const struct run *run = job_runs(job, RUNS_ENDED).first; run; run = run->next)
        if (run->record->state == RUN_COMPLETE)
            success = run;
    return success;
}

bool job_has_run_of(const struct job *job, int version)
{
    for (const struct run *run = job_runs(job, RUNS_BEGUN).first; run; run = run->next)
        if (run->record->version == version)
            return true;
    return false;
}

bool job_has_present_allocs(const struct job *job)
{
    for (const struct alloc *alloc = job->allocs; alloc; alloc = alloc->job_next)
        if (alloc_is_present(alloc))
            return true;
    for (const struct run *run = job_runs(job, RUNS_BEGUN).first; run; run = run->next)
        if (job_has_present_allocs(run->work))
            return true;
    return false;
}

const char *run_name_at(struct arena *arena, int64_t instant_ms)
{
    struct civil utc = civil_of(instant_ms / SECOND_MS);

    return arena_printf(arena, "%d%02d%02dT%02d%02d%02dZ", utc.year, utc.month, utc.day,
                        utc.second / HOUR_S, utc.second % HOUR_S / MINUTE_S, utc.second % MINUTE_S);
}

const char *run_blocked_reason(const struct run *run)
{
    return job_blocked_reason(run->work);
}

bool run_has_ended(const struct run_record *record)
{
    return record->state > RUN_BEGUN;
}

const char *run_word(const struct run *run)
{
    switch (run->record->state) {
    case RUN_QUEUED:
        break;
    case RUN_BEGUN:
        for (const struct alloc *alloc = run->work->allocs; alloc; alloc = alloc->job_next)
            if (alloc->seen->state != ALLOC_PENDING)
                return "running";
        break;
    case RUN_COMPLETE:
        return "complete";
    case RUN_FAILED:
        return "failed";
    case RUN_CANCELED:
        return "canceled";
    }
    return "pending";
}

bool launcher_has_work(const struct intent *intent, const struct job_spec *spec)
{
    for (size_t i = 0; i < spec->n_groups; i++)
        if (intent_group(intent, spec->groups[i].name)->count > 0)
            return true;
    return false;
}

int64_t launcher_next_tick_ms(const struct model *model, const struct job_spec *spec,
                              int64_t after_ms)
{
    const struct periodic_spec *periodic = spec->periodic;
    const struct zone *zone = periodic && periodic->is_enabled && model->find_zone
                                  ? model->find_zone(periodic->time_zone)
                                  : NULL;

    return zone ? schedule_next_ms(periodic->crons, periodic->n_crons, zone, after_ms) : TIME_NEVER;
}
