#include "fs/remote/peers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "sched/base/times.h"
#include "sched/node/common/host.h"

#define OPTIONAL_PATIENCE_MS 1000
#define DOUBTFUL_PATIENCE_MS 250 /* Also the time from which a failure counts as slow. */
#define DOUBT_LASTS_MS 10000
#define HELD_MAX 128 /* For one node. Well below the connections that it takes from one host. */
#define CONNECTIONS_KEPT 256

struct peer {
    char *key; /* Name and address: a node that has moved starts afresh. */
    struct error fault; /* Of the latest try; its code is 0 if that went well. */
    int64_t doubted_until_ms; /* After a failure that was slow to come. */
    bool is_late; /* An answer is taking longer than someone would wait. */
    unsigned n_prompt; /* Inquiries under way that should be answered at once, */
    unsigned n_held; /* and those that wait for growth. */
    UT_hash_handle hh;
};

struct inquiry {
    struct fetch fetch; /* First, so that its transfer leads here. */
    struct peers *peers;
    struct peer *peer;
    struct arena arena;
    struct log_query query;
    const char *address;
    bool is_held;
    uint64_t asked_at_ns;
    uv_timer_t patience;
    inquiry_fn *done; /* NULL once nobody waits. */
    void *context;
    struct inquiry *prev, *next;
};

struct peers {
    struct peers_config config;
    struct transfers *transfers; /* NULL until needed. */
    struct peer *table;
    struct inquiry *inquiries;
    uint64_t stamp;
};

/* ---- What is known of a node ---- */

static const char *address_of(const struct peers *peers, const char *name)
{
    const struct node *node = model_node(engine_model(peers->config.engine), name);

    return node ? node->facts->log_address : NULL;
}

int peers_check(const struct peers *peers, const char *node, struct error *err)
{
    if (!model_node(engine_model(peers->config.engine), node))
        return error_set(err, EHOSTUNREACH, "node %s has left the cluster", node);
    if (!address_of(peers, node))
        return error_set(err, EREMOTE,
                         "node %s has no listener for logs; read them on its own mount, or start "
                         "its daemon with --listen ADDR:PORT",
                         node);
    if (!peers->config.tls.cert)
        return error_set(err, ENOKEY,
                         "node %s demands a client certificate, and this mount has none; start it "
                         "with --tls-ca, --tls-cert and --tls-key",
                         node);
    return 0;
}

static const char *peer_key(struct arena *arena, const struct peers *peers, const char *node)
{
    const char *address = address_of(peers, node);

    return arena_printf(arena, "%s/%s", node, address ? address : "");
}

static struct peer *peer_find(const struct peers *peers, const char *key)
{
    struct peer *peer = NULL;

    HASH_FIND_STR(peers->table, key, peer);
    return peer;
}

static struct peer *peer_of(struct peers *peers, const char *node)
{
    SCOPED_ARENA arena = {0};
    const char *key = peer_key(&arena, peers, node);
    struct peer *peer = peer_find(peers, key);

    if (!peer) {
        peer = heap_alloc(1, sizeof *peer);
        peer->key = heap_strdup(key);
        HASH_ADD_STR(peers->table, key, peer);
    }
    return peer;
}

const char *peers_last_fault(const struct peers *peers, const char *node)
{
    SCOPED_ARENA arena = {0};
    const struct peer *peer = peer_find(peers, peer_key(&arena, peers, node));

    return peer && peer->fault.code ? peer->fault.message : NULL;
}

uint64_t peers_stamp(const struct peers *peers)
{
    return peers->stamp;
}

static bool peer_is_doubted(const struct peer *peer)
{
    return host_monotonic_ms() < peer->doubted_until_ms;
}

static void peer_judge(const struct inquiry *inquiry, const struct error *fault)
{
    struct peer *peer = inquiry->peer;
    bool was_slow = uv_hrtime() - inquiry->asked_at_ns > DOUBTFUL_PATIENCE_MS * NS_PER_MS;

    /* The time that a held one took says nothing, and it may have broken long ago. */
    if (inquiry->is_held && fault->code)
        return;
    inquiry->peers->stamp += strcmp(peer->fault.message, fault->message) != 0;
    peer->fault = *fault;
    peer->is_late = false;
    peer->doubted_until_ms = fault->code && was_slow ? host_monotonic_ms() + DOUBT_LASTS_MS : 0;
}

/* ---- Inquiries ---- */

static void on_closed(uv_handle_t *handle)
{
    struct inquiry *inquiry = handle->data;

    arena_release(&inquiry->arena);
    free(inquiry);
}

static void inquiry_free(struct inquiry *inquiry)
{
    DL_DELETE(inquiry->peers->inquiries, inquiry);
    fetch_release(&inquiry->fetch);
    uv_close((uv_handle_t *)&inquiry->patience, on_closed);
}

void inquiry_abandon(struct inquiry *inquiry)
{
    inquiry->done = NULL;
}

static void inquiry_tell(struct inquiry *inquiry, const struct log_reply *reply,
                         const struct error *err)
{
    inquiry_fn *done = inquiry->done;

    inquiry->done = NULL;
    if (done)
        done(inquiry->context, reply, reply ? NULL : err);
}

