#include "fs/fuse/afar.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

#include "fs/fuse/complaints.h"
#include "fs/fuse/interrupt.h"
#include "fs/fuse/wake/notify.h"
#include "fs/fuse/wake/polling.h"
#include "fs/remote/protocol.h"

#define READ_AHEAD_BYTES ((size_t)64 * 1024) /* A shell reads a byte at a time. */

struct ask {
    struct deferred *deferred;
    struct inquiry *inquiry; /* NULL once it has ended. */
};

/* The kernel holds a request's inode and handle for as long as it takes. */
struct deferred {
    struct mount *mount;
    struct arena arena;
    enum deferred_kind { DEFERRED_STAT, DEFERRED_OPEN, DEFERRED_READ } kind;
    struct afar_request request;
    afar_resume_fn *resume;
    struct ask asks[CAUSE_QUERIES_MAX];
    size_t n_asks;
    size_t n_pending;

    struct handle *handle; /* Of a read. */
    size_t size;
    off_t offset;
    int64_t position; /* In the log. */
    struct deferred *prev, *next;
};

/* ---- Answering ---- */

static void reply_failure(fuse_req_t req, const struct place *place, const struct error *err)
{
    complaints_add(mount_of(req), place, err);
    fuse_reply_err(req, err->code);
}

static void reply_ahead(fuse_req_t req, struct handle *handle, int64_t position, size_t size,
                        off_t offset)
{
    size_t start = (size_t)(position - handle->ahead_offset);
    size_t length = MIN(size, handle->ahead.length - start);

    polling_note_read(handle, offset, size, length);
    fuse_reply_buf(req, text_string(&handle->ahead) + start, length);
}

/* A reader that has fallen behind what is retained goes on with the oldest line there is. */
static void read_finish(const struct deferred *read, const struct log_reply *reply)
{
    struct handle *handle = read->handle;

    if (reply->offset > read->position)
        handle->n_skipped = reply->offset - handle->inode->base - read->offset;
    handle->ahead_offset = reply->offset;
    text_release(&handle->ahead);
    text_append(&handle->ahead, reply->bytes.data, reply->bytes.length);
    reply_ahead(read->request.req, handle, reply->offset, read->size, read->offset);
}

static void access_finish(struct deferred *deferred, const struct log_reply *reply,
                          const struct error *err)
{
    struct mount *mount = deferred->mount;
    fuse_req_t req = deferred->request.req;
    struct place place;
    bool is_there =
        inode_place(mount, inode_by_id(mount, deferred->request.id), &deferred->arena, &place);

    if (is_there && !reply) {
        reply_failure(req, &place, err);
    } else if (deferred->kind == DEFERRED_OPEN) {
        deferred->resume(&deferred->request);
    } else if (!is_there) {
        fuse_reply_buf(req, NULL, 0);
    } else {
        complaints_review(mount, place.view.alloc->want->node);
        read_finish(deferred, reply);
    }
}

/* ---- Waiting ---- */

static struct deferred *deferred_new(enum deferred_kind kind, const struct afar_request *request,
                                     afar_resume_fn *resume)
{
    struct deferred *deferred = heap_alloc(1, sizeof *deferred);

    *deferred = (struct deferred){
        .mount = mount_of(request->req), .kind = kind, .request = *request, .resume = resume};
    deferred->request.name = arena_strdup(&deferred->arena, request->name);
    if (request->info)
        deferred->request.info =
            arena_copy(&deferred->arena, request->info, 1, sizeof *request->info);
    DL_APPEND(deferred->mount->deferred, deferred);
    return deferred;
}

static void deferred_free(struct deferred *deferred)
{
    for (size_t i = 0; i < deferred->n_asks; i++)
        if (deferred->asks[i].inquiry)
            inquiry_abandon(deferred->asks[i].inquiry);
    DL_DELETE(deferred->mount->deferred, deferred);
    arena_release(&deferred->arena);
    free(deferred);
}

static void on_answer(void *context, const struct log_reply *reply, const struct error *err)
{
    struct ask *ask = context;
    struct deferred *deferred = ask->deferred;

    ask->inquiry = NULL;
    if (--deferred->n_pending > 0)
        return;
    if (deferred->kind == DEFERRED_STAT)
        deferred->resume(&deferred->request);
    else
        access_finish(deferred, reply, err);
    deferred_free(deferred);
}

static void deferred_ask(struct deferred *deferred, const struct log_query *query,
                         struct error *err)
{
    struct ask *ask = &deferred->asks[deferred->n_asks++];

    ask->deferred = deferred;
    ask->inquiry = inquiry_start(remote_peers(deferred->mount->tree.remote), query,
                                 deferred->kind == DEFERRED_STAT, on_answer, ask, err);
    deferred->n_pending += ask->inquiry != NULL;
}

