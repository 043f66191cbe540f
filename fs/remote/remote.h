/* fs/remote/remote.h: what this mount knows of the logs of allocs on other nodes.
 *
 * The tree and the renderers cannot wait, so they read what was last heard. Whoever can wait asks
 * first, through peers.h; every answer ends up here. Only extents and last lines are kept. */
#pragma once

#include "fs/remote/peers.h"

struct remote;

/* `on_news` is called when a log that is followed may have grown, and must be followed anew. */
struct remote *remote_open(uv_loop_t *loop, const struct engine *engine,
                           const struct tls_files *tls, void (*on_news)(void *context),
                           void *context);
void remote_close(struct remote *remote);

struct peers *remote_peers(const struct remote *remote);

/* Rises when last lines or a node's fault change. Takes NULL too. */
uint64_t remote_stamp(const struct remote *remote);

bool alloc_is_remote(const struct engine *engine, const struct alloc *alloc);

/* A query for the log's extent. It borrows from the model. */
struct log_query remote_query(const struct alloc *alloc, const char *task, enum log_stream stream);

/* As last heard; all zero if never. */
struct log_extent remote_extent(struct remote *remote, const struct log_query *query);
bool remote_extent_is_recent(struct remote *remote, const struct log_query *query);

/* Has the log's next growth bring `on_news`, and returns 0; or else the milliseconds after which to
 * call again. Following ends by itself, so a log that nobody follows anew costs nothing. */
int64_t remote_follow(struct remote *remote, const struct log_query *query);

/* These two take a QUERY_LINES, and the stamp of the log's job. */

/* Whether it is time to ask again. If so, the caller is taken to do that. */
bool remote_lines_are_due(struct remote *remote, const struct log_query *query, uint64_t stamp);

/* False if none were ever heard. Asks again, without waiting, if the job has changed. */
bool remote_lines(struct remote *remote, const struct log_query *query, uint64_t stamp,
                  struct bytes *lines);
