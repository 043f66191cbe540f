#include "sched/node/machine/task_launch.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "sched/core/query.h"
#include "sched/core/runs.h"
#include "sched/node/common/layout.h"

static const struct run_record *alloc_run_record(const struct alloc *alloc)
{
    return alloc->job && alloc->job->run ? alloc->job->run->record : NULL;
}

/* As in Nomad, a run is known to its tasks as a job of its own, beneath its parent. */
static const char *job_id_of(struct arena *arena, const struct alloc *alloc, const char *own)
{
    const struct run_record *run = alloc_run_record(alloc);

    return run ? arena_printf(arena, "%s/%s", alloc->spec->id, run->name) : own;
}

/* An optional key that nobody has given a value is empty. */
static void run_add(struct arena *arena, struct launch *launch, const struct alloc *alloc,
                    const struct task_spec *task)
{
    const struct run_record *run = alloc_run_record(alloc);
    const struct parameterized_spec *rules = alloc->spec->parameterized;

    if (!run)
        return;
    pairs_add(arena, &launch->variables, "NOMAD_JOB_PARENT_ID", alloc->spec->id);
    pairs_add(arena, &launch->variables, "JOBFS_RUN", run->name);
    for (size_t i = 0; i < run->n_meta; i++)
        pairs_add(arena, &launch->run_meta, run->meta[i].key, run->meta[i].value);
    for (size_t i = 0; rules && i < rules->n_meta_optional; i++) {
        const char *key = rules->meta_optional[i];

        if (!pairs_find(run->meta, run->n_meta, key) && !pairs_find(task->meta, task->n_meta, key))
            pairs_add(arena, &launch->run_meta, key, "");
    }
}

static void variables_add(struct arena *arena, struct launch *launch, const struct alloc *alloc,
                          const struct task_spec *task)
{
    const struct assignment *want = alloc->want;
    const struct job_spec *job = alloc->spec;
    const char *job_id = job_id_of(arena, alloc, job->id);
    bool is_isolated = launch_is_isolated(launch);
    const char *folder = is_isolated ? "" : layout_work(arena, launch->alloc_folder, task->name);
    const struct pair variables[] = {
        {"NOMAD_ALLOC_DIR",
         is_isolated ? "/" LAYOUT_SHARED : layout_work(arena, launch->alloc_folder, LAYOUT_SHARED)},
        {"NOMAD_TASK_DIR", arena_printf(arena, "%s/local", folder)},
        {"NOMAD_SECRETS_DIR", arena_printf(arena, "%s/secrets", folder)},
        {"NOMAD_ALLOC_ID", want->id},
        {"NOMAD_SHORT_ALLOC_ID", arena_printf(arena, "%.*s", SHORT_ID_LENGTH, want->id)},
        {"NOMAD_ALLOC_NAME", arena_printf(arena, "%s.%s[%d]", job_id, want->group, want->index)},
        {"NOMAD_ALLOC_INDEX", arena_printf(arena, "%d", want->index)},
        {"NOMAD_TASK_NAME", task->name},
        {"NOMAD_GROUP_NAME", want->group},
        {"NOMAD_JOB_ID", job_id},
        {"NOMAD_JOB_NAME", job_id_of(arena, alloc, job->name)},
        {"NOMAD_DC", alloc->node ? alloc->node->facts->datacenter : ""},
        {"NOMAD_REGION", job->region},
        {"NOMAD_NAMESPACE", job->namespace_name},
        {"NOMAD_CPU_LIMIT", arena_printf(arena, "%" PRId64, task->resources.cpu_mhz)},
        {"NOMAD_CPU_CORES", ""},
        {"NOMAD_MEMORY_LIMIT", arena_printf(arena, "%" PRId64, task->resources.memory_mb)},
    };

    for (size_t i = 0; i < COUNT_OF(variables); i++)
        pairs_add(arena, &launch->variables, variables[i].key, variables[i].value);
    if (task->memory_max_mb > task->resources.memory_mb)
        pairs_add(arena, &launch->variables, "NOMAD_MEMORY_MAX_LIMIT",
                  arena_printf(arena, "%" PRId64, task->memory_max_mb));
}

/* ---- Ports ---- */

static int port_granted(const struct alloc *alloc, const struct port_spec *port)
{
    for (size_t i = 0; i < alloc->want->n_ports; i++) {
        const struct port_grant *grant = &alloc->want->ports[i];

        if (string_equal(grant->label, port->label) && string_equal(grant->task, port->task))
            return grant->number;
    }
    return 0;
}

int alloc_port(const struct alloc *alloc, const char *task, const char *label)
{
    int own = task ? port_granted(alloc, &(struct port_spec){.label = label, .task = task}) : 0;

    return own ? own : port_granted(alloc, &(struct port_spec){.label = label});
}

