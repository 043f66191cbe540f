#include "store/etcd/gateway.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "http/transfers.h"
#include "store/backend.h"
#include "store/etcd/answer.h"

#define RECEIVED_BYTES_MAX (1U << 30)
#define CONNECTION_IDLE_S 4L /* The lease keeps one warm. A spare one may have died unseen. */
#define STREAM_PROBE_S 10L

struct gateway {
    uv_timer_t delivery; /* libcurl may not be entered from its own callbacks. */
    struct transfers *transfers;
    const struct tls_files *tls;
    struct curl_slist *headers;
    struct call *calls;
    struct call *stream;
    uint64_t n_streams;
    uint64_t heard_ms;
};

struct call {
    struct transfer transfer;
    struct gateway *gateway;
    struct call **slot; /* NULL once abandoned. */
    answer_fn *on_answer;
    void *context;
    struct text sent;
    struct text received;
    size_t whole_bytes; /* Of a stream: how much of `received` is complete lines. */
    char detail[CURL_ERROR_SIZE];
    struct call *prev, *next;
};

static void call_free(struct call *call)
{
    struct gateway *gateway = call->gateway;

    if (call->slot)
        *call->slot = NULL;
    if (gateway->stream == call)
        gateway->stream = NULL;
    DL_DELETE(gateway->calls, call);
    transfer_cancel(gateway->transfers, &call->transfer);
    curl.easy_cleanup(call->transfer.handle);
    text_release(&call->sent);
    text_release(&call->received);
    free(call);
}

/* Returns whether the stream has outlived the callbacks. */
static bool stream_deliver(struct gateway *gateway)
{
    struct call *call = gateway->stream;
    uint64_t serial = gateway->n_streams;
    SCOPED_TEXT lines = call->received;
    size_t length = call->whole_bytes;

    call->received = (struct text){0};
    call->whole_bytes = 0;
    text_append(&call->received, text_string(&lines) + length, lines.length - length);
    for (size_t at = 0; at < length;) {
        const char *line = lines.data + at;
        size_t line_length = (size_t)((const char *)memchr(line, '\n', length - at) - line);
        struct answer answer;
        json_t *json = answer_read(&answer, 200, (struct bytes){line, line_length});

        call->on_answer(call->context, &answer);
        json_decref(json);
        if (!gateway->stream || gateway->n_streams != serial)
            return false;
        at += line_length + 1;
    }
    return true;
}

static void on_delivery(uv_timer_t *timer)
{
    struct gateway *gateway = timer->data;

    if (gateway->stream)
        stream_deliver(gateway);
}

static size_t on_bytes(const char *data, size_t size, size_t count, void *context)
{
    struct call *call = context;
    struct gateway *gateway = call->gateway;
    size_t length = size * count;

    if (call->received.length + length > RECEIVED_BYTES_MAX)
        return 0;
    text_append(&call->received, data, length);
    if (call != gateway->stream)
        return length;

    const char *end = memrchr(data, '\n', length);
    gateway->heard_ms = uv_now(gateway->delivery.loop);
    if (end) {
        call->whole_bytes = call->received.length - length + (size_t)(end + 1 - data);
        uv_timer_start(&gateway->delivery, on_delivery, 0, 0);
    }
    return length;
}

static void on_done(struct transfer *transfer, CURLcode result)
{
    struct call *call = (struct call *)transfer;
    bool is_stream = call == call->gateway->stream;

    if (is_stream && !stream_deliver(call->gateway))
        return;

    answer_fn *on_answer = call->slot ? call->on_answer : NULL;
    void *context = call->context;
    struct answer answer = {0};
    json_t *json = NULL;
    long status = 0;

    curl.easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
    if (result != CURLE_OK)
        answer_of_transfer(&answer, transfer->handle, result, call->detail);
    else if (on_answer) /* The error that ends a stream has no line end. */
        json = answer_read(&answer, status, text_bytes(&call->received));
    if (is_stream && result == CURLE_OK && (call->received.length == 0 || !answer.failure))
        answer_fail(&answer, FAILURE_OTHER, "it ended the watch");
    call_free(call);
    if (on_answer)
        on_answer(context, &answer);
    json_decref(json);
}

