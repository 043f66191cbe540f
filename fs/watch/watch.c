/* Keeps the child running, and runs one round at a time, on the latest listing. */
#include "fs/watch/watch.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fs/child.h"
#include "fs/watch/helper/helper.h"
#include "fs/watch/round.h"
#include "sched/base/times.h"
#include "sched/node/common/host.h"

#define RESTART_FIRST_MS 100
#define RESTART_LAST_MS MINUTE_MS

struct watch {
    uv_loop_t *loop;
    struct engine *engine;
    struct watch_config config;
    bool is_stopped;
    unsigned n_holders;

    struct child *child; /* Or NULL, until the timer starts another. */
    uv_poll_t *poll; /* On its socket. */
    struct text received;
    int64_t restart_delay_ms;
    uv_timer_t timer;

    struct round *round; /* Under way, */
    struct round *next; /* and waiting for that. Either may be NULL. */
    struct round *last; /* Only its memory is left. */
    uv_work_t work;
    struct command command;
};

static void watch_drop(struct watch *watch)
{
    if (--watch->n_holders > 0)
        return;
    round_free(watch->round);
    round_free(watch->next);
    round_free(watch->last);
    text_release(&watch->received);
    free(watch);
}

/* ---- Rounds ---- */

static void on_timer(uv_timer_t *timer);
static void round_start(struct watch *watch);
static void on_answered(void *context, const struct error *err);

static void round_end(struct watch *watch)
{
    struct round *round = watch->round;

    reports_publish(&round->memory.reports, watch->last ? &watch->last->memory.reports : NULL,
                    watch->config.errors);
    if (round->again_at_ms != TIME_NEVER && watch->child) {
        int64_t delay_ms = round->again_at_ms - host_monotonic_ms();

        uv_update_time(watch->loop);
        uv_timer_start(&watch->timer, on_timer, (uint64_t)MAX(delay_ms, 0), 0);
    }
    round_free(watch->last);
    round_shed(round);
    watch->last = round;
    watch->round = NULL;
    round_start(watch);
}

static void round_go_on(struct watch *watch)
{
    if (!round_next(watch->round, engine_model(watch->engine), engine_now_ms(), &watch->command)) {
        round_end(watch);
        return;
    }
    watch->n_holders++;
    engine_submit(watch->engine, &watch->command, on_answered, watch);
}

static void on_answered(void *context, const struct error *err)
{
    struct watch *watch = context;

    if (!watch->is_stopped) {
        if (err)
            round_note_failure(watch->round, err);
        round_go_on(watch);
    }
    watch_drop(watch);
}

static void work_run(uv_work_t *work)
{
    const struct watch *watch = work->data;

    if (round_evaluate(watch->round) > 0)
        malloc_trim(0);
}

static void on_evaluated(uv_work_t *work, int status)
{
    (void)status; /* Nothing cancels it. */
    on_answered(work->data, NULL);
}

static void round_start(struct watch *watch)
{
    if (watch->round || !watch->next)
        return;
    watch->round = watch->next;
    watch->next = NULL;
    round_begin(watch->round, engine_model(watch->engine),
                watch->last ? &watch->last->memory : NULL);
    watch->n_holders++;
    uv_queue_work(watch->loop, &watch->work, work_run, on_evaluated);
}

static void round_offer(struct watch *watch, struct round *round)
{
    round_free(watch->next);
    watch->next = round;
    round_start(watch);
}

static struct round *round_of_now(const struct watch *watch)
{
    const struct watch_config *config = &watch->config;

    return round_new(config->folder, config->prunes, config->has_group, host_monotonic_ms());
}

/* ---- The child ---- */

static void on_poll_closed(uv_handle_t *handle)
{
    free(handle);
}

static void reader_end(struct watch *watch)
{
    if (watch->child)
        uv_close((uv_handle_t *)watch->poll, on_poll_closed);
    child_end(&watch->child);
    text_release(&watch->received);
}

static void reader_retry(struct watch *watch)
{
    uv_timer_start(&watch->timer, on_timer, (uint64_t)watch->restart_delay_ms, 0);
    watch->restart_delay_ms = MIN(2 * watch->restart_delay_ms, RESTART_LAST_MS);
}

