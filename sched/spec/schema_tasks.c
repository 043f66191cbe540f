/* The schema of what surrounds and launches tasks. */
#include "sched/spec/complete.h"
#include "sched/spec/schema_rows.h"

#define NO_TOKEN "tasks get no workload identity"

static const struct field action_fields[] = {
    {"command", "Command", ALWAYS(STRING)},
    {"args", "Args", GIVEN(STRINGS)},
};

const struct block action_block = {action_fields, COUNT_OF(action_fields), "Name", NULL};

static const struct field artifact_fields[] = {
    {"source", "GetterSource", FIELD_STRING, .flags = IDENTIFIES},
    {"destination", "RelativeDest", FIELD_STRING, .fallback = "local/"},
    {"mode", "GetterMode", FIELD_STRING, .flags = BLANK, .fallback = "any",
     CHOICES("any", "file", "dir")},
    {"options", "GetterOptions", GIVEN(MAP)},
    {"headers", "GetterHeaders", GIVEN(MAP)},
    {"insecure", "GetterInsecure", GIVEN(BOOL)},
    {"chown", "Chown", ALWAYS(BOOL)},
};

const struct block artifact_block = {artifact_fields, COUNT_OF(artifact_fields), NULL, NULL};

static const struct field csi_plugin_fields[] = {
    {"id", "ID", ALWAYS(STRING)},
    {"type", "Type", ALWAYS(STRING)},
    {"mount_dir", "MountDir", ALWAYS(STRING)},
    {"stage_publish_base_dir", "StagePublishBaseDir", ALWAYS(STRING)},
    {"health_timeout", "HealthTimeout", ALWAYS(DURATION)},
};

const struct block csi_plugin_block = {csi_plugin_fields, COUNT_OF(csi_plugin_fields), NULL, NULL};

static const struct field device_fields[] = {
    {"count", "Count", GIVEN(INT)},
    {"constraint", "Constraints", MANY_OF(constraint_block)},
    {"affinity", "Affinities", MANY_OF(affinity_block)},
};

const struct block device_block = {device_fields, COUNT_OF(device_fields), "Name", NULL};

static const struct field dispatch_payload_fields[] = {
    {"file", "File", ALWAYS(STRING)},
};

const struct block dispatch_payload_block = {dispatch_payload_fields,
                                             COUNT_OF(dispatch_payload_fields), NULL, NULL};

static const struct field identity_fields[] = {
    {"name", "Name", BLANK_FOR("default"), WARNING(NO_TOKEN)},
    {"aud", "Audience", GIVEN(STRINGS), WARNING(NO_TOKEN)},
    {"change_mode", "ChangeMode", BLANK_FOR("noop"), WARNING(NO_TOKEN)},
    {"change_signal", "ChangeSignal", ALWAYS(STRING), WARNING(NO_TOKEN)},
    {"service_name", "ServiceName", ALWAYS(STRING), WARNING(NO_TOKEN)},
    {"ttl", "TTL", ALWAYS(DURATION), WARNING(NO_TOKEN)},
    {"env", "Env", ALWAYS(BOOL), WARNING(NO_TOKEN)},
    {"file", "File", ALWAYS(BOOL), WARNING(NO_TOKEN)},
    {"filepath", "Filepath", ALWAYS(STRING), WARNING(NO_TOKEN)},
};

const struct block identity_block = {identity_fields, COUNT_OF(identity_fields), NULL, NULL};

static const struct field lifecycle_fields[] = {
    {"hook", "Hook", BLANK_FOR(NULL), CHOICES("prestart", "poststart", "poststop")},
    {"sidecar", "Sidecar", ALWAYS(BOOL)},
};

const struct block lifecycle_block = {lifecycle_fields, COUNT_OF(lifecycle_fields), NULL, NULL};

static const struct field strategy_fields[] = {
    {"max_parallel", "MaxParallel", GIVEN(INT)},
    {"on_failure", "OnFailure", GIVEN(STRING)},
};

