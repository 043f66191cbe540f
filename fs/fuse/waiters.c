#include "fs/fuse/waiters.h"

#include <errno.h>
#include <stdlib.h>
#include <utlist.h>

#include "fs/fuse/call.h"
#include "fs/fuse/handle.h"
#include "fs/fuse/interrupt.h"

#define SIGNAL_CHECK_MS 50

struct waiter {
    struct mount *mount;
    fuse_req_t req;
    struct inode *inode; /* The kernel holds it for as long as the open takes. */
    struct fuse_file_info info;
    struct wait_memory memory;
    const struct call *catching_up; /* While it may not be judged yet. */
    bool is_interrupted;
    bool is_judged;
    uint64_t judged_stamp;
    struct waiter *prev, *next;
};

static void waiter_free(struct waiter *waiter)
{
    DL_DELETE(waiter->mount->waiters, waiter);
    free(waiter);
}

static void waiter_fail(struct waiter *waiter, int code)
{
    fuse_reply_err(waiter->req, code);
    waiter_free(waiter);
}

static enum verdict waiter_verdict(struct waiter *waiter, struct text *out)
{
    SCOPED_ARENA arena = {0};
    struct place place;

    if (waiter->catching_up)
        return VERDICT_PENDING;
    if (!inode_place(waiter->mount, waiter->inode, &arena, &place))
        return VERDICT_CANCELED;
    /* Without a quorum the model may be behind, so the only thing that it proves is that. */
    if (place.view.model->outage.lag == LAG_CLUSTER && !(place.row->flags & ROW_AWAITS_OUTAGE))
        return VERDICT_PENDING;
    if (waiter->is_judged && waiter->judged_stamp == place_stamp(&place))
        return VERDICT_PENDING;
    waiter->is_judged = true;
    waiter->judged_stamp = place_stamp(&place);
    return place.row->judge(&place.view, &waiter->memory, out);
}

/* Whether it still waits. */
static bool waiter_judge(struct waiter *waiter)
{
    SCOPED_TEXT text = {0};
    enum verdict verdict = waiter_verdict(waiter, &text);

    if (verdict == VERDICT_CANCELED) {
        waiter_fail(waiter, ECANCELED);
    } else if (verdict == VERDICT_REACHED) {
        handle_new(waiter->inode, HANDLE_SNAPSHOT, &waiter->info)->snapshot =
            snapshot_new(&text, engine_now_ms());
        reply_open(waiter->req, &waiter->info);
        waiter_free(waiter);
    }
    return verdict == VERDICT_PENDING;
}

/* Whether it still waits. */
static bool waiter_check_signals(struct waiter *waiter)
{
    if (interrupt_is_harmless(fuse_req_ctx(waiter->req)->pid))
        return true;
    waiter_fail(waiter, EINTR);
    return false;
}

static void on_signal_check_due(uv_timer_t *timer)
{
    struct mount *mount = timer->data;
    struct waiter *waiter, *next;
    bool is_needed = false;

    DL_FOREACH_SAFE (mount->waiters, waiter, next)
        is_needed |= waiter->is_interrupted && waiter_check_signals(waiter);
    if (is_needed)
        uv_timer_start(timer, on_signal_check_due, SIGNAL_CHECK_MS, 0);
}

/* The kernel interrupts a request only once, so later signals, even SIGKILL, must be looked for. */
static void on_interrupted(fuse_req_t req, void *context)
{
    struct waiter *waiter = context;
    uv_timer_t *timer = &waiter->mount->signal_timer;

    (void)req;
    waiter->is_interrupted = true;
    if (waiter_check_signals(waiter) && !uv_is_active((uv_handle_t *)timer))
        uv_timer_start(timer, on_signal_check_due, SIGNAL_CHECK_MS, 0);
}

static void on_caught_up(void *context, const struct error *err)
{
    struct call *call = context;
    struct waiter *waiter = NULL;

    (void)err; /* Then there is an outage, which holds the verdict back. */
    DL_SEARCH_SCALAR(call->mount->waiters, waiter, catching_up, call);
    if (waiter) {
        waiter->catching_up = NULL;
        waiter_judge(waiter);
    }
    call_free(call);
}

/* Else a wait that follows a write on another mount could answer for the version before it. */
static void waiter_catch_up(struct waiter *waiter)
{
    static const struct command nothing = {.kind = COMMAND_NOTE, .caller.name = ""};
    struct call *call = call_new_for(waiter->mount, NULL, &nothing.caller);

    waiter->catching_up = call;
    engine_submit(waiter->mount->engine, &nothing, on_caught_up, call);
}

void waiters_add(fuse_req_t req, struct inode *inode, const struct fuse_file_info *info)
{
    struct waiter *waiter = heap_alloc(1, sizeof *waiter);

    *waiter = (struct waiter){.mount = mount_of(req),
                              .req = req,
                              .inode = inode,
                              .info = *info,
                              .memory = {VERSION_NONE}};
    DL_APPEND(waiter->mount->waiters, waiter);
    if (engine_is_clustered(waiter->mount->engine))
        waiter_catch_up(waiter);
    if (!waiter_judge(waiter))
        return;
    /* libfuse would call back at once, and then use the request that the reply has freed. */
    if (fuse_req_interrupted(req))
        on_interrupted(req, waiter);
    else
        fuse_req_interrupt_func(req, on_interrupted, waiter);
}

void waiters_judge(struct mount *mount)
{
    uint64_t stamp = engine_model(mount->engine)->stamp;
    struct waiter *waiter, *next;

    if (mount->waiters_stamp == stamp)
        return;
    mount->waiters_stamp = stamp;
    DL_FOREACH_SAFE (mount->waiters, waiter, next)
        waiter_judge(waiter);
}

void waiters_release(struct mount *mount)
{
    struct waiter *waiter, *next;

    DL_FOREACH_SAFE (mount->waiters, waiter, next)
        waiter_fail(waiter, ENOTCONN);
}
