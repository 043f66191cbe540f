/* sched/node/docker/control.h: signals, pauses and kills a running container.
 *
 * The caller says what it wants, and control_advance() gets there one call at a time, in order,
 * trying again for as long as the engine is away. */
#pragma once

#include "sched/node/docker/api.h"

#define CONTROL_SIGNALS_MAX 64

struct control {
    bool wants_pause;
    bool wants_kill;
    bool is_paused;

    bool may_be_paused;
    bool has_killed;
    int signals[CONTROL_SIGNALS_MAX]; /* Yet to be sent. */
    size_t n_signals;
    struct call call;
    enum control_action { CONTROL_SIGNAL, CONTROL_KILL, CONTROL_PAUSE, CONTROL_UNPAUSE } action;
    int64_t retry_at_ms;
};

/* As in the kernel, one that is still waiting is not added again. */
void control_signal(struct control *control, int number);

/* Returns when it wants to be called again, if no call ends before. */
int64_t control_advance(struct control *control, struct api *api, const char *id, int64_t now_ms);
