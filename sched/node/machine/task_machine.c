#include "sched/node/machine/task_machine.h"

#include <stdlib.h>
#include <string.h>

#include "sched/base/signals.h"
#include "sched/base/times.h"

/* An order's number is its edition times this, plus its place among the orders of that edition. */
#define ORDERS_PER_EDITION (INT64_C(1) << 20)
#define UNSTARTED_NOTE "could not start: "
#define EXITED_NOTE "exited with code "
#define OUT_OF_MEMORY_NOTE "ran out of memory (OOM kill)"
#define EARLIER_NOTE "; the attempt before "

#define SHORTAGE_RETRY_MIN_MS 500
#define SHORTAGE_RETRY_MAX_MS (15 * SECOND_MS)
#define SHORTAGE_PATIENCE_MS (5 * MINUTE_MS) /* Where failing could get it to another node. */

void task_machine_init(struct task_machine *task, const struct task_report *seen, int64_t edition)
{
    *task = (struct task_machine){.report = *seen};
    task->report.name = heap_strdup(seen->name);
    task->report.exit_note = seen->exit_note ? heap_strdup(seen->exit_note) : NULL;
    task->report.activity = seen->activity ? heap_strdup(seen->activity) : NULL;
    task->report.address = seen->address ? heap_strdup(seen->address) : NULL;
    task->order_done = task->order_noted = (edition + 1) * ORDERS_PER_EDITION - 1;
}

/* Returns whether it differs from what was there. */
static bool string_replace(char **string, const char *value)
{
    if (string_equal(*string, value))
        return false;
    free(*string);
    *string = value ? heap_strdup(value) : NULL;
    return true;
}

void task_machine_occupy(struct task_machine *task, const char *occupation)
{
    string_replace(&task->occupation, occupation);
}

void task_machine_release(struct task_machine *task)
{
    free(task->occupation);
    free(task->shortage);
    free((char *)task->report.activity);
    free((char *)task->report.address);
    free((char *)task->report.name);
    free((char *)task->report.exit_note);
}

void task_machine_configure(struct task_machine *task, const struct task_spec *spec, bool is_batch)
{
    task->is_batch = is_batch;
    task->hook = spec->hook;
    task->is_sidecar = spec->is_sidecar;
    task->is_leader = spec->is_leader;
    task->restart = spec->restart;
    if (spec->hook == HOOK_POSTSTOP)
        task->restart.mode = RESTART_FAIL; /* Or one that never works would hold a stop for ever. */
    task->shutdown_delay_ms = spec->shutdown_delay_ms;
    task->is_container = string_equal(spec->driver, DRIVER_DOCKER);
    task->wish.kill_signal = spec->kill_signal;
    task->wish.kill_timeout_ms = spec->kill_timeout_ms;
    task->wish.log_max_files = spec->log_max_files;
    task->wish.log_max_file_bytes = spec->log_max_file_bytes;
}

static bool attempt_is_live(const struct task_report *report)
{
    return report->state == TASK_RUNNING || report->state == TASK_FROZEN ||
           report->state == TASK_STOPPING;
}

bool task_has_shim(const struct task_machine *task)
{
    return task->is_starting || attempt_is_live(&task->report);
}

bool task_runs_to_an_end(const struct task_machine *task)
{
    return task->hook == HOOK_NONE ? task->is_batch : !task->is_sidecar;
}

bool task_is_leaving(const struct task_machine *task)
{
    return task->wish.stop != REASON_NONE ||
           (task->wish.order != 0 && task->wish.order_signal == 0);
}

void task_machine_condemn(struct task_machine *task, bool is_final)
{
    if (task->report.state == TASK_RUNNING && !task_is_leaving(task))
        task->sentence = is_final ? SENTENCE_FAIL : SENTENCE_RESTART;
}

bool task_executes(const struct task_machine *task)
{
    /* Word of an earlier freeze says nothing: a thaw is on its way to the shim. */
    return task_has_shim(task) &&
           (task->report.state != TASK_FROZEN || task->frozen_at_ms != task->wish.frozen_at_ms);
}

/* ---- Words ---- */

static const char *exit_describe(struct arena *arena, const struct attempt_status *status)
{
    if (status->exit_signal != 0)
        return arena_printf(arena, "was killed by %s (%d)", signal_name(status->exit_signal),
                            status->exit_signal);
    return arena_printf(arena, EXITED_NOTE "%d", status->exit_code);
}

