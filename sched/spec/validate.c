#include "sched/spec/validate.h"

#include <errno.h>
#include <string.h>

#include "sched/base/suggest.h"
#include "sched/spec/build.h"

/* The core finds a group by walking them all. */
#define GROUPS_MAX 1000

#define HINT_NAMES_MAX 256
#define HINT_NAME_COST 256

/* "identity." from `task "t" identity.`, and "" where the path ends in a label. */
static const char *path_end(const char *path)
{
    size_t at = strlen(path);

    if (at == 0 || path[--at] != '.')
        return "";
    while (at > 0 && path[at - 1] != ' ' && path[at - 1] != '.')
        at--;
    return path + at;
}

static void refusal_add(void *context, struct view view, const struct field *field,
                        const char *path)
{
    struct source *source = context;
    const char *where = "";

    if (field_fate(field, view.type) != FATE_REFUSED)
        return;
    if (field->fate_in)
        where = arena_printf(source->evaluator.arena, " in a %s job", job_type_name(view.type));
    source_fault(source, view, field->name, "%s%s is not supported by jobfs%s%s%s",
                 field->fate_in ? "" : path_end(path), field->name, where, field->why ? "; " : "",
                 field->why ? field->why : "");
}

void presence_validate(struct source *source, struct view view, const char *kind, const char *name)
{
    if (!*view_string(view, name) && !source_is_unsure(source, view))
        source_fault(source, view, name, "this %s needs %s = VALUE", kind, name);
}

const char *name_hint(struct source *source, json_t *names, const char *word, const char *otherwise)
{
    struct evaluator *evaluator = &source->evaluator;
    struct suggestion suggestion = {.word = word};
    size_t n_names = json_object_size(names);

    if (!evaluator_is_heard(evaluator) || n_names > HINT_NAMES_MAX ||
        !evaluator_spend(evaluator, 0, n_names * HINT_NAME_COST))
        return otherwise;
    for (void *name = json_object_iter(names); name; name = json_object_iter_next(names, name))
        suggestion_offer(&suggestion, json_object_iter_key(name));
    return suggestion.best ? hcl_hint(evaluator, suggestion.best) : otherwise;
}

void labels_validate(struct source *source, struct view owner, const char *name)
{
    json_auto_t *seen = json_object();

    for (size_t i = 0; i < view_count(owner, name); i++) {
        struct view item = view_item(owner, name, i);

        if (*view_label(item) && !set_add(seen, view_label(item)))
            source_fault(source, item, "", "another %s already has this name", name);
    }
}

static void directory_name_validate(struct source *source, struct view view, const char *kind)
{
    const char *name = view_label(view);
    size_t length = strlen(name);

    if (!json_object_get(view.object, view.block->label_key))
        return;
    if (length == 0 || length > NAME_MAX_BYTES)
        source_fault(source, view, "", "a %s's name must have 1 to %d bytes", kind, NAME_MAX_BYTES);
    else if (strchr(name, '/') || strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
             strcmp(printable(source->evaluator.arena, bytes_of(name), length), name) != 0)
        source_fault(source, view, "",
                     "a %s's name becomes a directory's: it cannot hold / or a control character, "
                     "or be . or ..",
                     kind);
    else if (view.block == &task_block && strcmp(name, "alloc") == 0)
        source_fault(source, view, "",
                     "a task cannot be named \"alloc\", the folder that a group's tasks share");
}

static void env_validate(struct source *source, struct view task)
{
    json_t *env = view_get(task, "env");
    const char *key = NULL;
    json_t *value = NULL;

    json_object_foreach (env, key, value)
        if (!*key || strchr(key, '='))
            source_fault(source, task, "env", "a name in env cannot be empty or hold \"=\"");
}

static void config_validate(struct source *source, const struct surroundings *around)
{
    struct view config = view_block(around->task, "config");

    if (!view_exists(config))
        return;
    if (view_is(around->task, "driver", DRIVER_DOCKER)) {
        docker_validate(source, around->task, around->group, around->ports);
        return;
    }

    const char *work_dir = scalar_string(source->evaluator.arena, view_get(config, "work_dir"));
    if (*work_dir && *work_dir != '/' && strncmp(work_dir, "${", 2) != 0)
        source_fault(source, config, "work_dir", "work_dir must be an absolute path");
}

static void memory_validate(struct source *source, struct view resources)
{
    int max_mb = view_int(resources, "memory_max");

    if (max_mb > 0 && max_mb < view_int(resources, "memory") &&
        !source_is_unsure(source, resources))
        source_fault(source, resources, "memory_max",
                     "memory_max must be at least memory%s, or -1 for no limit",
                     view_get(resources, "memory") ? "" : " (by default 300)");
}

static void task_validate(struct source *source, const struct surroundings *around,
                          struct view update)
{
    struct view task = around->task;

