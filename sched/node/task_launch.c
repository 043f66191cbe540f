#include "sched/node/task_launch.h"

#include <inttypes.h>

#include "sched/core/query.h"
#include "sched/node/layout.h"

static void variables_add(struct arena *arena, struct launch *launch, const struct alloc *alloc,
                          const struct task_spec *task)
{
    const struct assignment *want = alloc->want;
    const struct job_spec *job = alloc->spec;
    const char *folder = layout_work(arena, launch->alloc_folder, task->name);
    const struct pair variables[] = {
        {"NOMAD_ALLOC_DIR", layout_work(arena, launch->alloc_folder, LAYOUT_SHARED)},
        {"NOMAD_TASK_DIR", arena_printf(arena, "%s/local", folder)},
        {"NOMAD_SECRETS_DIR", arena_printf(arena, "%s/secrets", folder)},
        {"NOMAD_ALLOC_ID", want->id},
        {"NOMAD_SHORT_ALLOC_ID", arena_printf(arena, "%.*s", SHORT_ID_LENGTH, want->id)},
        {"NOMAD_ALLOC_NAME", arena_printf(arena, "%s.%s[%d]", job->id, want->group, want->index)},
        {"NOMAD_ALLOC_INDEX", arena_printf(arena, "%d", want->index)},
        {"NOMAD_TASK_NAME", task->name},
        {"NOMAD_GROUP_NAME", want->group},
        {"NOMAD_JOB_ID", job->id},
        {"NOMAD_JOB_NAME", job->name},
        {"NOMAD_DC", alloc->node ? alloc->node->facts->datacenter : ""},
        {"NOMAD_REGION", job->region},
        {"NOMAD_NAMESPACE", job->namespace_name},
        {"NOMAD_CPU_LIMIT", arena_printf(arena, "%" PRId64, task->resources.cpu_mhz)},
        {"NOMAD_CPU_CORES", ""},
        {"NOMAD_MEMORY_LIMIT", arena_printf(arena, "%" PRId64, task->resources.memory_mb)},
    };

    for (size_t i = 0; i < COUNT_OF(variables); i++)
        pairs_add(arena, &launch->variables, variables[i].key, variables[i].value);
}

static void properties_add(struct arena *arena, struct launch *launch, const struct node *node,
                           const char *string)
{
    for (struct bytes name; string && (name = reference_find(string)).data; string = name.data) {
        const char *key = arena_strndup(arena, name.data, name.length);
        const char *value = node ? node_property(arena, node, key) : NULL;

        if (value && !pairs_find(launch->properties.items, launch->properties.count, key))
            pairs_add(arena, &launch->properties, key, value);
    }
}

struct launch task_launch(struct arena *arena, const struct alloc *alloc,
                          const struct task_spec *task, const char *alloc_folder)
{
    struct launch launch = {
        .alloc_folder = alloc_folder,
        .task = task->name,
        .owner = alloc->want->owner,
        .uid = alloc->want->uid,
        .gid = alloc->want->gid,
        .user = task->user,
        .command = task->command,
        .work_dir = task->work_dir,
        .is_durable = job_type_is_batch(alloc->spec->type),
        .discards_output = task->logs_disabled,
    };
    const struct pairs *texts[] = {&launch.args, &launch.meta, &launch.env};

    variables_add(arena, &launch, alloc, task);
    for (size_t i = 0; i < task->n_args; i++)
        pairs_add(arena, &launch.args, "", task->args[i]);
    for (size_t i = 0; i < task->n_meta; i++)
        pairs_add(arena, &launch.meta, task->meta[i].key, task->meta[i].value);
    for (size_t i = 0; i < task->n_env; i++)
        pairs_add(arena, &launch.env, task->env[i].key, task->env[i].value);

    pairs_add(arena, &launch.properties, "node.region", alloc->spec->region);
    properties_add(arena, &launch, alloc->node, task->command);
    properties_add(arena, &launch, alloc->node, task->work_dir);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        for (size_t j = 0; j < texts[i]->count; j++)
            properties_add(arena, &launch, alloc->node, texts[i]->items[j].value);
    return launch;
}