static const char *stop_describe(struct arena *arena, const struct attempt_status *status)
{
    static const char *const reasons[] = {
        [REASON_NONE] = "",
        [REASON_FINAL] = "",
        [REASON_RESTART] = " for a restart",
        [REASON_HALT] = " as the daemon exited",
        [REASON_TERMINATED] = " because its shim was terminated",
        [REASON_UNHEALTHY] = " because it was unhealthy",
    };
    const char *reason = reasons[status->stop];

    if (status->started_at_ms == 0 && status->exit_signal == 0)
        return arena_printf(arena, "was stopped%s before it had started", reason);
    if (status->outcome == OUTCOME_KILLED)
        return arena_printf(arena, "was stopped%s, with SIGKILL after its kill_timeout", reason);
    if (status->exit_signal != 0)
        return arena_printf(arena, "was stopped%s, with %s", reason,
                            signal_name(status->exit_signal));
    return arena_printf(arena, "was stopped%s, and exited with code %d", reason, status->exit_code);
}

static const char *end_describe(struct arena *arena, const struct attempt_status *status)
{
    switch (status->outcome) {
    case OUTCOME_EXITED:
        return exit_describe(arena, status);
    case OUTCOME_STOPPED:
    case OUTCOME_KILLED:
        return stop_describe(arena, status);
    case OUTCOME_UNSTARTABLE:
    case OUTCOME_UNSTARTED:
    case OUTCOME_NO_SPACE:
        return arena_printf(arena, UNSTARTED_NOTE "%s", status->note);
    case OUTCOME_LOST:
        return "lost its shim, so its processes were killed";
    case OUTCOME_VANISHED:
        return "lost its container, which the engine no longer knows";
    case OUTCOME_INTERRUPTED:
        return "was interrupted by a reboot";
    case OUTCOME_OUT_OF_MEMORY:
        return arena_printf(arena, OUT_OF_MEMORY_NOTE " and %s", exit_describe(arena, status));
    case OUTCOME_NONE:
        break;
    }
    return "ended in an unknown way";
}

/* A last stop would else hide how the task had failed, as when its version is reverted. */
static const char *exit_note_after(struct arena *arena, const struct task_report *report,
                                   const struct attempt_status *status)
{
    const char *end = end_describe(arena, status);
    bool was_stopped = status->outcome == OUTCOME_STOPPED || status->outcome == OUTCOME_KILLED;

    if (!was_stopped || status->stop != REASON_FINAL || report->n_failures == 0 ||
        !report->exit_note)
        return end;
    return arena_printf(arena, "%s" EARLIER_NOTE "%s", end, report->exit_note);
}

/* How it last ended, passing over a last stop. */
static const char *own_end(const struct task_report *report)
{
    const char *note = report->exit_note ? report->exit_note : "";
    const char *earlier = strstr(note, EARLIER_NOTE);

    return earlier ? earlier + strlen(EARLIER_NOTE) : note;
}

bool task_has_quit(const struct task_report *report)
{
    return report->n_failures > 0 && !report->completed &&
           strcmp(own_end(report), EXITED_NOTE "0") == 0;
}

bool task_ran_out_of_memory(const struct task_report *report)
{
    return strncmp(own_end(report), OUT_OF_MEMORY_NOTE, strlen(OUT_OF_MEMORY_NOTE)) == 0;
}

const char *task_failure(struct arena *arena, const struct task_machine *task)
{
    const struct task_report *report = &task->report;
    const char *note = report->exit_note ? report->exit_note : "failed";
    const char *line = arena_printf(arena, "task %s %s", report->name, note);

    if (task->sentence == SENTENCE_FAIL)
        return arena_printf(arena, "the change_script of the task %s failed", report->name);
    if (strncmp(note, UNSTARTED_NOTE, strlen(UNSTARTED_NOTE)) == 0)
        return line;
    if (task->restart.attempts == 0)
        return arena_printf(arena, "%s; its restart policy allows no restart", line);
    return arena_printf(arena, "%s; no restart is left of %d in %s", line, task->restart.attempts,
                        duration_format(arena, task->restart.interval_ms));
}

/* ---- What an attempt does ---- */

static void restart_plan(struct task_report *report, int64_t at_ms)
{
    report->state = TASK_RESTARTING;
    report->restart_at_ms = at_ms;
}

/* Returns what follows, in words; NULL if the task has failed. */
static const char *policy_apply(struct arena *arena, struct task_machine *task,
                                struct random *random)
{
    const struct restart_policy *policy = &task->restart;
    struct task_report *report = &task->report;
    int64_t window_end_ms = report->window_started_at_ms + policy->interval_ms;

