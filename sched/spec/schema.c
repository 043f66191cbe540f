#include "sched/spec/schema.h"

#include <string.h>
#include <strings.h>

#include "sched/spec/complete.h"
#include "sched/spec/schema_rows.h"

#define BOOKKEEPING .flags = DROPPED
#define REFUSED_IN(types) .fate = FATE_REFUSED, .fate_in = (types)
#define NOT_IN_BATCH REFUSED_IN(JOBS_BATCH), .why = "a batch run has no health and no canaries"
#define IDLE_IN_BATCH .fate_in = JOBS_BATCH, WARNING("a batch alloc is judged by how it ends")
#define NO_VAULT REFUSED_FOR("put secrets in the job's secrets/ and read them with nomadVar")
#define NOT_IN_SYSTEM REFUSED_IN(JOBS_SYSTEM), .why = "its allocs stay on their nodes"
#define ONLY_IN_BATCH REFUSED_IN(~JOBS_BATCH), .why = "a run must end, so set type = \"batch\""
#define ONLY_IN_SERVICE REFUSED_IN(~JOBS_SERVICE), .why = "only a service's allocs migrate"

/* A shorthand sets `operator` to its own name. */
/* clang-format off */
#define MATCH_FIELDS                                                                         \
    {"attribute", "LTarget", FIELD_STRING, .flags = PRINTED},                                \
    {"operator", "Operand", FIELD_STRING, .flags = PRINTED, .fallback = "="},                \
    {"value", "RTarget", FIELD_STRING, .flags = PRINTED},                                    \
    {"regexp", "RTarget", FIELD_STRING, .flags = SHORTHAND},                                 \
    {"version", "RTarget", FIELD_STRING, .flags = SHORTHAND},                                \
    {"semver", "RTarget", FIELD_STRING, .flags = SHORTHAND},                                 \
    {"set_contains", "RTarget", FIELD_STRING, .flags = SHORTHAND},                           \
    {"set_contains_all", "RTarget", FIELD_STRING, .flags = SHORTHAND},                       \
    {"set_contains_any", "RTarget", FIELD_STRING, .flags = SHORTHAND}
/* clang-format on */

static const struct field constraint_fields[] = {
    MATCH_FIELDS,
    {"distinct_hosts", "RTarget", FIELD_STRING, .flags = SHORTHAND, CHOICES("true", "false")},
    {"distinct_property", "LTarget", FIELD_STRING, .flags = SHORTHAND},
    {"is_set", "IsSet", FIELD_STRING, .flags = DROPPED, REFUSED,
     .why = "Nomad ignores it; write operator = \"is_set\""},
    {"is_not_set", "IsNotSet", FIELD_STRING, .flags = DROPPED, REFUSED,
     .why = "Nomad ignores it; write operator = \"is_not_set\""},
};

const struct block constraint_block = {constraint_fields, COUNT_OF(constraint_fields), NULL, NULL};

static const struct field affinity_fields[] = {
    MATCH_FIELDS,
    {"weight", "Weight", FIELD_INT, .fallback = "50", .min = -100, .max = 100},
};

const struct block affinity_block = {affinity_fields, COUNT_OF(affinity_fields), NULL, NULL};

static const struct field target_fields[] = {
    {"percent", "Percent", FIELD_INT, .flags = PRINTED, .max = 100},
};

static const struct field spread_fields[] = {
    {"attribute", "Attribute", FIELD_STRING, .flags = REQUIRED},
    {"weight", "Weight", FIELD_INT, .fallback = "50", .min = 1, .max = 100},
    {"target", "SpreadTarget", LABELLED(target_fields, "Value")},
};

static const struct field restart_fields[] = {
    {"attempts", "Attempts", FIELD_INT, .fallback = "2", .batch_fallback = "3"},
    {"interval", "Interval", FIELD_DURATION, .fallback = "30m", .batch_fallback = "24h"},
    {"delay", "Delay", FIELD_DURATION, .fallback = "15s"},
    {"mode", "Mode", FIELD_STRING, .fallback = "fail", CHOICES("fail", "delay")},
    {"render_templates", "RenderTemplates", FIELD_BOOL, .flags = REPLACES},
};

