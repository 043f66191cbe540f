#include "fs/remote/server/holds.h"

#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/param.h>
#include <unistd.h>
#include <utlist.h>

#include "fs/remote/protocol.h"
#include "sched/node/common/host.h"

#define UNWATCHED_GAP_MS 250 /* For a folder that is not there yet, or with no watch to spare. */
#define WATCHED_GAP_MS 5 /* The task's other stream may be written without pause. */

struct hold {
    struct MHD_Connection *connection;
    const struct question *question;
    int watch; /* Or -1. It fires once. */
    int64_t looked_at_ms;
    int64_t look_at_ms;
    int64_t ends_at_ms;
    struct hold *prev, *next;
};

static int inotify = -1;
static struct hold *holds;

int holds_open(void)
{
    inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    return inotify;
}

/* The watch comes first, so that no write falls between the two. */
static bool hold_goes_on(struct hold *hold, int64_t now_ms)
{
    SCOPED_ARENA arena = {0};
    const struct log_name *log = &hold->question->log;

    if (now_ms >= hold->ends_at_ms)
        return false;
    hold->watch = inotify_add_watch(inotify, log_folder(&arena, log), IN_MODIFY | IN_ONESHOT);
    hold->looked_at_ms = now_ms;
    hold->look_at_ms = hold->watch < 0 ? now_ms + UNWATCHED_GAP_MS : hold->ends_at_ms;
    return log_extent(log).end == hold->question->after;
}

bool holds_add(struct MHD_Connection *connection, const struct question *question)
{
    int64_t now_ms = host_monotonic_ms();
    struct hold *hold = heap_alloc(1, sizeof *hold);

    *hold = (struct hold){
        .connection = connection, .question = question, .ends_at_ms = now_ms + LOG_HOLD_MS};
    if (!hold_goes_on(hold, now_ms)) {
        free(hold);
        return false;
    }
    DL_APPEND(holds, hold);
    MHD_suspend_connection(connection);
    return true;
}

static void events_take(void)
{
    _Alignas(struct inotify_event) char buffer[4096];
    ssize_t length = read(inotify, buffer, sizeof buffer);
    struct hold *hold;

    for (ssize_t at = 0; at < length;) {
        const struct inotify_event *event = (const void *)(buffer + at);

        DL_FOREACH (holds, hold)
            if (hold->watch == event->wd || (event->mask & IN_Q_OVERFLOW))
                hold->look_at_ms = hold->looked_at_ms + WATCHED_GAP_MS;
        at += (ssize_t)(sizeof *event + event->len);
    }
}

int holds_review(void)
{
    int64_t now_ms = host_monotonic_ms();
    int64_t again_at_ms = INT64_MAX;
    struct hold *hold, *next;

    events_take();
    DL_FOREACH_SAFE (holds, hold, next) {
        if (hold->look_at_ms > now_ms || hold_goes_on(hold, now_ms)) {
            again_at_ms = MIN(again_at_ms, hold->look_at_ms);
            continue;
        }
        MHD_resume_connection(hold->connection);
        DL_DELETE(holds, hold);
        free(hold);
        again_at_ms = now_ms;
    }
    return again_at_ms == INT64_MAX ? -1 : (int)(again_at_ms - now_ms);
}