    directory_name_validate(source, task, "task");
    placement_validate(source, task);
    env_validate(source, task);
    memory_validate(source, view_block(task, "resources"));
    if (view_get(task, "restart"))
        restart_validate(source, view_inherit(task, around->group, "restart"));
    if (kill_signal_build(task) < 0)
        source_fault(source, task, "kill_signal", "kill_signal must be a name such as \"SIGTERM\"");
    kill_timeout_validate(source, task, update);
    files_validate(source, task, around->group);
    payload_validate(source, task, around->job);
    networks_validate(source, around);
    config_validate(source, around);
    services_validate(source, around);
    networks_forget(around);
}

static void roles_validate(struct source *source, struct view group)
{
    size_t n_leaders = 0;
    size_t n_hooks = 0;

    for (struct blocks each = view_blocks(group, "task"); blocks_next(&each);) {
        struct view lifecycle = view_block(each.view, "lifecycle");

        if (view_int(each.view, "leader") && ++n_leaders > 1)
            source_fault(source, each.view, "leader", "another task already leads this group");
        if (view_exists(lifecycle))
            presence_validate(source, lifecycle, "lifecycle", "hook");
        n_hooks += view_choice(lifecycle, "hook") >= 0;
    }
    if (n_hooks > 0 && n_hooks == view_count(group, "task"))
        source_fault(source, group, "",
                     "this group needs a main task: one without a lifecycle block");
}

static void members_validate(struct source *source, struct view group, struct view job)
{
    json_auto_t *tasks = json_object();
    json_auto_t *ports = json_object();
    json_auto_t *numbers = json_object();
    struct surroundings around = {job, group, .tasks = tasks, .ports = ports, .numbers = numbers};

    for (struct blocks each = view_blocks(group, "task"); blocks_next(&each);)
        set_add(tasks, view_label(each.view));
    networks_validate(source, &around);
    services_validate(source, &around);
    for (struct blocks each = view_blocks(group, "task"); blocks_next(&each);) {
        around.task = each.view;
        task_validate(source, &around, view_inherit(group, job, "update"));
    }
}

static void count_validate(struct source *source, struct view group)
{
    struct view scaling = view_block(group, "scaling");
    struct group_spec counts = {0};

    if (source_is_unsure(source, scaling))
        return;
    counts_build(&counts, group);
    if (view_get(scaling, "min") && counts.count_min > view_int(scaling, "max"))
        source_fault(source, scaling, "min", "scaling's min cannot be above its max");
    else if (job_type_is_system(group.type) && counts.count > 1)
        source_fault_as(source, ERANGE, group, "count",
                        "count must be 0 or 1 in a %s job, which runs once on each node",
                        job_type_name(group.type));
    else if (counts.count < counts.count_min || counts.count > counts.count_max)
        source_fault_as(source, ERANGE, group, "count",
                        "count%s is outside the min and max of this group's scaling block",
                        counts.has_count ? "" : " (by default 1)");
}

static void group_validate(struct source *source, struct view group, struct view job)
{
    directory_name_validate(source, group, "group");
    count_validate(source, group);
    placement_validate(source, group);
    restart_validate(source, view_block(group, "restart"));
    update_validate(source, view_inherit(group, job, "update"));
    if (!job_type_is_system(job.type))
        reschedule_validate(source, view_inherit(group, job, "reschedule"));
    if (job.type == JOB_SERVICE)
        migrate_validate(source, view_inherit(group, job, "migrate"));
    disconnect_validate(source, view_block(group, "disconnect"));
    labels_validate(source, group, "task");
    volumes_validate(source, group);
    roles_validate(source, group);
    members_validate(source, group, job);
}

static void label_validate(struct source *source, struct view job, const char *job_name)
{
    if (!view_get(job, "id"))
        return;
    if (job_name && strcmp(view_label(job), job_name) != 0)
        source_fault(source, job, "id",
                     "this is another job's spec: the label must be \"%s\", the directory's name",
                     printable(source->evaluator.arena, bytes_of(job_name), NAME_MAX_BYTES));
    else if (!job_name_is_valid(view_label(job)))
        source_fault(source, job, "id",
                     "a job's label has 1 to %d letters, digits, \"_\", \".\" and \"-\", and "
                     "begins with neither of the last two",
                     NAME_MAX_BYTES);
}

void job_validate(struct source *source, struct view job, const char *job_name)
{
    const json_t *datacenters = view_get(job, "datacenters");

    label_validate(source, job, job_name);
    view_visit_unhonoured(source->evaluator.arena, job, "", refusal_add, source);
    for (size_t i = 0; i < json_array_size(datacenters); i++)
        if (json_string_length(json_array_get(datacenters, i)) == 0)
            source_fault(source, job, "datacenters", "a datacenter's name cannot be empty");
    placement_validate(source, job);
    runs_validate(source, job);
    labels_validate(source, job, "group");
    if (view_count(job, "group") > GROUPS_MAX)
        source_fault_as(source, EFBIG, view_item(job, "group", GROUPS_MAX), "",
                        "a job has at most %d groups; split it into several", GROUPS_MAX);
    for (size_t i = 0; i < view_count(job, "group"); i++)
        group_validate(source, view_item(job, "group", i), job);
    totals_validate(source, job);
}
