#include "fs/fuse/wake/polling.h"

#include <poll.h>
#include <stdlib.h>
#include <utlist.h>

#include "fs/fuse/draft.h"
#include "fs/fuse/wake/notify.h"

#define READABLE (POLLIN | POLLRDNORM)
#define WRITABLE (POLLOUT | POLLWRNORM)

/* A handle that has been polled. */
struct poller {
    struct handle *handle;
    struct fuse_pollhandle *waker; /* Or NULL. It is good for as long as the file is open. */
    /* What it reads instead of the handle's, or NULL. The inode's cached pages stay with that. */
    struct snapshot *renewed;
    uint64_t judged_stamp; /* 0 before the first judgement. */
    bool is_outdated;
    bool is_woken; /* For that. */
    int64_t woken_at_end; /* Of a stream. */
    struct poller *prev, *next;
};

static bool handle_place(struct mount *mount, const struct handle *handle, struct arena *arena,
                         struct place *place)
{
    return inode_place(mount, handle->inode, arena, place) && place_is_followed(place) &&
           handle_may_read_on(handle, place);
}

/* ---- Texts ---- */

static const struct snapshot *poller_snapshot(const struct poller *poller)
{
    return poller->renewed ? poller->renewed : poller->handle->snapshot;
}

/* A file that has gone counts as empty. */
static bool poller_is_outdated(struct mount *mount, struct poller *poller)
{
    SCOPED_ARENA arena = {0};
    SCOPED_TEXT text = {0};
    const struct snapshot *snapshot = poller_snapshot(poller);
    struct place place;

    if (poller->is_outdated)
        return true;
    if (handle_place(mount, poller->handle, &arena, &place)) {
        if (poller->judged_stamp == place_stamp(&place) || draft_is_awaited(mount, &place))
            return false;
        poller->judged_stamp = place_stamp(&place);
        place_render_as_of(&place, snapshot->changed_at_ms, &text);
    }
    poller->is_outdated = !bytes_equal(text_bytes(&text), text_bytes(&snapshot->text));
    return poller->is_outdated;
}

static void poller_renew(struct mount *mount, struct poller *poller)
{
    SCOPED_ARENA arena = {0};
    struct text text = {0};
    struct place place;
    int64_t now_ms = engine_now_ms();

    poller->judged_stamp = 0;
    if (handle_place(mount, poller->handle, &arena, &place)) {
        place_render_as_of(&place, now_ms, &text);
        poller->judged_stamp = place_stamp(&place);
        draft_is_awaited(mount, &place); /* If so, a newer text must follow this one. */
    }
    if (poller->renewed)
        snapshot_drop(poller->renewed);
    poller->renewed = snapshot_new(&text, now_ms);
    poller->is_outdated = poller->is_woken = false;
}

const struct text *polling_text(struct mount *mount, struct handle *handle, off_t offset,
                                const struct fuse_file_info *info)
{
    struct poller *poller = handle->poller;

    /* A read that has no owner fills the page cache, for sendfile() or mmap(). */
    if (!poller || info->lock_owner == 0)
        return &handle->snapshot->text;
    if (offset == 0 && poller_is_outdated(mount, poller))
        poller_renew(mount, poller);
    return &poller_snapshot(poller)->text;
}

void polling_note_read(struct handle *handle, off_t offset, size_t size, size_t length)
{
    handle->read_until = offset + (off_t)length;
    handle->reads_in_bulk |= size > 1;
    handle->has_met_end = length == 0 && handle->reads_in_bulk;
}

/* ---- Polling ---- */

/* -1 if it has gone. */
static int64_t stream_end(struct mount *mount, const struct handle *handle)
{
    SCOPED_ARENA arena = {0};
    struct place place;

    return handle_place(mount, handle, &arena, &place) ? notify_stream_end(mount, &place) : -1;
}

static unsigned poller_news(struct mount *mount, struct poller *poller, unsigned asked)
{
    const struct handle *handle = poller->handle;

    if (handle->kind == HANDLE_SNAPSHOT) {
        /* POLLERR cannot be masked, and ends a copy by those who asked for POLLIN alone. */
        unsigned news = READABLE | (asked & POLLPRI ? POLLPRI | POLLERR : 0U);

        return poller_is_outdated(mount, poller) ? news : 0;
    }

    int64_t end = stream_end(mount, handle);

    if (end < 0)
        return READABLE | POLLHUP;
    return end - handle->inode->base - handle->n_skipped > handle->read_until ? READABLE | POLLPRI
                                                                              : 0;
}

/* NULL for a file that is always ready. */
static struct poller *poller_of(struct mount *mount, struct handle *handle)
{
    SCOPED_ARENA arena = {0};
    struct place place;

    if (handle->poller || !handle->is_followed)
        return handle->poller;
    handle->poller = heap_alloc(1, sizeof *handle->poller);
    handle->poller->handle = handle;
    if (handle->kind == HANDLE_STREAM && handle_place(mount, handle, &arena, &place))
        handle->poller->woken_at_end = place_extent(&place).end;
    DL_APPEND(mount->pollers, handle->poller);
    return handle->poller;
}

void on_poll(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info,
             struct fuse_pollhandle *waker)
{
    struct mount *mount = mount_of(req);
    struct handle *handle = handle_of(info);
    struct poller *poller = poller_of(mount, handle);

    (void)id;
    if (poller && !poller->waker)
        poller->waker = waker;
    else if (waker)
        fuse_pollhandle_destroy(waker);
    if (poller)
        fuse_reply_poll(req, poller_news(mount, poller, info->poll_events) |
                                 (handle->has_met_end ? 0U : READABLE));
    else
        fuse_reply_poll(req, READABLE | WRITABLE);
}

static bool poller_has_fresh_news(struct mount *mount, struct poller *poller)
{
    if (poller->handle->kind == HANDLE_SNAPSHOT) {
        if (poller->is_woken)
            return false;
        poller->is_woken = poller_is_outdated(mount, poller);
        return poller->is_woken;
    }

    int64_t before = poller->woken_at_end;

    poller->woken_at_end = stream_end(mount, poller->handle);
    return poller->woken_at_end != before;
}

void polling_sweep(struct mount *mount)
{
    struct poller *poller;

    DL_FOREACH (mount->pollers, poller)
        if (poller->waker && poller_has_fresh_news(mount, poller))
            fuse_lowlevel_notify_poll(poller->waker);
}

void polling_forget(struct mount *mount, struct handle *handle)
{
    struct poller *poller = handle->poller;

    if (!poller)
        return;
    DL_DELETE(mount->pollers, poller);
    if (poller->waker)
        fuse_pollhandle_destroy(poller->waker);
    if (poller->renewed)
        snapshot_drop(poller->renewed);
    free(poller);
}
