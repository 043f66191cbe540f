/* One alloc, and one of its tasks. */
#include <string.h>

#include "fs/render/parts.h"
#include "fs/table.h"
#include "sched/base/signals.h"

const char *alloc_task_name(const struct alloc *alloc, size_t index)
{
    if (alloc->seen->n_tasks > 0)
        return index < alloc->seen->n_tasks ? alloc->seen->tasks[index].name : NULL;
    return alloc->group && index < alloc->group->n_tasks ? alloc->group->tasks[index].name : NULL;
}

struct task_report alloc_task_report(const struct alloc *alloc, const char *name)
{
    for (size_t i = 0; i < alloc->seen->n_tasks; i++)
        if (strcmp(alloc->seen->tasks[i].name, name) == 0)
            return alloc->seen->tasks[i];
    return (struct task_report){.name = name,
                                .state = alloc_is_gone(alloc) ? TASK_DEAD : TASK_PENDING};
}

static bool is_batch(const struct alloc *alloc)
{
    const struct job_spec *spec = alloc->spec ? alloc->spec : job_spec(alloc->job);

    return spec && job_type_is_batch(spec->type);
}

static const struct task_spec *task_spec_of(const struct alloc *alloc, const char *name)
{
    return alloc->group ? group_spec_task(alloc->group, name) : NULL;
}

static const char *hook_word(const struct task_spec *spec)
{
    switch (spec ? spec->hook : HOOK_NONE) {
    case HOOK_PRESTART:
        return "prestart";
    case HOOK_POSTSTART:
        return "poststart";
    case HOOK_POSTSTOP:
        return "poststop";
    case HOOK_NONE:
        break;
    }
    return NULL;
}

static const char *task_role(struct arena *arena, const struct task_spec *spec)
{
    if (!hook_word(spec))
        return spec && spec->is_leader ? "leader" : "main";
    return arena_printf(arena, "%s%s", hook_word(spec), spec->is_sidecar ? "-sidecar" : "");
}

static const char *task_word(const struct alloc *alloc, const struct task_report *task)
{
    switch (task->state) {
    case TASK_PENDING:
        return "pending";
    case TASK_RUNNING:
        return "running";
    case TASK_FROZEN:
        return "frozen";
    case TASK_RESTARTING:
        return "restarting";
    case TASK_STOPPING:
        return "stopping";
    case TASK_DEAD:
        break;
    }
    if (task->failed)
        return "failed";

    bool has_succeeded = task->exited_at_ms != 0 && task->exit_signal == 0 && task->exit_code == 0;

    return task->completed || (has_succeeded && is_batch(alloc)) ? "complete" : "stopped";
}

static const char *task_note(const struct view *view, const struct task_report *task)
{
    const char *note = task->exit_note ? task->exit_note : "";

    if (task->activity)
        return task->activity;
    if (task->has_old_address)
        return "its node's address has changed; it waits for its turn to restart";
    if (task->is_stale)
        return "its files have changed; it waits for its turn to restart";
    if (task->state == TASK_RESTARTING)
        return arena_printf(view->arena, "%s%srestart in %s", note, *note ? "; " : "",
                            duration_format(view->arena, task->restart_at_ms - view->now_ms));
    if (*note && task->state != TASK_DEAD)
        return arena_printf(view->arena, "the attempt before %s", note);
    return note;
}

const char *alloc_note(const struct view *view, const struct alloc *alloc)
{
    if (alloc->seen->failure)
        return alloc->seen->failure;
    if (alloc->want->stop_note)
        return alloc->want->stop_note;
    if (alloc_is_gone(alloc))
        return "";
    if (alloc_is_unknown(alloc))
        return "its node is silent";
    if (alloc->want->desire == DESIRE_RESERVE)
        return "waits for room that is being freed";
    for (size_t i = 0; i < alloc->seen->n_tasks; i++) {
        const struct task_report *task = &alloc->seen->tasks[i];

        if (task->activity || task->is_stale || task->has_old_address)
            return arena_printf(view->arena, "task %s: %s", task->name, task_note(view, task));
        if (task->state == TASK_RESTARTING)
            return arena_printf(view->arena, "task %s %s", task->name, task_note(view, task));
    }
    if (is_batch(alloc) || alloc->seen->state != ALLOC_RUNNING)
        return "";

    const char *check = alloc_check_note(view, alloc);

    return arena_printf(view->arena, "%s%s%s%s", alloc->want->is_canary ? "canary, " : "",
                        alloc_is_healthy(alloc) ? "healthy"
                        : alloc->seen->overdue  ? "missed its healthy_deadline"
                                                : "not healthy yet",
                        check ? "; " : "", check ? check : "");
}