    if (report->exited_at_ms >= window_end_ms) {
        report->window_started_at_ms = report->exited_at_ms;
        report->window_attempts = 0;
        window_end_ms = report->exited_at_ms + policy->interval_ms;
    }
    if (report->window_attempts < policy->attempts) {
        int64_t delay_ms =
            policy->delay_ms + (int64_t)random_below(random, (uint64_t)policy->delay_ms / 4 + 1);

        report->window_attempts++;
        restart_plan(report, report->exited_at_ms + delay_ms);
        return arena_printf(arena, "; restart %d of %d %s%s", report->window_attempts,
                            policy->attempts, delay_ms > 0 ? "in " : "now",
                            delay_ms > 0 ? duration_format(arena, delay_ms) : "");
    }
    if (policy->mode == RESTART_FAIL)
        return NULL;
    restart_plan(report, window_end_ms);
    return arena_printf(arena, "; no restart is left until the interval ends in %s",
                        duration_format(arena, window_end_ms - report->exited_at_ms));
}

/* Returns what follows, in words. */
static const char *end_judge(struct arena *arena, struct task_machine *task,
                             const struct attempt_status *status, struct random *random)
{
    struct task_report *report = &task->report;
    bool is_clean =
        status->outcome == OUTCOME_EXITED && status->exit_code == 0 && status->exit_signal == 0;
    bool is_outage = status->stop == REASON_HALT || status->is_of_past_boot;

    report->state = TASK_DEAD;
    if (task_runs_to_an_end(task) && is_clean) {
        report->completed = true;
        return "; complete";
    }
    if (status->stop == REASON_FINAL || task->is_waiting_to_stop)
        return "";
    if (status->stop == REASON_RESTART || (is_outage && !task->is_batch)) {
        restart_plan(report, report->exited_at_ms);
        return status->stop == REASON_RESTART ? "" : "; it starts again without using a restart";
    }

    bool is_hopeless = status->outcome == OUTCOME_UNSTARTABLE || task->sentence == SENTENCE_FAIL;
    const char *next = is_hopeless ? NULL : policy_apply(arena, task, random);
    report->n_failures++;
    report->failed = !next;
    return next ? next : "; it is not restarted";
}

static void attempt_end(struct task_machine *task, const struct attempt_status *status,
                        const struct task_context *context)
{
    SCOPED_ARENA arena = {0};
    struct task_report *report = &task->report;

    string_replace((char **)&report->exit_note, exit_note_after(&arena, report, status));
    report->pid = 0;
    report->is_stale = false;
    report->exited_at_ms = time_min(status->ended_at_ms, context->now_ms);
    report->exit_code = status->exit_code;
    report->exit_signal = status->exit_signal;

    const char *next = end_judge(&arena, task, status, context->random);
    chronicle_add(context->events, report->exited_at_ms, "task %s %s%s", report->name,
                  end_describe(&arena, status), next);
}

/* A replay may find an attempt after the one that today's policy takes for the last. */
static void attempt_begin(struct task_machine *task, int attempt,
                          const struct attempt_status *status, const struct task_context *context)
{
    struct task_report *report = &task->report;

    task->is_starting = false;
    task->is_proven = false;
    task->sentence = SENTENCE_NONE;
    string_replace(&task->shortage, NULL);
    if (status->outcome != OUTCOME_NO_SPACE)
        task->short_since_ms = 0;
    task_machine_occupy(task, NULL);
    report->is_stale = false;
    report->state = TASK_RUNNING;
    report->failed = false;
    report->completed = false;
    report->attempt = attempt;
    report->pid = status->pid;
    report->started_at_ms = status->started_at_ms ? status->started_at_ms : status->ended_at_ms;
    report->frozen_ms = 0;
    report->restart_at_ms = 0;
    if (report->window_started_at_ms == 0)
        report->window_started_at_ms = report->started_at_ms;
    if (status->started_at_ms)
        chronicle_add(context->events, status->started_at_ms, "task %s started: pid %d, attempt %d",
                      report->name, status->pid, attempt);
}

static void attempt_stop(struct task_machine *task, const struct attempt_status *status,
                         const struct task_context *context)
{
    if (task->report.state != TASK_STOPPING && status->stop == REASON_RESTART)
        chronicle_add(context->events, context->now_ms, "task %s is stopping for a restart",
                      task->report.name);
    else if (task->report.state != TASK_STOPPING && status->outcome == OUTCOME_EXITED &&
             !task->is_container)
        chronicle_add(context->events, context->now_ms,
                      "task %s exited and left processes behind, which are being stopped",
                      task->report.name);
    task->report.state = TASK_STOPPING;
    task->is_proven = false;
}

