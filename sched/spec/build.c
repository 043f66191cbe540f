#include "sched/spec/build.h"

#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "sched/base/signals.h"
#include "sched/base/times.h"
#include "sched/spec/builder.h"
#include "sched/spec/fingerprint.h"

#define BYTES_PER_MB (INT64_C(1024) * 1024)

const char *string_build(struct builder *builder, struct view view, const char *name)
{
    return arena_strdup(builder->arena, view_string(view, name));
}

static const char *null_if_empty(const char *string)
{
    return *string ? string : NULL;
}

const char *string_or_null_build(struct builder *builder, struct view view, const char *name)
{
    return null_if_empty(string_build(builder, view, name));
}

const struct pair *pairs_build(struct builder *builder, struct view view, const char *name,
                               size_t *n_pairs)
{
    json_t *map = view_get(view, name);

    return maps_merge(builder->arena, &map, 1, n_pairs);
}

const char *const *strings_build(struct builder *builder, struct view view, const char *name,
                                 size_t *n_strings)
{
    const json_t *array = view_get(view, name);
    const char *fallback = block_field(view.block, name)->fallback;
    const char **strings = arena_alloc(builder->arena, json_array_size(array) + 1, sizeof *strings);

    for (*n_strings = 0; *n_strings < json_array_size(array); ++*n_strings)
        strings[*n_strings] = scalar_string(builder->arena, json_array_get(array, *n_strings));
    if (*n_strings == 0 && fallback)
        strings[(*n_strings)++] = fallback;
    return strings;
}

static struct restart_policy restart_build(struct view restart)
{
    return (struct restart_policy){
        .attempts = view_int(restart, "attempts"),
        .interval_ms = view_ms(restart, "interval"),
        .delay_ms = view_ms(restart, "delay"),
        .mode = (enum restart_mode)view_choice(restart, "mode"),
    };
}

static struct reschedule_policy reschedule_build(struct view reschedule, struct view update)
{
    /* A gradual batch run stops at a failed slot, unless the file asks for more. */
    bool is_gradual = update.type == JOB_BATCH && view_exists(update) && !view_exists(reschedule);

    if (job_type_is_system(reschedule.type) || is_gradual)
        return (struct reschedule_policy){0};

    enum delay_function function = (enum delay_function)view_choice(reschedule, "delay_function");
    return (struct reschedule_policy){
        .attempts = view_int(reschedule, "attempts"),
        .unlimited = view_int(reschedule, "unlimited"),
        .interval_ms = view_ms(reschedule, "interval"),
        .delay_ms = view_ms(reschedule, "delay"),
        .max_delay_ms = function == DELAY_CONSTANT ? 0 : view_ms(reschedule, "max_delay"),
        .delay_function = function,
    };
}

static struct update_policy update_build(struct view update)
{
    struct update_policy policy = {
        .max_parallel = view_int(update, "max_parallel"),
        .reject_scale = strcmp(view_string(update, "on_scale"), "reject") == 0,
    };

    if (job_type_is_batch(update.type)) {
        policy.stagger_ms = view_ms(update, "stagger");
        return view_exists(update) ? policy : (struct update_policy){0};
    }
    policy.min_healthy_time_ms = view_ms(update, "min_healthy_time");
    policy.healthy_deadline_ms = view_ms(update, "healthy_deadline");
    policy.progress_deadline_ms = view_ms(update, "progress_deadline");
    policy.canary = view_int(update, "canary");
    policy.auto_promote = view_int(update, "auto_promote");
    policy.auto_revert = view_int(update, "auto_revert");
    policy.ignores_checks = view_is(update, "health_check", "task_states");
    return policy;
}

static struct migrate_policy migrate_build(struct view migrate)
{
    return (struct migrate_policy){
        .max_parallel = view_int(migrate, "max_parallel"),
        .min_healthy_time_ms = view_ms(migrate, "min_healthy_time"),
        .healthy_deadline_ms = view_ms(migrate, "healthy_deadline"),
        .ignores_checks = view_is(migrate, "health_check", "task_states"),
    };
}

