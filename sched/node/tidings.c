#include "sched/node/tidings.h"

#include <string.h>

#include "sched/base/signals.h"
#include "sched/base/times.h"

/* What a change of one of the ledger's digests asks for. The last stands for the secrets, whose
 * files restart a task unless its templates say otherwise, or it would have to do its work again.
 */
static struct template_spec reaction_of(const struct tidings *tidings,
                                        const struct rendering *rendering, size_t index)
{
    const struct task_spec *spec = task_run_spec(tidings->task);
    bool is_left_alone =
        rendering->reads_secrets || task_runs_to_an_end(task_run_machine(tidings->task));

    if (strcmp(rendering->digests[index].hex, tidings->ledger->told[index].hex) == 0)
        return (struct template_spec){.change_mode = CHANGE_NOOP};
    if (index < spec->n_templates)
        return spec->templates[index];
    return (struct template_spec){.change_mode = is_left_alone ? CHANGE_NOOP : CHANGE_RESTART};
}

static void tidings_note(const struct tidings *tidings, size_t index, const char *text)
{
    struct alloc_machine *machine = &tidings->task->run->machine;

    chronicle_add(&machine->events, host_wall_ms(), "template %zu of the task %s has changed; %s",
                  index + 1, task_run_machine(tidings->task)->report.name, text);
    machine->has_news = true;
}

static void told_record(const struct tidings *tidings, size_t index, struct digest digest)
{
    SCOPED_ARENA arena = {0};

    tidings->ledger->told[index] = digest;
    ledger_store(tidings->ledger, task_run_records(&arena, tidings->task));
}

static void stale_set(const struct tidings *tidings, bool is_stale)
{
    struct task_machine *task = task_run_machine(tidings->task);

    if (is_stale && !task->report.is_stale)
        chronicle_add(&tidings->task->run->machine.events, host_wall_ms(),
                      "the templates or secrets of the task %s have changed; it is to restart",
                      task->report.name);
    task->has_news |= is_stale != task->report.is_stale;
    task->report.is_stale = is_stale;
}

static void on_script_done(void *context, const struct answer *answer)
{
    SCOPED_ARENA arena = {0};
    struct tidings *tidings = context;
    struct task_run *task = tidings->task;
    const char *failure = script_failure(&arena, answer);

    tidings->script = NULL;
    tidings_note(tidings, tidings->script_index, failure ? failure : "its script has run");
    told_record(tidings, tidings->script_index, tidings->script_digest);
    if (failure && task_run_spec(task)->templates[tidings->script_index].script.fails_task)
        task_machine_condemn(task_run_machine(task), true);
    alloc_run_step(task->run, task->run->alloc);
}

static void script_start(struct tidings *tidings, size_t index, const struct change_script *spec,
                         const struct rendering *rendering)
{
    struct script script = {spec->command, spec->args, spec->n_args, spec->timeout_ms,
                            rendering->environment};

    tidings->script_index = index;
    tidings->script_digest = rendering->digests[index];
    tidings->script = task_run_script(tidings->task, &script, on_script_done, tidings);
}

/* The shim has the signals before they are recorded, so a crash can repeat them but not lose them.
 */
static void signals_send(struct tidings *tidings, const struct rendering *rendering, int64_t now_ms)
{
    SCOPED_ARENA arena = {0};
    struct wish *wish = &task_run_machine(tidings->task)->wish;
    uint64_t signals = 0;

    for (size_t i = 0; i < tidings->ledger->n_told; i++) {
        struct template_spec reaction = reaction_of(tidings, rendering, i);

        if (reaction.change_mode == CHANGE_SIGNAL)
            signals |= UINT64_C(1) << (reaction.change_signal - 1);
    }
    if (signals == 0 || !tidings->task->attempt)
        return;
    wish->nudge = time_max(now_ms, wish->nudge + 1);
    wish->nudge_signals = (int64_t)signals;
    attempt_wish(tidings->task->attempt, wish);
    for (size_t i = 0; i < tidings->ledger->n_told; i++) {
        struct template_spec reaction = reaction_of(tidings, rendering, i);

        if (reaction.change_mode != CHANGE_SIGNAL)
            continue;
        tidings_note(tidings, i,
                     arena_printf(&arena, "it was sent %s", signal_name(reaction.change_signal)));
        told_record(tidings, i, rendering->digests[i]);
    }
}

/* Scripts run one after another. */
static void tidings_tell(struct tidings *tidings, const struct rendering *rendering, int64_t now_ms)
{
    signals_send(tidings, rendering, now_ms);
    for (size_t i = 0; i < tidings->ledger->n_told; i++) {
        struct template_spec reaction = reaction_of(tidings, rendering, i);

        if (reaction.change_mode == CHANGE_RESTART)
            stale_set(tidings, true);
        if (reaction.change_mode == CHANGE_SCRIPT && !tidings->script)
            script_start(tidings, i, &reaction.script, rendering);
    }
    tidings->due_at_ms = 0;
}

int64_t tidings_step(struct tidings *tidings, const struct rendering *rendering, int64_t now_ms)
{
    bool is_stale = task_run_machine(tidings->task)->report.is_stale;
    bool wants_restart = false;
    int64_t splay_ms = -1; /* While there is nothing to tell. */

    if (!rendering->digests || tidings->script)
        return TIME_NEVER;
    for (size_t i = 0; i < tidings->ledger->n_told; i++) {
        struct template_spec reaction = reaction_of(tidings, rendering, i);

        wants_restart |= reaction.change_mode == CHANGE_RESTART;
        if (reaction.change_mode != CHANGE_NOOP &&
            !(reaction.change_mode == CHANGE_RESTART && is_stale))
            splay_ms = time_max(splay_ms, reaction.splay_ms);
    }
    if (!wants_restart) /* It may have changed back. */
        stale_set(tidings, false);
    if (splay_ms < 0) {
        tidings->due_at_ms = 0;
        return TIME_NEVER;
    }
    if (tidings->due_at_ms == 0)
        tidings->due_at_ms = now_ms + (int64_t)random_below(&tidings->task->run->host->random,
                                                            (uint64_t)splay_ms + 1);
    if (tidings->due_at_ms > now_ms)
        return tidings->due_at_ms;
    tidings_tell(tidings, rendering, now_ms);
    return TIME_NEVER;
}

void tidings_rest(struct tidings *tidings)
{
    errand_cancel(&tidings->script);
    tidings->due_at_ms = 0;
}
