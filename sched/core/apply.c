#include "sched/core/apply.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "sched/core/agenda.h"
#include "sched/core/apply/parts.h"
#include "sched/core/journal.h"
#include "sched/core/model_tables.h"
#include "sched/core/record.h"
#include "sched/core/runs.h"
#include "sched/spec/spec.h"

const void *record_replace(const void *old, const struct change *change, const void *stand_in)
{
    const void *fresh = change->record ? record_clone(change->kind, change->record) : stand_in;

    if (old != stand_in)
        free((void *)old);
    return fresh;
}

/* ---- Texts and specs ---- */

static void source_delete(struct model *model, struct source *source)
{
    assert((model->sources == source) == !source->hh.prev);
    HASH_DEL(model->sources, source);
    arena_release(&source->spec_arena);
    free(source->text);
    free(source->key);
    free(source);
}

static int source_load(struct source *source, const struct spec_record *record, struct error *err)
{
    struct loaded_spec *loaded = record->loaded;

    if (!loaded || !loaded->spec || source->spec)
        return spec_load(&source->spec_arena, record->json, &source->spec, err);
    source->spec_arena = loaded->arena;
    source->spec = loaded->spec;
    *loaded = (struct loaded_spec){0};
    return 0;
}

/* Both are written once, and a spec is deleted only together with its text. */
static int source_apply(struct model *model, const struct change *change, struct error *err)
{
    struct source *source = NULL;

    HASH_FIND_STR(model->sources, change->key, source);
    if (!change->record) {
        if (source && change->kind == RECORD_TEXT)
            source_delete(model, source);
        return 0;
    }
    if (!source) {
        source = heap_alloc(1, sizeof *source);
        source->key = heap_strdup(change->key);
        HASH_ADD_KEYPTR(hh, model->sources, source->key, strlen(source->key), source);
    }
    if (change->kind == RECORD_SPEC)
        return source_load(source, change->record, err);
    source->text = (struct text_record *)record_replace(source->text, change, NULL);
    return 0;
}

/* ---- Refusals, notes and events ---- */

static void refusal_apply(struct model *model, const struct change *change)
{
    struct job *job = (struct job *)model_job_by_id(model, change->key);

    if (job) {
        job->refusal = record_replace(job->refusal, change, NULL);
        job->stamp = model->stamp;
    } else if (strcmp(change->key, TOP_KEY) == 0) {
        model->refusal = record_replace(model->refusal, change, NULL);
    }
}

static void watched_delete(struct model *model, struct watched *watched)
{
    assert((model->watched == watched) == !watched->hh.prev);
    HASH_DEL(model->watched, watched);
    free((void *)watched->note);
    free(watched->job);
    free(watched);
}

static void watch_note_apply(struct model *model, const struct change *change)
{
    struct watched *watched = NULL;

    HASH_FIND_STR(model->watched, change->key, watched);
    if (watched)
        watched_delete(model, watched);
    if (!change->record)
        return;
    watched = heap_alloc(1, sizeof *watched);
    watched->note = record_clone(change->kind, change->record);
    watched->job = heap_strdup(change->key);
    HASH_ADD_KEYPTR(hh, model->watched, watched->job, strlen(watched->job), watched);
}

/* Events that outlived their job join the loose ones, and expire with them. */
static void events_apply(struct model *model, const struct change *change)
{
    const struct event_batch *batch = change->record;
    struct job *job = key_job(model, change->key);
    struct journal *journal = job ? &job->events : &model->loose_events;

    if (batch) {
        journal_add(journal, change->key, batch->lines);
        journal_echo(&model->events, batch->lines);
    } else {
        journal_drop(journal, change->key);
    }
    if (job)
        job->stamp = model->stamp;
}

/* ---- The model ---- */

static void restore_apply(struct model *model, const struct committed_change *committed)
{
    const struct restore_record *record = committed->change.record;

    model->restore = record ? *record : (struct restore_record){0};
    model->restore_revision = record ? committed->revision : 0;
}

