/* tests/unit/store/etcd/relay.h: a way to the first member that can lose, hold and count things. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

extern struct relay {
    const char *url;
    bool is_cut; /* New connections are closed at once. */
    bool mutes_watches; /* Those that have anything to tell meanwhile stay silent for good. */
    /* For the next transaction alone. */
    enum mishap {
        MISHAP_NONE,
        MISHAP_ANSWER_LOST, /* It arrives. No more is heard on any connection that is open. */
        MISHAP_HELD, /* It is kept until relay_deliver_held(). */
    } mishap;
    bool cuts_after_mishap;
    const char *canned; /* If set, the answer to every request. */
    size_t n_connections;
    size_t n_requests;
    size_t n_renewals;
} relay;

const char *relay_start(void); /* Returns its URL. */
void relay_stop(void);
void relay_cut(void); /* Closes the connections that are open, too. */
void relay_deliver_held(void); /* Returns once etcd has answered it. */
