#include "sched/node/docker/api.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "sched/base/times.h"

#define BODY_MAX_BYTES ((size_t)16 * 1024 * 1024)
#define CONNECT_TIMEOUT_MS 10000L
#define RECEIVE_BYTES 65536L
#define HTTP_OK 200
#define HTTP_REDIRECTION 300

/* Versions are 1.N. What we send is right for this one, which is the oldest that Docker 29 takes;
 * podman 4 and older Dockers have an earlier one. */
#define MINOR_PREFERRED 44

/* ---- Calls ---- */

static bool status_is_ok(long status)
{
    return status >= HTTP_OK && status < HTTP_REDIRECTION;
}

static size_t on_header(char *data, size_t size, size_t count, void *context)
{
    struct call *call = context;

    if (call->head.length < BODY_MAX_BYTES)
        text_append(&call->head, data, size * count);
    if (count > 0 && (*data == '\r' || *data == '\n'))
        curl_easy_getinfo(call->easy, CURLINFO_RESPONSE_CODE, &call->status);
    return size * count;
}

static size_t on_body(char *data, size_t size, size_t count, void *context)
{
    struct call *call = context;
    size_t length = size * count;

    if (call->sink && status_is_ok(call->status))
        call->sink(call->context, (struct bytes){data, length});
    else if (call->body.length + length <= BODY_MAX_BYTES)
        text_append(&call->body, data, length);
    else
        return 0;
    return length;
}

static void header_add(struct call *call, const char *header)
{
    call->headers = curl_slist_append(call->headers, header);
}

static void body_attach(struct call *call, const struct request *request)
{
    char *json = request->body ? json_dumps(request->body, JSON_COMPACT) : NULL;

    if (request->archive) {
        header_add(call, "Content-Type: application/x-tar");
        curl_easy_setopt(call->easy, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(call->easy, CURLOPT_READDATA, request->archive);
    } else if (strcmp(request->method, "POST") == 0) {
        header_add(call, json ? "Content-Type: application/json" : "Content-Type:");
        curl_easy_setopt(call->easy, CURLOPT_COPYPOSTFIELDS, json ? json : "");
    }
    free(json);
}

static CURLM *multi_get(struct api *api)
{
    if (!api->multi && !(api->multi = curl_multi_init()))
        abort();
    return api->multi;
}

void call_start(struct call *call, struct api *api, const struct request *request)
{
    SCOPED_ARENA arena = {0};
    CURLM *multi = multi_get(api);
    CURL *easy = curl_easy_init();

    if (!easy)
        abort();
    call_reset(call);
    *call = (struct call){.state = CALL_OPEN,
                          .api = api,
                          .easy = easy,
                          .sink = request->sink,
                          .context = request->context};
    header_add(call, "Expect:");
    if (request->header)
        header_add(call, request->header);
    body_attach(call, request);
    if (api->address.socket[0])
        curl_easy_setopt(easy, CURLOPT_UNIX_SOCKET_PATH, api->address.socket);
    curl_easy_setopt(easy, CURLOPT_URL,
                     arena_printf(&arena, "%s%s", api->address.url, request->path));
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, call->headers);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "jobfs/" JOBFS_VERSION);
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, RECEIVE_BYTES);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)time_min(request->timeout_ms, INT_MAX));
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, call);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, call);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, call);
    curl_multi_add_handle(multi, easy);
}

static void call_disconnect(struct call *call)
{
    if (call->state != CALL_OPEN)
        return;
    curl_multi_remove_handle(call->api->multi, call->easy);
    curl_easy_cleanup(call->easy);
    curl_slist_free_all(call->headers);
    call->state = CALL_DONE;
}

void call_reset(struct call *call)
{
    call_disconnect(call);
    text_release(&call->head);
    text_release(&call->body);
    *call = (struct call){0};
}

static void call_finish(struct call *call, CURLcode result)
{
    long code = 0;

    curl_easy_getinfo(call->easy, CURLINFO_OS_ERRNO, &code);
    call->is_unsent = result == CURLE_COULDNT_CONNECT || result == CURLE_COULDNT_RESOLVE_HOST;
    if (result == CURLE_OPERATION_TIMEDOUT)
        call->broken = ETIMEDOUT;
    else if (result != CURLE_OK)
        call->broken = code != 0 ? (int)code : call->is_unsent ? EHOSTUNREACH : ECONNRESET;
    call_disconnect(call);
}

void api_advance(struct api *api)
{
    int count = 0;

    if (!api->multi)
        return;
    curl_multi_perform(api->multi, &count);
    for (CURLMsg *message = NULL; (message = curl_multi_info_read(api->multi, &count));) {
        void *call = NULL;

        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &call);
        call_finish(call, message->data.result);
    }
}

