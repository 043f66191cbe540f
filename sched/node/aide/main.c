/* sched/node/aide/main.c: jobfs-aide, which puts a task's files into its folders. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sched/node/aide/aide.h"
#include "sched/node/common/account.h"
#include "sched/node/common/folders.h"
#include "sched/spec/spec.h"

#define EXIT_USAGE 2

static const struct verb {
    const char *name;
    int (*run)(struct aide *aide);
} verbs[] = {
    {"fetch", aide_fetch},
    {"render", aide_render},
};

static int task_find(struct aide *aide, struct error *err)
{
    const struct launch *launch = aide->launch;
    const struct job_spec *job = NULL;

    if (launch->job && launch->group && spec_load(aide->arena, launch->job, &job, err) == 0) {
        const struct group_spec *group = job_spec_group(job, launch->group);

        aide->task = group ? group_spec_task(group, launch->task) : NULL;
    }
    return aide->task ? 0 : error_set(err, EPROTO, "jobfs-aide does not understand this daemon");
}

/* Root's job may, whichever user its task has. */
static bool gives_files_away(const struct aide *aide, const struct verb *verb)
{
    const struct task_spec *task = aide->task;

    for (size_t i = 0; task && i < task->n_templates; i++)
        if (task->templates[i].uid >= 0 || task->templates[i].gid >= 0)
            return verb->run == aide_render && aide->launch->uid == 0;
    return false;
}

static int user_become(struct aide *aide, const struct verb *verb, struct account *account,
                       struct error *err)
{
    int rc = account_choose(aide->arena, aide->launch, geteuid(), account, err);

    umask(0);
    rc = rc < 0 ? rc : folders_grant(aide->launch, account, err);
    if (rc == 0)
        rc = gives_files_away(aide, verb) ? account_assume_as_giver(account, err)
                                          : account_assume(account, err);
    errand_tie();
    return rc < 0 ? rc : folders_enter(aide->launch, err);
}

static int errand_run(const struct verb *verb, struct arena *arena, const struct launch *launch)
{
    struct account account;
    struct aide aide = {.arena = arena, .launch = launch, .account = &account};
    struct error err;

    if (task_find(&aide, &err) < 0 || user_become(&aide, verb, &account, &err) < 0)
        return errand_answer(&(struct answer){.fault = {err.code, err.message, ""}});

    bool is_container = string_equal(launch->driver, DRIVER_DOCKER);
    SCOPED_ENVIRONMENT environment =
        environment_open(arena, launch, is_container ? NULL : &account);

    aide.environment = environment;
    return verb->run(&aide);
}

int main(int argc, char **argv)
{
    SCOPED_ARENA arena = {0};
    struct launch launch;

    for (size_t i = 0; argc == 2 && i < COUNT_OF(verbs); i++)
        if (strcmp(argv[1], verbs[i].name) == 0 && errand_receive(&arena, &launch))
            return errand_run(&verbs[i], &arena, &launch);
    fprintf(stderr, "jobfs-aide " JOBFS_VERSION ": `jobfs mount` starts it to fetch artifacts and "
                    "to render templates. It is not run by hand.\n");
    return EXIT_USAGE;
}
