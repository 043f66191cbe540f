/* fs/cli/run/vigil.h: ends a client on Ctrl-C, SIGTERM, SIGHUP, SIGQUIT or a timeout.
 *
 * A call into a mount whose daemon hangs does not return for a signal that has a handler, so a
 * thread waits for these instead. It acts while the main thread is in vigil_poll(), so that a step
 * is not cut in half; or after two seconds, if the main thread is stuck. */
#pragma once

#include <poll.h>
#include <stdint.h>

struct vigil {
    int64_t timeout_ms; /* TIME_NEVER for none. */
    int timeout_status;
    /* Has the last word. `signal` is 0 for the timeout. Then the process ends, by that signal. */
    void (*on_end)(void *context, int signal);
    void (*on_suspend)(void *context); /* Before Ctrl-Z takes effect. */
    void *context;
};

/* Once in a process. */
void vigil_begin(struct vigil wanted);

/* As poll(). It is also how to sleep. */
int vigil_poll(struct pollfd *fds, nfds_t n_fds, int timeout_ms);

/* Returns once the thread has ended. */
void vigil_end(void);
