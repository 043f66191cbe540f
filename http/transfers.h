/* http/transfers.h: runs libcurl's transfers on the loop. Costs nothing while there is none. */
#pragma once

#include <uv.h>

#include "http/libcurl.h"

struct transfers;

/* The caller's own, for as long as it runs. */
struct transfer {
    /* Set up by the caller, but for CURLOPT_PRIVATE, _SOCKOPTFUNCTION, _NOSIGNAL and _QUICK_EXIT.
     */
    CURL *handle;
    /* Called from the loop alone, once the transfer has been taken out again. */
    void (*done)(struct transfer *transfer, CURLcode result);
};

/* NULL if libcurl cannot be loaded. */
struct transfers *transfers_open(uv_loop_t *loop);

/* None may be running. Freed in the next turn of the loop. */
void transfers_close(struct transfers *transfers);

/* By default few connections are kept for the next transfer while few transfers run. */
void transfers_keep_connections(struct transfers *transfers, long count);

void transfer_start(struct transfers *transfers, struct transfer *transfer);
void transfer_cancel(struct transfers *transfers, struct transfer *transfer);
