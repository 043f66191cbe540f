#include "sched/core/journal.h"
#include "sched/core/record.h"
#include "tests/bench/scale/fleet.h"

static void row_add(struct arena *arena, struct stored *stored, enum record_kind kind,
                    const char *key, const void *record)
{
    SCOPED_ARENA scratch = {0};
    int64_t revision = (int64_t)stored->n_rows + 1;

    *ARENA_PUSH(arena, stored->rows, stored->n_rows) =
        (struct committed_change){{kind, arena_strdup(arena, key),
                                   arena_strdup(arena, record_encode(&scratch, kind, record))},
                                  revision};
}

static void job_take(struct arena *arena, struct stored *stored, const struct model *model,
                     const struct job *job)
{
    const struct version *version = &job->intent->versions[0];
    const char *lines = job->events.text.data;

    row_add(arena, stored, RECORD_TEXT, version->key,
            &(struct text_record){model_text(model, version->key)});
    row_add(arena, stored, RECORD_SPEC, version->key,
            &(struct spec_record){.json = version->spec->json});
    row_add(arena, stored, RECORD_INTENT, job->id, job->intent);
    row_add(arena, stored, RECORD_DEPLOYMENT, job->id, job->deployment);
    for (size_t i = 0; i < job->events.n_entries; i++) {
        const struct journal_entry *entry = &job->events.entries[i];

        row_add(arena, stored, RECORD_EVENTS, entry->key,
                &(struct event_batch){job->id, arena_strndup(arena, lines, entry->length)});
        lines += entry->length;
    }
}

struct stored stored_take(struct arena *arena, const struct model *model)
{
    struct stored stored = {0};

    for (const struct node *node = model->nodes; node; node = node->hh.next)
        row_add(arena, &stored, RECORD_NODE_FACTS, node->name, node->facts);
    for (const struct job *job = model->jobs; job; job = job->hh.next)
        job_take(arena, &stored, model, job);
    for (const struct alloc *alloc = model->allocs; alloc; alloc = alloc->hh.next) {
        row_add(arena, &stored, RECORD_ASSIGNMENT, alloc->want->id, alloc->want);
        row_add(arena, &stored, RECORD_REPORT, alloc->want->id, alloc->seen);
    }
    return stored;
}

void stored_load(struct fleet *fleet, struct stored stored)
{
    SCOPED_ARENA arena = {0};
    struct error err;

    for (size_t i = 0; i < stored.n_rows; i++) {
        struct change *change = &stored.rows[i].change;
        void *record = NULL;

        if (record_decode(&arena, change->kind, change->record, &record, &err) < 0)
            bench_fail("a record does not read back: %s", err.message);
        change->record = record;
    }
    fleet_apply(fleet, stored.rows, stored.n_rows);
}
