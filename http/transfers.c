#include "http/transfers.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "sched/base/arena.h"

struct transfers {
    uv_timer_t timer;
    CURLM *multi;
};

struct watcher {
    uv_poll_t poll;
    struct transfers *transfers;
    curl_socket_t socket;
};

static void transfers_advance(struct transfers *transfers, curl_socket_t socket, int events)
{
    int count = 0;

    curl.multi_socket_action(transfers->multi, socket, events, &count);
    for (const CURLMsg *message;
         transfers->multi && (message = curl.multi_info_read(transfers->multi, &count));) {
        CURLcode result = message->data.result;
        void *found = NULL;

        curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &found);

        struct transfer *transfer = found;
        transfer_cancel(transfers, transfer);
        transfer->done(transfer, result);
    }
}

static void on_timer(uv_timer_t *timer)
{
    transfers_advance(timer->data, CURL_SOCKET_TIMEOUT, 0);
}

/* After an error libuv stops polling; curl finds the cause by trying the socket. */
static void on_ready(uv_poll_t *poll, int result, int events)
{
    const struct watcher *watcher = poll->data;
    int ready = (events & UV_READABLE ? CURL_CSELECT_IN : 0) |
                (events & UV_WRITABLE ? CURL_CSELECT_OUT : 0);

    transfers_advance(watcher->transfers, watcher->socket,
                      result < 0 ? CURL_CSELECT_IN | CURL_CSELECT_OUT : ready);
}

static void owner_free(uv_handle_t *handle)
{
    free(handle->data);
}

static int socket_follow(CURL *handle, curl_socket_t socket, int what, void *context, void *known)
{
    struct transfers *transfers = context;
    struct watcher *watcher = known;

    (void)handle;
    if (what == CURL_POLL_REMOVE) {
        if (watcher)
            uv_close((uv_handle_t *)&watcher->poll, owner_free);
        curl.multi_assign(transfers->multi, socket, NULL);
        return 0;
    }
    if (!watcher) {
        watcher = heap_alloc(1, sizeof *watcher);
        *watcher = (struct watcher){.transfers = transfers, .socket = socket};
        if (uv_poll_init_socket(transfers->timer.loop, &watcher->poll, socket) < 0) {
            free(watcher); /* The transfer's own timeout ends it. */
            return 0;
        }
        watcher->poll.data = watcher;
        curl.multi_assign(transfers->multi, socket, watcher);
    }
    uv_poll_start(&watcher->poll,
                  (what & CURL_POLL_IN ? UV_READABLE : 0) |
                      (what & CURL_POLL_OUT ? UV_WRITABLE : 0),
                  on_ready);
    return 0;
}

static int timeout_follow(CURLM *multi, long timeout_ms, void *context)
{
    struct transfers *transfers = context;

    (void)multi;
    if (timeout_ms < 0)
        uv_timer_stop(&transfers->timer);
    else
        uv_timer_start(&transfers->timer, on_timer, (uint64_t)timeout_ms, 0);
    return 0;
}

/* libcurl opens a pair of sockets for itself, which children would inherit, and does not say which.
 * They take the lowest free numbers, as a pair that was closed just before did. */
static CURLM *multi_create(void)
{
    int pair[2];
    bool is_known = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) == 0;

    for (int i = 0; i < 2 && is_known; i++)
        close(pair[i]);

    CURLM *multi = curl.multi_init();
    for (int i = 0; i < 2 && is_known; i++)
        fcntl(pair[i], F_SETFD, FD_CLOEXEC);
    return multi;
}

static int socket_keep_from_children(void *context, curl_socket_t socket, curlsocktype purpose)
{
    (void)context;
    (void)purpose;
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    return CURL_SOCKOPT_OK;
}

struct transfers *transfers_open(uv_loop_t *loop)
{
    if (!libcurl_load())
        return NULL;

    struct transfers *transfers = heap_alloc(1, sizeof *transfers);
    if (curl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || !(transfers->multi = multi_create()))
        abort(); /* Only for want of memory. */
    uv_timer_init(loop, &transfers->timer);
    transfers->timer.data = transfers;
    curl.multi_setopt(transfers->multi, CURLMOPT_SOCKETFUNCTION, socket_follow);
    curl.multi_setopt(transfers->multi, CURLMOPT_SOCKETDATA, transfers);
    curl.multi_setopt(transfers->multi, CURLMOPT_TIMERFUNCTION, timeout_follow);
    curl.multi_setopt(transfers->multi, CURLMOPT_TIMERDATA, transfers);
    return transfers;
}

void transfers_close(struct transfers *transfers)
{
    curl.multi_cleanup(transfers->multi);
    transfers->multi = NULL; /* This may be a transfer's `done`. */
    curl.global_cleanup();
    uv_close((uv_handle_t *)&transfers->timer, owner_free);
}

void transfers_keep_connections(struct transfers *transfers, long count)
{
    curl.multi_setopt(transfers->multi, CURLMOPT_MAXCONNECTS, count);
}

void transfer_start(struct transfers *transfers, struct transfer *transfer)
{
    curl.easy_setopt(transfer->handle, CURLOPT_PRIVATE, transfer);
    curl.easy_setopt(transfer->handle, CURLOPT_SOCKOPTFUNCTION, socket_keep_from_children);
    curl.easy_setopt(transfer->handle, CURLOPT_NOSIGNAL, 1L);
    /* Or giving up on a transfer would wait for its name lookup. */
    curl.easy_setopt(transfer->handle, CURLOPT_QUICK_EXIT, 1L);
    curl.multi_add_handle(transfers->multi, transfer->handle);
}

void transfer_cancel(struct transfers *transfers, struct transfer *transfer)
{
    curl.multi_remove_handle(transfers->multi, transfer->handle);
}
