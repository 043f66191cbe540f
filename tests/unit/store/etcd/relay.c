#include "tests/unit/store/etcd/relay.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>
#include <utlist.h>

#include "tests/unit/store/etcd/owners.h"

struct pipe {
    uv_poll_t polls[2];
    int fds[2]; /* To the store, and to etcd. */
    int n_open;
    bool is_watch;
    bool is_mute;
    bool is_held;
    struct pipe *prev, *next;
};

struct relay relay;

static uv_poll_t listener;
static int listener_fd;
static struct pipe *pipes;
static struct text held;

static struct sockaddr_in address_of(int port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

static int member_connect(void)
{
    struct sockaddr_in address = address_of(members.each[0].port);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    return fd;
}

static void on_closed(uv_handle_t *handle)
{
    struct pipe *pipe = handle->data;

    if (--pipe->n_open == 0)
        free(pipe);
}

static void pipe_close(struct pipe *pipe)
{
    DL_DELETE(pipes, pipe);
    for (int i = 0; i < 2; i++) {
        uv_close((uv_handle_t *)&pipe->polls[i], on_closed);
        close(pipe->fds[i]);
    }
}

static void mishap_strike(struct pipe *victim)
{
    victim->is_held = relay.mishap == MISHAP_HELD;
    for (struct pipe *pipe = pipes; pipe && !victim->is_held; pipe = pipe->next)
        pipe->is_mute = true;
    relay.mishap = MISHAP_NONE;
    relay.is_cut = relay.cuts_after_mishap;
}

static void request_note(struct pipe *pipe, const char *data)
{
    relay.n_requests += strncmp(data, "POST ", 5) == 0;
    relay.n_renewals += strstr(data, "POST /v3/lease/keepalive") != NULL;
    pipe->is_watch |= strstr(data, "POST /v3/watch") != NULL;
    if (relay.mishap && strstr(data, "POST /v3/kv/txn"))
        mishap_strike(pipe);
}

/* The tests that use the relay send too little to fill a socket. */
static void on_readable(uv_poll_t *poll, int status, int events)
{
    struct pipe *pipe = poll->data;
    bool is_request = poll == &pipe->polls[0];
    char data[16384] = "";
    ssize_t length = read(pipe->fds[!is_request], data, sizeof data - 1);

    (void)status;
    (void)events;
    if (length > 0 && relay.canned)
        assert_true(write(pipe->fds[0], relay.canned, strlen(relay.canned)) > 0);
    if (length <= 0 || relay.canned) {
        pipe_close(pipe);
        return;
    }
    if (is_request)
        request_note(pipe, data);
    pipe->is_mute |= pipe->is_watch && relay.mutes_watches;
    if (pipe->is_held)
        text_append(&held, data, (size_t)length);
    else if ((is_request || !pipe->is_mute) &&
             write(pipe->fds[is_request], data, (size_t)length) < 0)
        pipe_close(pipe);
}

static void on_connection(uv_poll_t *poll, int status, int events)
{
    int fd = accept4(listener_fd, NULL, NULL, SOCK_CLOEXEC);

    (void)status;
    (void)events;
    if (fd < 0)
        return;
    if (relay.is_cut) {
        close(fd);
        return;
    }

    struct pipe *pipe = heap_alloc(1, sizeof *pipe);
    *pipe = (struct pipe){.fds = {fd, member_connect()}, .n_open = 2};
    DL_APPEND(pipes, pipe);
    relay.n_connections++;
    for (int i = 0; i < 2; i++) {
        setsockopt(pipe->fds[i], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        uv_poll_init(poll->loop, &pipe->polls[i], pipe->fds[i]);
        pipe->polls[i].data = pipe;
        uv_poll_start(&pipe->polls[i], UV_READABLE, on_readable);
    }
}

const char *relay_start(void)
{
    int port = port_free();
    struct sockaddr_in address = address_of(port);

    listener_fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_int_equal(bind(listener_fd, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(listener_fd, 16), 0);
    uv_poll_init(&loop, &listener, listener_fd);
    uv_poll_start(&listener, UV_READABLE, on_connection);
    relay = (struct relay){.url = arena_printf(&scratch, "http://127.0.0.1:%d", port)};
    return relay.url;
}

void relay_cut(void)
{
    struct pipe *pipe = NULL;
    struct pipe *next = NULL;

    relay.is_cut = true;
    DL_FOREACH_SAFE (pipes, pipe, next)
        pipe_close(pipe);
}

void relay_stop(void)
{
    if (!relay.url)
        return;
    relay_cut();
    uv_close((uv_handle_t *)&listener, NULL);
    close(listener_fd);
    text_release(&held);
    relay = (struct relay){0};
}

void relay_deliver_held(void)
{
    int fd = member_connect();
    char answer[sizeof "HTTP/1.1 200"] = "";

    assert_int_equal(write(fd, held.data, held.length), held.length);
    assert_true(read(fd, answer, sizeof answer - 1) > 0);
    assert_string_equal(answer, "HTTP/1.1 200");
    close(fd);
}
