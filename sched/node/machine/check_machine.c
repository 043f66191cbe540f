#include "sched/node/machine/check_machine.h"

#include <stdio.h>

#include "sched/base/times.h"

#define EAGER_FIRST_MS 50

static bool state_is_good(const struct check_machine *check)
{
    return check->state == CHECK_PASSING ||
           (check->state == CHECK_WARNING && check->spec.on_update == ON_UPDATE_IGNORE_WARNINGS);
}

void check_machine_resume(struct check_machine *check, enum check_state state, const char *note,
                          int64_t good_since_ms)
{
    check->state = state;
    snprintf(check->note, sizeof check->note, "%s", note ? note : "");
    check->good_since_ms = state_is_good(check) ? good_since_ms : TIME_NEVER;
}

void check_machine_begin(struct check_machine *check, int64_t up_at_ms, int64_t now_ms)
{
    check->is_active = true;
    check->next_at_ms = now_ms;
    check->grace_until_ms = up_at_ms + check->spec.restart.grace_ms;
    check->failing_since_ms = TIME_NEVER;
    check->eager_ms = EAGER_FIRST_MS;
    check->n_successes = check->n_failures = 0;
    check_machine_resume(check, check->spec.initial_state, NULL, now_ms);
}

void check_machine_end(struct check_machine *check)
{
    check->is_active = false;
    check->next_at_ms = TIME_NEVER;
    check_machine_resume(check, CHECK_PENDING, NULL, TIME_NEVER);
}

/* A state changes only after as many results in a row as the spec asks for. */
static enum check_state state_after(struct check_machine *check, enum check_state result)
{
    const struct check_spec *spec = &check->spec;
    bool is_success = result != CHECK_CRITICAL;

    check->n_successes = is_success ? check->n_successes + 1 : 0;
    check->n_failures = is_success ? 0 : check->n_failures + 1;
    if (is_success)
        return check->n_successes >= spec->success_before_passing ? result : check->state;
    if (check->n_failures >= spec->failures_before_critical || check->state == CHECK_PENDING)
        return CHECK_CRITICAL;
    if (check->state == CHECK_PASSING && spec->failures_before_warning > 0 &&
        check->n_failures >= spec->failures_before_warning)
        return CHECK_WARNING;
    return check->state;
}

/* A task that has just started is asked again soon, so that a rollout does not lose an interval
 * for each alloc. It cannot notice, since it does not listen yet. */
static int64_t pause_after(struct check_machine *check, const struct check_result *result)
{
    if (!result->is_unheard || check->state != CHECK_CRITICAL ||
        check->eager_ms >= check->spec.interval_ms)
        check->eager_ms = 0;

    int64_t pause_ms = check->eager_ms > 0 ? check->eager_ms : check->spec.interval_ms;
    check->eager_ms += check->eager_ms / 2;
    return pause_ms;
}

/* By time, not by number, which comes to the same when results are an interval apart. */
static bool restart_is_due(struct check_machine *check, int64_t now_ms)
{
    const struct check_restart *policy = &check->spec.restart;
    bool is_failing = check->state == CHECK_CRITICAL ||
                      (check->state == CHECK_WARNING && !policy->ignores_warnings);

    if (!is_failing || policy->limit == 0 || now_ms < check->grace_until_ms) {
        check->failing_since_ms = TIME_NEVER;
        return false;
    }
    check->failing_since_ms = time_min(check->failing_since_ms, now_ms);
    return (now_ms - check->failing_since_ms) / time_max(1, check->spec.interval_ms) >=
           policy->limit - 1;
}

bool check_machine_take(struct check_machine *check, const struct check_result *result,
                        int64_t now_ms)
{
    enum check_state state = state_after(check, result->state);
    const char *note = state == CHECK_PASSING           ? NULL
                       : result->state == CHECK_PASSING ? "it has not passed often enough yet"
                                                        : result->note;

    /* A state that it was lent, as by an update in place, proves nothing however long it holds. */
    bool is_earned =
        check->n_successes > 0 && check->n_successes >= check->spec.success_before_passing;

    check_machine_resume(check, state, note,
                         is_earned ? time_min(check->good_since_ms, now_ms) : check->good_since_ms);
    check->next_at_ms = now_ms + pause_after(check, result);
    return restart_is_due(check, now_ms);
}

const char *check_url(struct arena *arena, const struct check_spec *spec, const char *endpoint)
{
    bool is_https = spec->type == CHECK_HTTP && spec->is_https;
    SCOPED_TEXT url = {0};

    text_printf(&url, "%s://%s/", is_https ? "https" : "http", endpoint);
    for (const char *at = spec->path + (*spec->path == '/'); *at; at++)
        text_printf(&url, (unsigned char)*at <= ' ' ? "%%%02X" : "%c", *at);
    return arena_strdup(arena, text_string(&url));
}
