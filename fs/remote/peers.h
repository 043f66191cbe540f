/* fs/remote/peers.h: asks other nodes about their logs, and remembers which do not answer.
 *
 * A dead node costs one timeout, not one for each of its files. After that an inquiry fails at once
 * while another is finding out whether the node is back, and that other one waits only a moment.
 * Nothing runs unless somebody asks. */
#pragma once

#include "fs/remote/fetch.h"
#include "sched/engine/engine.h"

struct peers;
struct inquiry;

/* One of `reply` and `err` is NULL. Never called from within a function of this file. */
typedef void inquiry_fn(void *context, const struct log_reply *reply, const struct error *err);

struct peers_config {
    uv_loop_t *loop;
    const struct engine *engine;
    struct tls_files tls;
    /* Hears of every inquiry's end, before its asker and also if that has given up. `reply` is NULL
     * on failure. `asked_at_ns` is of uv_hrtime(). */
    void (*learn)(void *context, const struct log_query *query, uint64_t asked_at_ns,
                  const struct log_reply *reply);
    void *context;
};

struct peers *peers_open(const struct peers_config *config);

/* Drops the inquiries under way, without a call. */
void peers_close(struct peers *peers);

/* Why no log of the node can be fetched, without trying. */
int peers_check(const struct peers *peers, const char *node, struct error *err);

/* Why the latest try failed, or NULL. */
const char *peers_last_fault(const struct peers *peers, const char *node);

/* Rises whenever that changes. */
uint64_t peers_stamp(const struct peers *peers);

/* NULL, and `err` says why, if it fails at once. `done` may be NULL. With `is_optional` the asker
 * can do without the answer, and hears of a failure after a second at most. */
struct inquiry *inquiry_start(struct peers *peers, const struct log_query *query, bool is_optional,
                              inquiry_fn *done, void *context, struct error *err);

/* Its `done`, which has not been called, will not be. */
void inquiry_abandon(struct inquiry *inquiry);