static void on_fetched(struct transfer *transfer, CURLcode result)
{
    struct inquiry *inquiry = (struct inquiry *)transfer;
    const struct peers_config *config = &inquiry->peers->config;
    struct log_reply reply;
    struct error err = {0};
    int rc = fetch_conclude(&inquiry->fetch, result, inquiry->query.node, inquiry->address, &reply,
                            &err);

    --*(inquiry->is_held ? &inquiry->peer->n_held : &inquiry->peer->n_prompt);
    peer_judge(inquiry, &err);
    config->learn(config->context, &inquiry->query, inquiry->asked_at_ns, rc < 0 ? NULL : &reply);
    inquiry_tell(inquiry, rc < 0 ? NULL : &reply, &err);
    inquiry_free(inquiry);
}

static void lateness_explain(const struct peer *peer, const char *node, struct error *err)
{
    if (peer_is_doubted(peer))
        *err = peer->fault;
    else
        error_set(err, ETIMEDOUT, "node %s is slow to answer; try again", node);
}

static void on_patience_ended(uv_timer_t *timer)
{
    struct inquiry *inquiry = timer->data;
    struct error err;

    inquiry->peer->is_late = true;
    lateness_explain(inquiry->peer, inquiry->query.node, &err);
    inquiry_tell(inquiry, NULL, &err);
}

/* 0 for as long as the transfer takes. */
static uint64_t patience_of(const struct inquiry *inquiry, bool is_optional)
{
    const struct node *node =
        model_node(engine_model(inquiry->peers->config.engine), inquiry->query.node);

    if (inquiry->is_held)
        return 0;
    /* A node that etcd does not hear may still serve its logs, so a reader gives it its time. */
    if (peer_is_doubted(inquiry->peer) || (is_optional && node->facts->silent_since_ms))
        return DOUBTFUL_PATIENCE_MS;
    return is_optional ? OPTIONAL_PATIENCE_MS : 0;
}

static struct inquiry *inquiry_new(struct peers *peers, struct peer *peer,
                                   const struct log_query *query)
{
    struct inquiry *inquiry = heap_alloc(1, sizeof *inquiry);
    struct arena *arena = &inquiry->arena;
    struct log_query sent = *query;

    *inquiry = (struct inquiry){.peers = peers, .peer = peer, .query = *query};
    inquiry->query.node = arena_strdup(arena, query->node);
    inquiry->query.log.alloc_id = arena_strdup(arena, query->log.alloc_id);
    inquiry->query.log.task = arena_strdup(arena, query->log.task);
    inquiry->address = arena_strdup(arena, address_of(peers, query->node));
    inquiry->asked_at_ns = uv_hrtime();
    inquiry->is_held = query->kind == QUERY_GROWTH && peer->n_held < HELD_MAX;
    if (query->kind == QUERY_GROWTH && !inquiry->is_held)
        sent.kind = QUERY_EXTENT;
    ++*(inquiry->is_held ? &peer->n_held : &peer->n_prompt);
    fetch_prepare(&inquiry->fetch, &peers->config.tls, inquiry->address, &sent);
    inquiry->fetch.transfer.done = on_fetched;
    uv_timer_init(peers->config.loop, &inquiry->patience);
    inquiry->patience.data = inquiry;
    DL_APPEND(peers->inquiries, inquiry);
    return inquiry;
}

static int transfers_prepare(struct peers *peers, struct error *err)
{
    if (peers->transfers)
        return 0;
    peers->transfers = transfers_open(peers->config.loop);
    if (!peers->transfers)
        return error_set(err, ELIBACC, "libcurl cannot be loaded; install it on this host");
    transfers_keep_connections(peers->transfers, CONNECTIONS_KEPT);
    return 0;
}

struct inquiry *inquiry_start(struct peers *peers, const struct log_query *query, bool is_optional,
                              inquiry_fn *done, void *context, struct error *err)
{
    if (peers_check(peers, query->node, err) < 0 || transfers_prepare(peers, err) < 0)
        return NULL;

    struct peer *peer = peer_of(peers, query->node);

    if (peer->n_prompt > 0 && (peer_is_doubted(peer) || (is_optional && peer->is_late))) {
        lateness_explain(peer, query->node, err);
        return NULL;
    }

    struct inquiry *inquiry = inquiry_new(peers, peer, query);
    uint64_t patience_ms = patience_of(inquiry, is_optional);

    inquiry->done = done;
    inquiry->context = context;
    uv_update_time(peers->config.loop);
    if (patience_ms > 0)
        uv_timer_start(&inquiry->patience, on_patience_ended, patience_ms, 0);
    transfer_start(peers->transfers, &inquiry->fetch.transfer);
    return inquiry;
}

/* ---- Its life ---- */

struct peers *peers_open(const struct peers_config *config)
{
    struct peers *peers = heap_alloc(1, sizeof *peers);

    peers->config = *config;
    return peers;
}

void peers_close(struct peers *peers)
{
    struct inquiry *inquiry, *next_inquiry;
    struct peer *peer = peers->table;

    DL_FOREACH_SAFE (peers->inquiries, inquiry, next_inquiry) {
        transfer_cancel(peers->transfers, &inquiry->fetch.transfer);
        inquiry_free(inquiry);
    }
    if (peers->transfers)
        transfers_close(peers->transfers);
    HASH_CLEAR(hh, peers->table);
    for (struct peer *next; peer; peer = next) {
        next = peer->hh.next;
        free(peer->key);
        free(peer);
    }
    free(peers);
}