static void handle_set_up(struct call *call, const char *url, uint64_t timeout_ms)
{
    CURL *handle = call->transfer.handle;

    curl.easy_setopt(handle, CURLOPT_URL, url);
    curl.easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    curl.easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl.easy_setopt(handle, CURLOPT_HTTPHEADER, call->gateway->headers);
    curl.easy_setopt(handle, CURLOPT_POSTFIELDSIZE, (long)call->sent.length);
    curl.easy_setopt(handle, CURLOPT_POSTFIELDS, text_string(&call->sent));
    curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_bytes);
    curl.easy_setopt(handle, CURLOPT_WRITEDATA, call);
    curl.easy_setopt(handle, CURLOPT_ERRORBUFFER, call->detail);
    curl.easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)timeout_ms);
    curl.easy_setopt(handle, CURLOPT_MAXAGE_CONN, CONNECTION_IDLE_S);
    /* A firewall forgets a quiet watch, and tells nobody. */
    curl.easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    curl.easy_setopt(handle, CURLOPT_TCP_KEEPIDLE, STREAM_PROBE_S);
    curl.easy_setopt(handle, CURLOPT_TCP_KEEPINTVL, 1L);
    tls_apply(call->gateway->tls, handle);
}

void call_start(struct gateway *gateway, struct call **slot, struct call_request request)
{
    struct call *call = heap_alloc(1, sizeof *call);
    SCOPED_TEXT url = {0};

    call_cancel(slot);
    *call = (struct call){
        .transfer = {.handle = store_allocated(curl.easy_init()), .done = on_done},
        .gateway = gateway,
        .slot = slot,
        .on_answer = request.on_answer,
        .context = request.context,
        .sent = *request.body,
    };
    *request.body = (struct text){0};
    *slot = call;
    DL_APPEND(gateway->calls, call);
    if (request.timeout_ms == 0) {
        gateway->stream = call;
        gateway->n_streams++;
    }
    text_printf(&url, "%s/v3/%s", request.endpoint, request.method);
    handle_set_up(call, url.data, request.timeout_ms);
    transfer_start(gateway->transfers, &call->transfer);
}

void call_cancel(struct call **slot)
{
    if (*slot)
        call_free(*slot);
}

void call_abandon(struct call **slot)
{
    if (*slot)
        (*slot)->slot = NULL;
    *slot = NULL;
}

uint64_t gateway_heard_ms(const struct gateway *gateway)
{
    return gateway->heard_ms;
}

struct gateway *gateway_open(uv_loop_t *loop, const struct tls_files *tls)
{
    static const char *const headers[] = {
        "Content-Type: application/json", "Expect:", /* Saves a round trip before a large body. */
        "Grpc-Metadata-hasleader: true", /* Or a member that is cut off looks alive. */
    };
    struct transfers *transfers = transfers_open(loop);

    if (!transfers)
        return NULL;

    struct gateway *gateway = heap_alloc(1, sizeof *gateway);
    gateway->transfers = transfers;
    gateway->tls = tls;
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        gateway->headers = store_allocated(curl.slist_append(gateway->headers, headers[i]));
    uv_timer_init(loop, &gateway->delivery);
    gateway->delivery.data = gateway;
    return gateway;
}

static void gateway_free(uv_handle_t *handle)
{
    free(handle->data);
}

void gateway_close(struct gateway *gateway)
{
    struct call *call = NULL;
    struct call *next = NULL;

    DL_FOREACH_SAFE (gateway->calls, call, next)
        call_free(call);
    curl.slist_free_all(gateway->headers);
    transfers_close(gateway->transfers);
    uv_close((uv_handle_t *)&gateway->delivery, gateway_free);
}
