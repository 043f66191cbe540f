/* store/etcd/answer.h: what came back from an endpoint, as a result or as a cause to show. */
#pragma once

#include "http/libcurl.h"
#include "store/etcd/gateway.h"

/* Returns the JSON that `answer` borrows from, for the caller to release; or NULL. */
json_t *answer_read(struct answer *answer, long status, struct bytes body);

/* For a transfer that failed. `detail` is its error buffer. */
void answer_of_transfer(struct answer *answer, CURL *handle, CURLcode result, const char *detail);

__attribute__((format(printf, 3, 4))) void answer_fail(struct answer *answer, enum failure failure,
                                                       const char *format, ...);
