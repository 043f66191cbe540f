#include "sched/core/model.h"

#include <stdlib.h>
#include <string.h>

#include "sched/core/model_tables.h"

int64_t model_age(const struct model *model)
{
    return model->restore.revision_base + model->revision;
}

const struct job *model_namesakes(const struct model *model, const char *name)
{
    struct namesakes *namesakes = NULL;

    HASH_FIND_STR(model->names, name, namesakes);
    return namesakes ? namesakes->jobs : NULL;
}

const struct job *model_job(const struct model *model, const char *name)
{
    const struct job *job = model_namesakes(model, name);

    while (job && job->intent->removed_at_ms)
        job = job->namesake_next;
    return job;
}

const struct job *model_removed_job(const struct model *model, const char *name)
{
    const struct job *latest = NULL;

    for (const struct job *job = model_namesakes(model, name); job; job = job->namesake_next)
        if (job->intent->removed_at_ms && job->intent->n_versions > 0 &&
            (!latest || job->intent->revision > latest->intent->revision))
            latest = job;
    return latest;
}

const struct job *model_job_by_id(const struct model *model, const char *id)
{
    struct job *job = NULL;

    HASH_FIND_STR(model->jobs, id, job);
    if (!job)
        HASH_FIND_STR(model->works, id, job);
    return job;
}

struct run_line job_runs(const struct job *job, enum run_stage stage)
{
    return job->runs ? job->runs->lines[stage] : (struct run_line){0};
}

const struct watch_note *model_watch_note(const struct model *model, const char *job_name)
{
    struct watched *watched = NULL;

    HASH_FIND_STR(model->watched, job_name, watched);
    return watched ? watched->note : NULL;
}

const struct node *model_node(const struct model *model, const char *name)
{
    struct node *node = NULL;

    HASH_FIND_STR(model->nodes, name, node);
    return node;
}

const struct member *model_member(const struct model *model, const char *name)
{
    struct member *member = NULL;

    HASH_FIND_STR(model->members, name, member);
    return member;
}

const struct alloc *model_alloc(const struct model *model, const char *id)
{
    struct alloc *alloc = NULL;

    if (strlen(id) < SHORT_ID_LENGTH)
        return NULL;
    HASH_FIND(hh, model->allocs, id, SHORT_ID_LENGTH, alloc);
    if (!alloc || (id[SHORT_ID_LENGTH] != '\0' && strcmp(alloc->want->id, id) != 0))
        return NULL;
    return alloc;
}

const struct node **model_nodes(const struct model *model, struct arena *arena, size_t *n_nodes)
{
    *n_nodes = HASH_COUNT(model->nodes);
    return arena_copy(arena, model->ranked_nodes, *n_nodes, sizeof *model->ranked_nodes);
}

struct bytes model_text(const struct model *model, const char *key)
{
    struct source *source = NULL;

    if (key)
        HASH_FIND_STR(model->sources, key, source);
    return source && source->text ? source->text->text : bytes_of("");
}
