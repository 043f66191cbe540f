#include "sched/engine/id_patience.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <uv.h>

#include "sched/base/times.h"
#include "sched/node/common/host.h"

#define PATIENCE_NS (500 * NS_PER_MS)
#define RENEWAL_MS (5 * SECOND_MS)

/* Whichever of the asker and the thread is done with it last frees it. */
struct inquiry {
    struct id_query query; /* Owns its name. */
    uv_mutex_t mutex; /* For the rest. */
    uv_cond_t answered;
    int n_holds;
    enum id_verdict verdict;
    uint32_t number;
};

/* Call it with the mutex, which it unlocks. */
static void inquiry_let_go(struct inquiry *inquiry)
{
    bool is_last = --inquiry->n_holds == 0;

    uv_mutex_unlock(&inquiry->mutex);
    if (!is_last)
        return;
    uv_cond_destroy(&inquiry->answered);
    uv_mutex_destroy(&inquiry->mutex);
    free((void *)inquiry->query.who.name);
    free(inquiry);
}

static void *inquiry_run(void *context)
{
    struct inquiry *inquiry = context;
    uint32_t number = 0;
    enum id_verdict verdict = id_lookup(inquiry->query, &number);

    uv_mutex_lock(&inquiry->mutex);
    inquiry->verdict = verdict;
    inquiry->number = number;
    uv_cond_signal(&inquiry->answered);
    inquiry_let_go(inquiry);
    return NULL;
}

/* Without a thread, it stays ID_UNKNOWN. The thread inherits a full mask: signals are the loop's.
 */
static void inquiry_start(struct inquiry *inquiry)
{
    sigset_t all;
    sigset_t previous;
    pthread_t thread;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    if (pthread_create(&thread, NULL, inquiry_run, inquiry) == 0) {
        inquiry->n_holds++;
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

enum id_verdict id_patience_ask(struct id_patience *patience, struct id_query query,
                                uint32_t *number)
{
    if (!patience->renewed_at_ms || host_monotonic_ms() - patience->renewed_at_ms >= RENEWAL_MS)
        *patience = (struct id_patience){host_monotonic_ms(), PATIENCE_NS};
    if (patience->left_ns <= 0)
        return ID_UNKNOWN;

    struct inquiry *inquiry = heap_alloc(1, sizeof *inquiry);
    *inquiry = (struct inquiry){.query = query, .n_holds = 1, .verdict = ID_UNKNOWN};
    inquiry->query.who.name = query.who.name ? heap_strdup(query.who.name) : NULL;
    if (uv_mutex_init(&inquiry->mutex) < 0 || uv_cond_init(&inquiry->answered) < 0)
        abort(); /* Only for want of memory. */

    uv_mutex_lock(&inquiry->mutex);
    inquiry_start(inquiry);
    while (inquiry->n_holds > 1 && patience->left_ns > 0) {
        uint64_t began_ns = uv_hrtime();

        uv_cond_timedwait(&inquiry->answered, &inquiry->mutex, (uint64_t)patience->left_ns);
        patience->left_ns -= (int64_t)(uv_hrtime() - began_ns);
    }

    enum id_verdict verdict = inquiry->verdict;
    *number = inquiry->number;
    inquiry_let_go(inquiry);
    return verdict;
}
