#include "sched/core/apply.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "sched/core/agenda.h"
#include "sched/core/dependency.h"
#include "sched/core/journal.h"
#include "sched/core/model_tables.h"
#include "sched/core/query.h"
#include "sched/core/record.h"
#include "sched/core/run_index.h"
#include "sched/core/service_index.h"
#include "sched/spec/spec.h"

/* What stands in for a record that does not exist, so that readers need not check. */
static const struct node_intent no_node_intent;
static const struct deployment no_deployment = {.version = VERSION_NONE,
                                                .stable_version = VERSION_NONE};
static const struct report no_report = {.id = ""};

/* Frees `old` unless it is the stand-in, and returns what takes its place. */
static const void *record_replace(const void *old, const struct change *change,
                                  const void *stand_in)
{
    const void *fresh = change->record ? record_clone(change->kind, change->record) : stand_in;

    if (old != stand_in)
        free((void *)old);
    return fresh;
}

static void job_stamp(const struct model *model, struct job *job)
{
    job->stamp = model->stamp;
    if (job->run)
        job->run->job->stamp = model->stamp;
}

static void job_touch(struct model *model, struct job *job)
{
    job_stamp(model, job);
    agenda_mark(model->agenda, job);
    dependents_wake(model, job->intent->name);
}

/* ---- Allocs ---- */

/* Adds the alloc to its node's list and totals, or with a `sign` of -1 takes it off again. */
static void alloc_account(struct model *model, struct alloc *alloc, int sign)
{
    struct node *node = alloc->node;

    alloc->stamp = model->stamp;
    if (sign > 0)
        service_index_alloc(model, alloc);
    if (!node)
        return;
    node->stamp = model->stamp;
    if (alloc_is_gone(alloc))
        return;
    if (sign > 0)
        DL_APPEND2(node->allocs, alloc, node_prev, node_next);
    else
        DL_DELETE2(node->allocs, alloc, node_prev, node_next);
    resources_add(alloc->want->desire == DESIRE_RESERVE ? &node->reserved : &node->used,
                  alloc->want->resources, sign);
    if (alloc->want->desire == DESIRE_STOP)
        resources_add(&node->leaving, alloc->want->resources, sign);
    port_table_add(&node->ports, &node->ports_arena, alloc->want,
                   alloc->want->desire == DESIRE_STOP ? (struct port_use){.n_leaving = sign}
                                                      : (struct port_use){.n_promised = sign});
}

static void alloc_link_spec(struct alloc *alloc)
{
    const struct version *version = intent_version(alloc->job->intent, alloc->want->version);

    alloc->spec = version ? version->spec : NULL;
    alloc->group = version ? job_spec_group(version->spec, alloc->want->group) : NULL;
}

static void alloc_delete(struct model *model, struct alloc *alloc)
{
    alloc_account(model, alloc, -1);
    service_index_drop(model, &alloc->services);
    DL_DELETE2(alloc->job->allocs, alloc, job_prev, job_next);
    alloc->job->n_allocs--;
    HASH_DEL(model->allocs, alloc);
    free((void *)alloc->want);
    record_replace(alloc->seen, &(struct change){0}, &no_report);
    free(alloc);
}

static bool ports_are_valid(const struct assignment *want)
{
    for (size_t i = 0; i < want->n_ports; i++)
        if (want->ports[i].number < 1 || want->ports[i].number > PORT_MAX)
            return false;
    return true;
}

static bool alloc_has_static_port(const struct alloc *alloc)
{
    for (size_t i = 0; alloc->group && i < alloc->group->n_ports; i++)
        if (alloc->group->ports[i].number != 0)
            return true;
    return false;
}

