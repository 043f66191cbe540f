/* store/etcd/gateway.h: calls to etcd's JSON gateway, and what their failures mean. */
#pragma once

#include <jansson.h>

#include "sched/base/text.h"
#include "store/store.h"

#define CAUSE_BYTES 200

struct gateway;
struct call;

enum failure {
    FAILURE_NONE,
    FAILURE_UNHEARD, /* etcd has not acted on the request, and never will. */
    FAILURE_SILENCE, /* No answer in time. It may have acted, or may yet. */
    FAILURE_OTHER, /* Likewise. */
    FAILURE_NO_SPACE, /* The write that crosses the quota gets this, and still takes effect. */
    FAILURE_NO_LEASE,
    FAILURE_COMPACTED,
    FAILURE_TOO_LARGE,
};

struct answer {
    enum failure failure;
    const json_t *json; /* Without a failure. Borrowed for the callback. */
    char cause[CAUSE_BYTES]; /* With one. The same words for as long as the same thing is wrong. */
};

typedef void answer_fn(void *context, const struct answer *answer);

struct call_request {
    const char *endpoint;
    const char *method; /* Such as "kv/txn". */
    struct text *body; /* Taken, and left empty. */
    /* 0 makes a stream, of which there is one at a time: `on_answer` is called for each message,
     * and at the end with a failure. */
    uint64_t timeout_ms;
    answer_fn *on_answer;
    void *context;
};

/* NULL if libcurl cannot be loaded. Borrows `tls`. */
struct gateway *gateway_open(uv_loop_t *loop, const struct tls_files *tls);
void gateway_close(struct gateway *gateway); /* Cancels every call. */

/* The loop's time when the stream last brought any bytes. */
uint64_t gateway_heard_ms(const struct gateway *gateway);

/* `*slot` holds the call while it runs, and is NULL again before its last callback. One that it
 * held before is cancelled. A callback may do anything, even close the gateway. */
void call_start(struct gateway *gateway, struct call **slot, struct call_request request);

/* Both take an empty slot too, and end the callbacks. Cancelling costs the connection. */
void call_cancel(struct call **slot);
void call_abandon(struct call **slot);
