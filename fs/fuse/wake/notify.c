#include "fs/fuse/wake/notify.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/param.h>
#include <unistd.h>

#include "fs/fuse/wake/listeners.h"
#include "fs/fuse/wake/polling.h"
#include "sched/node/common/descriptor.h"

#define SWEEP_GAP_MS 5
#define SWEEP_REST_FACTOR 4 /* After a sweep, it rests this many times as long. */
#define LOG_FALLBACK_MS 250 /* For when the system has no inotify watch to spare. */

struct notify {
    struct mount *mount;
    uv_prepare_t prepare;
    uv_timer_t timer;
    uv_poll_t log_poll;
    int log_inotify; /* -1, and `log_poll` unused, until a log is followed. */
    unsigned n_uv_handles;
    uint64_t seen_stamp;
    int64_t rests_until_ms;
};

uint64_t notify_stamp(const struct mount *mount)
{
    return engine_model(mount->engine)->stamp + mount->tree.scratch.stamp +
           mount->tree.unsaved.stamp + remote_stamp(mount->tree.remote);
}

bool place_is_log(const struct place *place)
{
    return place->row->kind == ROW_STREAM && !place->row->stream->tail;
}

bool place_is_followed(const struct place *place)
{
    return place->row && (place->row->kind == ROW_TEXT || place->row->kind == ROW_STREAM);
}

void place_render_as_of(const struct place *place, int64_t then_ms, struct text *out)
{
    struct place then = *place;

    then.view.now_ms = then_ms;
    place_render(&then, out);
}

/* ---- Sweeping ---- */

int64_t thread_time_ns(void)
{
    struct timespec time;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return timespec_to_ns(time);
}

static void on_sweep_due(uv_timer_t *timer)
{
    struct notify *notify = timer->data;
    int64_t start_ns = thread_time_ns();
    int64_t rest_ms = notify->rests_until_ms - steady_now_ms();

    /* It was asked for during the last one, whose cost was not known yet. */
    if (rest_ms > 0) {
        notify_sweep_after(notify->mount, rest_ms);
        return;
    }
    polling_sweep(notify->mount);
    listeners_sweep(notify->mount);

    rest_ms = (thread_time_ns() - start_ns) * SWEEP_REST_FACTOR / NS_PER_MS;

    notify->rests_until_ms = steady_now_ms() + MAX(rest_ms, SWEEP_GAP_MS);
}

void notify_sweep_after(struct mount *mount, int64_t delay_ms)
{
    struct notify *notify = mount->notify;
    uint64_t due_in_ms = (uint64_t)MAX(delay_ms, notify->rests_until_ms - steady_now_ms());

    uv_update_time(mount->loop);
    if (!uv_is_active((uv_handle_t *)&notify->timer) ||
        uv_timer_get_due_in(&notify->timer) > due_in_ms)
        uv_timer_start(&notify->timer, on_sweep_due, due_in_ms, 0);
}

/* Before the loop sleeps. Commits are not all that changes a text, so it looks at the stamp. */
static void on_prepare(uv_prepare_t *prepare)
{
    struct notify *notify = prepare->data;
    struct mount *mount = notify->mount;

    if (notify->seen_stamp == notify_stamp(mount))
        return;
    notify->seen_stamp = notify_stamp(mount);
    if (listeners_note_change(mount) || mount->pollers)
        notify_sweep_after(mount, 0);
}

/* ---- Logs ---- */

void notify_note_growth(struct mount *mount)
{
    listeners_note_change(mount);
    notify_sweep_after(mount, 0);
}

static void on_log_grown(uv_poll_t *poll, int status, int events)
{
    struct notify *notify = poll->data;
    char unused[4096];

    (void)status;
    (void)events;
    if (read(notify->log_inotify, unused, sizeof unused) > 0)
        notify_note_growth(notify->mount);
}

static bool log_inotify_open(struct notify *notify)
{
    if (notify->log_inotify >= 0)
        return true;
    notify->log_inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (notify->log_inotify < 0)
        return false;
    uv_poll_init(notify->mount->loop, &notify->log_poll, notify->log_inotify);
    notify->log_poll.data = notify;
    notify->n_uv_handles++;
    uv_poll_start(&notify->log_poll, UV_READABLE, on_log_grown);
    return true;
}

/* Each watch fires once, so a task may write as it likes, and one that nobody renews is gone. A
 * folder that is not there yet is made before the task starts, which is a change of the model. */
static void log_follow(struct notify *notify, const struct place *place)
{
    struct log_name log = place_log(place);

    if (!log.task || (log_inotify_open(notify) &&
                      (inotify_add_watch(notify->log_inotify, log_folder(place->view.arena, &log),
                                         IN_MODIFY | IN_ONESHOT) >= 0 ||
                       errno == ENOENT)))
        return;
    notify_sweep_after(notify->mount, LOG_FALLBACK_MS);
}

int64_t notify_stream_end(struct mount *mount, const struct place *place)
{
    struct log_query query;

    if (place_remote_query(place, &query)) {
        int64_t again_in_ms = remote_follow(mount->tree.remote, &query);

        if (again_in_ms > 0)
            notify_sweep_after(mount, again_in_ms);
    } else if (place_is_log(place)) {
        log_follow(mount->notify, place);
    }
    return place_extent(place).end;
}

/* ---- Its life ---- */

void notify_open(struct mount *mount)
{
    struct notify *notify = heap_alloc(1, sizeof *notify);

    *notify = (struct notify){.mount = mount, .log_inotify = -1, .n_uv_handles = 2};
    uv_prepare_init(mount->loop, &notify->prepare);
    uv_timer_init(mount->loop, &notify->timer);
    notify->prepare.data = notify->timer.data = notify;
    uv_prepare_start(&notify->prepare, on_prepare);
    mount->notify = notify;
    listeners_open(mount);
}

static void on_closed(uv_handle_t *handle)
{
    struct notify *notify = handle->data;

    if (--notify->n_uv_handles > 0)
        return;
    descriptor_close(&notify->log_inotify);
    free(notify);
}

void notify_close(struct mount *mount)
{
    struct notify *notify = mount->notify;

    listeners_close(mount);
    uv_close((uv_handle_t *)&notify->prepare, on_closed);
    uv_close((uv_handle_t *)&notify->timer, on_closed);
    if (notify->log_inotify >= 0)
        uv_close((uv_handle_t *)&notify->log_poll, on_closed);
    mount->notify = NULL;
}