static int alloc_add(struct model *model, const struct change *change, struct error *err)
{
    const struct assignment *want = change->record;
    struct job *job = (struct job *)model_job_by_id(model, want->job_id);

    if (!job || strlen(want->id) != UUID_LENGTH || strcmp(want->id, change->key) != 0 ||
        want->index < 0 || want->index >= JOB_COUNT_MAX)
        return error_set(err, EINVAL, "it names no job, or has a wrong id or index");

    struct alloc *alloc = heap_alloc(1, sizeof *alloc);
    alloc->want = record_clone(RECORD_ASSIGNMENT, want);
    alloc->seen = &no_report;
    alloc->job = job;
    alloc->node = (struct node *)model_node(model, want->node);
    memcpy(alloc->short_id, want->id, SHORT_ID_LENGTH);
    HASH_ADD(hh, model->allocs, short_id, SHORT_ID_LENGTH, alloc);
    DL_APPEND2(job->allocs, alloc, job_prev, job_next);
    job->n_allocs++;
    alloc_link_spec(alloc);
    alloc_account(model, alloc, 1);
    /* A blocked job may now have that port to name as its reason. */
    if (alloc_has_static_port(alloc))
        agenda_room_changed(model->agenda);
    job_touch(model, job);
    return 0;
}

static int assignment_apply(struct model *model, const struct change *change, struct error *err)
{
    struct alloc *alloc = (struct alloc *)model_alloc(model, change->key);
    const struct assignment *want = change->record;

    if (want && !ports_are_valid(want))
        return error_set(err, EINVAL, "it has a port that does not exist");
    if (!alloc)
        return want ? alloc_add(model, change, err) : 0;
    job_touch(model, alloc->job);
    if (!want && alloc->job->run) /* Its launcher may be putting the run away. */
        job_touch(model, alloc->job->run->job);
    if (!alloc_is_gone(alloc) && (!want || want->stop_cause != alloc->want->stop_cause))
        agenda_room_changed(model->agenda);
    if (!want) {
        alloc_delete(model, alloc);
        return 0;
    }
    alloc_account(model, alloc, -1);
    alloc->want = record_replace(alloc->want, change, NULL);
    alloc_link_spec(alloc);
    alloc_account(model, alloc, 1);
    return 0;
}

/* A report is deleted only together with its assignment, which takes the alloc away. */
static void report_apply(struct model *model, const struct change *change)
{
    struct alloc *alloc = (struct alloc *)model_alloc(model, change->key);

    if (!alloc || !change->record)
        return;
    alloc_account(model, alloc, -1);
    alloc->seen = record_replace(alloc->seen, change, &no_report);
    alloc_account(model, alloc, 1);
    job_touch(model, alloc->job);
    if (alloc_is_gone(alloc))
        agenda_room_changed(model->agenda);
    if (alloc->job->run && run_has_ended(alloc->job->run->record)) /* It had been lost. */
        job_touch(model, alloc->job->run->job);
}

/* ---- Nodes ---- */

/* Links the allocs that name the node to `node`, which is NULL when it goes away. */
static void node_link_allocs(struct model *model, const char *name, struct node *node)
{
    for (struct alloc *alloc = model->allocs; alloc; alloc = alloc->hh.next) {
        if (strcmp(alloc->want->node, name) != 0)
            continue;
        alloc->node = node;
        alloc_account(model, alloc, 1);
        job_touch(model, alloc->job);
    }
}

static int node_compare(const struct node *a, const struct node *b)
{
    return strcmp(a->name, b->name);
}

static struct node *node_add(struct model *model, const struct change *change)
{
    struct node *node = heap_alloc(1, sizeof *node);
    const char *name = change->key;

    node->facts = record_clone(RECORD_NODE_FACTS, change->record);
    node->name = heap_strdup(name);
    node->intent = &no_node_intent;
    HASH_ADD_KEYPTR_INORDER(hh, model->nodes, node->name, strlen(name), node, node_compare);
    node_link_allocs(model, name, node);
    return node;
}

static void node_delete(struct model *model, struct node *node)
{
    node_link_allocs(model, node->name, NULL);
    HASH_DEL(model->nodes, node);
    free((void *)node->facts);
    record_replace(node->intent, &(struct change){0}, &no_node_intent);
    arena_release(&node->ports_arena);
    free(node->name);
    free(node);
}