/* Whether the task waits that out, which is then no attempt: it is not at fault. A poststop task
 * does not, or it would hold up the very removal that may free the space. */
static bool shortage_wait(struct task_machine *task, const struct attempt_status *status,
                          const struct task_context *context)
{
    SCOPED_ARENA arena = {0};

    if (status->phase != PHASE_ENDED || status->outcome != OUTCOME_NO_SPACE ||
        task->hook == HOOK_POSTSTOP)
        return false;
    if (task->short_since_ms == 0)
        task->short_since_ms = context->now_ms;

    int64_t waited_ms = context->now_ms - task->short_since_ms;
    if (context->may_move && waited_ms >= SHORTAGE_PATIENCE_MS)
        return false;
    task->retry_at_ms = context->now_ms + time_min(time_max(waited_ms / 2, SHORTAGE_RETRY_MIN_MS),
                                                   SHORTAGE_RETRY_MAX_MS);
    string_replace(&task->shortage, arena_printf(&arena, "waiting for space: %s", status->note));
    return true;
}

void task_machine_observe(struct task_machine *task, int attempt,
                          const struct attempt_status *status, const struct task_context *context)
{
    struct task_report *report = &task->report;

    if (status->order > task->order_done)
        task->order_done = status->order;
    if (attempt > report->attempt &&
        (status->is_abandoned || shortage_wait(task, status, context))) {
        task->is_starting = false;
        return;
    }
    if (attempt > report->attempt && status->started_at_ms == 0 && status->phase != PHASE_ENDED) {
        task->is_starting = true;
        /* With an outcome, the note is the cause of that. */
        task_machine_occupy(task,
                            *status->note && status->outcome == OUTCOME_NONE ? status->note : NULL);
        report->failed = false;
        if (report->state == TASK_DEAD)
            restart_plan(report, context->now_ms);
        return;
    }
    if (attempt > report->attempt)
        attempt_begin(task, attempt, status, context);
    if (attempt < report->attempt || !attempt_is_live(report))
        return;

    memcpy(task->ip, status->ip, IP_BYTES);
    task->is_held_up = *status->note && status->phase != PHASE_ENDED;
    task_machine_occupy(task, task->is_held_up ? status->note : NULL);
    switch (status->phase) {
    case PHASE_STARTING:
        break;
    case PHASE_RUNNING:
        report->state = TASK_RUNNING;
        break;
    case PHASE_FROZEN:
        report->state = TASK_FROZEN;
        task->frozen_at_ms = status->frozen_at_ms;
        break;
    case PHASE_STOPPING:
        attempt_stop(task, status, context);
        break;
    case PHASE_ENDED:
        task->is_proven = false;
        attempt_end(task, status, context);
        break;
    }
}

/* ---- What the alloc wants ---- */

static void order_settle(struct task_machine *task, const struct order *order, bool was_done,
                         const struct task_context *context)
{
    struct task_report *report = &task->report;

    if (order->kind == ORDER_SIGNAL) {
        chronicle_add(context->events, context->now_ms,
                      was_done ? "task %s was sent %s" : "task %s is not running, so it got no %s",
                      report->name, signal_name(order->signal));
    } else if (!was_done && report->state == TASK_RESTARTING) {
        report->restart_at_ms = report->exited_at_ms;
        chronicle_add(context->events, context->now_ms, "task %s restarts early, as ordered",
                      report->name);
    } else if (!was_done && report->state == TASK_DEAD) {
        chronicle_add(context->events, context->now_ms, "task %s has ended, so it is not restarted",
                      report->name);
    }
}

/* The shim gets one order at a time, and its status says when that is done. */
static void orders_advance(struct task_machine *task, const struct task_goal *goal,
                           const struct task_context *context)
{
    int64_t number = 0;

    task->wish.order = 0;
    task->wish.order_signal = 0;
    for (size_t i = 0; i < goal->n_orders; i++) {
        const struct order *order = &goal->orders[i];
        bool shares_edition = i > 0 && order->edition == goal->orders[i - 1].edition;

        number = shares_edition ? number + 1 : order->edition * ORDERS_PER_EDITION;
        if (number <= task->order_noted ||
            (order->task && strcmp(order->task, task->report.name) != 0))
            continue;

        bool was_done = number <= task->order_done;
        if (!was_done && task_has_shim(task)) {
            task->wish.order = number;
            task->wish.order_signal = order->kind == ORDER_SIGNAL ? order->signal : 0;
            return;
        }
        order_settle(task, order, was_done, context);
        task->order_noted = number;
        if (!was_done)
            task->order_done = number;
    }
}

