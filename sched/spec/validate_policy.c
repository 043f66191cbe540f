#include <sys/param.h>

#include "sched/base/times.h"
#include "sched/spec/validate.h"

#define SECOND_NS (SECOND_MS * NS_PER_MS)
#define RESTART_INTERVAL_MIN_S 5
#define RESCHEDULE_DELAY_MIN_S 5
#define RESCHEDULE_INTERVAL_MIN_S 15

static bool is_judged(struct source *source, struct view view)
{
    return view_exists(view) && !source_is_unsure(source, view);
}

/* The setting for a message: its name, and its value if that is a default and so not in the file.
 */
static const char *setting(struct source *source, struct view view, const char *name)
{
    SCOPED_TEXT value = {0};

    if (view_get(view, name))
        return name;
    view_print(&value, view, block_field(view.block, name));
    return arena_printf(source->evaluator.arena, "%s (by default %s)", name, text_string(&value));
}

/* Of two settings that conflict, the one to point at. */
static const char *given(struct view view, const char *first, const char *second)
{
    return view_get(view, first) ? first : second;
}

static void minimum_check(struct source *source, struct view view, const char *name, int min_s)
{
    if (view_number(view, name) < min_s * SECOND_NS)
        source_fault(source, view, name, "%s must be at least %ds", setting(source, view, name),
                     min_s);
}

static void order_check(struct source *source, struct view view, const char *shorter,
                        const char *longer, bool may_equal)
{
    int64_t room_ns = view_number(view, longer) - view_number(view, shorter);

    if (room_ns < 0 || (room_ns == 0 && !may_equal))
        source_fault(source, view, given(view, shorter, longer), "%s must be %s %s",
                     setting(source, view, shorter), may_equal ? "at most" : "shorter than",
                     setting(source, view, longer));
}

static void attempts_refuse(struct source *source, struct view view)
{
    source_fault(source, view, given(view, "attempts", given(view, "delay", "interval")),
                 "%s, each after %s, do not fit in %s; lower one or raise the interval",
                 setting(source, view, "attempts"), setting(source, view, "delay"),
                 setting(source, view, "interval"));
}

/* Durations are multiplied as doubles, which cannot overflow. */
static double real(struct view view, const char *name)
{
    return (double)view_number(view, name);
}

void restart_validate(struct source *source, struct view restart)
{
    if (!is_judged(source, restart))
        return;
    if (view_int(restart, "attempts") == 0 && view_choice(restart, "mode") != RESTART_FAIL)
        source_fault(source, restart, "attempts", "attempts = 0 needs mode = \"fail\"");
    minimum_check(source, restart, "interval", RESTART_INTERVAL_MIN_S);
    if (real(restart, "attempts") * real(restart, "delay") > real(restart, "interval"))
        attempts_refuse(source, restart);
}

/* Nomad's estimate of the interval that the attempts need: the last delay while they grow, and
 * max_delay more for each attempt after that. */
static bool growing_delays_fit(struct view reschedule, bool is_fibonacci)
{
    double max_delay = real(reschedule, "max_delay");
    double delay = real(reschedule, "delay");
    double previous = delay;
    int left = view_int(reschedule, "attempts") - (is_fibonacci ? 2 : 1);

    for (; left > 0 && delay + previous <= max_delay; left--) {
        double next = delay + previous;

        previous = is_fibonacci ? delay : next;
        delay = next;
    }

    double needed = delay + MAX(left, 0) * max_delay;
    double interval = real(reschedule, "interval");
    return is_fibonacci ? needed <= interval : needed < interval;
}

static bool delays_fit(struct view reschedule)
{
    enum delay_function function = (enum delay_function)view_choice(reschedule, "delay_function");

    if (function != DELAY_CONSTANT)
        return growing_delays_fit(reschedule, function == DELAY_FIBONACCI);
    return real(reschedule, "attempts") * real(reschedule, "delay") <= real(reschedule, "interval");
}

void reschedule_validate(struct source *source, struct view reschedule)
{
    bool is_limited = view_int(reschedule, "attempts") > 0;
    bool is_unlimited = view_int(reschedule, "unlimited");
    size_t n_found = source->evaluator.faults->n_found;

    if (!is_judged(source, reschedule) || (!is_limited && !is_unlimited))
        return;
    if (is_limited && is_unlimited)
        source_fault(source, reschedule, given(reschedule, "attempts", "unlimited"),
                     "%s contradicts %s; set unlimited = false or attempts = 0",
                     setting(source, reschedule, "attempts"),
                     setting(source, reschedule, "unlimited"));
    minimum_check(source, reschedule, "delay", RESCHEDULE_DELAY_MIN_S);
    if (view_choice(reschedule, "delay_function") != DELAY_CONSTANT)
        order_check(source, reschedule, "delay", "max_delay", true);
    if (is_unlimited)
        return;
    minimum_check(source, reschedule, "interval", RESCHEDULE_INTERVAL_MIN_S);
    if (source->evaluator.faults->n_found == n_found && !delays_fit(reschedule))
        attempts_refuse(source, reschedule);
}

void update_validate(struct source *source, struct view update)
{
    if (!is_judged(source, update) || job_type_is_batch(update.type))
        return;
    order_check(source, update, "min_healthy_time", "healthy_deadline", false);
    if (view_number(update, "progress_deadline") > 0)
        order_check(source, update, "healthy_deadline", "progress_deadline", false);
    if (view_int(update, "auto_promote") && view_int(update, "canary") == 0)
        source_fault(source, update, "auto_promote", "auto_promote needs a canary above 0");
    if (update.type == JOB_SYSTEM && view_int(update, "canary") > 100)
        source_fault(source, update, "canary",
                     "a system job's canary is a percentage of its nodes, so at most 100");
}

void kill_timeout_validate(struct source *source, struct view task, struct view update)
{
    int64_t deadline_ns = view_number(update, "progress_deadline");

    /* Nomad has this rule only for services, so a system job that never set it keeps working. */
    if (job_type_is_batch(task.type) || source_is_unsure(source, update) ||
        (task.type == JOB_SYSTEM && !view_get(task, "kill_timeout")))
        return;
    if (deadline_ns > 0 && view_number(task, "kill_timeout") > deadline_ns)
        source_fault(source, task, "kill_timeout",
                     "%s is longer than update's %s, so a rollout could fail while this task stops",
                     setting(source, task, "kill_timeout"),
                     setting(source, update, "progress_deadline"));
}

void disconnect_validate(struct source *source, struct view disconnect)
{
    if (is_judged(source, disconnect) && view_number(disconnect, "stop_on_client_after") > 0 &&
        view_get(disconnect, "lost_after") && view_number(disconnect, "lost_after") > 0)
        source_fault(source, disconnect, "lost_after",
                     "lost_after cannot go with stop_on_client_after, which also says when an "
                     "alloc is replaced");
}

void migrate_validate(struct source *source, struct view migrate)
{
    if (is_judged(source, migrate))
        order_check(source, migrate, "min_healthy_time", "healthy_deadline", true);
}
