/* When an alloc is healthy, and when it is late for that. */
#include "sched/base/times.h"
#include "sched/node/machine/alloc_step.h"

/* When it has lasted, or will have lasted, for min_healthy_time. */
static int64_t task_proven_at_ms(const struct step *step, const struct task_machine *task)
{
    int64_t min_ms = step->alloc->want->min_healthy_time_ms;
    int64_t at_ms = task->report.started_at_ms + task->report.frozen_ms + min_ms;

    if (task->report.completed || task->hook == HOOK_POSTSTOP)
        return task->report.exited_at_ms;
    if (task->report.state != TASK_RUNNING && task->report.state != TASK_FROZEN)
        return TIME_NEVER;
    if (task->is_proven || min_ms == 0)
        return time_min(at_ms, step->now_ms);
    return step->machine->report.frozen_at_ms == 0 ? at_ms : TIME_NEVER;
}

static int64_t checks_proven_at_ms(const struct step *step)
{
    const struct assignment *want = step->alloc->want;
    int64_t since_ms = want->ignores_checks ? 0 : offer_good_since_ms(&step->machine->offer);

    return since_ms == 0 || since_ms == TIME_NEVER ? since_ms
                                                   : since_ms + want->min_healthy_time_ms;
}

static int64_t health_earned_at_ms(struct step *step)
{
    int64_t earned_at_ms = checks_proven_at_ms(step);

    for (size_t i = 0; i < step->machine->n_tasks; i++) {
        struct task_machine *task = &step->machine->tasks[i];
        int64_t at_ms = task_proven_at_ms(step, task);

        task->is_proven = at_ms <= step->now_ms;
        earned_at_ms = time_max(earned_at_ms, at_ms);
    }
    return earned_at_ms;
}

/* Checks do not run while the daemon is away, so a new one gives them the time to prove themselves.
 */
static int64_t deadline_of(const struct step *step)
{
    const struct alloc_machine *machine = step->machine;
    const struct assignment *want = step->alloc->want;
    int64_t deadline_ms = alloc_age_at_ms(&machine->report, want->healthy_deadline_ms);
    int64_t round_ms = want->ignores_checks ? 0 : offer_round_ms(&machine->offer);

    if (round_ms == 0 || machine->awake_since_ms <= machine->report.started_at_ms)
        return deadline_ms;
    return time_max(deadline_ms, machine->awake_since_ms + round_ms + want->min_healthy_time_ms);
}

/* Judged by when health was earned, not by when that was noticed: the daemon may have been away. */
static void deadline_follow(struct step *step, int64_t earned_at_ms)
{
    struct report *report = &step->machine->report;
    int64_t limit_ms = step->alloc->want->healthy_deadline_ms;
    int64_t deadline_ms = deadline_of(step);

    if (limit_ms == 0 || report->overdue || report->first_healthy_at_ms != 0 ||
        report->started_at_ms == 0 || report->frozen_at_ms != 0 || earned_at_ms <= deadline_ms ||
        !step_reaches(step, deadline_ms))
        return;
    report->overdue = true;
    step_note(step, arena_printf(step->arena, "not healthy within its healthy_deadline of %s",
                                 duration_format(step->arena, limit_ms)));
}

void alloc_health_follow(struct step *step, bool is_ending)
{
    struct report *report = &step->machine->report;
    bool was_healthy = report->healthy;

    report->healthy = false;
    if (step->machine->is_batch || is_ending)
        return;

    int64_t earned_at_ms = health_earned_at_ms(step);
    deadline_follow(step, earned_at_ms);
    report->healthy = step_reaches(step, earned_at_ms);
    if (report->healthy && !was_healthy)
        step_note(step, "healthy");
    if (report->healthy && report->first_healthy_at_ms == 0)
        report->first_healthy_at_ms = step->now_ms;
}
