#include "sched/engine/clock_watch.h"

#include <stdbool.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "sched/base/arena.h"

/* The timer is never meant to expire. The kernel counts up to the year 2262. */
#define FAR_OFF_S (sizeof(time_t) > 4 ? INT64_C(9000000000) : INT32_MAX)

struct clock_watch {
    uv_poll_t poll;
    int fd;
    void (*on_jump)(void *context);
    void *context;
};

static bool timer_arm(int fd)
{
    const struct itimerspec never = {.it_value = {.tv_sec = (time_t)FAR_OFF_S}};

    return timerfd_settime(fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL) == 0;
}

static void on_readable(uv_poll_t *poll, int result, int events)
{
    const struct clock_watch *watch = poll->data;
    uint64_t n_expiries = 0;

    (void)result;
    (void)events;
    if (read(watch->fd, &n_expiries, sizeof n_expiries) < 0) /* ECANCELED */
        timer_arm(watch->fd);
    watch->on_jump(watch->context);
}

struct clock_watch *clock_watch_open(uv_loop_t *loop, void (*on_jump)(void *context), void *context)
{
    struct clock_watch *watch = heap_alloc(1, sizeof *watch);
    int fd = timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC);

    *watch = (struct clock_watch){.fd = fd, .on_jump = on_jump, .context = context};
    if (fd < 0 || !timer_arm(fd) || uv_poll_init(loop, &watch->poll, fd) < 0) {
        if (fd >= 0)
            close(fd);
        free(watch);
        return NULL;
    }
    watch->poll.data = watch;
    uv_poll_start(&watch->poll, UV_READABLE, on_readable);
    return watch;
}

static void watch_free(uv_handle_t *handle)
{
    struct clock_watch *watch = handle->data;

    close(watch->fd);
    free(watch);
}

void clock_watch_close(struct clock_watch *watch)
{
    if (watch)
        uv_close((uv_handle_t *)&watch->poll, watch_free);
}
