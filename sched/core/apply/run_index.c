#include "sched/core/apply/run_index.h"

#include <stdlib.h>
#include <string.h>

#include "sched/core/query.h"
#include "sched/core/record.h"

static enum run_stage stage_of(const struct run_record *record)
{
    if (run_has_ended(record))
        return record->is_archived ? RUNS_ARCHIVED : RUNS_ENDED;
    return record->state == RUN_BEGUN ? RUNS_BEGUN : RUNS_QUEUED;
}

static bool run_precedes(const struct run_record *a, const struct run_record *b)
{
    if (a->is_archived && a->ended_at_ms != b->ended_at_ms) /* That is how they expire. */
        return a->ended_at_ms < b->ended_at_ms;
    if (a->end_serial != b->end_serial)
        return a->end_serial < b->end_serial;
    return a->serial != b->serial ? a->serial < b->serial : strcmp(a->name, b->name) < 0;
}

/* A run nearly always belongs at the end, so that is where the search begins. */
static void line_join(struct runs *runs, struct run *run)
{
    struct run_line *line = &runs->lines[stage_of(run->record)];

    run->next = NULL;
    for (run->prev = line->last; run->prev && run_precedes(run->record, run->prev->record);
         run->prev = run->prev->prev)
        run->next = run->prev;
    *(run->prev ? &run->prev->next : &line->first) = run;
    *(run->next ? &run->next->prev : &line->last) = run;
    line->count++;
    runs->payload_bytes += run->record->payload_key ? run->record->payload_bytes : 0;
}

static void line_leave(struct runs *runs, struct run *run)
{
    struct run_line *line = &runs->lines[stage_of(run->record)];

    *(run->prev ? &run->prev->next : &line->first) = run->next;
    *(run->next ? &run->next->prev : &line->last) = run->prev;
    line->count--;
    runs->payload_bytes -= run->record->payload_key ? run->record->payload_bytes : 0;
    free((void *)run->record);
}

struct run *run_index_find(const struct job *job, const char *key)
{
    struct run *run = NULL;

    if (job->runs)
        HASH_FIND_STR(job->runs->by_key, key, run);
    return run;
}

struct run *run_index_put(struct job *job, const struct committed_change *committed)
{
    struct run *run = run_index_find(job, committed->change.key);
    const struct run_record *record = record_clone(RECORD_RUN, committed->change.record);

    if (!job->runs)
        job->runs = heap_alloc(1, sizeof *job->runs);
    if (run) {
        line_leave(job->runs, run);
    } else {
        run = heap_alloc(1, sizeof *run);
        *run = (struct run){.key = heap_strdup(committed->change.key), .job = job};
        HASH_ADD_KEYPTR(hh, job->runs->by_key, run->key, strlen(run->key), run);
    }
    run->record = record;
    run->revision = committed->revision;
    line_join(job->runs, run);
    if (record->serial > job->runs->last_serial)
        job->runs->last_serial = record->serial;
    return run;
}

void run_index_delete(struct run *run)
{
    line_leave(run->job->runs, run);
    HASH_DEL(run->job->runs->by_key, run);
    free(run->key);
    free(run);
}

/* Its one version may have been dropped once the run has ended. */
struct intent *run_derive_intent(const struct run *run)
{
    const struct run_record *record = run->record;
    const struct version *version = intent_version(run->job->intent, record->version);
    struct derived {
        struct intent intent;
        struct version version;
        struct group_intent groups[];
    } *derived = heap_alloc(1, sizeof *derived + record->n_counts * sizeof *derived->groups);
    struct intent *intent = &derived->intent;

    *intent = *run->job->intent;
    intent->id = record->id;
    intent->goal = (struct goal){.number = version != NULL, .version = record->version, .run = 1};
    intent->versions = &derived->version;
    intent->n_versions = version != NULL;
    if (version)
        derived->version = *version;
    derived->version.goal = derived->version.run = 1;
    intent->groups = derived->groups;
    intent->n_groups = record->n_counts;
    for (size_t i = 0; i < record->n_counts; i++)
        derived->groups[i] = (struct group_intent){.name = record->counts[i].group,
                                                   .count = record->counts[i].count};
    return intent;
}