static void report_fault(struct watch *watch, const char *fault)
{
    struct round *round = round_of_now(watch);

    round->listing.fault = arena_strdup(&round->arena, fault);
    round_offer(watch, round);
}

/* False once no whole listing is left. */
static bool listing_take(struct watch *watch)
{
    struct text *received = &watch->received;
    struct round *round = round_of_now(watch);
    ssize_t length = listing_decode(&round->arena, text_bytes(received), &round->listing);
    struct text rest = {0};

    if (length <= 0) {
        round_free(round);
        if (length < 0) {
            text_release(received);
            report_fault(watch, WATCH_PROGRAM " is of another release; restart jobfs");
        }
        return false;
    }
    text_append(&rest, received->data + length, received->length - (size_t)length);
    text_release(received);
    *received = rest;
    if (!*round->listing.fault)
        watch->restart_delay_ms = RESTART_FIRST_MS;
    round_offer(watch, round);
    return true;
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    struct watch *watch = poll->data;
    char chunk[65536];
    ssize_t length = read(watch->child->socket, chunk, sizeof chunk);

    (void)status;
    (void)events;
    if (length == 0 || (length < 0 && errno != EAGAIN))
        uv_poll_stop(poll);
    if (length <= 0)
        return;
    text_append(&watch->received, chunk, (size_t)length);
    while (listing_take(watch))
        continue;
}

static void on_reader_exit(void *context)
{
    struct watch *watch = context;

    on_readable(watch->poll, 0, 0); /* It may have said why. */
    reader_end(watch);
    reader_retry(watch);
}

static void reader_start(struct watch *watch)
{
    SCOPED_ARENA arena = {0};
    const struct watch_config *config = &watch->config;
    const char *args[] = {"folder", config->folder, config->mount_path,
                          config->has_group ? arena_printf(&arena, "%u", config->gid) : NULL, NULL};
    struct error err;

    if (child_start(&(struct child_config){watch->loop, WATCH_PROGRAM, args, SOCK_STREAM,
                                           on_reader_exit, watch},
                    &watch->child, &err) < 0) {
        report_fault(watch, err.message);
        reader_retry(watch);
        return;
    }
    watch->poll = heap_alloc(1, sizeof *watch->poll);
    uv_poll_init(watch->loop, watch->poll, watch->child->socket);
    watch->poll->data = watch;
    uv_poll_start(watch->poll, UV_READABLE, on_readable);
}

/* Nothing is removed on the word of an old listing, so it asks for another. */
static void on_timer(uv_timer_t *timer)
{
    struct watch *watch = timer->data;

    if (watch->child)
        (void)send(watch->child->socket, "", 1, MSG_NOSIGNAL);
    else
        reader_start(watch);
}

/* ---- Its life ---- */

const char *watch_folder_name(struct arena *arena, const char *working_directory, const char *path)
{
    const char *tidy = "";

    for (char *rest = arena_printf(arena, "%s/%s", *path == '/' ? "" : working_directory, path);
         rest;) {
        const char *name = strsep(&rest, "/");

        if (*name && strcmp(name, ".") != 0)
            tidy = arena_printf(arena, "%s/%s", tidy, name);
    }
    return *tidy ? tidy : "/";
}

struct watch *watch_start(uv_loop_t *loop, struct engine *engine, const struct watch_config *config)
{
    struct watch *watch = heap_alloc(1, sizeof *watch);

    *watch =
        (struct watch){loop, engine, *config, .n_holders = 1, .restart_delay_ms = RESTART_FIRST_MS};
    uv_timer_init(loop, &watch->timer);
    watch->timer.data = watch->work.data = watch;
    reader_start(watch);
    return watch;
}

static void on_timer_closed(uv_handle_t *handle)
{
    watch_drop(handle->data);
}

void watch_stop(struct watch *watch)
{
    if (!watch)
        return;
    watch->is_stopped = true;
    if (watch->round)
        watch->round->is_abandoned = true;
    reader_end(watch);
    uv_close((uv_handle_t *)&watch->timer, on_timer_closed);
}
