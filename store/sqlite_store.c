/* store/sqlite_store.c: the SQLite back end. A writer thread takes whatever has queued up during
 * its last sync as the next group, so the loop never waits for the disk. */
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "sched/base/arena.h"
#include "store/backend.h"
#include "store/sqlite_database.h"

struct sqlite_store {
    struct store store;
    struct database *database; /* The writer's, while it runs. */
    pthread_t writer;

    store_feed_fn *feed;
    void *feed_context;
    uv_async_t answers; /* Keeps the loop alive only while a commit is outstanding. */
    size_t n_outstanding;

    pthread_mutex_t lock; /* Over the fields below. */
    pthread_cond_t has_work;
    struct commit *queued;
    struct commit *finished;
    bool is_closing;
};

/* Sleeps until there is a group. NULL once the store closes. */
static struct commit *group_take(struct sqlite_store *store)
{
    pthread_mutex_lock(&store->lock);
    while (!store->queued && !store->is_closing)
        pthread_cond_wait(&store->has_work, &store->lock);

    struct commit *group = store->queued;
    store->queued = NULL;
    pthread_mutex_unlock(&store->lock);
    return group;
}

static void *writer_run(void *context)
{
    struct sqlite_store *store = context;

    for (struct commit *group = group_take(store); group; group = group_take(store)) {
        database_commit(store->database, group);
        pthread_mutex_lock(&store->lock);
        DL_CONCAT(store->finished, group);
        pthread_mutex_unlock(&store->lock);
        uv_async_send(&store->answers);
        database_tidy(store->database);
    }
    return NULL;
}

/* The thread inherits a full mask: signals belong to the loop, and SIGXFSZ becomes an error. */
static int writer_start(struct sqlite_store *store)
{
    sigset_t all;
    sigset_t previous;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int code = pthread_create(&store->writer, NULL, writer_run, store);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (code == 0)
        pthread_setname_np(store->writer, "jobfs-store");
    return -code;
}

static void writer_stop(struct sqlite_store *store)
{
    pthread_mutex_lock(&store->lock);
    store->is_closing = true;
    pthread_mutex_unlock(&store->lock);
    pthread_cond_signal(&store->has_work);
    pthread_join(store->writer, NULL);
}

static void commit_feed(struct sqlite_store *store, const struct commit *commit)
{
    size_t n_records = commit->transaction.n_records;
    struct store_record *records = heap_alloc(n_records, sizeof *records);

    for (size_t i = 0; i < n_records; i++) {
        records[i] = commit->transaction.records[i];
        records[i].revision = commit->revision;
    }
    store->feed(store->feed_context, commit->revision, records, n_records);
    free(records);
}

static void answers_deliver(uv_async_t *answers)
{
    struct sqlite_store *store = answers->data;
    struct commit *commit = NULL;
    struct commit *next = NULL;

    pthread_mutex_lock(&store->lock);
    struct commit *finished = store->finished;
    store->finished = NULL;
    pthread_mutex_unlock(&store->lock);

    DL_FOREACH_SAFE (finished, commit, next) {
        if (commit->revision > 0)
            commit_feed(store, commit);
        if (--store->n_outstanding == 0)
            uv_unref((uv_handle_t *)answers);
        commit->done(commit->context, commit->revision > 0 ? NULL : &commit->err);
        free(commit);
    }
}

static void sqlite_store_commit(struct store *base, struct store_transaction transaction,
                                store_done_fn *done, void *context)
{
    struct sqlite_store *store = (struct sqlite_store *)base;
    struct commit *commit = heap_alloc(1, sizeof *commit);

    *commit = (struct commit){.transaction = transaction, .done = done, .context = context};
    store->n_outstanding++;
    uv_ref((uv_handle_t *)&store->answers);

    pthread_mutex_lock(&store->lock);
    DL_APPEND(store->queued, commit);
    pthread_mutex_unlock(&store->lock);
    pthread_cond_signal(&store->has_work);
}

static void answers_closed(uv_handle_t *answers)
{
    free(answers->data);
}

static void sqlite_store_close(struct store *base)
{
    struct sqlite_store *store = (struct sqlite_store *)base;

    assert(store->n_outstanding == 0);
    writer_stop(store);
    database_close(store->database);
    uv_close((uv_handle_t *)&store->answers, answers_closed);
}

static int sqlite_store_start(struct sqlite_store *store, uv_loop_t *loop, struct error *err)
{
    int rc = writer_start(store);

    if (rc == 0) {
        rc = uv_async_init(loop, &store->answers, answers_deliver);
        if (rc < 0)
            writer_stop(store);
    }
    if (rc < 0) {
        database_close(store->database);
        return error_set(err, -rc, "cannot start the store's thread: %s", strerror(-rc));
    }
    store->answers.data = store;
    uv_unref((uv_handle_t *)&store->answers);
    return 0;
}

int store_open_sqlite(uv_loop_t *loop, const char *path, store_feed_fn *feed, void *context,
                      struct store **store, struct error *err)
{
    static const struct store_backend backend = {sqlite_store_commit, sqlite_store_close};
    struct sqlite_store *opened = heap_alloc(1, sizeof *opened);

    *opened = (struct sqlite_store){
        .store = {&backend},
        .feed = feed,
        .feed_context = context,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_work = PTHREAD_COND_INITIALIZER,
    };

    int rc = database_open(path, feed, context, &opened->database, err);
    if (rc == 0)
        rc = sqlite_store_start(opened, loop, err);
    if (rc < 0) {
        free(opened);
        return rc;
    }
    *store = &opened->store;
    return 0;
}
