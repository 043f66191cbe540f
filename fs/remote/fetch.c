#include "fs/remote/fetch.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "fs/remote/protocol.h"

#define ANSWER_TIMEOUT_MS 3000L
#define SLOWEST_BYTES_PER_MS 64
#define HTTP_OK 200
#define QUOTE_MAX_BYTES 160

/* ---- Asking ---- */

static void url_add(struct text *url, const char *key, const char *value)
{
    text_puts(url, key);
    for (const unsigned char *byte = (const unsigned char *)value; *byte; byte++)
        text_printf(url, isalnum(*byte) || *byte == '-' ? "%c" : "%%%02X", *byte);
}

static void url_make(struct text *url, const char *address, const struct log_query *query)
{
    text_printf(url, "https://%s" LOG_PATH, address);
    url_add(url, "?node=", query->node);
    url_add(url, "&alloc=", query->log.alloc_id);
    url_add(url, "&task=", query->log.task);
    url_add(url, "&stream=", query->log.stream == LOG_STDOUT ? "stdout" : "stderr");
    switch (query->kind) {
    case QUERY_EXTENT:
        break;
    case QUERY_BYTES:
        text_printf(url, "&offset=%" PRId64 "&size=%zu", query->offset, query->count);
        break;
    case QUERY_LINES:
        text_printf(url, "&lines=%zu", query->count);
        break;
    case QUERY_GROWTH:
        text_printf(url, "&after=%" PRId64, query->offset);
        break;
    }
}

static size_t on_body(const char *data, size_t size, size_t count, void *context)
{
    struct text *body = context;

    if (body->length + size * count > LOG_HEAD_MAX_BYTES + LOG_FETCH_MAX_BYTES)
        return 0;
    text_append(body, data, size * count);
    return size * count;
}

static long timeout_of(const struct log_query *query)
{
    return ANSWER_TIMEOUT_MS +
           (query->kind == QUERY_GROWTH ? LOG_HOLD_MS : (long)query->count / SLOWEST_BYTES_PER_MS);
}

void fetch_prepare(struct fetch *fetch, const struct tls_files *tls, const char *address,
                   const struct log_query *query)
{
    SCOPED_TEXT url = {0};
    CURL *handle = fetch->transfer.handle = curl.easy_init();

    if (!handle)
        abort(); /* Only for want of memory. */
    url_make(&url, address, query);
    tls_apply(tls, handle);
    curl.easy_setopt(handle, CURLOPT_URL, text_string(&url));
    curl.easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, ANSWER_TIMEOUT_MS);
    curl.easy_setopt(handle, CURLOPT_TIMEOUT_MS, timeout_of(query));
    curl.easy_setopt(handle, CURLOPT_ERRORBUFFER, fetch->complaint);
    curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    curl.easy_setopt(handle, CURLOPT_WRITEDATA, &fetch->body);
}

void fetch_release(struct fetch *fetch)
{
    curl.easy_cleanup(fetch->transfer.handle);
    text_release(&fetch->body);
}

/* ---- The answer ---- */

static bool reply_parse(const struct text *body, struct log_reply *reply)
{
    int64_t *fields[] = {&reply->extent.begin, &reply->extent.end, &reply->extent.mtime_ns,
                         &reply->offset};
    const char *at = text_string(body);

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        char *end = NULL;

        if (!isdigit((unsigned char)*at))
            return false;
        *fields[i] = strtoll(at, &end, 10);
        if (*end != (i + 1 < COUNT_OF(fields) ? ' ' : '\n'))
            return false;
        at = end + 1;
    }
    reply->bytes = (struct bytes){at, body->length - (size_t)(at - body->data)};
    return reply->extent.begin <= reply->extent.end && reply->extent.end <= INT64_MAX / 4 &&
           reply->offset <= INT64_MAX / 4;
}

static int connect_explain(const struct fetch *fetch, const char *who, struct error *err)
{
    long code = 0;

    curl.easy_getinfo(fetch->transfer.handle, CURLINFO_OS_ERRNO, &code);
    if (code == ECONNREFUSED)
        return error_set(err, ECONNREFUSED, "%s refuses the connection; see that its daemon runs",
                         who);
    return error_set(err, EHOSTUNREACH,
                     "%s cannot be reached; see that it is up, and the port open to this host",
                     who);
}

static int failure_explain(const struct fetch *fetch, CURLcode result, const char *who,
                           struct error *err)
{
    const char *detail = *fetch->complaint ? fetch->complaint : curl.easy_strerror(result);

    /* In TLS 1.3 a client hears only after its handshake that it is refused. */
    if (strstr(detail, " alert "))
        return error_set(err, EKEYREJECTED,
                         "%s rejects this mount's certificate (%s); --tls-cert must be valid, for "
                         "clientAuth, and signed by that node's --tls-ca",
                         who, detail);
    switch (result) {
    case CURLE_OPERATION_TIMEDOUT:
        return error_set(err, ETIMEDOUT,
                         "%s does not answer; see that it is up, and the port open to this host",
                         who);
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
        return connect_explain(fetch, who, err);
    case CURLE_PEER_FAILED_VERIFICATION:
        return error_set(err, EKEYREJECTED,
                         "%s shows a certificate that this mount rejects (%s); it must name that "
                         "address, and be signed by this mount's --tls-ca",
                         who, detail);
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CACERT_BADFILE:
        return error_set(err, ENOKEY, "%s cannot be asked (%s); mend this mount's --tls-* files",
                         who, detail);
    default:
        return error_set(err, ECONNRESET,
                         "%s broke the connection (%s); try again, then see that its daemon runs "
                         "and that its --tls-ca has signed this mount's --tls-cert",
                         who, detail);
    }
}

int fetch_conclude(const struct fetch *fetch, CURLcode result, const char *node,
                   const char *address, struct log_reply *reply, struct error *err)
{
    SCOPED_ARENA arena = {0};
    const char *who = arena_printf(&arena, "node %s at %s", node, address);
    long status = 0;

    if (result != CURLE_OK)
        return failure_explain(fetch, result, who, err);
    curl.easy_getinfo(fetch->transfer.handle, CURLINFO_RESPONSE_CODE, &status);
    if (status != HTTP_OK)
        return error_set(err, EREMOTEIO, "%s answers %ld: %s", who, status,
                         printable(&arena, text_bytes(&fetch->body), QUOTE_MAX_BYTES));
    if (!reply_parse(&fetch->body, reply))
        return error_set(err, EPROTO, "%s answers with something other than a log", who);
    return 0;
}