void counts_build(struct group_spec *spec, struct view group)
{
    struct view scaling = view_block(group, "scaling");
    bool has_min = view_get(scaling, "min") != NULL;

    spec->has_count = view_get(group, "count") != NULL;
    spec->count = !spec->has_count && has_min ? view_int(scaling, "min") : view_int(group, "count");
    spec->count_min = 0;
    spec->count_max = job_type_is_system(group.type) ? 1 : JOB_COUNT_MAX;
    if (view_exists(scaling)) {
        spec->count_min = has_min ? view_int(scaling, "min") : spec->count;
        spec->count_max = MIN(spec->count_max, view_int(scaling, "max"));
    }
}

int kill_signal_build(struct view task)
{
    const char *name = view_string(task, "kill_signal");

    if (!*name)
        return view_is(task, "driver", DRIVER_DOCKER) ? 0 : SIGINT;
    return signal_parse(name) ? signal_parse(name) : -1;
}

static void config_build(struct builder *builder, struct task_spec *spec, struct view task,
                         struct view group)
{
    struct view config = view_block(task, "config");

    if (view_is(task, "driver", DRIVER_DOCKER)) {
        json_auto_t *whole = config_with_network(config, group);

        spec->config = json_canonical(builder->arena, whole);
        spec->command = "";
        return;
    }
    spec->command = scalar_string(builder->arena, view_get(config, "command"));
    spec->args = strings_build(builder, config, "args", &spec->n_args);
    spec->work_dir = null_if_empty(scalar_string(builder->arena, view_get(config, "work_dir")));
    if (view_is(task, "driver", DRIVER_EXEC)) {
        spec->shares_pids = view_is(config, "pid_mode", "host");
        spec->shares_ipc = view_is(config, "ipc_mode", "host");
    }
}

static struct task_spec task_build(struct builder *builder, struct view task, struct view group)
{
    struct arena *arena = builder->arena;
    struct view lifecycle = view_block(task, "lifecycle");
    struct view resources = view_block(task, "resources");
    struct view logs = view_block(task, "logs");
    json_t *metas[] = {view_get(builder->job, "meta"), view_get(group, "meta"),
                       view_get(task, "meta")};
    struct task_spec spec = {
        .name = arena_strdup(arena, view_label(task)),
        .driver = string_build(builder, task, "driver"),
        .user = string_or_null_build(builder, task, "user"),
        .resources = {view_number(resources, "cpu"), view_number(resources, "memory")},
        .memory_max_mb = view_number(resources, "memory_max"),
        .restart = restart_build(view_inherit(task, group, "restart")),
        .kill_signal = kill_signal_build(task),
        .kill_timeout_ms = view_ms(task, "kill_timeout"),
        .shutdown_delay_ms = view_ms(task, "shutdown_delay"),
        .logs_disabled = view_int(logs, "disabled") || !view_int(logs, "enabled"),
        .log_max_files = view_int(logs, "max_files"),
        .log_max_file_bytes = view_int(logs, "max_file_size") * BYTES_PER_MB,
        .hook = (enum hook)(HOOK_PRESTART + view_choice(lifecycle, "hook")),
        .is_leader = view_int(task, "leader"),
        .payload_file = payload_file_build(builder, task),
    };

    if (spec.memory_max_mb == 0)
        spec.memory_max_mb = spec.resources.memory_mb;
    if (spec.hook == HOOK_PRESTART || spec.hook == HOOK_POSTSTART)
        spec.is_sidecar = view_int(lifecycle, "sidecar");
    config_build(builder, &spec, task, group);
    files_build(builder, &spec, task, group);
    spec.env = pairs_build(builder, task, "env", &spec.n_env);
    spec.meta = maps_merge(arena, metas, COUNT_OF(metas), &spec.n_meta);
    if (spec.kill_signal < 0)
        builder->has_unknown_word = true;
    return spec;
}

