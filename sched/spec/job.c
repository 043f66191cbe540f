#include "sched/spec/job.h"

#include <ctype.h>
#include <string.h>

#include "sched/spec/schema.h"

const char *job_type_name(enum job_type type)
{
    return block_field(&job_block, "type")->choices[type];
}

bool job_type_is_batch(enum job_type type)
{
    return type == JOB_BATCH || type == JOB_SYSBATCH;
}

bool job_type_is_system(enum job_type type)
{
    return type == JOB_SYSTEM || type == JOB_SYSBATCH;
}

const struct group_spec *job_spec_group(const struct job_spec *spec, const char *name)
{
    for (size_t i = 0; i < spec->n_groups; i++)
        if (strcmp(spec->groups[i].name, name) == 0)
            return &spec->groups[i];
    return NULL;
}

const struct task_spec *group_spec_task(const struct group_spec *group, const char *name)
{
    for (size_t i = 0; i < group->n_tasks; i++)
        if (strcmp(group->tasks[i].name, name) == 0)
            return &group->tasks[i];
    return NULL;
}

bool job_name_is_valid(const char *name)
{
    size_t length = 0;

    while (isalnum((unsigned char)name[length]) || (name[length] && strchr("_.-", name[length])))
        length++;
    return name[length] == '\0' && length > 0 && length <= NAME_MAX_BYTES && name[0] != '.' &&
           name[0] != '-';
}
