/* store/etcd/commits.c: the queue of transactions.
 *
 * The outcome of each comes through the watch; etcd's answer matters only if it is a failure. After
 * one, the session's barrier settles whether the transaction took effect, and if not it is sent
 * again under a new number. */
#include <errno.h>
#include <stdlib.h>
#include <utlist.h>

#include "store/etcd/etcd.h"

struct commit {
    struct store_transaction transaction;
    store_done_fn *done; /* NULL for upkeep. */
    void *context;
    uint64_t deadline_ms;
    struct error err; /* Its code is set once it is known to have changed nothing. */

    /* Of the latest attempt. */
    struct stamp stamp;
    struct requests requests; /* Empty unless it is under way. */
    bool may_apply;
    uint64_t n_loads;
    int64_t compact_to;

    struct commit *prev, *next;
};

static void no_space_set(struct error *err)
{
    error_set(err, ENOSPC,
              "etcd has used up its quota; run etcdctl compact and etcdctl defrag, or raise "
              "--quota-backend-bytes, and then run etcdctl alarm disarm");
}

/* Its writer's key, if that tells the outcome of `commit`. */
static const struct writer *verdict_of(const struct etcd *etcd, const struct commit *commit)
{
    const struct writer *writer = mirror_writer(&etcd->mirror, commit->stamp.lease);

    return writer && writer->sequence == commit->stamp.sequence ? writer : NULL;
}

const struct store_transaction *commits_applied(const struct etcd *etcd)
{
    const struct commit *commit = etcd->commits.queue;
    const struct writer *verdict = commit && commit->done ? verdict_of(etcd, commit) : NULL;

    return verdict && verdict->outcome == OUTCOME_APPLIED &&
                   verdict->revision == etcd->mirror.revision
               ? &commit->transaction
               : NULL;
}

void commits_stop(struct etcd *etcd)
{
    call_cancel(&etcd->commits.call);
    if (etcd->commits.queue)
        requests_release(&etcd->commits.queue->requests);
}

static void commit_refuse(struct etcd *etcd, struct commit *commit)
{
    commit->may_apply = false;
    commits_advance(etcd);
}

static void on_read_back(void *context, const struct answer *answer)
{
    struct etcd *etcd = context;
    struct commit *commit = etcd->commits.queue;
    SCOPED_ARENA arena = {0};
    struct kv kv;

    if (answer->failure) {
        link_fail(etcd, answer->failure, answer->cause);
    } else if (!wire_get_read(&arena, etcd->config->prefix, answer->json, &kv)) {
        session_join(etcd);
    } else if (strtoull(kv.value, NULL, 16) == commit->stamp.sequence) {
        reader_expect(etcd);
    } else {
        no_space_set(&commit->err);
        commit_refuse(etcd, commit);
    }
}

static void read_back(struct etcd *etcd, const struct commit *commit)
{
    SCOPED_ARENA arena = {0};
    SCOPED_TEXT body = {0};

    wire_get(&body, etcd->config->prefix, writer_key(&arena, commit->stamp.lease), 0);
    link_call(etcd, &etcd->commits.call, "kv/range", &body, on_read_back);
}

static void request_send(struct etcd *etcd, struct commit *commit);

static void on_answer(void *context, const struct answer *answer)
{
    struct etcd *etcd = context;
    struct commit *commit = etcd->commits.queue;

    switch (answer->failure) {
    case FAILURE_NONE:
        if (commit->requests.n_sent < commit->requests.n_bodies)
            request_send(etcd, commit);
        else
            reader_expect(etcd);
        break;
    case FAILURE_NO_SPACE:
        read_back(etcd, commit);
        break;
    case FAILURE_TOO_LARGE:
        error_set(&commit->err, EFBIG,
                  "%s: %s; jobfs needs at least the default --max-request-bytes and "
                  "--max-txn-ops",
                  etcd->link.current->url, answer->cause);
        commit_refuse(etcd, commit);
        break;
    case FAILURE_NO_LEASE:
        session_join(etcd);
        break;
    case FAILURE_UNHEARD:
        commit->may_apply = false;
        link_fail(etcd, answer->failure, answer->cause);
        break;
    case FAILURE_SILENCE:
    case FAILURE_COMPACTED:
    case FAILURE_OTHER:
        link_fail(etcd, answer->failure, answer->cause);
        break;
    }
}

static void request_send(struct etcd *etcd, struct commit *commit)
{
    struct requests *requests = &commit->requests;
    struct text *body = &requests->bodies[requests->n_sent++];

    commit->may_apply = requests->n_sent == requests->n_bodies;
    link_call(etcd, &etcd->commits.call, "kv/txn", body, on_answer);
}

static void attempt_start(struct etcd *etcd, struct commit *commit)
{
    commit->stamp = session_stamp(etcd);
    commit->n_loads = etcd->reader.n_loads;
    commit->requests = commit->done ? requests_of_commit(commit->stamp, commit->transaction)
                                    : upkeep_requests(etcd, commit->stamp, &commit->compact_to);
    request_send(etcd, commit);
}

static void doubt_set(const struct etcd *etcd, struct error *err)
{
    struct error fault;

    link_describe(etcd, &fault);
    error_set(err, ETIMEDOUT, "the change may or may not have been made: %s",
              etcd->link.is_broken ? etcd->link.fault.message : fault.message);
}

