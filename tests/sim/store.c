/* A store in memory, with guards, delays and refusals. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "sched/core/record.h"
#include "tests/sim/world.h"

struct row {
    char name[2 + ID_BYTES + NAME_MAX_BYTES]; /* The kind in one letter, then the key. */
    void *record;
    int64_t revision;
    UT_hash_handle hh;
};

static struct row *row_find(struct world *world, enum record_kind kind, const char *key,
                            bool may_add)
{
    struct row wanted = {.name = {(char)('a' + kind)}};
    struct row *row = NULL;

    strncat(wanted.name, key, sizeof wanted.name - 2);
    HASH_FIND_STR(world->rows, wanted.name, row);
    if (!row && may_add) {
        row = heap_alloc(1, sizeof *row);
        *row = wanted;
        HASH_ADD_STR(world->rows, name, row);
    }
    return row;
}

static void row_delete(struct world *world, struct row *row)
{
    assert((world->rows == row) == !row->hh.prev);
    HASH_DEL(world->rows, row);
    free(row->record);
    free(row);
}

struct commit *store_send(struct world *world, const struct changes *changes)
{
    struct commit *commit = heap_alloc(1, sizeof *commit);
    struct arena *arena = &commit->arena;

    if (changes->n_items + changes->n_guards > 128 &&
        world->options.max_changes <= PLAN_CHANGES_DEFAULT)
        world_fail(world, "a transaction has %zu operations", changes->n_items + changes->n_guards);
    note_runs_sent(world, changes);
    commit->n_changes = changes->n_items;
    commit->changes = arena_copy(arena, changes->items, changes->n_items, sizeof *changes->items);
    for (struct change *c = commit->changes; c < commit->changes + commit->n_changes; c++) {
        c->key = arena_strdup(arena, c->key);
        c->record = c->record ? record_clone(c->kind, c->record) : NULL;
    }
    commit->n_guards = changes->n_guards;
    commit->guards = arena_copy(arena, changes->guards, changes->n_guards, sizeof *changes->guards);
    for (size_t i = 0; i < commit->n_guards; i++)
        commit->guards[i].key = arena_strdup(arena, commit->guards[i].key);
    commit->lands_at_ms = world->now_ms;
    if (world->has_flaky_store)
        commit->lands_at_ms +=
            (int64_t)random_below(&world->random, random_below(&world->random, 10) ? 5 : 1500);
    DL_APPEND(world->commits, commit);
    return commit;
}

static bool guards_hold(struct world *world, const struct commit *commit)
{
    for (const struct guard *g = commit->guards; g < commit->guards + commit->n_guards; g++) {
        const struct row *row = row_find(world, g->kind, g->key, false);

        if ((row ? row->revision : 0) != g->revision)
            return false;
    }
    return true;
}

static void events_trace(struct world *world, const struct event_batch *batch)
{
    for (const char *line = batch->lines; *line; line = strchr(line, '\n') + 1) {
        const char *text = strchr(line, ' ') + 1;

        world_trace(world, "    %.*s", (int)strcspn(text, "\n"), text);
    }
}

static void changes_apply(struct world *world, struct committed_change *changes, size_t n_changes,
                          bool is_news)
{
    struct error err = {0};

    committed_changes_sort(changes, n_changes);
    for (size_t i = 0; i < n_changes; i++) {
        const struct change *change = &changes[i].change;

        if (is_news && change->kind == RECORD_EVENTS && change->record)
            events_trace(world, change->record);
        if (is_news)
            check_change(world, change);
        if (model_apply(world->model, &changes[i], &err) < 0)
            world_fail(world, "the model refuses a record: %s", err.message);
    }
    world->model->revision = world->revision;
}

static void commit_apply(struct world *world, struct commit *commit)
{
    struct committed_change *changes =
        arena_alloc(&commit->arena, commit->n_changes, sizeof *changes);

    world->revision++;
    for (size_t i = 0; i < commit->n_changes; i++)
        changes[i] = (struct committed_change){commit->changes[i], world->revision};
    changes_apply(world, changes, commit->n_changes, true);
    for (struct change *c = commit->changes; c < commit->changes + commit->n_changes; c++) {
        struct row *row = row_find(world, c->kind, c->key, true);

        free(row->record);
        row->record = (void *)c->record;
        row->revision = world->revision;
        if (!c->record)
            row_delete(world, row);
        c->record = NULL;
    }
    laggard_follow(world);
}

void store_land_next(struct world *world, bool may_succeed)
{
    struct commit *commit = world->commits;
    bool succeeds = (may_succeed || commit->must_land) && guards_hold(world, commit);
    const struct job *planned =
        commit->planned_job_id ? model_job_by_id(world->model, commit->planned_job_id) : NULL;

    DL_DELETE(world->commits, commit);
    if (succeeds)
        commit_apply(world, commit);
    else if (planned)
        agenda_mark(world->model->agenda, planned);
    if (commit->process) {
        commit->process->is_reporting = false;
        commit->process->has_news |= !succeeds;
    }
    for (size_t i = 0; i < commit->n_changes; i++)
        free((void *)commit->changes[i].record);
    arena_release(&commit->arena);
    free(commit);
}

struct committed_change *store_rows(const struct world *world, struct arena *arena, size_t *n_rows)
{
    struct committed_change *rows = NULL;

    *n_rows = 0;
    for (const struct row *row = world->rows; row; row = row->hh.next)
        *ARENA_PUSH(arena, rows, *n_rows) = (struct committed_change){
            {(enum record_kind)(row->name[0] - 'a'), row->name + 1, row->record}, row->revision};
    return rows;
}

bool store_has(struct world *world, enum record_kind kind, const char *key)
{
    return row_find(world, kind, key, false) != NULL;
}

/* Through JSON, so that a field which is not stored changes what happens next. */
void store_load(struct world *world)
{
    SCOPED_ARENA arena = {0};
    size_t n_changes = 0;
    struct committed_change *changes = store_rows(world, &arena, &n_changes);

    for (size_t i = 0; i < n_changes; i++) {
        enum record_kind kind = changes[i].change.kind;
        struct error err = {0};
        void *record = (void *)changes[i].change.record;
        bool is_mere_text = kind == RECORD_EVENTS || kind == RECORD_TEXT || kind == RECORD_SPEC;

        if (!is_mere_text &&
            record_decode(&arena, kind, record_encode(&arena, kind, record), &record, &err) < 0)
            world_fail(world, "a record does not read back: %s", err.message);
        if (!record_equal(kind, record, changes[i].change.record))
            world_fail(world, "a record of kind %s reads back changed", record_kind_name(kind));
        changes[i].change.record = record;
    }
    changes_apply(world, changes, n_changes, false);
}

size_t store_count(const struct world *world, enum record_kind kind)
{
    size_t count = 0;

    for (const struct row *row = world->rows; row; row = row->hh.next)
        count += row->name[0] == (char)('a' + kind);
    return count;
}

void store_release(struct world *world)
{
    struct row *row, *next;

    while (world->commits) {
        world->commits->must_land = false;
        store_land_next(world, false);
    }
    HASH_ITER (hh, world->rows, row, next)
        row_delete(world, row);
}