void api_wait(struct api *api, const struct pollfd *others, size_t n_others, int64_t wait_ms)
{
    struct curl_waitfd watched[API_WATCHED_MAX];
    unsigned count = 0;

    for (size_t i = 0; i < n_others && count < API_WATCHED_MAX; i++)
        if (others[i].fd >= 0)
            watched[count++] = (struct curl_waitfd){
                .fd = others[i].fd,
                .events = (short)((others[i].events & POLLIN ? CURL_WAIT_POLLIN : 0) |
                                  (others[i].events & POLLPRI ? CURL_WAIT_POLLPRI : 0) |
                                  (others[i].events & POLLOUT ? CURL_WAIT_POLLOUT : 0)),
            };
    curl_multi_poll(multi_get(api), watched, count, (int)time_max(0, time_min(wait_ms, INT_MAX)),
                    NULL);
}

bool call_run(struct call *call, struct api *api, const struct request *request)
{
    call_start(call, api, request);
    while (call->state == CALL_OPEN) {
        api_wait(api, NULL, 0, INT_MAX);
        api_advance(api);
    }
    return call_is_ok(call);
}

/* ---- Answers ---- */

bool call_is_ok(const struct call *call)
{
    return call->state == CALL_DONE && !call->broken && status_is_ok(call->status);
}

json_t *call_json(const struct call *call)
{
    return json_loadb(text_string(&call->body), call->body.length, JSON_ALLOW_NUL, NULL);
}

const char *member_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "";
}

const char *call_complaint(struct arena *arena, const struct call *call)
{
    json_auto_t *answer = call_json(call);
    struct bytes body = bytes_trim(text_bytes(&call->body));

    if (call->broken)
        return strerror(call->broken);
    if (*member_text(answer, "message"))
        return arena_strdup(arena, member_text(answer, "message"));
    if (body.length > 0)
        return arena_strndup(arena, body.data, body.length);
    return arena_printf(arena, "HTTP status %ld", call->status);
}

bool complaint_mentions(const char *complaint, const char *const *phrases)
{
    while (*phrases && !strcasestr(complaint, *phrases))
        phrases++;
    return *phrases != NULL;
}

/* ---- The engine ---- */

static const char *prefix_skip(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0 ? string + strlen(prefix) : NULL;
}

static bool address_parse(const char *host, struct api_address *address)
{
    const char *path = prefix_skip(host, "unix://");
    const char *tcp = prefix_skip(host, "tcp://");
    const char *peer = path ? "engine" : tcp ? tcp : prefix_skip(host, "http://");
    size_t length = peer ? strcspn(peer, "/") : 0;

    if (length == 0 || length > UCHAR_MAX ||
        (path && (*path != '/' || strlen(path) >= sizeof address->socket)))
        return false;
    snprintf(address->socket, sizeof address->socket, "%s", path ? path : "");
    snprintf(address->url, sizeof address->url, "http://%.*s%s", (int)length, peer,
             tcp && !memchr(tcp, ':', length) ? ":2375" : "");
    return true;
}

static long minor_of(const char *version)
{
    const char *minor = prefix_skip(version, "1.");

    return minor ? strtol(minor, NULL, 10) : 0;
}

/* "" if the answer has none. */
static const char *header_find(struct arena *arena, const struct call *call, const char *name)
{
    const char *start = arena_printf(arena, "\n%s: ", name);
    const char *line = strcasestr(text_string(&call->head), start);
    const char *value = line ? line + strlen(start) : "";

    return arena_strndup(arena, value, strcspn(value, "\r\n"));
}

static int engine_ask(struct api *api, struct call *call, const char *host,
                      const struct request *request, struct error *err)
{
    if (call_run(call, api, request))
        return 0;
    if (call->broken)
        return error_set(err, EAGAIN, "no engine answers at %s: %s", host, strerror(call->broken));
    return error_set(err, EAGAIN, "what answers at %s is no working engine: HTTP status %ld", host,
                     call->status);
}

int api_open(struct api *api, const char *host, int64_t timeout_ms, struct error *err)
{
    struct request request = {"GET", "/_ping", .timeout_ms = timeout_ms};
    SCOPED_ARENA arena = {0};
    SCOPED_CALL call = {0};

    *api = (struct api){0};
    if (!host || !address_parse(host, &api->address))
        return error_set(err, EINVAL, "--docker-host must be unix:///PATH or tcp://HOST:PORT");
    if (engine_ask(api, &call, host, &request, err) < 0)
        return -err->code;

    long newest = minor_of(header_find(&arena, &call, "Api-Version"));
    const char *release = header_find(&arena, &call, "Libpod-Api-Version");
    if (newest == 0)
        return error_set(err, EAGAIN, "what answers at %s is no container engine", host);

    /* Podman would search the package database for this, which can take seconds. */
    api->is_podman = *release != '\0';
    request.path = "/version";
    if (!api->is_podman && engine_ask(api, &call, host, &request, err) < 0)
        return -err->code;

    json_auto_t *about = call_json(&call);
    int64_t oldest = minor_of(member_text(about, "MinAPIVersion"));
    char *url = api->address.url;
    snprintf(api->release, sizeof api->release, "%s",
             api->is_podman ? release : member_text(about, "Version"));
    snprintf(url + strlen(url), sizeof api->address.url - strlen(url), "/v1.%d",
             (int)MAX(oldest, MIN(newest, MINOR_PREFERRED)));
    return 0;
}

void api_close(struct api *api)
{
    curl_multi_cleanup(api->multi);
    api->multi = NULL;
}