static const struct field reschedule_fields[] = {
    {"attempts", "Attempts", FIELD_INT, .fallback = "0", .batch_fallback = "1"},
    {"interval", "Interval", FIELD_DURATION, .fallback = "0s", .batch_fallback = "24h"},
    {"delay", "Delay", FIELD_DURATION, .fallback = "30s", .batch_fallback = "5s"},
    {"delay_function", "DelayFunction", FIELD_STRING, .fallback = "exponential",
     .batch_fallback = "constant", CHOICES("constant", "exponential", "fibonacci")},
    {"max_delay", "MaxDelay", FIELD_DURATION, .fallback = "1h", .batch_fallback = "0s"},
    {"unlimited", "Unlimited", FIELD_BOOL, .fallback = "true", .batch_fallback = "false"},
};

static const struct field update_fields[] = {
    {"max_parallel", "MaxParallel", FIELD_INT, .fallback = "1"},
    {"stagger", "Stagger", FIELD_DURATION, .fate_in = ~JOBS_BATCH,
     WARNING("min_healthy_time paces a rollout")},
    {"health_check", "HealthCheck", FIELD_STRING, .fallback = "checks",
     CHOICES("checks", "task_states"), .unknown_choice = "\"manual\" is not supported by jobfs",
     IDLE_IN_BATCH},
    {"min_healthy_time", "MinHealthyTime", FIELD_DURATION, .fallback = "10s", IDLE_IN_BATCH},
    {"healthy_deadline", "HealthyDeadline", FIELD_DURATION, .fallback = "5m", IDLE_IN_BATCH},
    {"progress_deadline", "ProgressDeadline", FIELD_DURATION, .fallback = "10m", IDLE_IN_BATCH},
    {"canary", "Canary", FIELD_INT, .max = JOB_COUNT_MAX, NOT_IN_BATCH},
    {"auto_promote", "AutoPromote", FIELD_BOOL, NOT_IN_BATCH},
    {"auto_revert", "AutoRevert", FIELD_BOOL, NOT_IN_BATCH},
    {"on_scale", "OnScale", FIELD_STRING, .fallback = "adjust", CHOICES("adjust", "reject")},
};

static const struct field migrate_fields[] = {
    {"max_parallel", "MaxParallel", FIELD_INT, .fallback = "1"},
    {"health_check", "HealthCheck", FIELD_STRING, .fallback = "checks",
     CHOICES("checks", "task_states")},
    {"min_healthy_time", "MinHealthyTime", FIELD_DURATION, .fallback = "10s"},
    {"healthy_deadline", "HealthyDeadline", FIELD_DURATION, .fallback = "5m"},
};

static const struct field resources_fields[] = {
    {"cpu", "CPU", FIELD_INT, .flags = REPLACES, .fallback = "100", .min = 1},
    {"memory", "MemoryMB", FIELD_INT, .flags = REPLACES, .fallback = "300", .min = 10},
    {"memory_max", "MemoryMaxMB", FIELD_INT, .flags = REPLACES, .min = -1},
    {"network", "Networks", MANY_OF(network_block), .flags = REPLACES},
    {"iops", "IOPS", FIELD_INT, IGNORED_BY_NOMAD},
    {"cores", "Cores", FIELD_INT, REFUSED_IF_SET("use cpu")},
    {"device", "Devices", MANY_OF(device_block), REFUSED},
    {"disk", "DiskMB", FIELD_INT, IGNORED_BY_NOMAD},
    {"numa", "NUMA", ONE_OF(numa_block), REFUSED},
    {"secrets", "SecretsMB", FIELD_INT, .flags = REPLACES,
     WARNING("the size of secrets/ is not limited")},
};

const struct block resources_block = {resources_fields, COUNT_OF(resources_fields), NULL, NULL};

