#include "sched/node/run_parts.h"

#include <errno.h>
#include <inttypes.h>

#include "sched/base/times.h"
#include "sched/node/common/layout.h"
#include "sched/node/machine/task_launch.h"

#define SCRIPT_LEEWAY_MS (5 * SECOND_MS) /* The errand times its script; this is for itself. */

static const char *run_folder(struct arena *arena, const struct alloc_run *run)
{
    return layout_alloc(arena, run->host->state_dir, run->machine.report.id);
}

struct task_machine *task_run_machine(const struct task_run *task)
{
    return &task->run->machine.tasks[task->index];
}

const char *task_run_records(struct arena *arena, const struct task_run *task)
{
    return layout_records(arena, run_folder(arena, task->run), task_run_machine(task)->report.name);
}

const struct task_spec *task_run_spec(const struct task_run *task)
{
    const struct group_spec *group = task->run->alloc->group;
    const char *name = task_run_machine(task)->report.name;

    return group && layout_fits_task(name) ? group_spec_task(group, name) : NULL;
}

bool task_run_renders(const struct task_run *task, const struct task_spec *spec)
{
    const struct job *job = task->run->alloc->job;

    return spec->n_templates > 0 || spec->payload_file ||
           (job && job->intent->secrets_revision != 0);
}

struct launch task_run_launch(struct arena *arena, const struct task_run *task)
{
    const struct alloc_run *run = task->run;
    struct launch launch =
        task_launch(arena, run->alloc, task_run_spec(task), run_folder(arena, run));

    launch.max_open_files = spawner_original_file_limit();
    launch.cgroup_parent = run->host->setting.cgroup_parent;
    launch.cgroup_shims = run->host->setting.cgroup_shims;
    launch.docker_host = run->host->setting.docker_host;
    return launch;
}

struct errand *task_run_script(const struct task_run *task, const struct script *script,
                               answer_fn *done, void *context)
{
    SCOPED_ARENA arena = {0};
    const struct run_host *host = task->run->host;
    struct launch launch = task_run_launch(&arena, task);
    const struct errand_config config = {
        .loop = host->loop,
        .spawner = host->spawner,
        .program = string_equal(launch.driver, DRIVER_DOCKER) ? PROGRAM_DOCKER : PROGRAM_SHIM,
        .verb = "exec",
        .folder = layout_attempt(&arena, task_run_records(&arena, task), task->number),
        .limit_ms = script->timeout_ms + SCRIPT_LEEWAY_MS,
        .done = done,
        .context = context,
    };

    launch.overrides = script->overrides;
    launch.timeout_ms = script->timeout_ms;
    launch.command = script->command;
    launch.args = (struct pairs){0};
    for (size_t i = 0; i < script->n_args; i++)
        pairs_add(&arena, &launch.args, "", script->args[i]);
    return errand_start(&config, &launch);
}

const char *script_failure(struct arena *arena, const struct answer *answer)
{
    if (answer->fault.code == ETIMEDOUT)
        return "its script did not end within the timeout";
    if (answer->fault.code != 0)
        return arena_printf(arena, "its script could not start: %s", answer->fault.note);
    if (answer->exit_code != 0)
        return arena_printf(arena, "its script exited with code %" PRId64, answer->exit_code);
    return NULL;
}
