#include "sched/node/probe.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "http/transfers.h"
#include "sched/core/query.h"

#define BODY_MAX_BYTES ((size_t)64 * 1024) /* Read, so that the server sees a polite client. */
#define HTTP_FIRST_SUCCESS 200
#define HTTP_FIRST_FAILURE 400
#define HTTP_TOO_MANY_REQUESTS 429
#define GID_NOBODY 65534

struct probe {
    struct transfer transfer; /* First, so that one leads to the other. */
    struct transfers *transfers;
    struct curl_slist *headers;
    struct curl_slist *connect_to;
    bool is_http;
    uid_t uid;
    size_t body_bytes;
    probe_done_fn *done;
    void *context;
};

static void probe_free(struct probe *probe)
{
    curl.easy_cleanup(probe->transfer.handle);
    curl.slist_free_all(probe->headers);
    curl.slist_free_all(probe->connect_to);
    free(probe);
}

/* ---- The result ---- */

static struct check_result status_judge(struct arena *arena, long status)
{
    if (status >= HTTP_FIRST_SUCCESS && status < HTTP_FIRST_FAILURE)
        return (struct check_result){.state = CHECK_PASSING};
    return (struct check_result){status == HTTP_TOO_MANY_REQUESTS ? CHECK_WARNING : CHECK_CRITICAL,
                                 arena_printf(arena, "HTTP status %ld", status), false, NULL};
}

static struct check_result probe_judge(struct arena *arena, const struct probe *probe,
                                       CURLcode code)
{
    long status = 0;
    long cause = 0;

    curl.easy_getinfo(probe->transfer.handle, CURLINFO_RESPONSE_CODE, &status);
    curl.easy_getinfo(probe->transfer.handle, CURLINFO_OS_ERRNO, &cause);
    if (code == CURLE_OK && !probe->is_http)
        return (struct check_result){.state = CHECK_PASSING};
    if (code == CURLE_OK || probe->body_bytes > BODY_MAX_BYTES)
        return status_judge(arena, status);

    const char *note = curl.easy_strerror(code);
    if (code == CURLE_OPERATION_TIMEDOUT)
        note = "no answer within the timeout";
    else if (code == CURLE_COULDNT_CONNECT && cause == ECONNREFUSED)
        note = CHECK_UNHEARD_NOTE;
    else if (code == CURLE_COULDNT_CONNECT && cause != 0)
        note = arena_printf(arena, "cannot connect: %s", strerror((int)cause));
    else if (code == CURLE_PEER_FAILED_VERIFICATION)
        note = "its certificate is not trusted; see tls_server_name and tls_skip_verify";
    else if (code == CURLE_UNSUPPORTED_PROTOCOL)
        note = "the answer is not HTTP";
    return (struct check_result){CHECK_CRITICAL, note, cause == ECONNREFUSED, NULL};
}

static void on_done(struct transfer *transfer, CURLcode code)
{
    SCOPED_ARENA arena = {0};
    struct probe *probe = (struct probe *)transfer;
    struct check_result result = probe_judge(&arena, probe, code);
    probe_done_fn *done = probe->done;
    void *context = probe->context;

    probe_free(probe);
    done(context, &result);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl fixes the type. */
static size_t body_discard(char *data, size_t size, size_t count, void *context)
{
    struct probe *probe = context;

    (void)data;
    probe->body_bytes += size * count;
    return probe->body_bytes > BODY_MAX_BYTES ? 0 : size * count;
}

/* ---- The request ---- */

/* A check can send anything anywhere, and firewalls and local servers go by the socket's owner.
 * That is the file system uid, which is this thread's alone; changing it turns core dumps off. */
static curl_socket_t socket_open_as_owner(void *context, curlsocktype purpose,
                                          struct curl_sockaddr *address)
{
    const struct probe *probe = context;
    int was_dumpable = prctl(PR_GET_DUMPABLE);
    gid_t own_gid = (gid_t)setfsgid(GID_NOBODY);
    uid_t own_uid = (uid_t)setfsuid(probe->uid);
    int fd = (uid_t)setfsuid((uid_t)-1) == probe->uid
                 ? socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol)
                 : CURL_SOCKET_BAD;

    (void)purpose;
    setfsuid(own_uid);
    setfsgid(own_gid);
    prctl(PR_SET_DUMPABLE, was_dumpable);
    return fd;
}