int64_t task_edition_done(const struct task_machine *task, int64_t edition)
{
    int64_t pending = task->wish.order / ORDERS_PER_EDITION;

    return pending != 0 && pending <= edition ? pending - 1 : edition;
}

static void wish_follow(struct task_machine *task, const struct task_goal *goal)
{
    bool stops = goal->desire == DESIRE_STOP && !goal->defers_stop;
    bool is_condemned = task->sentence != SENTENCE_NONE && attempt_is_live(&task->report);

    task->wish.frozen_at_ms = goal->desire == DESIRE_FREEZE ? goal->frozen_at_ms : 0;
    task->wish.stop = stops ? REASON_FINAL : is_condemned ? REASON_UNHEALTHY : REASON_NONE;
    task->wish.stop_delay_ms =
        (stops || (goal->delays_restarts && !is_condemned)) && goal->group_delay_ms >= 0
            ? goal->group_delay_ms + task->shutdown_delay_ms
            : 0;
    if (!task_has_shim(task))
        task->wish.nudge = task->wish.nudge_signals = 0;
}

/* That a task waits for another is plain from their order, so it makes no event. */
static void activity_follow(struct task_machine *task, const struct task_goal *goal,
                            const struct task_context *context)
{
    struct task_report *report = &task->report;
    const char *occupation =
        task->is_due || task->is_starting || task->is_held_up ? task->occupation : NULL;
    const char *obstacle = report->state == TASK_PENDING ? goal->obstacle : NULL;

    if (!occupation && goal->desire == DESIRE_RUN)
        occupation = task->shortage;
    if (!string_replace((char **)&report->activity, occupation ? occupation : obstacle))
        return;
    task->has_news = true;
    if (occupation)
        chronicle_add(context->events, context->now_ms, "task %s is %s", report->name, occupation);
}

/* An attempt keeps the address that it started with, in its variables and its published ports. One
 * that runs to an end is left alone, or it would have to do its work again. */
static void address_follow(struct task_machine *task, const char *address,
                           const struct task_context *context)
{
    struct task_report *report = &task->report;

    if (!task_has_shim(task) || !report->address)
        string_replace((char **)&report->address, address);

    bool is_old = address && !string_equal(report->address, address) && !task_runs_to_an_end(task);
    if (is_old && !report->has_old_address)
        chronicle_add(context->events, context->now_ms,
                      "task %s has the address %s, and its node now %s; it is to restart",
                      report->name, report->address, address);
    task->has_news |= is_old != report->has_old_address;
    report->has_old_address = is_old;
}

int64_t task_machine_step(struct task_machine *task, const struct task_goal *goal,
                          const struct task_context *context)
{
    struct task_report *report = &task->report;
    bool is_ending = goal->desire == DESIRE_STOP;

    if (is_ending && !task_has_shim(task)) {
        report->state = TASK_DEAD;
        report->restart_at_ms = 0;
    }
    orders_advance(task, goal, context);
    wish_follow(task, goal);
    address_follow(task, is_ending ? NULL : goal->address, context);
    task->is_waiting_to_stop = is_ending && goal->defers_stop;

    bool may_start =
        goal->desire == DESIRE_RUN && !task_has_shim(task) && report->state != TASK_DEAD;
    int64_t start_at_ms = time_max(report->restart_at_ms, task->retry_at_ms);
    task->is_due = may_start && start_at_ms <= context->now_ms;
    activity_follow(task, goal, context);
    return may_start && !task->is_due ? start_at_ms : TIME_NEVER;
}

void task_machine_thaw(struct task_machine *task, int64_t frozen_at_ms, int64_t now_ms)
{
    struct task_report *report = &task->report;

    if (report->attempt == 0)
        return;
    /* A timer that was set during the freeze has stood still only since then. */
    report->window_started_at_ms +=
        time_max(0, now_ms - time_max(frozen_at_ms, report->window_started_at_ms));
    if (report->state == TASK_RESTARTING)
        report->restart_at_ms += time_max(0, now_ms - time_max(frozen_at_ms, report->exited_at_ms));
    else if (attempt_is_live(report))
        report->frozen_ms += time_max(0, now_ms - time_max(frozen_at_ms, report->started_at_ms));
}