static void port_add(struct arena *arena, struct launch *launch, const struct port_spec *port,
                     int number)
{
    bool is_foreign = port->task && strcmp(port->task, launch->task) != 0;
    const char *name =
        is_foreign ? arena_printf(arena, "%s_%s", port->task, port->label) : port->label;
    const char *outer = arena_printf(arena, "%d", number);
    const char *inner = port->to > 0 ? arena_printf(arena, "%d", port->to) : outer;
    const char *endpoint = endpoint_format(arena, launch->address, number);
    const struct pair variables[] = {
        {"PORT", inner},      {"ALLOC_PORT", inner},        {"IP", launch->address},
        {"ADDR", endpoint},   {"HOST_IP", launch->address}, {"HOST_ADDR", endpoint},
        {"HOST_PORT", outer},
    };

    for (size_t i = 0; i < COUNT_OF(variables); i++)
        pairs_add(arena, &launch->variables,
                  arena_printf(arena, "NOMAD_%s_%s", variables[i].key, name), variables[i].value);
    if (!is_foreign)
        pairs_add(arena, &launch->ports, name, arena_printf(arena, "%s:%s", outer, inner));
    if (!is_foreign && port->task)
        pairs_add(arena, &launch->own_ports, name, "");
}

static size_t containers_count(const struct group_spec *group)
{
    size_t count = 0;

    for (size_t i = 0; i < group->n_tasks; i++)
        count += string_equal(group->tasks[i].driver, DRIVER_DOCKER);
    return count;
}

/* ---- The node ---- */

static void node_add(struct arena *arena, struct launch *launch, const struct node *node,
                     const struct task_spec *task)
{
    size_t n_properties = 0;
    const struct pair *properties = node_properties(arena, node, &n_properties);

    for (size_t i = 0; i < n_properties; i++)
        pairs_add(arena, &launch->properties, properties[i].key, properties[i].value);
    launch->address = node_address(node);
    launch->is_by_name = node->facts->users.is_told;
    if (launch->is_by_name && id_is_stand_in((uint32_t)launch->gid))
        launch->gid = 0; /* Which is what makes the shim choose the group of nobody. */
    for (size_t i = 0; i < task->n_mounts; i++) {
        const struct volume_mount *mount = &task->mounts[i];
        const char *path = pairs_find(node->facts->volumes, node->facts->n_volumes, mount->source);

        if (path)
            pairs_add(arena, mount->is_read_only ? &launch->read_only_mounts : &launch->mounts,
                      mount->destination, path);
        else
            launch->refusal =
                (struct mishap){ENOENT, "its node no longer has its host volume", mount->source};
    }
}

struct launch task_launch(struct arena *arena, const struct alloc *alloc,
                          const struct task_spec *task, const char *alloc_folder)
{
    bool is_container = string_equal(task->driver, DRIVER_DOCKER);
    struct launch launch = {
        .alloc_folder = alloc_folder,
        .task = task->name,
        .owner = alloc->want->owner,
        .uid = alloc->want->uid,
        .gid = alloc->want->gid,
        .driver = task->driver,
        .user = is_container ? NULL : task->user,
        .command = task->command,
        .work_dir = task->work_dir,
        .is_durable = job_type_is_batch(alloc->spec->type),
        .discards_output = task->logs_disabled,
        .cpu_mhz = task->resources.cpu_mhz,
        .memory_mb = task->resources.memory_mb,
        .memory_max_mb = task->memory_max_mb,
        .shares_pids = task->shares_pids,
        .shares_ipc = task->shares_ipc,
        .config = task->config,
        .container_user = is_container ? task->user : NULL,
        .address = "",
        .is_bridged = alloc->group->is_bridged,
        .shares_network = alloc->group->is_bridged && containers_count(alloc->group) > 1,
    };

    variables_add(arena, &launch, alloc, task);
    run_add(arena, &launch, alloc, task);
    for (size_t i = 0; i < task->n_args; i++)
        pairs_add(arena, &launch.args, "", task->args[i]);
    for (size_t i = 0; i < task->n_meta; i++)
        pairs_add(arena, &launch.meta, task->meta[i].key, task->meta[i].value);
    for (size_t i = 0; i < task->n_env; i++)
        pairs_add(arena, &launch.env, task->env[i].key, task->env[i].value);
    pairs_add(arena, &launch.properties, "node.region", alloc->spec->region);
    if (alloc->node)
        node_add(arena, &launch, alloc->node, task);
    for (size_t i = 0; i < alloc->group->n_ports; i++)
        port_add(arena, &launch, &alloc->group->ports[i],
                 port_granted(alloc, &alloc->group->ports[i]));
    return launch;
}
