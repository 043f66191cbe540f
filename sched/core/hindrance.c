#include "sched/core/hindrance.h"

#define NOTE_MAX_BYTES 300

/* Main tasks wait for the prestart ones, so those are asked first. Poststop tasks always wait. */
static struct hindrance tasks_hindrance(const struct alloc *alloc)
{
    struct hindrance found = {0};
    struct hindrance of_prestart = {0};

    for (size_t i = 0; i < alloc->seen->n_tasks; i++) {
        const struct task_report *task = &alloc->seen->tasks[i];

        if (task->state == TASK_DEAD)
            continue;

        const struct task_spec *spec =
            alloc->group ? group_spec_task(alloc->group, task->name) : NULL;
        enum hook hook = spec ? spec->hook : HOOK_NONE;
        struct hindrance busy = {HINDRANCE_ACTIVITY, task->name, task->activity, NULL};
        if (task->activity && hook == HOOK_PRESTART)
            return busy;
        if (task->activity && hook != HOOK_POSTSTOP && !found.kind)
            found = busy;
        if (hook == HOOK_PRESTART && !spec->is_sidecar && task->state == TASK_RUNNING)
            of_prestart = (struct hindrance){HINDRANCE_PRESTART, .task = task->name};
    }
    return of_prestart.kind ? of_prestart : found;
}

/* NULL if the report is of another version than the alloc's group. */
static const struct check_spec *check_spec_at(const struct alloc *alloc, size_t service,
                                              size_t check)
{
    const struct group_spec *group = alloc->group;

    if (!group || service >= group->n_services || check >= group->services[service].n_checks)
        return NULL;
    return &group->services[service].checks[check];
}

/* 0 for a check that does not stand in the way. */
static int check_gravity(const struct check_report *check, const struct check_spec *spec)
{
    enum check_on_update on_update = spec ? spec->on_update : ON_UPDATE_REQUIRE;

    if (on_update == ON_UPDATE_IGNORE)
        return 0;
    switch (check->state) {
    case CHECK_PASSING:
        break;
    case CHECK_PENDING:
        return 1;
    case CHECK_WARNING:
        return on_update == ON_UPDATE_IGNORE_WARNINGS ? 0 : 2;
    case CHECK_CRITICAL:
        return 3;
    }
    return 0;
}

static struct hindrance checks_hindrance(const struct alloc *alloc)
{
    struct hindrance worst = {0};
    int worst_gravity = 0;

    for (size_t i = 0; i < alloc->seen->n_services; i++) {
        const struct service_report *service = &alloc->seen->services[i];

        for (size_t j = 0; j < service->n_checks && service->is_up; j++) {
            const struct check_spec *spec = check_spec_at(alloc, i, j);
            int gravity = check_gravity(&service->checks[j], spec);

            if (gravity <= worst_gravity)
                continue;
            worst_gravity = gravity;
            worst = (struct hindrance){HINDRANCE_CHECK, spec ? spec->task : NULL,
                                       .check = &service->checks[j]};
        }
    }
    return worst;
}

struct hindrance alloc_hindrance(const struct alloc *alloc)
{
    if (alloc->seen->healthy || alloc->seen->state > ALLOC_RUNNING)
        return (struct hindrance){0};

    struct hindrance of_tasks = tasks_hindrance(alloc);
    if (of_tasks.kind || alloc->want->ignores_checks ||
        (alloc->spec && job_type_is_batch(alloc->spec->type)))
        return of_tasks;
    return checks_hindrance(alloc);
}

bool hindrance_is_failure(struct hindrance hindrance)
{
    return hindrance.kind == HINDRANCE_CHECK && hindrance.check->state != CHECK_PENDING;
}

static const char *check_phrase(struct arena *arena, const struct check_report *check)
{
    return arena_printf(arena, "check \"%s\" %s%s%s",
                        printable(arena, bytes_of(check->name), NAME_MAX_BYTES),
                        check->state == CHECK_PENDING   ? "has not passed yet"
                        : check->state == CHECK_WARNING ? "warns"
                                                        : "fails",
                        check->note ? ": " : "",
                        check->note ? printable(arena, bytes_of(check->note), NOTE_MAX_BYTES) : "");
}

const char *hindrance_phrase(struct arena *arena, struct hindrance hindrance)
{
    switch (hindrance.kind) {
    case HINDRANCE_NONE:
        break;
    case HINDRANCE_ACTIVITY:
        return arena_printf(arena, "task %s is %s", hindrance.task,
                            printable(arena, bytes_of(hindrance.activity), NOTE_MAX_BYTES));
    case HINDRANCE_PRESTART:
        return arena_printf(arena, "the prestart task %s has not ended", hindrance.task);
    case HINDRANCE_CHECK:
        return check_phrase(arena, hindrance.check);
    }
    return NULL;
}
