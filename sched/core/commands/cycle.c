/* Refuses a spec whose dependencies lead back to its own job. */
#include <errno.h>
#include <string.h>

#include "sched/core/commands/edit.h"
#include "sched/core/dependency.h"

#define GUARDS_MAX 64

/* A job that the search has reached. */
struct stop {
    const char *name;
    const struct stop *from;
    UT_hash_handle hh;
};

static const char *path_of(struct arena *arena, const struct stop *stop, const char *end)
{
    for (; stop; stop = stop->from)
        end = arena_printf(arena, "%s -> %s", stop->name, end);
    return end;
}

/* Or two specs that are written at once could each close the other's half of a cycle. */
static const struct job_spec *spec_visit(struct edit *edit, const char *name)
{
    const struct job *job = model_job(edit->model, name);

    if (edit->changes->n_guards < GUARDS_MAX && job)
        changes_guard(edit->changes, RECORD_INTENT, job->id, job->intent_revision);
    else if (edit->changes->n_guards < GUARDS_MAX)
        changes_guard(edit->changes, RECORD_NAME_CLAIM, name, 0);
    return job ? job_aimed_spec(job) : NULL;
}

/* Breadth first, so the path is a shortest one: the table keeps its entries in their order. */
int spec_check_cycles(struct edit *edit, const struct job_spec *spec)
{
    struct stop start = {.name = edit->intent->name};
    struct stop *reached = NULL;
    const char *cycle = NULL;

    HASH_ADD_KEYPTR(hh, reached, start.name, strlen(start.name), &start);
    for (const struct stop *at = &start; at && !cycle; at = at->hh.next) {
        const struct job_spec *own = at == &start ? spec : spec_visit(edit, at->name);

        for (size_t i = 0; own && i < own->n_dependencies && !cycle; i++) {
            const char *name = own->dependencies[i].job;
            struct stop *next = NULL;

            HASH_FIND_STR(reached, name, next);
            if (next == &start)
                cycle = path_of(edit->arena, at, name);
            if (next)
                continue;
            next =
                arena_copy(edit->arena, &(struct stop){.name = name, .from = at}, 1, sizeof *next);
            HASH_ADD_KEYPTR(hh, reached, name, strlen(name), next);
        }
    }
    HASH_CLEAR(hh, reached);
    return cycle ? error_set(edit->err, EINVAL, "depends_on would make a cycle: %s", cycle) : 0;
}