static const struct field logs_fields[] = {
    {"max_files", "MaxFiles", FIELD_INT, .fallback = "10", .min = 1},
    {"max_file_size", "MaxFileSizeMB", FIELD_INT, .fallback = "10", .min = 1},
    {"disabled", "Disabled", FIELD_BOOL, .flags = REPLACES},
    {"enabled", "Enabled", FIELD_BOOL, .flags = REPLACES, .fallback = "true"},
};

const struct block logs_block = {logs_fields, COUNT_OF(logs_fields), NULL, NULL};

static const struct field scaling_fields[] = {
    {"min", "Min", FIELD_INT, .flags = COUNTS_ALLOCS, .max = JOB_COUNT_MAX},
    {"max", "Max", FIELD_INT, .flags = REQUIRED},
    {"type", "Type", FIELD_STRING, .flags = PRINTED, .fallback = "horizontal",
     CHOICES("horizontal")},
    {"enabled", "Enabled", FIELD_BOOL, .fallback = "true",
     WARNING("it is for an autoscaler to read; min and max hold either way")},
    {"policy", "Policy", FIELD_OPAQUE, WARNING("it is for an autoscaler to read")},
    {NULL, "ID", FIELD_STRING, .flags = PRINTED | DROPPED},
    {NULL, "Namespace", FIELD_STRING, .flags = PRINTED | DROPPED},
    {NULL, "CreateIndex", FIELD_INT, .flags = PRINTED | DROPPED},
    {NULL, "ModifyIndex", FIELD_INT, .flags = PRINTED | DROPPED},
    {NULL, "Target", BOOKKEEPING},
};

static const struct field task_scaling_fields[] = {
    {"min", "Min", GIVEN(INT)},
    {"max", "Max", GIVEN(INT)},
    {"type", "Type", GIVEN(STRING)},
    {"enabled", "Enabled", GIVEN(BOOL)},
    {"policy", "Policy", GIVEN(OPAQUE)},
    {NULL, "ID", FIELD_STRING, .flags = PRINTED | DROPPED},
    {NULL, "Namespace", FIELD_STRING, .flags = PRINTED | DROPPED},
    {NULL, "CreateIndex", FIELD_INT, .flags = PRINTED | DROPPED},
    {NULL, "ModifyIndex", FIELD_INT, .flags = PRINTED | DROPPED},
    {NULL, "Target", BOOKKEEPING},
};

/* Its label, "cpu" or "mem", becomes its type. */
static const struct block task_scaling_block = {task_scaling_fields, COUNT_OF(task_scaling_fields),
                                                "Type", task_scaling_complete};

