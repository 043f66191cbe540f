/* Intents and deployments. */
#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "sched/core/agenda.h"
#include "sched/core/apply/parts.h"
#include "sched/core/journal.h"
#include "sched/core/model_tables.h"
#include "sched/core/query.h"
#include "sched/core/record.h"
#include "sched/core/runs.h"
#include "sched/core/service_index.h"

const struct deployment no_deployment = {.version = VERSION_NONE, .stable_version = VERSION_NONE};

void job_stamp(const struct model *model, struct job *job)
{
    job->stamp = model->stamp;
    if (job->run)
        job->run->job->stamp = model->stamp;
}

void job_touch(struct model *model, struct job *job)
{
    job_stamp(model, job);
    /* A run that has ended has no plans of its own, but its launcher may be putting it away. */
    agenda_mark(model->agenda, job->run && run_has_ended(job->run->record) ? job->run->job : job);
    dependents_wake(model, job->intent->name);
}

void job_free(struct model *model, struct job *job)
{
    struct alloc *alloc, *next;

    DL_FOREACH_SAFE2 (job->allocs, alloc, next, job_next)
        alloc_delete(model, alloc);
    agenda_remove(model->agenda, job);
    record_replace(job->deployment, &(struct change){0}, &no_deployment);
    free((void *)job->intent);
    free(job->briefs);
    free(job->id);
    free(job);
}

struct job *key_job(const struct model *model, const char *key)
{
    struct job *job = NULL;

    HASH_FIND(hh, model->jobs, key, strcspn(key, "."), job);
    return job;
}

static struct job *job_add(struct model *model, const struct intent *intent)
{
    struct job *job = heap_alloc(1, sizeof *job);
    struct namesakes *namesakes = NULL;

    job->id = heap_strdup(intent->id);
    job->intent = intent;
    job->deployment = &no_deployment;
    HASH_ADD_KEYPTR(hh, model->jobs, job->id, strlen(job->id), job);
    HASH_FIND_STR(model->names, intent->name, namesakes);
    if (!namesakes) {
        namesakes = heap_alloc(1, sizeof *namesakes);
        namesakes->name = heap_strdup(intent->name);
        HASH_ADD_KEYPTR(hh, model->names, namesakes->name, strlen(namesakes->name), namesakes);
    }
    LL_PREPEND2(namesakes->jobs, job, namesake_next);
    agenda_add(model->agenda, job);
    return job;
}

void job_delete(struct model *model, struct job *job)
{
    struct namesakes *namesakes = NULL;

    runs_delete(model, job);
    HASH_FIND_STR(model->names, job->intent->name, namesakes);
    assert(namesakes);
    LL_DELETE2(namesakes->jobs, job, namesake_next);
    if (!namesakes->jobs) {
        HASH_DEL(model->names, namesakes);
        free(namesakes->name);
        free(namesakes);
    }
    service_index_drop(model, &job->services);
    dependents_drop(model, job);
    HASH_DEL(model->jobs, job);
    journal_release(&job->events);
    free((void *)job->refusal);
    job_free(model, job);
}

static bool intent_link_specs(const struct model *model, struct intent *intent)
{
    for (size_t i = 0; i < intent->n_versions; i++) {
        struct source *source = NULL;

        HASH_FIND_STR(model->sources, intent->versions[i].key, source);
        if (!source || !source->spec)
            return false;
        intent->versions[i].spec = source->spec;
    }
    return intent->goal.number == 0 || intent_version(intent, intent->goal.version);
}

int intent_apply(struct model *model, const struct change *change, int64_t revision,
                 struct error *err)
{
    struct job *job = (struct job *)model_job_by_id(model, change->key);

    if (!change->record) {
        if (job)
            job_delete(model, job);
        return 0;
    }

    struct intent *intent = record_clone(RECORD_INTENT, change->record);
    if (strcmp(intent->id, change->key) != 0 || !intent_link_specs(model, intent)) {
        free(intent);
        return error_set(err, EINVAL, "it has a wrong id, or one of its versions is missing");
    }

    const struct intent *old = job ? job->intent : NULL;
    bool has_new_owner = old && old->directory.uid != intent->directory.uid;
    if (!job)
        job = job_add(model, intent);
    job->intent = intent;
    job->intent_revision = revision;
    job_link_allocs(model, job, has_new_owner);
    works_derive(model, job, has_new_owner);
    free((void *)old); /* Until now, the intents of its runs pointed into it. */
    service_index_job(model, job);
    dependents_index(model, job);
    /* A removal decides the fate of older removed jobs of the name. */
    for (const struct job *other = model_namesakes(model, intent->name); other;
         other = other->namesake_next)
        if (other == job || intent->removed_at_ms)
            job_touch(model, (struct job *)other);
    return 0;
}

void deployment_apply(struct model *model, const struct change *change, int64_t revision)
{
    struct job *job = (struct job *)model_job_by_id(model, change->key);

    if (!job)
        return;
    job->deployment = record_replace(job->deployment, change, &no_deployment);
    job->deployment_revision = change->record ? revision : 0;
    if (job->run) /* The next run may be waiting for this one to find room. */
        job_touch(model, job->run->job);
    else
        service_index_job(model, job);
    job_touch(model, job);
}
