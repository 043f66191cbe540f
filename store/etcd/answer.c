#include "store/etcd/answer.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define QUOTED_BYTES_MAX 120
#define GRPC_UNAVAILABLE 14
#define REJECTED "it rejects this host's certificate, or the lack of one (--tls-cert)"

/* gRPC's codes do not tell these apart. Without a `cause`, etcd's own words are shown. */
static const struct known_error {
    const char *words;
    enum failure failure;
    const char *cause;
} known_errors[] = {
    {"etcdserver: no leader", FAILURE_UNHEARD, "it has no leader, so no quorum"},
    {"etcdserver: request timed out", FAILURE_SILENCE, "no answer in time"},
    {"database space exceeded", FAILURE_NO_SPACE, NULL},
    {"requested lease not found", FAILURE_NO_LEASE, NULL},
    {"required revision has been compacted", FAILURE_COMPACTED, NULL},
    {"request is too large", FAILURE_TOO_LARGE, NULL},
    {"message larger than max", FAILURE_TOO_LARGE, NULL},
    {"too many operations", FAILURE_TOO_LARGE, NULL},
    {"CommonName of client", FAILURE_UNHEARD,
     "with user authentication on, its gateway refuses a certificate that has a CN"},
    {"user name is empty", FAILURE_UNHEARD,
     "it has user authentication on, and jobfs has no user; use client certificates alone"},
    {"HTTP request to an HTTPS server", FAILURE_UNHEARD, "it speaks TLS; use https://"},
};

void answer_fail(struct answer *answer, enum failure failure, const char *format, ...)
{
    va_list arguments;

    *answer = (struct answer){.failure = failure};
    va_start(arguments, format);
    vsnprintf(answer->cause, sizeof answer->cause, format, arguments);
    va_end(arguments);
}

static bool known_error_find(struct answer *answer, const char *message)
{
    SCOPED_ARENA arena = {0};

    for (size_t i = 0; i < COUNT_OF(known_errors); i++) {
        const struct known_error *known = &known_errors[i];

        if (!strstr(message, known->words))
            continue;
        answer_fail(answer, known->failure, "%s",
                    known->cause ? known->cause
                                 : printable(&arena, bytes_of(message), QUOTED_BYTES_MAX));
        return true;
    }
    return false;
}

/* A stream wraps both its results and its errors, and gives either under status 200. */
json_t *answer_read(struct answer *answer, long status, struct bytes body)
{
    SCOPED_ARENA arena = {0};
    json_t *json = json_loadb(body.data, body.length, JSON_DISABLE_EOF_CHECK, NULL);
    const json_t *result = json_object_get(json, "result");
    const json_t *error = json_object_get(json, "error");
    const char *message =
        json_string_value(json_object_get(json_is_object(error) ? error : json, "message"));

    *answer = (struct answer){.json = result ? result : json};
    if (status == 200 && json_is_object(json_object_get(answer->json, "header")))
        return json;
    if (known_error_find(answer, message ? message : printable(&arena, body, CAUSE_BYTES)))
        return json;
    /* The gateway is a client of its own member, and shows it that member's certificate. */
    if (message && !strstr(message, "etcdserver:") &&
        json_integer_value(json_object_get(json, "code")) == GRPC_UNAVAILABLE)
        answer_fail(answer, FAILURE_OTHER,
                    "its gateway cannot reach it: it is stopping, or its own certificate does not "
                    "allow clientAuth");
    else if (message)
        answer_fail(answer, FAILURE_OTHER, "%s",
                    printable(&arena, bytes_of(message), QUOTED_BYTES_MAX));
    else if (status == 404)
        answer_fail(answer, FAILURE_UNHEARD,
                    "HTTP 404: not etcd 3.4 or later, or its gateway is off (enable-grpc-gateway)");
    else
        answer_fail(answer, FAILURE_OTHER, "its answer (HTTP %ld) is not etcd's", status);
    return json;
}

/* In TLS 1.3 a client learns after the handshake that it was rejected, and the reset often
 * overtakes the alert. */
static const char *hang_up_cause(CURL *handle)
{
    long status = 0;
    long n_connects = 0;
    curl_off_t handshake_us = 0;

    curl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    curl.easy_getinfo(handle, CURLINFO_NUM_CONNECTS, &n_connects);
    curl.easy_getinfo(handle, CURLINFO_APPCONNECT_TIME_T, &handshake_us);
    if (status != 0 || n_connects == 0)
        return "it closed the connection";
    return handshake_us > 0 ? REJECTED : "it hangs up at once; if it speaks TLS, use https://";
}

/* libcurl's own details hold times and counts, which would make a lasting fault seem to change. */
static const char *transfer_cause(CURL *handle, CURLcode result, const char *detail)
{
    long code = 0;

    if (strstr(detail, "alert") && (strstr(detail, "certificate") || strstr(detail, "unknown ca")))
        return REJECTED;
    if (strstr(detail, "wrong version number"))
        return "it does not speak TLS";
    if (strstr(detail, "unable to set private key file"))
        return "--tls-key is not the key of --tls-cert, in PEM and without a passphrase";
    switch (result) {
    case CURLE_COULDNT_CONNECT:
        curl.easy_getinfo(handle, CURLINFO_OS_ERRNO, &code);
        return code == ECONNREFUSED || code == 0 ? "connection refused" : strerror((int)code);
    case CURLE_COULDNT_RESOLVE_HOST:
        return "its name does not resolve";
    case CURLE_OPERATION_TIMEDOUT:
        return "no answer in time";
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
        return hang_up_cause(handle);
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
        return "its answer is not HTTP, so not etcd's";
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CACERT_BADFILE:
        return detail;
    default:
        return curl.easy_strerror(result);
    }
}

void answer_of_transfer(struct answer *answer, CURL *handle, CURLcode result, const char *detail)
{
    enum failure failure = result == CURLE_OPERATION_TIMEDOUT ? FAILURE_SILENCE : FAILURE_OTHER;
    long sent_bytes = 0;

    /* The code does not tell: libcurl tries anew when a kept connection closes on a request. */
    curl.easy_getinfo(handle, CURLINFO_REQUEST_SIZE, &sent_bytes);
    if (sent_bytes == 0)
        failure = FAILURE_UNHEARD;
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        answer_fail(answer, failure,
                    "TLS verification failed, by --tls-ca or else the system's authorities: %s",
                    detail);
    else
        answer_fail(answer, failure, "%s", transfer_cause(handle, result, detail));
}
