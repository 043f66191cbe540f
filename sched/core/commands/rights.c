/* What a job may ask for depends on who owns it. */
#include <errno.h>
#include <string.h>

#include "sched/core/commands/edit.h"
#include "sched/core/services.h"

#define ROOT_ONLY "which only a job that root owns may do"

/* Each of these would give the owner's tasks more than the owner has. */
static int group_check_privileges(struct edit *edit, const struct group_spec *group)
{
    for (const struct task_spec *task = group->tasks; task < group->tasks + group->n_tasks;
         task++) {
        if (strcmp(task->driver, DRIVER_DOCKER) == 0)
            return error_set(edit->err, EACCES, "task %s uses the driver docker, " ROOT_ONLY,
                             edit_quote(edit, task->name));
        if (task->user && strcmp(task->user, edit->intent->owner) != 0)
            return error_set(edit->err, EACCES,
                             "task %s names a user other than the job's owner, " ROOT_ONLY,
                             edit_quote(edit, task->name));
    }
    if (group->n_volumes > 0)
        return error_set(edit->err, EACCES, "group %s asks for a host volume, " ROOT_ONLY,
                         edit_quote(edit, group->name));
    return 0;
}

static int group_check_services(struct edit *edit, const struct group_spec *group)
{
    edit->changes->outreaches_guards |= group->n_services > 0;
    for (size_t i = 0; i < group->n_services; i++) {
        const char *name = group->services[i].name;
        const struct job *holder = service_holder(edit->model, name, edit->job);

        if (holder && holder->intent->directory.uid != edit->intent->directory.uid)
            return error_set(edit->err, EPERM,
                             "the service name %s belongs to %s, whose job %s has it; choose "
                             "another name",
                             name, edit_quote(edit, holder->intent->owner), holder->intent->name);
    }
    return 0;
}

int spec_check_rights(struct edit *edit, const struct job_spec *spec)
{
    int rc = 0;

    for (size_t i = 0; i < spec->n_groups && rc == 0; i++) {
        if (edit->intent->directory.uid != 0)
            rc = group_check_privileges(edit, &spec->groups[i]);
        if (rc == 0)
            rc = group_check_services(edit, &spec->groups[i]);
    }
    return rc;
}

int job_check_rights(struct edit *edit)
{
    const struct intent *intent = edit->intent;

    for (size_t i = intent->n_versions; i-- > 0;) {
        const struct version *version = &intent->versions[i];

        if (!job_may_run_version(edit->job, version->number))
            continue;

        int rc = spec_check_rights(edit, version->spec);
        if (rc < 0 && version != intent_newest(intent))
            return error_set(edit->err, -rc, "in version %d, which the job may still run, %s",
                             version->number, edit->err->message);
        if (rc < 0)
            return rc;
    }
    return 0;
}
