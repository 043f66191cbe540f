#include "sched/backup/refill.h"

#include <errno.h>
#include <string.h>

#include "sched/core/record.h"
#include "sched/engine/state_dir.h"
#include "sched/node/common/descriptor.h"

/* So that no commit is too large for etcd, or holds it up for long. */
#define COMMIT_BYTES ((size_t)256 * 1024)

struct refill {
    struct arena *arena;
    const char *name;
    bool is_shared;
    uv_loop_t *loop;
    struct store *store;

    struct store_record *found; /* As deletions: what the store held when it was opened, */
    size_t n_found;
    struct restore_record found_restore; /* but for this, which is zero if there was none. */
    bool was_joined; /* A daemon has made a cluster of it. */

    const char *sent_body; /* Of its own restore_record, which the time makes unlike any other. */
    int64_t revision; /* Of that record, and before of the one that was found; for guards. */
    bool is_answered;
    struct error answer; /* Its code is 0 for a success. */
};

static bool record_is(const struct store_record *record, enum record_kind kind)
{
    return strcmp(record->kind, record_kind_name(kind)) == 0;
}

static void found_note(struct refill *refill, const struct store_record *record)
{
    void *restore = NULL;
    struct error err;

    refill->was_joined |= record_is(record, RECORD_CLUSTER);
    if (record_is(record, RECORD_RESTORE) &&
        record_decode(refill->arena, RECORD_RESTORE, record->body, &restore, &err) == 0)
        refill->found_restore = *(struct restore_record *)restore;
    else
        *ARENA_PUSH(refill->arena, refill->found, refill->n_found) =
            (struct store_record){.kind = arena_strdup(refill->arena, record->kind),
                                  .key = arena_strdup(refill->arena, record->key)};
}

static const char *refill_feed(void *context, int64_t revision, const struct store_record *records,
                               size_t n_records)
{
    struct refill *refill = context;

    (void)revision;
    if (!refill->store) { /* A second load replaces the first. */
        refill->found = NULL;
        refill->n_found = 0;
        refill->found_restore = (struct restore_record){0};
        refill->revision = 0;
    }
    for (size_t i = 0; i < n_records; i++) {
        if (record_is(&records[i], RECORD_RESTORE) &&
            (!refill->store || string_equal(records[i].body, refill->sent_body)))
            refill->revision = records[i].revision;
        if (!refill->store)
            found_note(refill, &records[i]);
    }
    return NULL;
}

static int refill_open(struct refill *refill, const struct engine_config *config, int *lock_fd,
                       struct error *err)
{
    const struct store_owner owner = {refill_feed, NULL, refill}; /* A commit tells of a fault. */
    const char *absolute = NULL;
    struct store *store = NULL;
    int rc = refill->is_shared
                 ? 0
                 : state_dir_open(refill->arena, config->state_dir, &absolute, lock_fd, err);

    if (rc < 0)
        return rc;
    rc = refill->is_shared
             ? store_open_etcd(refill->loop, &config->etcd, &owner, &store, err)
             : store_open_sqlite(refill->loop, refill->name, refill_feed, refill, &store, err);
    if (rc < 0)
        return rc;
    refill->store = store;
    return 0;
}

static int emptiness_check(const struct refill *refill, int64_t taken_at_ms, struct error *err)
{
    const struct restore_record *found = &refill->found_restore;

    if (found->is_unfinished ? !refill->was_joined : refill->n_found == 0 && !refill->revision)
        return 0;
    return error_set(err, EEXIST, "%s is not empty%s, and was left as it is; %s", refill->name,
                     found->taken_at_ms == taken_at_ms ? " (this backup was restored into it)" : "",
                     refill->is_shared
                         ? "give another --etcd-prefix, or stop its daemons and delete its keys "
                           "with `etcdctl del --prefix`"
                         : "give another --state-dir, or move " DATABASE_NAME "* away");
}

/* ---- Commits ---- */

static void commit_done(void *context, const struct error *err)
{
    struct refill *refill = context;

    refill->is_answered = true;
    refill->answer = err ? *err : (struct error){0};
}

/* A daemon that joins an empty store first makes a cluster of it, and then the store is its. */
static int refill_commit(struct refill *refill, const struct store_record *records,
                         size_t n_records, struct error *err)
{
    const struct store_guard guards[] = {
        {record_kind_name(RECORD_RESTORE), TOP_KEY, refill->revision},
        {record_kind_name(RECORD_CLUSTER), TOP_KEY, 0},
    };

    refill->is_answered = false;
    store_commit(refill->store,
                 (struct store_transaction){guards, COUNT_OF(guards), records, n_records, false},
                 commit_done, refill);
    while (!refill->is_answered)
        uv_run(refill->loop, UV_RUN_ONCE);
    if (refill->answer.code == EAGAIN)
        return error_set(err, EBUSY, "a daemon or another restore has taken %s meanwhile",
                         refill->name);
    if (refill->answer.code)
        return error_set(err, refill->answer.code,
                         "%s; the restore has not finished, and can be run again",
                         refill->answer.message);
    return 0;
}

static int restore_record_put(struct refill *refill, const struct restore_record *restore,
                              struct error *err)
{
    const struct store_record record = {
        .kind = record_kind_name(RECORD_RESTORE),
        .key = TOP_KEY,
        .body = record_encode(refill->arena, RECORD_RESTORE, restore),
    };

    refill->sent_body = record.body;
    return refill_commit(refill, &record, 1, err);
}

/* How many of the records go into the next commit; at least one. */
static size_t commit_length(const struct store_record *records, size_t n_records)
{
    size_t bytes = 0;

    for (size_t i = 0; i < n_records; i++) {
        bytes += strlen(records[i].key) + (records[i].body ? strlen(records[i].body) : 0);
        if (i == STORE_RECORDS_MAX || (i > 0 && bytes > COMMIT_BYTES))
            return i;
    }
    return n_records;
}

static int records_commit(struct refill *refill, const struct store_record *records,
                          size_t n_records, struct error *err)
{
    int rc = 0;

    for (size_t at = 0, length = 0; rc == 0 && at < n_records; at += length) {
        length = commit_length(records + at, n_records - at);
        rc = refill_commit(refill, records + at, length, err);
    }
    return rc;
}

int store_refill(const struct engine_config *config, const char *name,
                 struct restore_record restore, const struct store_record *records,
                 size_t n_records, struct error *err)
{
    SCOPED_ARENA arena = {0};
    SCOPED_FD lock_fd = -1;
    struct refill refill = {&arena, name, config->etcd.n_endpoints > 0, .loop = uv_default_loop()};
    int rc = refill_open(&refill, config, &lock_fd, err);

    rc = rc < 0 ? rc : emptiness_check(&refill, restore.taken_at_ms, err);
    restore.is_unfinished = true;
    rc = rc < 0 ? rc : restore_record_put(&refill, &restore, err);
    rc = rc < 0 ? rc : records_commit(&refill, refill.found, refill.n_found, err);
    rc = rc < 0 ? rc : records_commit(&refill, records, n_records, err);
    restore.is_unfinished = false;
    rc = rc < 0 ? rc : restore_record_put(&refill, &restore, err);
    if (refill.store)
        store_close(refill.store);
    uv_run(refill.loop, UV_RUN_DEFAULT);
    return rc;
}