static const struct field task_fields[] = {
    {"driver", "Driver", FIELD_STRING, .flags = REQUIRED | REPLACES,
     CHOICES(DRIVER_RAW_EXEC, DRIVER_EXEC, DRIVER_DOCKER),
     .unknown_choice = "other drivers are not supported by jobfs"},
    {"user", "User", FIELD_STRING, .flags = PRINTED | REPLACES},
    {"config", "Config", ONE_OF(raw_exec_config_block), .flags = REQUIRED | REPLACES | BY_DRIVER},
    {"env", "Env", FIELD_MAP, .flags = REPLACES},
    {"meta", "Meta", FIELD_MAP, .flags = REPLACES},
    {"resources", "Resources", ONE_OF(resources_block)},
    {"constraint", "Constraints", MANY_OF(constraint_block)},
    {"affinity", "Affinities", MANY_OF(affinity_block), NOT_IN_SYSTEM},
    {"restart", "RestartPolicy", ONE(restart_fields)},
    {"kill_signal", "KillSignal", FIELD_STRING, .flags = PRINTED},
    {"kill_timeout", "KillTimeout", FIELD_DURATION, .fallback = "5s"},
    {"shutdown_delay", "ShutdownDelay", FIELD_DURATION, .flags = PRINTED},
    {"logs", "LogConfig", ONE_OF(logs_block)},
    {"leader", "Leader", ALWAYS(BOOL)},
    {"lifecycle", "Lifecycle", ONE_OF(lifecycle_block)},
    {"service", "Services", MANY_OF(service_block)},
    {"artifact", "Artifacts", MANY_OF(artifact_block), .flags = REPLACES},
    {"template", "Templates", MANY_OF(template_block), .flags = REPLACES},
    {"volume_mount", "VolumeMounts", MANY_OF(volume_mount_block), .flags = REPLACES},
    {"consul", "Consul", ONE_OF(consul_block)},
    {"identity", "Identities", MANY_OF(identity_block), .flags = REPLACES},
    {NULL, "Identity", ONE_OF(identity_block), .flags = REPLACES | MOVED},
    {"action", "Actions", MANY_OF(action_block), WARNING("jobfs has no way to run an action")},
    {"scaling", "ScalingPolicies", MANY_OF(task_scaling_block),
     WARNING("it is for an autoscaler to read")},
    {"kind", "Kind", ALWAYS(STRING), REFUSED_IF_SET("it marks a task of Consul's mesh")},
    {"csi_plugin", "CSIPluginConfig", ONE_OF(csi_plugin_block), REFUSED_FOR("use a host volume")},
    {"dispatch_payload", "DispatchPayload", ONE_OF(dispatch_payload_block), .flags = REPLACES},
    {"schedule", "Schedule", ONE_OF(schedule_block), REFUSED},
    {"secret", "Secrets", MANY_OF(secret_block), NO_VAULT},
    {"vault", "Vault", ONE_OF(vault_block), NO_VAULT},
};

const struct block task_block = {task_fields, COUNT_OF(task_fields), "Name", task_complete};

static const struct field disconnect_fields[] = {
    {"lost_after", "LostAfter", FIELD_DURATION, .fallback = "60s", .fate_in = JOBS_BATCH,
     WARNING("a batch alloc on a silent node is replaced only once it is stopped")},
    {"replace", "Replace", FIELD_BOOL, .fallback = "true"},
    {"reconcile", "Reconcile", FIELD_STRING, .flags = BLANK, .fallback = "best_score",
     CHOICES("best_score", "keep_original", "keep_replacement", "longest_running"),
     WARNING("there is no replacement before lost_after, and no original after it")},
    {"stop_on_client_after", "StopOnClientAfter", GIVEN(DURATION)},
};

static const struct field ephemeral_disk_fields[] = {
    {"size", "SizeMB", FIELD_INT, .flags = REPLACES, .fallback = "300",
     WARNING("disk space is neither reserved nor limited")},
    {"sticky", "Sticky", FIELD_BOOL, .flags = REPLACES,
     WARNING("a new alloc starts with empty folders; keep data in a host volume")},
    {"migrate", "Migrate", FIELD_BOOL, .flags = REPLACES,
     WARNING("a new alloc starts with empty folders; keep data in a host volume")},
};