static void node_apply(struct model *model, const struct change *change, int64_t revision)
{
    struct node *node = (struct node *)model_node(model, change->key);

    if (!node && change->record && change->kind == RECORD_NODE_FACTS)
        node = node_add(model, change);
    if (!node)
        return;
    node->stamp = model->stamp;
    agenda_node_changed(model->agenda, node);
    for (struct alloc *alloc = node->allocs; alloc; alloc = alloc->node_next) {
        alloc->stamp = model->stamp;
        job_stamp(model, alloc->job);
        dependents_wake(model, alloc->job->intent->name);
    }
    if (change->kind == RECORD_NODE_INTENT) {
        node->intent = record_replace(node->intent, change, &no_node_intent);
        node->intent_revision = change->record ? revision : 0;
    } else if (change->record) {
        node->facts = record_replace(node->facts, change, NULL);
        for (struct alloc *alloc = node->allocs; alloc; alloc = alloc->node_next)
            service_index_alloc(model, alloc);
    } else {
        node_delete(model, node);
    }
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
        return spec_load(&source->spec_arena, ((const struct spec_record *)change->record)->json,
                         &source->spec, err);
    source->text = (struct text_record *)record_replace(source->text, change, NULL);
    return 0;
}

/* ---- Runs ---- */

/* What a job and the work of a run have in common. */
static void job_free(struct model *model, struct job *job)
{
    struct alloc *alloc, *next;

    DL_FOREACH_SAFE2 (job->allocs, alloc, next, job_next)
        alloc_delete(model, alloc);
    agenda_remove(model->agenda, job);
    record_replace(job->deployment, &(struct change){0}, &no_deployment);
    free((void *)job->intent);
    free(job->id);
    free(job);
}

static void job_link_allocs(struct model *model, struct job *job, bool has_new_owner)
{
    for (struct alloc *alloc = job->allocs; alloc; alloc = alloc->job_next) {
        alloc_link_spec(alloc);
        if (has_new_owner)
            service_index_alloc(model, alloc);
    }
}

static void work_delete(struct model *model, struct run *run)
{
    if (!run->work)
        return;
    HASH_DEL(model->works, run->work);
    job_free(model, run->work);
    run->work = NULL;
}

/* After the run's record or its launcher's intent was replaced. */
static void work_derive(struct model *model, struct run *run, bool has_new_owner)
{
    struct job *work = run->work;

    if (!work) {
        work = run->work = heap_alloc(1, sizeof *work);
        *work = (struct job){
            .deployment = &no_deployment, .run = run, .id = heap_strdup(run->record->id)};
        HASH_ADD_KEYPTR(hh, model->works, work->id, strlen(work->id), work);
    }
    free((void *)work->intent);
    work->intent = run_derive_intent(run);
    if (!work->agenda)
        agenda_add(model->agenda, work);
    job_link_allocs(model, work, has_new_owner);
    job_stamp(model, work);
    if (run->record->state == RUN_BEGUN)
        agenda_mark(model->agenda, work);
}

static void works_derive(struct model *model, const struct job *job, bool has_new_owner)
{
    for (enum run_stage stage = RUNS_BEGUN; stage <= RUNS_ENDED; stage++)
        for (struct run *run = job_runs(job, stage).first; run; run = run->next)
            if (run->work)
                work_derive(model, run, has_new_owner);
}

static void runs_delete(struct model *model, struct job *job)
{
    for (enum run_stage stage = 0; stage < N_RUN_STAGES; stage++) {
        for (struct run *run; (run = job_runs(job, stage).first);) {
            work_delete(model, run);
            run_index_delete(run);
        }
    }
    free(job->runs);
}

/* Keys of several kinds begin with a job's id and a dot. */
static struct job *key_job(const struct model *model, const char *key)
{
    struct job *job = NULL;

    HASH_FIND(hh, model->jobs, key, strcspn(key, "."), job);
    return job;
}