static const struct field region_fields[] = {
    {"count", "Count", GIVEN(INT)},
    {"datacenters", "Datacenters", GIVEN(STRINGS)},
    {"node_pool", "NodePool", ALWAYS(STRING)},
    {"meta", "Meta", GIVEN(MAP)},
};

static const struct field multiregion_fields[] = {
    {"strategy", "Strategy", ONE(strategy_fields)},
    {"region", "Regions", LABELLED(region_fields, "Name")},
};

const struct block multiregion_block = {multiregion_fields, COUNT_OF(multiregion_fields), NULL,
                                        NULL};

static const struct field numa_fields[] = {
    {"affinity", "Affinity", ALWAYS(STRING)},
    {"devices", "Devices", GIVEN(STRINGS)},
};

const struct block numa_block = {numa_fields, COUNT_OF(numa_fields), NULL, NULL};

static const struct field parameterized_fields[] = {
    {"payload", "Payload", BLANK_FOR("optional"), CHOICES("optional", "required", "forbidden")},
    {"meta_required", "MetaRequired", GIVEN(STRINGS)},
    {"meta_optional", "MetaOptional", GIVEN(STRINGS)},
    {"max_concurrent", "MaxConcurrent", GIVEN(INT)},
};

const struct block parameterized_block = {parameterized_fields, COUNT_OF(parameterized_fields),
                                          NULL, NULL};

static const struct field periodic_fields[] = {
    {"enabled", "Enabled", FIELD_BOOL, .fallback = "true"},
    {"cron", "Spec", GIVEN(STRING)},
    {"crons", "Specs", GIVEN(STRINGS)},
    {"prohibit_overlap", "ProhibitOverlap", GIVEN(BOOL)},
    {"time_zone", "TimeZone", FIELD_STRING, .fallback = "UTC"},
    {"catch_up", "CatchUp", FIELD_STRING, .fallback = "once", CHOICES("once", "skip")},
    {NULL, "SpecType", GIVEN(STRING)},
};

const struct block periodic_block = {periodic_fields, COUNT_OF(periodic_fields), NULL,
                                     periodic_complete};

static const struct field cron_fields[] = {
    {"start", "Start", ALWAYS(STRING)},
    {"end", "End", ALWAYS(STRING)},
    {"timezone", "Timezone", ALWAYS(STRING)},
};

static const struct field schedule_fields[] = {
    {"cron", "Cron", ONE(cron_fields)},
};

const struct block schedule_block = {schedule_fields, COUNT_OF(schedule_fields), NULL, NULL};

static const struct field secret_fields[] = {
    {"provider", "Provider", ALWAYS(STRING)},
    {"path", "Path", ALWAYS(STRING)},
    {"config", "Config", GIVEN(OPAQUE)},
    {"env", "Env", GIVEN(MAP)},
};

const struct block secret_block = {secret_fields, COUNT_OF(secret_fields), "Name", NULL};

static const struct field change_script_fields[] = {
    {"command", "Command", GIVEN(STRING)},
    {"args", "Args", GIVEN(STRINGS)},
    {"timeout", "Timeout", ALWAYS(DURATION), .fallback = "5s"},
    {"fail_on_error", "FailOnError", ALWAYS(BOOL)},
};

static const struct field wait_fields[] = {
    {"min", "Min", GIVEN(DURATION)},
    {"max", "Max", GIVEN(DURATION)},
};