/* After a harmless signal it waits on, and the inquiry's own timeout is what ends that. */
static void on_interrupted(fuse_req_t req, void *context)
{
    struct deferred *deferred = context;

    if (interrupt_is_harmless(fuse_req_ctx(req)->pid))
        return;
    if (deferred->kind == DEFERRED_STAT)
        deferred->resume(&deferred->request);
    else
        fuse_reply_err(req, EINTR);
    deferred_free(deferred);
}

/* If there is nothing to wait for, it is freed, and the request is still the caller's. */
static bool deferred_wait(struct deferred *deferred)
{
    fuse_req_t req = deferred->request.req;

    if (deferred->n_pending == 0) {
        deferred_free(deferred);
        return false;
    }
    /* libfuse would call back at once, and then use the request that the reply has freed. */
    if (fuse_req_interrupted(req))
        on_interrupted(req, deferred);
    else
        fuse_req_interrupt_func(req, on_interrupted, deferred);
    return true;
}

static void access_begin(struct deferred *deferred, const struct place *place,
                         const struct log_query *query)
{
    fuse_req_t req = deferred->request.req;
    struct error err;

    deferred_ask(deferred, query, &err);
    if (!deferred_wait(deferred))
        reply_failure(req, place, &err);
}

/* ---- The requests ---- */

static bool cause_defer(const struct afar_request *request, const struct place *place,
                        afar_resume_fn *resume)
{
    struct deferred *deferred = deferred_new(DEFERRED_STAT, request, resume);
    size_t n_queries = 0;
    const struct log_query *queries = cause_queries(&place->view, &n_queries);
    struct error err;

    for (size_t i = 0; i < n_queries; i++)
        if (remote_lines_are_due(place->view.remote, &queries[i], place->view.job->stamp))
            deferred_ask(deferred, &queries[i], &err);
    return deferred_wait(deferred);
}

bool afar_defer_stat(const struct afar_request *request, const struct place *place,
                     afar_resume_fn *resume)
{
    struct log_query query;
    struct error err;

    if (place->view.remote && place->row->render == render_cause)
        return cause_defer(request, place, resume);
    if (!place_remote_query(place, &query) ||
        (!request->name && remote_extent_is_recent(place->view.remote, &query)))
        return false;

    struct deferred *deferred = deferred_new(DEFERRED_STAT, request, resume);

    deferred_ask(deferred, &query, &err);
    return deferred_wait(deferred);
}

bool afar_defer_open(const struct afar_request *request, const struct place *place,
                     afar_resume_fn *resume)
{
    struct log_query query;

    if (!place_remote_query(place, &query) || remote_extent_is_recent(place->view.remote, &query))
        return false;
    access_begin(deferred_new(DEFERRED_OPEN, request, resume), place, &query);
    return true;
}

/* A short read would mean the log's end, so only what is there whole will do. */
static bool is_ahead(const struct handle *handle, int64_t position, size_t size)
{
    return position >= handle->ahead_offset &&
           position + (int64_t)size <= handle->ahead_offset + (int64_t)handle->ahead.length;
}

bool afar_read(fuse_req_t req, struct handle *handle, const struct place *place, size_t size,
               off_t offset)
{
    const int64_t offset_max = INT64_MAX / 32;
    struct log_query query;

    if (!place_remote_query(place, &query))
        return false;
    query.kind = QUERY_BYTES;
    query.offset = handle->inode->base + handle->n_skipped + MIN(offset, offset_max);
    query.count = MIN(MAX(size, READ_AHEAD_BYTES), LOG_FETCH_MAX_BYTES);
    if (is_ahead(handle, query.offset, size)) {
        reply_ahead(req, handle, query.offset, size, offset);
        return true;
    }

    struct deferred *read = deferred_new(
        DEFERRED_READ, &(struct afar_request){.req = req, .id = handle->inode->id}, NULL);

    read->handle = handle;
    read->size = size;
    read->offset = offset;
    read->position = query.offset;
    access_begin(read, place, &query);
    return true;
}

/* ---- Its life ---- */

static void on_news(void *context)
{
    notify_note_growth(context);
}

void afar_open(struct mount *mount)
{
    if (engine_is_clustered(mount->engine))
        mount->tree.remote =
            remote_open(mount->loop, mount->engine, &mount->config.tls, on_news, mount);
}

void afar_close(struct mount *mount)
{
    struct deferred *deferred, *next;

    DL_FOREACH_SAFE (mount->deferred, deferred, next) {
        fuse_reply_err(deferred->request.req, ENOTCONN);
        deferred_free(deferred);
    }
    complaints_release(mount);
    if (mount->tree.remote)
        remote_close(mount->tree.remote);
    mount->tree.remote = NULL;
}
