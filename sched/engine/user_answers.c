#include "sched/engine/user_answers.h"

#include "sched/core/feasible.h"
#include "sched/core/query.h"
#include "sched/core/runs.h"

/* These two say whether the node lacks one of those users. */
static bool spec_answer(struct id_table *table, struct arena *arena, struct node_users *users,
                        const struct intent *intent, const struct job_spec *spec)
{
    bool lacks_one = false;

    for (size_t i = 0; i < spec->n_groups; i++) {
        for (size_t j = 0; j < spec->groups[i].n_tasks; j++) {
            const char *user = task_other_user(intent, &spec->groups[i].tasks[j]);
            bool exists = !user || id_table_has_task_user(table, user);

            if (user && !node_users_task_user(users, user))
                *ARENA_PUSH(arena, users->task_users, users->n_task_users) =
                    (struct task_user_answer){arena_strdup(arena, user), exists};
            lacks_one |= !exists;
        }
    }
    return lacks_one;
}

static bool job_answer(struct id_table *table, struct arena *arena, struct node_users *users,
                       const struct intent *intent)
{
    uint32_t uid = intent->directory.uid;
    bool lacks_one = !id_table_has(table, ID_USER, uid);

    if (uid != 0 && !node_users_owner(users, uid))
        *ARENA_PUSH(arena, users->owners, users->n_owners) = (struct owner_answer){uid, !lacks_one};
    for (size_t i = 0; uid == 0 && i < intent->n_versions; i++)
        lacks_one |= spec_answer(table, arena, users, intent, intent->versions[i].spec);
    return lacks_one;
}

/* Whether one more node would get something of the job. */
static bool job_wants_nodes(const struct job *job)
{
    const struct job_spec *spec = job_spec(job);

    if (!spec || job->intent->removed_at_ms || job->intent->paused.exists)
        return false;
    for (const struct run *run = job_runs(job, RUNS_BEGUN).first; run; run = run->next)
        if (run_blocked_reason(run))
            return true;
    return job_type_is_system(spec->type) || job_blocked_reason(job);
}

struct user_answers user_answers_make(struct arena *arena, struct id_table *table,
                                      const struct model *model)
{
    struct user_answers answers = {.users.is_told = true};

    for (const struct job *job = model->jobs; job; job = job->hh.next)
        answers.is_waited_for |=
            job_answer(table, arena, &answers.users, job->intent) && job_wants_nodes(job);
    return answers;
}

bool user_answers_lack_one(const struct node_users *users)
{
    for (size_t i = 0; i < users->n_owners; i++)
        if (!users->owners[i].exists)
            return true;
    for (size_t i = 0; i < users->n_task_users; i++)
        if (!users->task_users[i].exists)
            return true;
    return false;
}