static const struct field group_fields[] = {
    {"count", "Count", FIELD_INT, .flags = COUNTS_ALLOCS, .fallback = "1", .max = JOB_COUNT_MAX},
    {"scaling", "Scaling", ONE(scaling_fields)},
    {"meta", "Meta", FIELD_MAP, .flags = REPLACES},
    {"constraint", "Constraints", MANY_OF(constraint_block)},
    {"affinity", "Affinities", MANY_OF(affinity_block), NOT_IN_SYSTEM},
    {"spread", "Spreads", MANY(spread_fields), NOT_IN_SYSTEM},
    {"restart", "RestartPolicy", ONE(restart_fields)},
    {"reschedule", "ReschedulePolicy", ONE(reschedule_fields), NOT_IN_SYSTEM},
    {"update", "Update", ONE(update_fields)},
    {"migrate", "Migrate", ONE(migrate_fields), ONLY_IN_SERVICE},
    {"disconnect", "Disconnect", ONE(disconnect_fields)},
    {"ephemeral_disk", "EphemeralDisk", ONE(ephemeral_disk_fields)},
    {"shutdown_delay", "ShutdownDelay", .type = FIELD_DURATION},
    {"max_run_duration", "MaxRunDuration", FIELD_DURATION, REFUSED_IN(~JOBS_BATCH),
     .why = "only batch and sysbatch jobs run to an end"},
    {"task", "Tasks", FIELD_BLOCKS, .flags = REQUIRED, .block = &task_block},
    {"network", "Networks", MANY_OF(network_block), .flags = REPLACES},
    {"service", "Services", MANY_OF(service_block)},
    {"volume", "Volumes", MANY_OF(volume_block), .flags = KEYED | REPLACES},
    {"consul", "Consul", ONE_OF(consul_block)},
    {"max_client_disconnect", "MaxClientDisconnect", FIELD_DURATION,
     WARNING("Nomad ignores it too; use disconnect.lost_after")},
    {"prevent_reschedule_on_lost", "PreventRescheduleOnLost", FIELD_BOOL, IGNORED_BY_NOMAD},
    {"stop_after_client_disconnect", "StopAfterClientDisconnect", FIELD_DURATION, IGNORED_BY_NOMAD},
    {"secret", "Secrets", MANY_OF(secret_block), NO_VAULT},
    {"vault", "Vault", ONE_OF(vault_block), NO_VAULT},
};

const struct block group_block = {group_fields, COUNT_OF(group_fields), "Name", group_complete};

static const struct field link_fields[] = {
    {"label", "Label", FIELD_STRING, .flags = PRINTED},
    {"url", "URL", FIELD_STRING, .flags = PRINTED},
};

static const struct field ui_fields[] = {
    {"description", "Description", FIELD_STRING, .flags = PRINTED},
    {"link", "Links", MANY(link_fields)},
};

static const struct field depends_on_fields[] = {
    {"condition", "Condition", FIELD_STRING, .fallback = "healthy", CHOICES("healthy", "complete")},
};

static const struct field job_fields[] = {
    {"id", "ID", .type = FIELD_STRING},
    {"name", "Name", .type = FIELD_STRING},
    {"type", "Type", FIELD_STRING, .fallback = "service",
     CHOICES("service", "batch", "system", "sysbatch")},
    {"region", "Region", FIELD_STRING, .fallback = "global"},
    {"namespace", "Namespace", FIELD_STRING, .fallback = "default"},
    {"priority", "Priority", FIELD_INT, .fallback = "50", .min = 1, .max = 100},
    {"datacenters", "Datacenters", FIELD_STRINGS, .fallback = "*"},
    {"node_pool", "NodePool", FIELD_STRING, .fallback = "default"},
    {"on_pause", "OnPause", FIELD_STRING, .fallback = "stop", .batch_fallback = "freeze",
     CHOICES("stop", "freeze", "finish")},
    {"on_new_version", "OnNewVersion", FIELD_STRING, .fallback = "wait",
     CHOICES("wait", "supersede"), REFUSED_IN(~JOBS_BATCH)},
    {"meta", "Meta", FIELD_MAP, .flags = REPLACES},
    {"constraint", "Constraints", MANY_OF(constraint_block)},
    {"affinity", "Affinities", MANY_OF(affinity_block), NOT_IN_SYSTEM},
    {"spread", "Spreads", MANY(spread_fields), NOT_IN_SYSTEM},
    {"reschedule", "Reschedule", ONE(reschedule_fields), NOT_IN_SYSTEM},
    {"update", "Update", ONE(update_fields)},
    {"migrate", "Migrate", ONE(migrate_fields), ONLY_IN_SERVICE},
    {"periodic", "Periodic", ONE_OF(periodic_block), ONLY_IN_BATCH},
    {"parameterized", "ParameterizedJob", ONE_OF(parameterized_block), ONLY_IN_BATCH},
    {"depends_on", "DependsOn", LABELLED(depends_on_fields, "JobID")},
    {"group", "TaskGroups", FIELD_BLOCKS, .flags = REQUIRED, .block = &group_block},
    {"task", "Tasks", FIELD_BLOCKS, .flags = SHORTHAND, .block = &task_block},
    {"all_at_once", "AllAtOnce", FIELD_BOOL, .fallback = "false",
     WARNING("there is one scheduler, so plans never conflict")},
    {"ui", "UI", ONE(ui_fields), WARNING("jobfs has no web interface")},
    {"consul_token", "ConsulToken", REFUSED},
    {"multiregion", "Multiregion", ONE_OF(multiregion_block), REFUSED},
    {"secret", "Secrets", MANY_OF(secret_block), NO_VAULT},
    {"vault", "Vault", ONE_OF(vault_block), NO_VAULT},
    {"vault_token", "VaultToken", REFUSED},
    {NULL, "Dispatched", FIELD_BOOL, .flags = PRINTED | DROPPED},
    {NULL, "Stop", REFUSED},
    {NULL, "ParentID", REFUSED},
    {NULL, "Payload", REFUSED},
    {NULL, "DispatchIdempotencyToken", REFUSED},
    {NULL, "ConsulNamespace", REFUSED},
    {NULL, "VaultNamespace", REFUSED},
    {NULL, "NomadTokenID", BOOKKEEPING},
    {NULL, "Status", BOOKKEEPING},
    {NULL, "StatusDescription", BOOKKEEPING},
    {NULL, "Stable", BOOKKEEPING},
    {NULL, "Version", BOOKKEEPING},
    {NULL, "VersionTag", BOOKKEEPING},
    {NULL, "SubmitTime", BOOKKEEPING},
    {NULL, "CreateIndex", BOOKKEEPING},
    {NULL, "ModifyIndex", BOOKKEEPING},
    {NULL, "JobModifyIndex", BOOKKEEPING},
};