static void print_tasks(const struct view *view, struct text *out, const char *only)
{
    struct table table =
        table_with_headings(view->arena, "TASK STATUS PID STARTED ATTEMPT FAILURES ROLE NOTE");
    const char *name;

    for (size_t i = 0; (name = alloc_task_name(view->alloc, i)); i++) {
        struct task_report task = alloc_task_report(view->alloc, name);

        if (only && strcmp(only, name) != 0)
            continue;
        table_add(&table, name);
        table_add(&table, task_word(view->alloc, &task));
        table_add(&table, task.pid ? arena_printf(view->arena, "%d", task.pid) : "-");
        table_add(&table, time_text(view->arena, task.started_at_ms));
        table_addf(&table, "%d", task.attempt);
        table_addf(&table, "%d", task.n_failures);
        table_add(&table, task_role(view->arena, task_spec_of(view->alloc, name)));
        table_add(&table, task_note(view, &task));
    }
    text_puts(out, "\n");
    table_print(&table, out);
}

/* "main.0 of job web" */
static const char *alloc_origin(struct arena *arena, const struct alloc *alloc)
{
    const struct run *run = alloc->job->run;

    return arena_printf(arena, "%s of %sjob %s", alloc_slot_name(arena, alloc),
                        run ? arena_printf(arena, "run %s of ", run->record->name) : "",
                        alloc->job->intent->name);
}

const char *alloc_log_fault(const struct view *view, const struct alloc *alloc)
{
    struct error err;

    if (!alloc_is_remote(view->engine, alloc))
        return NULL;
    if (peers_check(remote_peers(view->remote), alloc->want->node, &err) < 0)
        return arena_strdup(view->arena, err.message);
    return peers_last_fault(remote_peers(view->remote), alloc->want->node);
}

static void print_log_fault(const struct view *view, struct text *out)
{
    const struct assignment *want = view->alloc->want;
    const char *fault = alloc_log_fault(view, view->alloc);

    if (fault)
        text_printf(
            out,
            "its logs are on node %s, under allocs/%s in the mount and in the state folder\n"
            "they could not be fetched: %s\n",
            want->node, want->id, fault);
}

void render_alloc_status(const struct view *view, struct text *out)
{
    const struct alloc *alloc = view->alloc;
    const struct assignment *want = alloc->want;
    const char *note = alloc_note(view, alloc);

    text_printf(out, "%s\n", alloc_word(alloc));
    if (*note)
        text_printf(out, "%s\n", note);
    text_printf(out, "%s, version %d, on node %s, as user %s\n", alloc_origin(view->arena, alloc),
                want->version, want->node, user_text(view->arena, bytes_of(want->owner)));
    text_printf(out, "%lld MHz and %lld MB; placed %s", (long long)want->resources.cpu_mhz,
                (long long)want->resources.memory_mb, time_text(view->arena, want->created_at_ms));
    if (alloc->seen->ended_at_ms)
        text_printf(out, ", ended %s", time_text(view->arena, alloc->seen->ended_at_ms));
    text_puts(out, "\n");
    print_outage(view, out);
    print_log_fault(view, out);
    print_tasks(view, out, NULL);
    print_ports(view, out);
    print_services(view, out);
}

void render_task_status(const struct view *view, struct text *out)
{
    struct task_report task = alloc_task_report(view->alloc, view->task);

    text_printf(out, "%s\nin alloc %s, %s", task_word(view->alloc, &task), view->alloc->short_id,
                alloc_origin(view->arena, view->alloc));
    if (engine_is_clustered(view->engine))
        text_printf(out, ", on node %s", view->alloc->want->node);
    text_puts(out, "\n");
    print_outage(view, out);
    print_tasks(view, out, view->task);
}

