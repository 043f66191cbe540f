#include "fs/remote/remote.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

#include "fs/snapshot.h"
#include "sched/base/times.h"
#include "sched/node/common/host.h"

/* A stat() is a lookup and then a getattr, which need not both ask. */
#define RECENT_NS (5 * NS_PER_MS)
#define FOLLOW_REST_MS 1000
#define PRUNE_AT_LEAST 256

struct known_log {
    char *key;
    char *alloc_id;
    struct log_extent extent;
    uint64_t heard_at_ns;

    bool is_followed;
    int64_t rests_until_ms;

    struct text lines;
    bool has_lines;
    uint64_t asked_stamp; /* The job's, when the lines were last asked for, */
    uint64_t heard_stamp; /* and when they last came. */
    int64_t lines_at_ms;
    int64_t wanted_at_ms;
    UT_hash_handle hh;
};

struct remote {
    const struct engine *engine;
    struct peers *peers;
    struct known_log *logs;
    unsigned prune_at;
    uint64_t stamp;
    void (*on_news)(void *context);
    void *context;
};

bool alloc_is_remote(const struct engine *engine, const struct alloc *alloc)
{
    return engine_is_clustered(engine) &&
           !string_equal(alloc->want->node, engine_node_name(engine));
}

struct log_query remote_query(const struct alloc *alloc, const char *task, enum log_stream stream)
{
    return (struct log_query){.node = alloc->want->node,
                              .log = {.alloc_id = alloc->want->id, .task = task, .stream = stream}};
}

/* ---- The table ---- */

static void known_free(struct remote *remote, struct known_log *known)
{
    assert((remote->logs == known) == !known->hh.prev);
    HASH_DEL(remote->logs, known);
    text_release(&known->lines);
    free(known->alloc_id);
    free(known->key);
    free(known);
}

/* A size is kept as long as its alloc, or `tail -f` would take a dead node's log for truncated. */
static void prune(struct remote *remote)
{
    struct known_log *known, *next;

    HASH_ITER (hh, remote->logs, known, next)
        if (!model_alloc(engine_model(remote->engine), known->alloc_id))
            known_free(remote, known);
    remote->prune_at = MAX(2 * HASH_COUNT(remote->logs), PRUNE_AT_LEAST);
}

static struct known_log *known_of(struct remote *remote, const struct log_query *query)
{
    SCOPED_ARENA arena = {0};
    const struct log_name *log = &query->log;
    const char *key = arena_printf(&arena, "%s/%d/%s", log->alloc_id, log->stream, log->task);
    struct known_log *known = NULL;

    HASH_FIND_STR(remote->logs, key, known);
    if (known)
        return known;
    if (HASH_COUNT(remote->logs) >= remote->prune_at)
        prune(remote);
    known = heap_alloc(1, sizeof *known);
    known->key = heap_strdup(key);
    known->alloc_id = heap_strdup(log->alloc_id);
    HASH_ADD_STR(remote->logs, key, known);
    return known;
}

/* ---- Learning ---- */

static void lines_learn(struct remote *remote, struct known_log *known, struct bytes lines)
{
    remote->stamp += !known->has_lines || !bytes_equal(text_bytes(&known->lines), lines);
    text_release(&known->lines);
    text_append(&known->lines, lines.data, lines.length);
    known->has_lines = true;
    known->heard_stamp = known->asked_stamp;
    known->lines_at_ms = host_monotonic_ms();
}

static void learn(void *context, const struct log_query *query, uint64_t asked_at_ns,
                  const struct log_reply *reply)
{
    struct remote *remote = context;
    struct known_log *known = known_of(remote, query);

    /* Answers overtake each other, so only one that is surely the newest may shorten a log. */
    if (reply && (reply->extent.end >= known->extent.end || asked_at_ns > known->heard_at_ns)) {
        known->extent = reply->extent;
        known->heard_at_ns = uv_hrtime();
    }
    if (reply && query->kind == QUERY_LINES)
        lines_learn(remote, known, reply->bytes);
    if (query->kind != QUERY_GROWTH)
        return;
    known->is_followed = false;
    if (!reply || reply->extent.end == query->offset)
        known->rests_until_ms =
            host_monotonic_ms() + FOLLOW_REST_MS - (int64_t)(uv_hrtime() - asked_at_ns) / NS_PER_MS;
    remote->on_news(remote->context);
}

/* ---- Telling ---- */

struct log_extent remote_extent(struct remote *remote, const struct log_query *query)
{
    return known_of(remote, query)->extent;
}

bool remote_extent_is_recent(struct remote *remote, const struct log_query *query)
{
    return uv_hrtime() - known_of(remote, query)->heard_at_ns < RECENT_NS;
}

int64_t remote_follow(struct remote *remote, const struct log_query *query)
{
    struct known_log *known = known_of(remote, query);
    int64_t rest_ms = known->rests_until_ms - host_monotonic_ms();
    struct log_query growth = *query;
    struct error err;

    /* What ends such an obstacle is a change of the model, which has everything followed anew. */
    if (known->is_followed || peers_check(remote->peers, query->node, &err) < 0)
        return 0;
    if (rest_ms > 0)
        return rest_ms;
    growth.kind = QUERY_GROWTH;
    growth.offset = known->extent.end;
    known->is_followed = inquiry_start(remote->peers, &growth, true, NULL, NULL, &err) != NULL;
    return known->is_followed ? 0 : FOLLOW_REST_MS;
}

/* They age as a rendering does, and for the same reason: not between a stat and its read. */
bool remote_lines_are_due(struct remote *remote, const struct log_query *query, uint64_t stamp)
{
    struct known_log *known = known_of(remote, query);
    int64_t now_ms = host_monotonic_ms();
    bool is_busy = now_ms - known->wanted_at_ms < SNAPSHOT_BUSY_MS;

    known->wanted_at_ms = now_ms;
    known->asked_stamp = stamp;
    return !known->has_lines || known->heard_stamp != stamp ||
           now_ms - known->lines_at_ms >= (is_busy ? SNAPSHOT_STALE_MS : SNAPSHOT_FRESH_MS);
}

bool remote_lines(struct remote *remote, const struct log_query *query, uint64_t stamp,
                  struct bytes *lines)
{
    struct known_log *known = known_of(remote, query);
    struct error err;

    if (known->asked_stamp != stamp)
        inquiry_start(remote->peers, query, true, NULL, NULL, &err);
    known->asked_stamp = stamp;
    *lines = text_bytes(&known->lines);
    return known->has_lines;
}

/* ---- Its life ---- */

struct remote *remote_open(uv_loop_t *loop, const struct engine *engine,
                           const struct tls_files *tls, void (*on_news)(void *context),
                           void *context)
{
    struct remote *remote = heap_alloc(1, sizeof *remote);

    *remote = (struct remote){
        .engine = engine,
        .peers = peers_open(&(struct peers_config){loop, engine, *tls, learn, remote}),
        .on_news = on_news,
        .context = context,
    };
    return remote;
}

void remote_close(struct remote *remote)
{
    struct known_log *known, *next;

    peers_close(remote->peers);
    HASH_ITER (hh, remote->logs, known, next)
        known_free(remote, known);
    free(remote);
}

struct peers *remote_peers(const struct remote *remote)
{
    return remote->peers;
}

uint64_t remote_stamp(const struct remote *remote)
{
    return remote ? remote->stamp + peers_stamp(remote->peers) : 0;
}
