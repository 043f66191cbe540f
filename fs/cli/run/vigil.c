#include "fs/cli/run/vigil.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>

#include "fs/cli/cli.h"
#include "sched/base/times.h"

#define PATIENCE_S 2
#define SIGNAL_DISMISS SIGURG /* Harmless from anyone else. */

static struct vigil vigil;
static sigset_t signals;
static pthread_t thread;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_dismissed;

/* 0 for the timeout. */
static int signal_wait(int64_t began_ns)
{
    for (;;) {
        int64_t left_ms = vigil.timeout_ms - ((int64_t)uv_hrtime() - began_ns) / NS_PER_MS;
        int64_t wait_ms = MIN(left_ms, DAY_MS);
        struct timespec wait = {wait_ms / SECOND_MS, wait_ms % SECOND_MS * NS_PER_MS};

        if (left_ms <= 0)
            return 0;

        int signal = sigtimedwait(&signals, NULL, &wait);
        if (signal > 0)
            return signal;
    }
}

static bool turn_take(void)
{
    struct timespec until;

    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += PATIENCE_S;
    return pthread_mutex_timedlock(&turn, &until) == 0;
}

/* Lets the signal do what it does by default, which is what a shell looks for. */
static void signal_suffer(int signal)
{
    sigset_t one;

    sigemptyset(&one);
    sigaddset(&one, signal);
    pthread_sigmask(SIG_UNBLOCK, &one, NULL);
    (void)raise(signal);
    pthread_sigmask(SIG_BLOCK, &one, NULL);
}

static void signal_act(int signal)
{
    if (signal == SIGTSTP) {
        vigil.on_suspend(vigil.context);
        signal_suffer(signal);
        return;
    }
    vigil.on_end(vigil.context, signal);
    if (signal != 0)
        signal_suffer(signal);
    _exit(signal != 0 ? 128 + signal : vigil.timeout_status); /* Process 1 outlives a signal. */
}

static void *vigil_keep(void *unused)
{
    int64_t began_ns = (int64_t)uv_hrtime();

    while (!is_dismissed) {
        int signal = signal_wait(began_ns);

        if (signal == SIGNAL_DISMISS)
            continue;

        bool has_turn = turn_take();
        if (!is_dismissed)
            signal_act(signal);
        if (has_turn)
            pthread_mutex_unlock(&turn);
    }
    return unused;
}

void vigil_begin(struct vigil wanted)
{
    static const int heeded[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP};

    vigil = wanted;
    sigemptyset(&signals);
    sigaddset(&signals, SIGNAL_DISMISS);
    for (size_t i = 0; i < COUNT_OF(heeded); i++) {
        struct sigaction action;

        /* As under nohup. */
        if (sigaction(heeded[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, heeded[i]);
    }
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    pthread_mutex_lock(&turn);
    if (pthread_create(&thread, NULL, vigil_keep, NULL) != 0)
        exit(complain(EXIT_FAILURE, "cannot start a thread; the limit on processes is reached"));
}

int vigil_poll(struct pollfd *fds, nfds_t n_fds, int timeout_ms)
{
    pthread_mutex_unlock(&turn);
    int n_ready = poll(fds, n_fds, timeout_ms);
    pthread_mutex_lock(&turn);
    return n_ready;
}

void vigil_end(void)
{
    is_dismissed = true;
    pthread_mutex_unlock(&turn);
    pthread_kill(thread, SIGNAL_DISMISS);
    pthread_join(thread, NULL);
}