void render_task_pid(const struct view *view, struct text *out)
{
    int pid = alloc_task_report(view->alloc, view->task).pid;

    if (pid != 0)
        text_printf(out, "%d\n", pid);
}

static json_t *json_of_task(struct arena *arena, const struct alloc *alloc, const char *name)
{
    struct task_report task = alloc_task_report(alloc, name);
    const struct task_spec *spec = task_spec_of(alloc, name);
    bool has_code = task.exited_at_ms != 0 && task.exit_signal == 0;
    json_t *object = json_object();

    json_put(object, "status", json_string(task_word(alloc, &task)));
    json_put(object, "name", json_of_string(arena, name));
    json_put(object, "hook", json_of_string(arena, hook_word(spec)));
    json_put(object, "sidecar", json_boolean(spec && spec->is_sidecar));
    json_put(object, "leader", json_boolean(spec && spec->is_leader));
    json_put(object, "activity", json_of_string(arena, task.activity));
    json_put(object, "stale", json_boolean(task.is_stale || task.has_old_address));
    json_put(object, "pid", task.pid ? json_integer(task.pid) : json_null());
    json_put(object, "attempt", json_integer(task.attempt));
    json_put(object, "failures", json_integer(task.n_failures));
    json_put(object, "started_at", json_of_instant(arena, task.started_at_ms));
    json_put(object, "exited_at", json_of_instant(arena, task.exited_at_ms));
    json_put(object, "exit_code", has_code ? json_integer(task.exit_code) : json_null());
    json_put(object, "exit_signal",
             json_of_string(arena, task.exit_signal ? signal_name(task.exit_signal) : NULL));
    json_put(object, "exit_note", json_of_string(arena, task.exit_note));
    json_put(object, "restart_at",
             json_of_instant(arena, task.state == TASK_RESTARTING ? task.restart_at_ms : 0));
    return object;
}

json_t *json_of_alloc(const struct view *view, const struct alloc *alloc)
{
    struct arena *arena = view->arena;
    const struct assignment *want = alloc->want;
    json_t *object = json_object();
    json_t *tasks = json_array();
    const char *name;

    for (size_t i = 0; (name = alloc_task_name(alloc, i)); i++)
        json_array_append_new(tasks, json_of_task(arena, alloc, name));
    json_put(object, "status", json_string(alloc_word(alloc)));
    json_put(object, "id", json_string(want->id));
    json_put(object, "job", json_string(alloc->job->intent->name));
    json_put(object, "run",
             json_of_string(arena, alloc->job->run ? alloc->job->run->record->name : NULL));
    json_put(object, "group", json_of_string(arena, want->group));
    json_put(object, "index", json_integer(want->index));
    json_put(object, "slot", json_of_string(arena, alloc_slot_name(arena, alloc)));
    json_put(object, "node", json_of_string(arena, want->node));
    json_put(object, "version", json_integer(want->version));
    json_put(object, "owner", json_of_string(arena, want->owner));
    json_put(object, "healthy", json_boolean(alloc_is_healthy(alloc)));
    json_put(object, "canary", json_boolean(want->is_canary));
    json_put(object, "resources", json_of_resources(want->resources));
    json_put(object, "ports", json_of_ports(arena, alloc));
    json_put(object, "services", json_of_services(arena, alloc));
    json_put(object, "created_at", json_of_instant(arena, want->created_at_ms));
    json_put(object, "started_at", json_of_instant(arena, alloc->seen->started_at_ms));
    json_put(object, "ended_at", json_of_instant(arena, alloc->seen->ended_at_ms));
    json_put(object, "failure", json_of_string(arena, alloc->seen->failure));
    json_put(object, "stop_reason", json_of_string(arena, want->stop_note));
    json_put(object, "log_fault", json_of_string(arena, alloc_log_fault(view, alloc)));
    json_put(object, "tasks", tasks);
    return object;
}

void render_alloc_json(const struct view *view, struct text *out)
{
    json_print(out, json_of_alloc(view, view->alloc));
}

void render_task_json(const struct view *view, struct text *out)
{
    json_print(out, json_of_task(view->arena, view->alloc, view->task));
}
