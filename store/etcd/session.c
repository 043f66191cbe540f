/* store/etcd/session.c: the lease, and the barrier.
 *
 * On each new endpoint the store raises its writer's key. Once the watch brings that back, the
 * lease is good, the feed has caught up, and whatever was sent before has been fed or never will.
 */
#include "store/etcd/etcd.h"

#define HEARTBEAT_MS 1500

static void join_send(struct etcd *etcd);

struct stamp session_stamp(struct etcd *etcd)
{
    return (struct stamp){etcd->config->prefix, etcd->session.lease, ++etcd->session.sequence,
                          turn_is_claimed(etcd)};
}

void session_stop(struct etcd *etcd)
{
    struct session *session = &etcd->session;

    call_cancel(&session->join);
    call_cancel(&session->renewal);
    uv_timer_stop(&session->heartbeat);
    session->state = SESSION_DOWN;
    session->barrier = 0;
    session->is_refused = false;
}

/* An etcd that is full gives neither a lease nor a barrier, but its records can still be read. */
static void join_fail(struct etcd *etcd, const struct answer *answer)
{
    struct session *session = &etcd->session;

    if (answer->failure == FAILURE_NO_LEASE) {
        session->lease = 0;
        join_send(etcd);
    } else if (answer->failure != FAILURE_NO_SPACE) {
        link_fail(etcd, answer->failure, answer->cause);
    } else if (session->state != SESSION_FULL) {
        session->is_refused = true;
        reader_reload(etcd);
    }
}

static void on_barrier(void *context, const struct answer *answer)
{
    struct etcd *etcd = context;

    if (answer->failure)
        join_fail(etcd, answer);
    else
        reader_expect(etcd);
}

static void on_grant(void *context, const struct answer *answer)
{
    struct etcd *etcd = context;

    etcd->session.lease = wire_number(answer->json, "ID");
    if (answer->failure)
        join_fail(etcd, answer);
    else if (etcd->session.lease == 0)
        link_fail(etcd, FAILURE_OTHER, "it grants no lease");
    else
        join_send(etcd);
}

static void join_send(struct etcd *etcd)
{
    struct session *session = &etcd->session;
    SCOPED_TEXT body = {0};

    if (session->lease == 0) {
        session->barrier = 0;
        wire_grant(&body, STORE_LEASE_MS / 1000);
        link_call(etcd, &session->join, "lease/grant", &body, on_grant);
        return;
    }

    struct stamp stamp = session_stamp(etcd);
    session->barrier = stamp.sequence;
    request_of_barrier(&body, stamp, etcd->mirror.identity[0] != '\0');
    link_call(etcd, &session->join, "kv/txn", &body, on_barrier);
}

void session_join(struct etcd *etcd)
{
    struct session *session = &etcd->session;

    if (session->is_refused) {
        session->state = SESSION_FULL;
        link_note_working(etcd);
        return;
    }
    commits_stop(etcd);
    session->state = SESSION_JOINING;
    join_send(etcd);
}

void session_note_feed(struct etcd *etcd)
{
    struct session *session = &etcd->session;

    if (etcd->is_closed)
        return;

    const struct writer *writer = mirror_writer(&etcd->mirror, session->lease);
    if (session->state == SESSION_READY && !writer) {
        session_join(etcd);
    } else if (session->barrier && writer && writer->sequence == session->barrier) {
        call_abandon(&session->join);
        reader_expect_nothing(etcd);
        session->state = SESSION_READY;
        session->barrier = 0;
        session->is_refused = false;
        link_note_working(etcd);
    }
}

static void on_renewal(void *context, const struct answer *answer)
{
    struct etcd *etcd = context;
    struct session *session = &etcd->session;

    if (answer->failure) {
        link_fail(etcd, answer->failure, answer->cause);
        return;
    }
    if (session->state == SESSION_FULL && !session->join)
        join_send(etcd);
    if (session->state != SESSION_READY)
        return;
    link_note_steady(etcd);
    /* An expired lease has no TTL. But renewals bypass the log, so the barrier has the last word.
     */
    if (wire_number(answer->json, "TTL") <= 0)
        session_join(etcd);
}

/* The only traffic of an idle store, and so also what finds out a member that hangs. */
static void on_heartbeat(uv_timer_t *timer)
{
    struct etcd *etcd = timer->data;
    struct session *session = &etcd->session;
    SCOPED_TEXT body = {0};

    if (session->lease && !session->renewal) {
        wire_keep_alive(&body, session->lease);
        link_call(etcd, &session->renewal, "lease/keepalive", &body, on_renewal);
    } else if (!session->lease && session->state == SESSION_FULL && !session->join) {
        join_send(etcd);
    }
}

void session_resume(struct etcd *etcd)
{
    if (!etcd->config->only_reads)
        uv_timer_start(&etcd->session.heartbeat, on_heartbeat, 0, HEARTBEAT_MS);
}