static bool run_fits(const struct job *job, const struct run_record *record)
{
    const struct version *version = intent_version(job->intent, record->version);

    return spec_launches(job_spec(job)) &&
           (record->state != RUN_BEGUN || (version && !record->is_archived));
}

static int run_apply(struct model *model, const struct committed_change *committed,
                     struct error *err)
{
    const struct run_record *record = committed->change.record;
    struct job *job = key_job(model, committed->change.key);
    struct run *run = job ? run_index_find(job, committed->change.key) : NULL;

    if (record && (!job || !run_fits(job, record)))
        return error_set(err, EINVAL, "it names no job that has runs, or its version is missing");
    if (run && (!record || record->is_archived))
        work_delete(model, run);
    if (run && !record)
        run_index_delete(run);
    if (record)
        run = run_index_put(job, committed);
    if (record && record->version != VERSION_NONE && !record->is_archived)
        work_derive(model, run, false);
    if (job)
        job_touch(model, job);
    return 0;
}

/* ---- Jobs ---- */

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

static void job_delete(struct model *model, struct job *job)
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

static int intent_apply(struct model *model, const struct change *change, int64_t revision,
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

    bool has_new_owner = job && job->intent->directory.uid != intent->directory.uid;
    if (job)
        free((void *)job->intent);
    else
        job = job_add(model, intent);
    job->intent = intent;
    job->intent_revision = revision;
    job_link_allocs(model, job, has_new_owner);
    works_derive(model, job, has_new_owner);
    service_index_job(model, job);
    dependents_index(model, job);
    /* A removal decides the fate of older removed jobs of the name. */
    for (const struct job *other = model_namesakes(model, intent->name); other;
         other = other->namesake_next)
        if (other == job || intent->removed_at_ms)
            job_touch(model, (struct job *)other);
    return 0;
}

static void deployment_apply(struct model *model, const struct change *change, int64_t revision)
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

int model_apply(struct model *model, const struct committed_change *committed, struct error *err)
{
    const struct change *change = &committed->change;

    model->stamp++;
    if (committed->revision > model->revision)
        model->revision = committed->revision;
    switch (change->kind) {
    case RECORD_NODE_FACTS:
    case RECORD_NODE_INTENT:
        node_apply(model, change, committed->revision);
        break;
    case RECORD_TEXT:
    case RECORD_SPEC:
        return source_apply(model, change, err);
    case RECORD_NAME_CLAIM:
        break;
    case RECORD_INTENT:
        return intent_apply(model, change, committed->revision, err);
    case RECORD_RUN:
        return run_apply(model, committed, err);
    case RECORD_DEPLOYMENT:
        deployment_apply(model, change, committed->revision);
        break;
    case RECORD_ASSIGNMENT:
        return assignment_apply(model, change, err);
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

static int committed_compare(const void *left, const void *right)
{
    const struct committed_change *a = left;
    const struct committed_change *b = right;

    if (change_rank(&a->change) != change_rank(&b->change))
        return change_rank(&a->change) - change_rank(&b->change);
    if (a->revision != b->revision)
        return a->revision < b->revision ? -1 : 1;
    return strcmp(a->change.key, b->change.key);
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

bool model_note_outage(struct model *model, const char *cause, bool is_behind)
{
    if (string_equal(model->outage.cause, cause) && model->outage.is_behind == is_behind)
        return false;

    char *old = model->outage.cause;
    model->outage = (struct outage){cause ? heap_strdup(cause) : NULL, is_behind, ++model->stamp};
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

    HASH_ITER (hh, model->jobs, job, next_job)
        job_delete(model, job);
    HASH_ITER (hh, model->nodes, node, next_node)
        node_delete(model, node);
    HASH_ITER (hh, model->sources, source, next_source)
        source_delete(model, source);
    HASH_ITER (hh, model->watched, watched, next_watched)
        watched_delete(model, watched);
    journal_release(&model->events);
    journal_release(&model->loose_events);
    agenda_free(model->agenda);
    free((void *)model->refusal);
    free(model->outage.cause);
    free(model);
}
