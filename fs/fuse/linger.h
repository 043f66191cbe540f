/* fs/fuse/linger.h: keeping the loop awake for a caller's next request.
 *
 * One open() is half a dozen requests in a row, and waking an idle processor takes longer than
 * serving one. So after an answer the loop polls for up to 0.1 ms before it sleeps. Where that
 * is in vain, as when the caller needs this very processor, it tries ever more rarely. */
#pragma once

#include <stdint.h>
#include <uv.h>

struct lingering {
    uv_idle_t idle; /* For its owner to close. */
    uint64_t began_ns;
    unsigned debt; /* Grows with each miss, and shrinks with each hit. */
    unsigned n_to_skip;
};

void linger_open(struct lingering *linger, uv_loop_t *loop);

/* All requests have been answered. */
void linger_begin(struct lingering *linger);

/* A request has come. */
void linger_end(struct lingering *linger);
