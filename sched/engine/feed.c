#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sched/core/apply.h"
#include "sched/core/record.h"
#include "sched/core/runs.h"
#include "sched/core/services.h"
#include "sched/engine/internal.h"

/* Whom a commit concerns. */
struct audience {
    const char **job_ids;
    size_t n_job_ids;
    bool has_others;
};

/* Returns what the feed should. */
static const char *feed_refuse(struct engine *engine, const struct error *fault)
{
    if (engine->phase != PHASE_LOADING) {
        engine_fail(engine, fault);
        return NULL;
    }
    engine->failure = *fault;
    return engine->failure.message;
}

/* A store that contradicts itself is refused at the start. Later it can only be our own mistake,
 * and going on from a model that differs from the store would make it worse. In a cluster it may
 * also be the work of a newer release. */
static const char *feed_fail(struct engine *engine, const char *kind, const char *key,
                             struct error *err)
{
    bool is_loading = engine->phase == PHASE_LOADING;
    struct error fault;

    record_blame(kind, key, err);
    if (!is_loading && !engine_is_clustered(engine)) {
        (void)fprintf(stderr, "jobfs: the store is damaged: %s\n", err->message);
        abort();
    }
    error_set(&fault, EINVAL, "%s%s",
              is_loading ? "" : "the cluster's store is damaged, or a newer jobfs writes to it: ",
              err->message);
    return feed_refuse(engine, &fault);
}

static bool changes_begin_restore(const struct committed_change *changes, size_t n_changes)
{
    for (size_t i = 0; i < n_changes; i++) {
        const struct restore_record *restore = changes[i].change.record;

        if (changes[i].change.kind == RECORD_RESTORE && restore && restore->is_unfinished)
            return true;
    }
    return false;
}

/* A node kills what its store does not know, so part of a store is worse than none. */
static const char *feed_refuse_restore(struct engine *engine)
{
    struct error fault;

    error_set(&fault, EBUSY,
              "the store holds a restore that has not finished; wait for `jobfs restore`, or run "
              "it again, and then start jobfs");
    return feed_refuse(engine, &fault);
}

static int record_read(struct arena *arena, struct translator *translator,
                       const struct store_record *record, struct committed_change *committed,
                       struct error *err)
{
    struct echo *echo = record->echo;
    void *decoded = echo ? echo->record : NULL;

    if (!record_kind_parse(record->kind, &committed->change.kind))
        return error_set(err, EINVAL, "there is no such kind");

    int rc = record->body && !echo ? record_decode_named(arena, committed->change.kind,
                                                         record->body, translator, &decoded, err)
                                   : 0;
    committed->change.key = record->key;
    committed->change.record = decoded;
    committed->revision = record->revision;
    return rc;
}

static void audience_add(struct arena *arena, struct audience *audience, const char *job_id)
{
    audience->has_others |= job_id == NULL;
    for (size_t i = 0; job_id && i < audience->n_job_ids; i++)
        if (strcmp(audience->job_ids[i], job_id) == 0)
            return;
    if (job_id)
        *ARENA_PUSH(arena, audience->job_ids, audience->n_job_ids) = job_id;
}

/* A node's state shows in the health of the jobs that it runs. */
static void audience_note(struct arena *arena, struct audience *audience, const struct model *model,
                          const struct change *change)
{
    bool is_node = change->kind == RECORD_NODE_FACTS || change->kind == RECORD_NODE_INTENT;
    const struct node *node = is_node ? model_node(model, change->key) : NULL;

    if (change->kind != RECORD_TEXT && change->kind != RECORD_SPEC &&
        change->kind != RECORD_NAME_CLAIM)
        audience_add(arena, audience, change_job_id(arena, model, change));
    for (const struct alloc *alloc = node ? node->allocs : NULL; alloc; alloc = alloc->node_next)
        audience_add(arena, audience, arena_strdup(arena, alloc->job->id));
}

static bool alloc_is_local(const struct engine *engine, const struct alloc *alloc)
{
    return engine->has_adopted && strcmp(alloc->want->node, engine->node.name) == 0;
}

/* The alloc that an assignment names, if it is this node's to run. */
static const struct alloc *local_alloc(const struct engine *engine, const struct change *change)
{
    const struct alloc *alloc =
        change->kind == RECORD_ASSIGNMENT ? model_alloc(engine->model, change->key) : NULL;

    return alloc && alloc_is_local(engine, alloc) ? alloc : NULL;
}

/* Ask before applying it. */
static bool change_has_new_secrets(const struct engine *engine, const struct change *change)
{
    const struct job *job =
        change->kind == RECORD_INTENT ? model_job_by_id(engine->model, change->key) : NULL;
    const struct intent *intent = change->record;

    return job && intent && intent->secrets_revision != job->intent->secrets_revision;
}