static void headers_set(struct arena *arena, struct probe *probe, const struct check_spec *spec)
{
    bool has_content_type = false;

    for (size_t i = 0; i < spec->n_headers; i++) {
        const struct pair *header = &spec->headers[i];
        const char *line = *header->value
                               ? arena_printf(arena, "%s: %s", header->key, header->value)
                               : arena_printf(arena, "%s;", header->key);

        has_content_type |= strcasecmp(header->key, "Content-Type") == 0;
        probe->headers =
            curl.slist_append(probe->headers, arena_strndup(arena, line, strcspn(line, "\r\n")));
    }
    if (!has_content_type) /* Or curl would call a body a form. */
        probe->headers = curl.slist_append(probe->headers, "Content-Type:");
    probe->headers = curl.slist_append(probe->headers, "Expect:");
    curl.easy_setopt(probe->transfer.handle, CURLOPT_HTTPHEADER, probe->headers);
}

static void request_set(struct arena *arena, struct probe *probe, const struct check_spec *spec)
{
    CURL *handle = probe->transfer.handle;

    headers_set(arena, probe, spec);
    curl.easy_setopt(handle, CURLOPT_USERAGENT, "jobfs/" JOBFS_VERSION " (health check)");
    curl.easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
    curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, body_discard);
    curl.easy_setopt(handle, CURLOPT_WRITEDATA, probe);
    curl.easy_setopt(handle, CURLOPT_SSL_VERIFYPEER, spec->tls_skip_verify ? 0L : 1L);
    curl.easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, spec->tls_skip_verify ? 0L : 2L);
    curl.easy_setopt(handle, CURLOPT_CAPATH, NULL); /* With the bundle alone, curl loads it once. */
    if (*spec->body || strcmp(spec->method, "POST") == 0 || strcmp(spec->method, "PUT") == 0)
        curl.easy_setopt(handle, CURLOPT_COPYPOSTFIELDS, spec->body);
    if (strcmp(spec->method, "HEAD") == 0)
        curl.easy_setopt(handle, CURLOPT_NOBODY, 1L);
    else
        curl.easy_setopt(handle, CURLOPT_CUSTOMREQUEST, *spec->method ? spec->method : "GET");
}

/* tls_server_name goes into the URL, where it is sent and verified, while the connection goes to
 * the service's own address. */
static void url_set(struct arena *arena, struct probe *probe, const struct check_machine *check)
{
    const struct check_spec *spec = &check->spec;
    const char *endpoint = endpoint_format(arena, check->address, check->port);

    if (probe->is_http && spec->is_https && *spec->tls_server_name) {
        probe->connect_to = curl.slist_append(NULL, arena_printf(arena, "::%s", endpoint));
        curl.easy_setopt(probe->transfer.handle, CURLOPT_CONNECT_TO, probe->connect_to);
        endpoint = endpoint_format(arena, spec->tls_server_name, check->port);
    }
    curl.easy_setopt(probe->transfer.handle, CURLOPT_URL, check_url(arena, spec, endpoint));
}

struct probe *probe_start(struct transfers *transfers, const struct check_machine *check,
                          uint32_t uid, probe_done_fn *done, void *context)
{
    SCOPED_ARENA arena = {0};
    struct probe *probe = heap_alloc(1, sizeof *probe);
    CURL *handle = curl.easy_init();

    if (!handle)
        abort(); /* Only for want of memory. */
    *probe =
        (struct probe){{handle, on_done}, transfers,    .is_http = check->spec.type == CHECK_HTTP,
                       .uid = uid,        .done = done, .context = context};
    url_set(&arena, probe, check);
    if (uid != 0 && geteuid() == 0) {
        curl.easy_setopt(handle, CURLOPT_OPENSOCKETFUNCTION, socket_open_as_owner);
        curl.easy_setopt(handle, CURLOPT_OPENSOCKETDATA, probe);
    }
    curl.easy_setopt(handle, CURLOPT_PROXY, "");
    curl.easy_setopt(handle, CURLOPT_FORBID_REUSE, 1L);
    curl.easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)check->spec.timeout_ms);
    if (probe->is_http)
        request_set(&arena, probe, &check->spec);
    else
        curl.easy_setopt(handle, CURLOPT_CONNECT_ONLY, 1L);
    transfer_start(transfers, &probe->transfer);
    return probe;
}

void probe_cancel(struct probe **probe)
{
    if (*probe) {
        transfer_cancel((*probe)->transfers, &(*probe)->transfer);
        probe_free(*probe);
    }
    *probe = NULL;
}