/* An alloc that its node stops is replaced once that node has had the time to. */
static void disconnect_build(struct group_spec *spec, struct view disconnect)
{
    int64_t stop_after_ms = view_ms(disconnect, "stop_on_client_after");
    int64_t stopping_ms = spec->shutdown_delay_ms;

    for (size_t i = 0; i < spec->n_tasks; i++)
        stopping_ms += spec->tasks[i].shutdown_delay_ms + spec->tasks[i].kill_timeout_ms;
    spec->stop_on_client_after_ms = stop_after_ms;
    spec->lost_after_ms = !view_int(disconnect, "replace") ? TIME_NEVER
                          : stop_after_ms > 0              ? stop_after_ms + stopping_ms
                                                           : view_ms(disconnect, "lost_after");
}

static struct group_spec group_build(struct builder *builder, struct view group)
{
    struct view job = builder->job;
    struct view update = view_inherit(group, job, "update");
    json_t *metas[] = {view_get(job, "meta"), view_get(group, "meta")};
    struct group_spec spec = {
        .name = arena_strdup(builder->arena, view_label(group)),
        .n_tasks = view_count(group, "task"),
        .reschedule = reschedule_build(view_inherit(group, job, "reschedule"), update),
        .update = update_build(update),
        .migrate = migrate_build(view_inherit(group, job, "migrate")),
        .shutdown_delay_ms = view_ms(group, "shutdown_delay"),
        .max_run_duration_ms = view_ms(group, "max_run_duration"),
    };
    struct task_spec *tasks = arena_alloc(builder->arena, spec.n_tasks, sizeof *tasks);

    counts_build(&spec, group);
    for (size_t i = 0; i < spec.n_tasks; i++) {
        tasks[i] = task_build(builder, view_item(group, "task", i), group);
        spec.resources.cpu_mhz += tasks[i].resources.cpu_mhz;
        spec.resources.memory_mb += tasks[i].resources.memory_mb;
    }
    spec.tasks = tasks;
    disconnect_build(&spec, view_block(group, "disconnect"));
    spec.meta = maps_merge(builder->arena, metas, COUNT_OF(metas), &spec.n_meta);
    placement_build(builder, &spec, group);
    network_build(builder, &spec, group);
    services_build(builder, &spec, group);
    volumes_build(builder, &spec, group);
    spec.fingerprint = group_fingerprint(builder->arena, group, &spec);
    return spec;
}

static void warning_add(void *context, struct view view, const struct field *field,
                        const char *path)
{
    struct builder *builder = context;

    (void)view;
    *ARENA_PUSH(builder->arena, builder->warnings, builder->n_warnings) =
        arena_printf(builder->arena, "%s%s has no effect%s%s", path, field->name,
                     field->why ? ": " : "", field->why ? field->why : "");
}

const struct job_spec *job_build(struct arena *arena, json_t *file)
{
    struct view job = view_of_job(file);
    struct builder builder = {.arena = arena, .job = job};
    struct job_spec *spec = arena_alloc(arena, 1, sizeof *spec);
    struct group_spec *groups = arena_alloc(arena, view_count(job, "group"), sizeof *groups);
    SCOPED_ARENA scratch = {0};

    *spec = (struct job_spec){
        .id = string_build(&builder, job, "id"),
        .name = string_build(&builder, job, *view_string(job, "name") ? "name" : "id"),
        .region = string_build(&builder, job, "region"),
        .namespace_name = string_build(&builder, job, "namespace"),
        .type = job.type,
        .priority = view_int(job, "priority"),
        .node_pool = string_build(&builder, job, "node_pool"),
        .on_pause = (enum pause_mode)view_choice(job, "on_pause"),
        .supersedes = strcmp(view_string(job, "on_new_version"), "supersede") == 0,
        .groups = groups,
        .n_groups = view_count(job, "group"),
        .json = json_canonical(arena, file),
    };
    spec->datacenters = strings_build(&builder, job, "datacenters", &spec->n_datacenters);
    runs_build(&builder, spec);
    for (size_t i = 0; i < spec->n_groups; i++)
        groups[i] = group_build(&builder, view_item(job, "group", i));
    view_visit_unhonoured(&scratch, job, "", warning_add, &builder);
    spec->warnings = builder.warnings;
    spec->n_warnings = builder.n_warnings;
    return builder.has_unknown_word ? NULL : spec;
}
