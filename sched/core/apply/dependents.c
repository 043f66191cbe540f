/* Who depends on whom, so that a change of a job wakes those that wait for it. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "sched/core/agenda.h"
#include "sched/core/apply/parts.h"
#include "sched/core/dependency.h"

struct dependents {
    char *name;
    struct dependent *links;
    UT_hash_handle hh;
};

struct dependent {
    struct job *job;
    struct dependents *on;
    struct dependent *prev, *next; /* Of the same name, */
    struct dependent *sibling; /* and of the same job. */
};

void dependents_drop(struct model *model, struct job *job)
{
    for (struct dependent *link; (link = job->dependencies); free(link)) {
        job->dependencies = link->sibling;
        DL_DELETE(link->on->links, link);
        if (!link->on->links) {
            assert(model->dependents && (model->dependents == link->on) == !link->on->hh.prev);
            HASH_DEL(model->dependents, link->on);
            free(link->on->name);
            free(link->on);
        }
    }
}

void dependents_index(struct model *model, struct job *job)
{
    const struct job_spec *spec = job_aimed_spec(job);

    dependents_drop(model, job);
    for (size_t i = 0; spec && i < spec->n_dependencies; i++) {
        struct dependent *link = heap_alloc(1, sizeof *link);

        *link = (struct dependent){.job = job, .sibling = job->dependencies};
        HASH_FIND_STR(model->dependents, spec->dependencies[i].job, link->on);
        if (!link->on) {
            link->on = heap_alloc(1, sizeof *link->on);
            link->on->name = heap_strdup(spec->dependencies[i].job);
            HASH_ADD_KEYPTR(hh, model->dependents, link->on->name, strlen(link->on->name),
                            link->on);
        }
        DL_APPEND(link->on->links, link);
        job->dependencies = link;
    }
}

void dependents_wake(struct model *model, const char *name)
{
    struct dependents *dependents = NULL;

    HASH_FIND_STR(model->dependents, name, dependents);
    for (const struct dependent *link = dependents ? dependents->links : NULL; link;
         link = link->next)
        if (link->job->deployment->awaited || job_is_gated(link->job))
            agenda_mark(model->agenda, link->job);
}