int model_apply(struct model *model, const struct committed_change *committed, struct error *err)
{
    const struct change *change = &committed->change;

    model->stamp++;
    if (committed->revision > model->revision)
        model->revision = committed->revision;
    switch (change->kind) {
    case RECORD_CLUSTER:
    case RECORD_LEADER:
    case RECORD_PRESENCE:
        membership_apply(model, change, committed->revision);
        break;
    case RECORD_NODE_FACTS:
    case RECORD_NODE_INTENT:
        node_apply(model, change, committed->revision);
        break;
    case RECORD_TEXT:
    case RECORD_SPEC:
        return source_apply(model, change, err);
    case RECORD_NAME_CLAIM:
        break;
    case RECORD_RESTORE:
        restore_apply(model, committed);
        break;
    case RECORD_INTENT:
        return intent_apply(model, change, committed->revision, err);
    case RECORD_RUN:
        return run_apply(model, committed, err);
    case RECORD_DEPLOYMENT:
        deployment_apply(model, change, committed->revision);
        break;
    case RECORD_ASSIGNMENT:
        return assignment_apply(model, change, committed->revision, err);
    case RECORD_REPORT:
        report_apply(model, change);
        break;
    case RECORD_REFUSAL:
        refusal_apply(model, change);
        break;
    case RECORD_WATCH_NOTE:
        watch_note_apply(model, change);
        break;
    case RECORD_EVENTS:
        events_apply(model, change);
        break;
    }
    return 0;
}

/* Puts go first, and deletions then undo the kinds in reverse. */
static int change_rank(const struct change *change)
{
    return change->record ? (int)change->kind : 2 * N_RECORD_KINDS - (int)change->kind;
}

/* A restore puts many events in one commit, and numbers them after the job's id in their keys. */
static const char *change_sort_key(const struct change *change)
{
    const char *dot = change->kind == RECORD_EVENTS ? strchr(change->key, '.') : NULL;

    return dot ? dot : change->key;
}

static int committed_compare(const void *left, const void *right)
{
    const struct committed_change *a = left;
    const struct committed_change *b = right;

    if (change_rank(&a->change) != change_rank(&b->change))
        return change_rank(&a->change) - change_rank(&b->change);
    if (a->revision != b->revision)
        return a->revision < b->revision ? -1 : 1;
    return strcmp(change_sort_key(&a->change), change_sort_key(&b->change));
}

void committed_changes_sort(struct committed_change *changes, size_t n_changes)
{
    if (n_changes > 0)
        qsort(changes, n_changes, sizeof *changes, committed_compare);
}

const char *change_job_id(struct arena *arena, const struct model *model,
                          const struct change *change)
{
    const struct job *job = NULL;

    if (change->kind == RECORD_INTENT)
        return arena_strdup(arena, change->key);
    if (change->kind == RECORD_RUN || change->kind == RECORD_REFUSAL ||
        change->kind == RECORD_EVENTS)
        job = key_job(model, change->key);
    if (change->kind == RECORD_DEPLOYMENT)
        job = model_job_by_id(model, change->key);
    if (change->kind == RECORD_ASSIGNMENT && change->record) {
        job = model_job_by_id(model, ((const struct assignment *)change->record)->job_id);
    } else if (change->kind == RECORD_ASSIGNMENT || change->kind == RECORD_REPORT) {
        const struct alloc *alloc = model_alloc(model, change->key);

        job = alloc ? alloc->job : NULL;
    }
    return job ? arena_strdup(arena, job_root(job)->id) : NULL;
}

bool model_note_outage(struct model *model, const char *cause, enum lag lag, int64_t now_ms)
{
    if (string_equal(model->outage.cause, cause) && model->outage.lag == lag)
        return false;

    char *old = model->outage.cause;
    int64_t since_ms = model->outage.cut_off_at_ms ? model->outage.cut_off_at_ms : now_ms;
    model->outage = (struct outage){cause ? heap_strdup(cause) : NULL, lag,
                                    lag == LAG_CLUSTER ? since_ms : 0, ++model->stamp};
    free(old);
    return true;
}

struct model *model_new(void)
{
    struct model *model = heap_alloc(1, sizeof *model);

    model->agenda = agenda_new();
    return model;
}

void model_free(struct model *model)
{
    struct job *job, *next_job;
    struct node *node, *next_node;
    struct source *source, *next_source;
    struct watched *watched, *next_watched;
    struct member *member, *next_member;

    HASH_ITER (hh, model->jobs, job, next_job)
        job_delete(model, job);
    HASH_ITER (hh, model->nodes, node, next_node)
        node_delete(model, node);
    HASH_ITER (hh, model->sources, source, next_source)
        source_delete(model, source);
    HASH_ITER (hh, model->watched, watched, next_watched)
        watched_delete(model, watched);
    HASH_ITER (hh, model->members, member, next_member)
        member_delete(model, member);
    free(model->ranked_nodes);
    free((void *)model->cluster);
    free((void *)model->leader);
    journal_release(&model->events);
    journal_release(&model->loose_events);
    agenda_free(model->agenda);
    free((void *)model->refusal);
    free(model->outage.cause);
    free(model);
}