static const struct field template_fields[] = {
    {"source", "SourcePath", GIVEN(STRING)},
    {"data", "EmbeddedTmpl", GIVEN(STRING)},
    {"destination", "DestPath", FIELD_STRING, .flags = IDENTIFIES},
    {"env", "Envvars", GIVEN(BOOL)},
    {"perms", "Perms", ALWAYS(STRING), .fallback = "0644"},
    {"uid", "Uid", FIELD_INT, .fallback = "-1", .min = -1},
    {"gid", "Gid", FIELD_INT, .fallback = "-1", .min = -1},
    {"left_delimiter", "LeftDelim", FIELD_STRING, .fallback = "{{"},
    {"right_delimiter", "RightDelim", FIELD_STRING, .fallback = "}}"},
    {"error_on_missing_key", "ErrMissingKey", ALWAYS(BOOL)},
    {"change_mode", "ChangeMode", ALWAYS(STRING), .fallback = "restart",
     CHOICES("noop", "restart", "signal", "script")},
    {"change_signal", "ChangeSignal", FIELD_STRING, .fallback = "SIGHUP"},
    {"change_script", "ChangeScript", ONE(change_script_fields)},
    {"once", "Once", GIVEN(BOOL)},
    {"splay", "Splay", ALWAYS(DURATION), .fallback = "5s"},
    {"wait", "Wait", ONE(wait_fields)},
    {"vault_grace", "VaultGrace", GIVEN(DURATION), IGNORED_BY_NOMAD},
};

const struct block template_block = {template_fields, COUNT_OF(template_fields), NULL, NULL};

static const struct field vault_fields[] = {
    {"policies", "Policies", GIVEN(STRINGS)},
    {"role", "Role", ALWAYS(STRING)},
    {"namespace", "Namespace", GIVEN(STRING)},
    {"cluster", "Cluster", ALWAYS(STRING)},
    {"env", "Env", ALWAYS(BOOL), .fallback = "true"},
    {"disable_file", "DisableFile", ALWAYS(BOOL)},
    {"change_mode", "ChangeMode", ALWAYS(STRING), .fallback = "restart"},
    {"change_signal", "ChangeSignal", GIVEN(STRING)},
    {"allow_token_expiration", "AllowTokenExpiration", GIVEN(BOOL)},
};

const struct block vault_block = {vault_fields, COUNT_OF(vault_fields), NULL, NULL};

static const struct field mount_options_fields[] = {
    {"fs_type", "FSType", ALWAYS(STRING)},
    {"mount_flags", "MountFlags", GIVEN(STRINGS)},
};

static const struct field volume_fields[] = {
    {"type", "Type", BLANK_FOR("host"), CHOICES("host"),
     .unknown_choice = "CSI volumes are not supported by jobfs"},
    {"source", "Source", ALWAYS(STRING)},
    {"read_only", "ReadOnly", ALWAYS(BOOL)},
    {"access_mode", "AccessMode", BLANK_FOR("single-node-writer"),
     CHOICES("single-node-writer", "single-node-multi-writer", "single-node-reader-only"),
     .unknown_choice = "jobfs does not limit who uses a volume, other than by read_only"},
    {"attachment_mode", "AttachmentMode", BLANK_FOR("file-system"),
     REFUSED_FOR("a host volume is a folder")},
    {"sticky", "Sticky", ALWAYS(BOOL),
     REFUSED_IF_SET("hold the group on one node with a constraint")},
    {"per_alloc", "PerAlloc", ALWAYS(BOOL), REFUSED_IF_SET("all allocs of a group use one source")},
    {"mount_options", "MountOptions", ONE(mount_options_fields),
     REFUSED_FOR("they are for CSI volumes")},
};

const struct block volume_block = {volume_fields, COUNT_OF(volume_fields), "Name", NULL};

static const struct field volume_mount_fields[] = {
    {"volume", "Volume", GIVEN(STRING)},
    {"destination", "Destination", FIELD_STRING, .flags = IDENTIFIES},
    {"read_only", "ReadOnly", GIVEN(BOOL)},
    {"propagation_mode", "PropagationMode", FIELD_STRING, .flags = BLANK, .fallback = "private",
     REFUSED_FOR("mounts are always private")},
    {"selinux_label", "SELinuxLabel", GIVEN(STRING),
     REFUSED_IF_SET("label the folder on the node")},
};

const struct block volume_mount_block = {volume_mount_fields, COUNT_OF(volume_mount_fields), NULL,
                                         NULL};
