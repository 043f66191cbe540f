/* Runs, and the jobs that stand for their work. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sched/core/agenda.h"
#include "sched/core/apply/parts.h"
#include "sched/core/apply/run_index.h"
#include "sched/core/query.h"
#include "sched/core/service_index.h"

static void work_delete(struct model *model, struct run *run)
{
    if (!run->work)
        return;
    HASH_DEL(model->works, run->work);
    job_free(model, run->work);
    run->work = NULL;
}

/* A new one, unless the run has been renamed and had one under its old name. */
static struct job *work_take(struct model *model, struct run *run)
{
    struct job *work = NULL;

    HASH_FIND_STR(model->works, run->record->id, work);
    if (work) {
        work->run->work = NULL;
    } else {
        work = heap_alloc(1, sizeof *work);
        *work = (struct job){.deployment = &no_deployment, .id = heap_strdup(run->record->id)};
        HASH_ADD_KEYPTR(hh, model->works, work->id, strlen(work->id), work);
    }
    work->run = run;
    run->work = work;
    return work;
}

/* After the run's record or its launcher's intent was replaced. */
static void work_derive(struct model *model, struct run *run, bool has_new_owner)
{
    struct job *work = run->work ? run->work : work_take(model, run);

    free((void *)work->intent);
    work->intent = run_derive_intent(run);
    if (!work->agenda)
        agenda_add(model->agenda, work);
    job_link_allocs(model, work, has_new_owner);
    job_stamp(model, work);
    if (run->record->state == RUN_BEGUN)
        agenda_mark(model->agenda, work);
}

void works_derive(struct model *model, const struct job *job, bool has_new_owner)
{
    for (enum run_stage stage = RUNS_BEGUN; stage <= RUNS_ENDED; stage++)
        for (struct run *run = job_runs(job, stage).first; run; run = run->next)
            if (run->work)
                work_derive(model, run, has_new_owner);
}

void runs_delete(struct model *model, struct job *job)
{
    for (enum run_stage stage = 0; stage < N_RUN_STAGES; stage++) {
        for (struct run *run; (run = job_runs(job, stage).first);) {
            work_delete(model, run);
            run_index_delete(run);
        }
    }
    free(job->runs);
}

static bool run_fits(const struct job *job, const struct run_record *record)
{
    const struct version *version = intent_version(job->intent, record->version);

    return spec_launches(job_spec(job)) &&
           (record->state != RUN_BEGUN || (version && !record->is_archived));
}

int run_apply(struct model *model, const struct committed_change *committed, struct error *err)
{
    const struct run_record *record = committed->change.record;
    struct job *job = key_job(model, committed->change.key);
    struct run *run = job ? run_index_find(job, committed->change.key) : NULL;

    if (record && (!job || !run_fits(job, record)))
        return error_set(err, EINVAL, "it names no job that has runs, or its version is missing");

    bool has_work = record && record->version != VERSION_NONE && !record->is_archived;
    /* Not by its work: under a new name, the run may already have taken that along. */
    bool changes_versions = has_work || (run && run->record->state == RUN_BEGUN);
    /* Among many commits in one, a run may have gone and left its name to another. */
    if (run && (!has_work || strcmp(run->record->id, record->id) != 0))
        work_delete(model, run);
    if (run && !record)
        run_index_delete(run);
    if (record)
        run = run_index_put(job, committed);
    if (has_work)
        work_derive(model, run, false);
    if (changes_versions)
        service_index_job(model, job);
    if (job)
        job_touch(model, job);
    return 0;
}