/* What comes in during an outage is history, and may be undone by what follows. So nothing is begun
 * until the outage's end, which syncs every alloc. */
static void alloc_sync(struct engine *engine, const struct alloc *alloc)
{
    if (!engine->model->outage.cut_off_at_ms || runner_has_begun(engine->runner, alloc->want->id))
        runner_sync(engine->runner, alloc);
}

static void job_sync(struct engine *engine, const struct job *job)
{
    for (const struct alloc *alloc = job->allocs; alloc; alloc = alloc->job_next)
        if (alloc_is_local(engine, alloc))
            alloc_sync(engine, alloc);
    for (const struct run *run = job_runs(job, RUNS_BEGUN).first; run; run = run->next)
        job_sync(engine, run->work);
}

/* `has_new_secrets` goes with `changes`. */
static void runner_tell(struct engine *engine, const struct committed_change *changes,
                        const bool *has_new_secrets, size_t n_changes)
{
    for (size_t i = 0; i < n_changes; i++) {
        const struct change *change = &changes[i].change;
        const struct alloc *alloc = local_alloc(engine, change);
        const struct job *job =
            has_new_secrets[i] ? model_job_by_id(engine->model, change->key) : NULL;

        owners_notice(engine->owners, change);
        if (engine->has_adopted && !engine->runs_no_tasks)
            scout_notice(engine, change);
        if (alloc)
            alloc_sync(engine, alloc);
        if (job)
            job_sync(engine, job);
    }
}

static bool changes_concern_members(const struct committed_change *changes, size_t n_changes)
{
    for (size_t i = 0; i < n_changes; i++)
        if (changes[i].change.kind <= RECORD_NODE_FACTS)
            return true;
    return false;
}

static void audience_tell(struct engine *engine, const struct audience *audience)
{
    for (size_t i = 0; engine->listener && i < audience->n_job_ids; i++)
        engine->listener(engine->listener_context, audience->job_ids[i]);
    if (engine->listener && audience->has_others)
        engine->listener(engine->listener_context, NULL);
}

const char *engine_feed(void *context, int64_t revision, const struct store_record *records,
                        size_t n_records)
{
    SCOPED_ARENA arena = {0};
    struct engine *engine = context;
    struct committed_change *changes = arena_alloc(&arena, n_records, sizeof *changes);
    bool *has_new_secrets = arena_alloc(&arena, n_records, sizeof *has_new_secrets);
    uint64_t services_stamp = service_stamp(engine->model, NULL);
    struct audience audience = {0};
    struct error err = {0};

    if (engine->failure.code && engine_is_clustered(engine))
        return NULL;
    /* SQLite's second load replaces the first. */
    if (engine->phase == PHASE_LOADING && !engine_is_clustered(engine)) {
        model_free(engine->model);
        engine->model = model_new();
    }
    for (size_t i = 0; i < n_records; i++)
        if (record_read(&arena, engine->model->translator, &records[i], &changes[i], &err) < 0)
            return feed_fail(engine, records[i].kind, records[i].key, &err);
    if (changes_begin_restore(changes, n_records))
        return feed_refuse_restore(engine);
    committed_changes_sort(changes, n_records);
    /* Ahead of the rest, since among many commits in one an alloc may go with its run. */
    for (size_t i = 0; i < n_records; i++)
        if (!changes[i].change.record && local_alloc(engine, &changes[i].change))
            runner_forget(engine->runner, changes[i].change.key);
    for (size_t i = 0; i < n_records; i++) {
        const struct change *change = &changes[i].change;

        if (engine->listener)
            audience_note(&arena, &audience, engine->model, change);
        has_new_secrets[i] = change_has_new_secrets(engine, change);
        if (engine->phase != PHASE_LOADING)
            meters_notice(&engine->meters, engine->model, change);
        if (model_apply(engine->model, &changes[i], &err) < 0)
            return feed_fail(engine, record_kind_name(change->kind), change->key, &err);
    }
    engine->model->revision = revision;

    if (engine_is_clustered(engine) && engine->phase != PHASE_LOADING &&
        changes_concern_members(changes, n_records))
        cluster_notice(engine);
    if (engine->failure.code)
        return NULL;
    runner_tell(engine, changes, has_new_secrets, n_records);
    if (engine->has_adopted && service_stamp(engine->model, NULL) != services_stamp)
        runner_note_services(engine->runner);
    audience_tell(engine, &audience);
    engine_wake(engine);
    return NULL;
}