/* For a commit that was sent and has no verdict. Once the barrier is past, it never will. */
static void doubt_review(const struct etcd *etcd, struct commit *commit, bool is_late)
{
    const struct writer *writer = mirror_writer(&etcd->mirror, commit->stamp.lease);
    bool is_shut_out = etcd->session.state == SESSION_READY && commit->requests.n_bodies == 0;

    /* A load may pass over a verdict, but not if the key has yet to get that far. */
    if (writer && writer->sequence < commit->stamp.sequence)
        commit->n_loads = etcd->reader.n_loads;
    if (is_shut_out && commit->n_loads == etcd->reader.n_loads)
        commit->may_apply = false;
    else if (is_shut_out || is_late || etcd->link.is_broken)
        doubt_set(etcd, &commit->err);
}

/* Returns whether the first commit has its answer, and then leaves that in its `err`. */
static bool commit_is_settled(const struct etcd *etcd, struct commit *commit)
{
    const struct writer *verdict = etcd->link.is_broken ? NULL : verdict_of(etcd, commit);
    bool is_late = uv_now(etcd->loop) >= commit->deadline_ms;

    if (commit->err.code)
        return true;
    if (verdict) {
        if (verdict->outcome != OUTCOME_APPLIED)
            error_set(&commit->err, EAGAIN, "a record was changed meanwhile");
        return true;
    }
    if (commit->may_apply)
        doubt_review(etcd, commit, is_late);
    if (commit->may_apply)
        return commit->err.code != 0;
    if (etcd->link.fault.code)
        commit->err = etcd->link.fault;
    else if (etcd->session.state == SESSION_FULL)
        no_space_set(&commit->err);
    else if (is_late)
        link_describe(etcd, &commit->err);
    return commit->err.code != 0;
}

static struct commit *commit_new(const struct etcd *etcd)
{
    struct commit *commit = heap_alloc(1, sizeof *commit);

    uv_update_time(etcd->loop);
    commit->deadline_ms = uv_now(etcd->loop) + STORE_ANSWER_MS;
    return commit;
}

static void commit_finish(struct etcd *etcd, struct commit *commit)
{
    struct commits *commits = &etcd->commits;
    bool is_written = commit->err.code == 0 || commit->err.code == EAGAIN;

    DL_DELETE(commits->queue, commit);
    call_abandon(&commits->call);
    requests_release(&commit->requests);
    if (is_written && etcd->session.state == SESSION_READY)
        reader_expect_nothing(etcd);
    if (commit->transaction.asks_for_turn)
        turn_note_outcome(etcd, commit->err.code == EAGAIN);
    if (is_written && commit->compact_to > 0)
        upkeep_compact(etcd, commit->compact_to);
    /* It goes first, or a queue that never empties would put it off for good. */
    if (is_written && upkeep_is_due(etcd)) {
        struct commit *upkeep = commit_new(etcd);

        if (commits->queue)
            upkeep->deadline_ms = commits->queue->deadline_ms;
        DL_PREPEND(commits->queue, upkeep);
    }
    if (commit->done)
        commit->done(commit->context, commit->err.code ? &commit->err : NULL);
    free(commit);
}

static void on_timer(uv_timer_t *timer)
{
    commits_advance(timer->data);
}

void commits_advance(struct etcd *etcd)
{
    struct commits *commits = &etcd->commits;

    while (!etcd->is_closed && commits->queue && commit_is_settled(etcd, commits->queue))
        commit_finish(etcd, commits->queue);

    struct commit *commit = commits->queue;
    if (!commit) {
        uv_timer_stop(&commits->timer);
        return;
    }

    /* Waiting for others must not cost it its answer. */
    uint64_t left_ms = commit->deadline_ms - uv_now(etcd->loop);
    uint64_t wait_ms = left_ms > STORE_ANSWER_MS / 2 ? turn_wait_ms(etcd) : 0;
    uv_timer_start(&commits->timer, on_timer, wait_ms ? wait_ms : left_ms, 0);
    if (!wait_ms && etcd->session.state == SESSION_READY && commit->requests.n_bodies == 0)
        attempt_start(etcd, commit);
}

void commits_add(struct store *store, struct store_transaction transaction, store_done_fn *done,
                 void *context)
{
    struct etcd *etcd = (struct etcd *)store;
    struct commit *commit = commit_new(etcd);

    commit->transaction = transaction;
    commit->done = done;
    commit->context = context;
    if (etcd->config->only_reads)
        error_set(&commit->err, EROFS, "the store is open only for reading");
    else
        requests_check(etcd->config->prefix, transaction, &commit->err);
    if (!etcd->commits.queue)
        uv_timer_start(&etcd->commits.timer, on_timer, 0, 0);
    DL_APPEND(etcd->commits.queue, commit);
}

void commits_release(struct etcd *etcd)
{
    struct commit *commit = NULL;
    struct commit *next = NULL;

    commits_stop(etcd);
    DL_FOREACH_SAFE (etcd->commits.queue, commit, next)
        free(commit);
    etcd->commits.queue = NULL;
}