const struct block job_block = {job_fields, COUNT_OF(job_fields), "ID", job_complete};

/* The evaluator reads all but the job. */
static const struct field file_fields[] = {
    {"job", "Job", FIELD_BLOCK, .block = &job_block},
    {"locals", "Locals", .type = FIELD_UNREAD},
    {"variable", "Variable", .type = FIELD_UNREAD},
    {"variables", "Variables", .type = FIELD_UNREAD},
};

const struct block file_block = {file_fields, COUNT_OF(file_fields), NULL, NULL};

const struct field *block_field(const struct block *block, const char *name)
{
    for (size_t i = 0; i < block->n_fields; i++)
        if (block->fields[i].name && block->fields[i].name[0] == name[0] &&
            strcmp(block->fields[i].name, name) == 0)
            return &block->fields[i];
    return NULL;
}

const struct block *field_block(const struct field *field, const json_t *owner)
{
    if (!(field->flags & BY_DRIVER))
        return field->block;

    const char *driver = json_string_value(json_object_get(owner, "Driver"));
    if (string_equal(driver, DRIVER_DOCKER))
        return &docker_config_block;
    return string_equal(driver, DRIVER_EXEC) ? &exec_config_block : field->block;
}

const char *field_name(const struct field *field)
{
    return field->flags & MOVED ? field[-1].name : field->name;
}

bool field_is_unread(const struct field *field)
{
    return field->type == FIELD_UNREAD ||
           (field->fate == FATE_REFUSED && field->fate_in == 0 && !field->fallback);
}

bool field_is_block(const struct field *field)
{
    return field->block || field->type == FIELD_OPAQUE;
}

int field_choice(const struct field *field, const char *word)
{
    for (int i = 0; field->choices[i]; i++)
        if ((field->flags & ANY_CASE ? strcasecmp : strcmp)(field->choices[i], word) == 0)
            return i;
    return -1;
}

bool field_allows(const struct field *field, const char *word)
{
    return !field->choices || (!*word && field->flags & BLANK) || field_choice(field, word) >= 0;
}

enum fate field_fate(const struct field *field, enum job_type type)
{
    return field->fate_in == 0 || (field->fate_in & 1U << type) ? field->fate : FATE_HONOURED;
}
