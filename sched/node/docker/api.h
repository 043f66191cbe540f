/* sched/node/docker/api.h: calls to a container engine through Docker's Engine API.
 *
 * Each call has a connection of its own, so none is ever sent twice unasked. */
#pragma once

#include <curl/curl.h>
#include <jansson.h>
#include <poll.h>

#include "sched/base/error.h"
#include "sched/base/text.h"

#define API_TIMEOUT_MS 120000 /* For what an engine does by itself, however busy. */
#define API_WATCHED_MAX 4

enum {
    HTTP_NOT_MODIFIED = 304,
    HTTP_BAD_REQUEST = 400,
    HTTP_NOT_FOUND = 404,
    HTTP_SERVER_ERROR = 500,
};

/* How to talk to an engine. A plain value. */
struct api_address {
    char socket[108]; /* Or empty. */
    char url[320]; /* Ends in the version, once that is agreed. */
};

struct api {
    struct api_address address;
    CURLM *multi; /* NULL until the first call. */
    bool is_podman; /* These two are set by api_open(). */
    char release[64];
};

struct request {
    const char *method;
    const char *path;
    const json_t *body; /* Or NULL. */
    const char *header; /* Or NULL. */
    FILE *archive; /* A body that is a tar file, or NULL. */
    int64_t timeout_ms; /* 0 for none. */
    /* If set, it gets the body of a successful answer piece by piece. */
    void (*sink)(void *context, struct bytes bytes);
    void *context;
};

/* Zeroed means idle. It may not move while it is open. */
struct call {
    enum { CALL_IDLE, CALL_OPEN, CALL_DONE } state;
    long status; /* 0 until the head of the answer has come. */
    int broken; /* Once done: 0 if the whole answer came, else an errno. */
    bool is_unsent; /* Once done: the engine provably has not seen it. */
    struct text head;
    struct text body;

    struct api *api;
    CURL *easy;
    struct curl_slist *headers;
    void (*sink)(void *context, struct bytes bytes);
    void *context;
};

/* Agrees on a version with the engine at `host`, a URL as in DOCKER_HOST. Blocks. Fails with EAGAIN
 * if none answers. */
int api_open(struct api *api, const char *host, int64_t timeout_ms, struct error *err);
void api_close(struct api *api); /* After its calls. */

#define SCOPED_API __attribute__((cleanup(api_close))) struct api

/* Moves every open call on as far as it can go now. */
void api_advance(struct api *api);

/* Sleeps until there is something to advance, one of `others` is ready, or the time is over. */
void api_wait(struct api *api, const struct pollfd *others, size_t n_others, int64_t wait_ms);

/* Both first reset the call. The second blocks, and returns call_is_ok(). */
void call_start(struct call *call, struct api *api, const struct request *request);
bool call_run(struct call *call, struct api *api, const struct request *request);

/* Abandons it if it is open, and leaves it idle. */
void call_reset(struct call *call);

#define SCOPED_CALL __attribute__((cleanup(call_reset))) struct call

bool call_is_ok(const struct call *call);
json_t *call_json(const struct call *call); /* A new reference, or NULL. */

/* What went wrong, in the engine's words if it had any. They may quote the spec. */
const char *call_complaint(struct arena *arena, const struct call *call);

/* Whether it holds one of the PHRASES(). Engines share few status codes, so this
 * is how their failures are told apart. */
bool complaint_mentions(const char *complaint, const char *const *phrases);

#define PHRASES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A member that is a string; else "". */
const char *member_text(const json_t *object, const char *key);
