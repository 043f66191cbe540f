/* One download. */
#include <curl/curl.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "sched/node/aide/fetch.h"
#include "sched/node/common/descriptor.h"

#define PROTOCOLS "http,https"
#define REDIRECTS_MAX 10L

struct transfer {
    int file;
    int64_t max_mb;
    int64_t n_bytes;
    int write_errno;
    struct curl_slist *headers;
    char complaint[CURL_ERROR_SIZE];
};

/* libcurl goes only by the length that the server announces, if it does. */
static size_t on_data(char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;

    transfer->n_bytes += (int64_t)(size * count);
    if (transfer->n_bytes > transfer->max_mb * BYTES_PER_MB)
        return 0;
    if (file_write_all(transfer->file, data, size * count) == 0)
        return size * count;
    transfer->write_errno = errno;
    return 0;
}

static int headers_build(struct fetch *fetch, struct transfer *transfer)
{
    for (size_t i = 0; i < fetch->artifact->n_headers; i++) {
        const struct pair *header = &fetch->artifact->headers[i];
        const char *value = environment_substitute(fetch->aide->environment, header->value);
        /* To libcurl "Name:" would mean to send none. */
        const char *line =
            arena_printf(fetch->arena, "%s%s%s", header->key, *value ? ": " : ";", value);

        if (strpbrk(line, "\r\n"))
            return fetch_fail(fetch, EINVAL, header->key, "one of its headers has a line break");
        transfer->headers = curl_slist_append(transfer->headers, line);
    }
    return 0;
}

static const char *spaces_encode(struct arena *arena, const char *url)
{
    SCOPED_TEXT encoded = {0};

    for (; *url; url++)
        text_append(&encoded, *url == ' ' ? "%20" : url, *url == ' ' ? 3 : 1);
    return arena_strdup(arena, text_string(&encoded));
}

static void limits_set(CURL *curl, const struct fetch *fetch, const struct transfer *transfer)
{
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, PROTOCOLS);
    curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, PROTOCOLS);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, REDIRECTS_MAX);
    curl_easy_setopt(curl, CURLOPT_MAXFILESIZE_LARGE,
                     (curl_off_t)(transfer->max_mb * BYTES_PER_MB));
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)fetch->limits.timeout_s);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)fetch->limits.stall_s);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)fetch->limits.stall_s);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
}

static void request_set(CURL *curl, const struct fetch *fetch, struct transfer *transfer,
                        const char *url)
{
    curl_easy_setopt(curl, CURLOPT_URL, spaces_encode(fetch->arena, url));
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "jobfs/" JOBFS_VERSION);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_PROXY, fetch_setting(fetch, "proxy"));
    curl_easy_setopt(curl, CURLOPT_NOPROXY, fetch_setting(fetch, "no_proxy"));
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->complaint);
    if (fetch->artifact->is_insecure) {
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
    }
}

static int transfer_judge(struct fetch *fetch, const struct transfer *transfer, CURLcode code,
                          long status)
{
    const char *complaint = *transfer->complaint ? transfer->complaint : NULL;

    if (code == CURLE_HTTP_RETURNED_ERROR || (code == CURLE_OK && status / 100 != 2))
        return fetch_fail(fetch, EAGAIN, NULL, "HTTP status %ld", status);
    if (transfer->write_errno) {
        errno = transfer->write_errno;
        return fetch_fail_locally(fetch, NULL);
    }
    if (code == CURLE_FILESIZE_EXCEEDED || transfer->n_bytes > transfer->max_mb * BYTES_PER_MB)
        return fetch_fail(fetch, EINVAL, NULL, "the download is larger than the limit of %lld MB",
                          (long long)transfer->max_mb);
    switch (code) {
    case CURLE_OK:
        return 0;
    case CURLE_UNSUPPORTED_PROTOCOL:
        return fetch_fail(fetch, EINVAL, complaint,
                          "it leads to something other than http or https");
    case CURLE_URL_MALFORMAT:
        return fetch_fail(fetch, EINVAL, NULL, "it leads to a URL that is not valid");
    case CURLE_TOO_MANY_REDIRECTS:
        return fetch_fail(fetch, EINVAL, NULL, "more than %ld redirects", REDIRECTS_MAX);
    case CURLE_OPERATION_TIMEDOUT:
        return fetch_fail(fetch, EAGAIN, complaint, "the download has stalled or taken too long");
    case CURLE_PEER_FAILED_VERIFICATION:
        return fetch_fail(fetch, EAGAIN, complaint, "the server's certificate is not trusted");
    default:
        return fetch_fail(fetch, EAGAIN, complaint, "%.70s", curl_easy_strerror(code));
    }
}

static int transfer_run(struct fetch *fetch, struct transfer *transfer, const char *url)
{
    CURL *curl = curl_easy_init();
    long status = 0;

    if (!curl)
        return fetch_fail(fetch, EAGAIN, NULL, "libcurl does not start");
    limits_set(curl, fetch, transfer);
    request_set(curl, fetch, transfer, url);

    CURLcode code = curl_easy_perform(curl);

    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(curl);
    return transfer_judge(fetch, transfer, code, status);
}

int http_download(struct fetch *fetch, const char *url, const char *path, int64_t max_mb)
{
    SCOPED_FD file = open(path, OPEN_NEW_FILE, MODE_DOWNLOAD);
    struct transfer transfer = {.file = file, .max_mb = max_mb};
    int rc = file < 0 ? fetch_fail_locally(fetch, path) : headers_build(fetch, &transfer);

    rc = rc < 0 ? rc : transfer_run(fetch, &transfer, url);
    curl_slist_free_all(transfer.headers);
    return rc;
}
