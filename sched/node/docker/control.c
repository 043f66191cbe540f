#include "sched/node/docker/control.h"

#include <string.h>

#include "sched/base/times.h"

#define RETRY_MS 250
#define CALL_TIMEOUT_MS 30000

void control_signal(struct control *control, int number)
{
    size_t n_sent = control->call.state != CALL_IDLE && control->action == CONTROL_SIGNAL;

    for (size_t i = n_sent; i < control->n_signals; i++)
        if (control->signals[i] == number)
            return;
    if (control->n_signals < CONTROL_SIGNALS_MAX)
        control->signals[control->n_signals++] = number;
}

/* False if it must be tried again. */
static bool answer_take(struct control *control)
{
    SCOPED_ARENA arena = {0};
    const struct call *call = &control->call;
    bool is_ok = call_is_ok(call);
    const char *complaint = is_ok ? "" : call_complaint(&arena, call);

    switch (control->action) {
    case CONTROL_SIGNAL:
        if (call->is_unsent) /* Else it may have arrived, and none may arrive twice. */
            return false;
        memmove(control->signals, control->signals + 1,
                --control->n_signals * sizeof *control->signals);
        return true;
    case CONTROL_KILL:
        return control->has_killed = is_ok;
    case CONTROL_PAUSE:
        return control->is_paused = is_ok || strstr(complaint, "already paused");
    case CONTROL_UNPAUSE:
        control->may_be_paused =
            !is_ok && !complaint_mentions(complaint, PHRASES("not paused", "not running"));
        return !control->may_be_paused;
    }
    return true;
}

static void action_start(struct control *control, struct api *api, const char *id,
                         enum control_action action)
{
    static const char *const verbs[] = {"kill", "kill", "pause", "unpause"};
    SCOPED_ARENA arena = {0};
    const char *path = arena_printf(&arena, "/containers/%s/%s", id, verbs[action]);

    if (action == CONTROL_SIGNAL)
        path = arena_printf(&arena, "%s?signal=%d", path, control->signals[0]);
    control->action = action;
    control->may_be_paused |= action == CONTROL_PAUSE;
    control->is_paused &= action != CONTROL_UNPAUSE;
    call_start(&control->call, api, &(struct request){"POST", path, .timeout_ms = CALL_TIMEOUT_MS});
}

int64_t control_advance(struct control *control, struct api *api, const char *id, int64_t now_ms)
{
    if (control->call.state == CALL_OPEN)
        return TIME_NEVER;
    if (control->call.state == CALL_DONE) {
        control->retry_at_ms = answer_take(control) ? 0 : now_ms + RETRY_MS;
        call_reset(&control->call);
    }
    if (now_ms < control->retry_at_ms)
        return control->retry_at_ms;
    if (control->may_be_paused && !control->wants_pause)
        action_start(control, api, id, CONTROL_UNPAUSE);
    else if (control->wants_kill && !control->has_killed)
        action_start(control, api, id, CONTROL_KILL);
    else if (control->wants_pause && !control->is_paused)
        action_start(control, api, id, CONTROL_PAUSE);
    else if (control->n_signals > 0 && !control->wants_pause) /* Some would end a pause. */
        action_start(control, api, id, CONTROL_SIGNAL);
    return TIME_NEVER;
}
