/* store/etcd/etcd.h: the state of an open store, and what its parts ask of each other.
 *
 *   link.c     finds an endpoint that works, and tells the owner when there is none
 *   reader.c   loads and watches through it, and feeds the owner
 *   session.c  keeps the lease, and makes sure that the feed has caught up
 *   commits.c  sends transactions, one at a time
 *   turn.c     holds them back for a writer that keeps losing
 *   upkeep.c   deletes what is left over, and compacts
 *
 * Whatever goes wrong with the endpoint, all of them drop what they were doing and start anew on
 * the next. The owner may close the store in any callback: `is_closed` is tested after each, and
 * the memory lasts until the loop's next turn. */
#pragma once

#include "store/backend.h"
#include "store/etcd/gateway.h"
#include "store/etcd/replica.h"
#include "store/etcd/requests.h"

struct endpoint {
    struct etcd *etcd;
    const char *url;
    struct call *probe;
    char cause[CAUSE_BYTES]; /* Of its latest failure since the store last worked. */
};

struct link {
    struct endpoint *endpoints;
    struct endpoint *current; /* NULL during a search. */
    size_t next; /* To be probed. */
    uv_timer_t search;
    uv_timer_t grace; /* Runs from a failure until the owner is told. */
    uint64_t patience_ms; /* For the answer to a small request. */
    char cluster[24];
    struct error fault; /* Its code is 0 while in touch. */
    bool is_broken; /* For good. */
};

struct reader {
    struct call *call;
    struct arena arena; /* For the keys of the load, or of the revision, that is coming in. */
    struct kv *kvs;
    size_t n_kvs;
    int64_t load_revision;
    bool needs_load;
    uint64_t n_loads; /* Each may have skipped revisions. */
    uv_timer_t overdue;
};

struct session {
    enum session_state {
        SESSION_DOWN,
        SESSION_JOINING, /* Until the watch brings the barrier. */
        SESSION_READY,
        SESSION_FULL, /* etcd takes no barrier, so a load has done the catching up. */
    } state;
    int64_t lease; /* Or 0. */
    uint64_t sequence; /* The last one used. */
    uint64_t barrier; /* The sequence number that is awaited, or 0. */
    bool is_refused; /* For want of space, since the endpoint was chosen. */
    struct call *join;
    struct call *renewal;
    uv_timer_t heartbeat;
};

struct commits {
    struct commit *queue; /* Only the first is ever sent. */
    struct call *call;
    uv_timer_t timer;
};

struct turn {
    uint64_t claimed_until_ms; /* By this store. */
    uint64_t granted_until_ms; /* To those that have claimed it */
    int64_t granted_revision; /* since this revision. */
    int64_t noted_revision;
};

struct etcd {
    struct store store;
    uv_loop_t *loop;
    const struct etcd_config *config;
    struct store_owner owner;
    struct gateway *gateway;
    struct replica *replica; /* Or NULL. */
    struct mirror mirror;
    struct link link;
    struct reader reader;
    struct session session;
    struct commits commits;
    struct turn turn;
    bool has_fed;
    bool is_closed;
    unsigned n_timers; /* Not yet closed. */
};

void link_start(struct etcd *etcd);
/* Calls the current endpoint, with `etcd` as the context. Takes `body`. */
void link_call(struct etcd *etcd, struct call **slot, const char *method, struct text *body,
               answer_fn *on_answer);
void link_fail(struct etcd *etcd, enum failure failure, const char *cause);
/* What etcd holds cannot be used. `err` is one of the mirror's. */
void link_break(struct etcd *etcd, const struct error *err);
void link_note_working(struct etcd *etcd); /* The feed has caught up. */
void link_note_steady(struct etcd *etcd); /* And a heartbeat has passed since. */
void link_describe(const struct etcd *etcd, struct error *fault);

/* Loads if need be, then watches and calls session_join(). */
void reader_start(struct etcd *etcd);
void reader_reload(struct etcd *etcd); /* The same, with a load in any case. */
void reader_stop(struct etcd *etcd);
/* etcd has taken a write. Until reader_expect_nothing(), a silent watch is a failure. */
void reader_expect(struct etcd *etcd);
void reader_expect_nothing(struct etcd *etcd);

void session_resume(struct etcd *etcd); /* On a new endpoint: renews the lease. */
void session_join(struct etcd *etcd);
void session_stop(struct etcd *etcd);
void session_note_feed(struct etcd *etcd);
struct stamp session_stamp(struct etcd *etcd); /* For a new transaction. */

void commits_add(struct store *store, struct store_transaction transaction, store_done_fn *done,
                 void *context);
void commits_advance(struct etcd *etcd); /* Answers and sends what it can. */
void commits_stop(struct etcd *etcd);
void commits_release(struct etcd *etcd);
/* The owner's transaction, if it is the one that the mirror's revision applied; or NULL. */
const struct store_transaction *commits_applied(const struct etcd *etcd);

void turn_note_feed(struct etcd *etcd);
void turn_note_outcome(struct etcd *etcd, bool has_lost); /* Of a commit that asks for one. */
bool turn_is_claimed(const struct etcd *etcd);
uint64_t turn_wait_ms(const struct etcd *etcd); /* How long commits are held back, at most. */

bool upkeep_is_due(const struct etcd *etcd);
/* `*compact_to` is for upkeep_compact(), once the requests have taken effect. */
struct requests upkeep_requests(const struct etcd *etcd, struct stamp stamp, int64_t *compact_to);
void upkeep_compact(struct etcd *etcd, int64_t revision);
