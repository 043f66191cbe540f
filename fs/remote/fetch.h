/* fs/remote/fetch.h: one request of protocol.h, as a transfer of libcurl. */
#pragma once

#include "http/tls.h"
#include "http/transfers.h"
#include "sched/base/error.h"
#include "sched/node/common/logs.h"

struct log_query {
    const char *node;
    struct log_name log; /* Without a state folder. */
    enum query_kind { QUERY_EXTENT, QUERY_BYTES, QUERY_LINES, QUERY_GROWTH } kind;
    int64_t offset; /* Of the bytes; for growth, the end that is known. */
    size_t count; /* Of bytes or of lines. */
};

struct log_reply {
    struct log_extent extent;
    int64_t offset; /* Beyond the one asked for, if that has been rotated away. */
    struct bytes bytes;
};

struct fetch {
    struct transfer transfer;
    struct text body;
    char complaint[CURL_ERROR_SIZE];
};

/* Sets up all of a zeroed fetch but the transfer's `done`. It will end within a few seconds, and
 * for growth LOG_HOLD_MS later. */
void fetch_prepare(struct fetch *fetch, const struct tls_files *tls, const char *address,
                   const struct log_query *query);

/* What came of it. The reply borrows from the fetch. An error names node and address, and says
 * what to do. */
int fetch_conclude(const struct fetch *fetch, CURLcode result, const char *node,
                   const char *address, struct log_reply *reply, struct error *err);

void fetch_release(struct fetch *fetch);
