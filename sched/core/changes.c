#include "sched/core/changes.h"

#include <string.h>

#include "sched/base/times.h"
#include "sched/core/journal.h"
#include "sched/core/runs.h"

static struct change *change_find(const struct changes *changes, enum record_kind kind,
                                  const char *key)
{
    for (size_t i = 0; i < changes->n_items; i++)
        if (changes->items[i].kind == kind && strcmp(changes->items[i].key, key) == 0)
            return &changes->items[i];
    return NULL;
}

void changes_put(struct changes *changes, enum record_kind kind, const char *key,
                 const void *record)
{
    struct change *change = change_find(changes, kind, key);

    if (!change)
        change = ARENA_PUSH(changes->arena, changes->items, changes->n_items);
    *change = (struct change){kind, key, record};
}

void changes_guard(struct changes *changes, enum record_kind kind, const char *key,
                   int64_t revision)
{
    for (size_t i = 0; i < changes->n_guards; i++)
        if (changes->guards[i].kind == kind && strcmp(changes->guards[i].key, key) == 0)
            return;
    *ARENA_PUSH(changes->arena, changes->guards, changes->n_guards) =
        (struct guard){kind, key, revision};
}

/* Of the records, only a batch of events is altered once it has been put. */
struct changes changes_fork(const struct changes *changes)
{
    struct changes fork = {changes->arena, changes->random, .now_ms = changes->now_ms,
                           .outreaches_guards = changes->outreaches_guards};

    for (size_t i = 0; i < changes->n_items; i++) {
        struct change change = changes->items[i];

        if (change.kind == RECORD_EVENTS && change.record)
            change.record = arena_copy(fork.arena, change.record, 1, sizeof(struct event_batch));
        *ARENA_PUSH(fork.arena, fork.items, fork.n_items) = change;
    }
    for (size_t i = 0; i < changes->n_guards; i++)
        *ARENA_PUSH(fork.arena, fork.guards, fork.n_guards) = changes->guards[i];
    return fork;
}

const void *changes_find(const struct changes *changes, enum record_kind kind, const char *key)
{
    const struct change *change = change_find(changes, kind, key);

    return change ? change->record : NULL;
}

/* One record holds all the lines that a commit adds to a journal. Its key begins with the job's id,
 * because a deletion brings only the key. */
static struct event_batch *batch_of(struct changes *changes, const struct journal *journal,
                                    const char *job_id)
{
    for (size_t i = 0; i < changes->n_items; i++) {
        struct event_batch *batch = (struct event_batch *)changes->items[i].record;

        if (changes->items[i].kind == RECORD_EVENTS && batch && string_equal(batch->job_id, job_id))
            return batch;
    }
    for (size_t i = 0; i < journal_excess(journal); i++)
        changes_put(changes, RECORD_EVENTS, journal->entries[i].key, NULL);

    struct event_batch *batch = arena_alloc(changes->arena, 1, sizeof *batch);
    *batch = (struct event_batch){.job_id = job_id, .lines = ""};
    changes_put(changes, RECORD_EVENTS,
                arena_printf(changes->arena, "%s.%s", job_id ? job_id : TOP_KEY,
                             random_key(changes->random, changes->arena)),
                batch);
    return batch;
}

__attribute__((format(printf, 4, 0))) static void
batch_append(struct changes *changes, struct event_batch *batch, const char *subject,
             const char *format, va_list arguments)
{
    struct arena *arena = changes->arena;
    const char *line =
        arena_printf(arena, "%s: %s", subject, arena_vprintf(arena, format, arguments));

    batch->lines =
        arena_printf(arena, "%s%s %s\n", batch->lines, instant_format(arena, changes->now_ms),
                     printable(arena, bytes_of(line), SIZE_MAX));
}

void changes_event(struct changes *changes, const struct job *job, const char *format, ...)
{
    const struct job *root = job_root(job);
    const char *subject = job->run ? arena_printf(changes->arena, "%s: run %s", job->intent->name,
                                                  job->run->record->name)
                                   : job->intent->name;
    va_list arguments;

    va_start(arguments, format);
    batch_append(changes, batch_of(changes, &root->events, root->intent->id), subject, format,
                 arguments);
    va_end(arguments);
}

void changes_loose_event(struct changes *changes, const struct model *model, const char *subject,
                         const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    batch_append(changes, batch_of(changes, &model->loose_events, NULL), subject, format,
                 arguments);
    va_end(arguments);
}
