/* The config block of the docker driver. A row's key is its name. */
#include "sched/spec/schema_rows.h"

#define ROW(name, ...)          \
    {                           \
        name, name, __VA_ARGS__ \
    }

static const struct field auth_fields[] = {
    ROW("username", GIVEN(STRING)),
    ROW("password", GIVEN(STRING)),
    ROW("email", GIVEN(STRING)),
    ROW("server_address", GIVEN(STRING)),
};

static const struct field device_fields[] = {
    ROW("host_path", FIELD_STRING, .flags = REQUIRED),
    ROW("container_path", GIVEN(STRING)),
    ROW("cgroup_permissions", GIVEN(STRING)),
};

static const struct field healthchecks_fields[] = {ROW("disable", GIVEN(BOOL))};

static const struct field logging_fields[] = {
    ROW("type", GIVEN(STRING)),
    ROW("driver", GIVEN(STRING)),
    ROW("config", GIVEN(MAP)),
};

static const struct field bind_fields[] = {ROW("propagation", GIVEN(STRING))};

/* Sizes in bytes are strings here, since they outgrow a FIELD_INT. */
static const struct field tmpfs_fields[] = {ROW("size", GIVEN(STRING)), ROW("mode", GIVEN(INT))};

static const struct field volume_driver_fields[] = {
    ROW("name", GIVEN(STRING)),
    ROW("options", GIVEN(MAP)),
};

static const struct field volume_fields[] = {
    ROW("no_copy", GIVEN(BOOL)),
    ROW("labels", GIVEN(MAP)),
    ROW("driver_config", ONE(volume_driver_fields)),
};

static const struct field mount_fields[] = {
    ROW("type", FIELD_STRING, .flags = BLANK, .fallback = "volume",
        CHOICES("volume", "bind", "tmpfs")),
    ROW("target", FIELD_STRING, .flags = REQUIRED),
    ROW("source", GIVEN(STRING)),
    ROW("readonly", GIVEN(BOOL)),
    ROW("bind_options", ONE(bind_fields)),
    ROW("tmpfs_options", ONE(tmpfs_fields)),
    ROW("volume_options", ONE(volume_fields)),
};

static const struct block mount_block = {mount_fields, COUNT_OF(mount_fields), NULL, NULL};

static const struct field docker_fields[] = {
    ROW("image", FIELD_STRING, .flags = REQUIRED),
    ROW("image_pull_timeout", FIELD_STRING, .fallback = "5m"),
    ROW("force_pull", GIVEN(BOOL)),
    ROW("auth", ONE(auth_fields)),
    ROW("auth_soft_fail", GIVEN(BOOL)),
    ROW("load", GIVEN(STRING)),

    ROW("command", GIVEN(STRING)),
    ROW("args", GIVEN(STRINGS)),
    ROW("entrypoint", GIVEN(STRINGS)),
    ROW("work_dir", GIVEN(STRING)),
    ROW("init", GIVEN(BOOL)),
    ROW("interactive", GIVEN(BOOL)),
    ROW("tty", GIVEN(BOOL)),
    ROW("labels", GIVEN(MAP)),
    ROW("logging", ONE(logging_fields)),
    ROW("healthchecks", ONE(healthchecks_fields)),
    ROW("runtime", GIVEN(STRING)),

    ROW("ports", GIVEN(STRINGS)),
    ROW("port_map", GIVEN(MAP)),
    ROW("network_mode", GIVEN(STRING)),
    ROW("network_aliases", GIVEN(STRINGS)),
    ROW("hostname", GIVEN(STRING)),
    ROW("ipv4_address", GIVEN(STRING)),
    ROW("ipv6_address", GIVEN(STRING)),
    ROW("mac_address", GIVEN(STRING)),
    ROW("dns_servers", GIVEN(STRINGS)),
    ROW("dns_search_domains", GIVEN(STRINGS)),
    ROW("dns_options", GIVEN(STRINGS)),
    ROW("extra_hosts", GIVEN(STRINGS)),

    ROW("volumes", GIVEN(STRINGS)),
    ROW("volume_driver", GIVEN(STRING)),
    ROW("mount", MANY_OF(mount_block)),
    ROW("mounts", MANY_OF(mount_block)),
    ROW("devices", MANY(device_fields)),
    ROW("readonly_rootfs", GIVEN(BOOL)),
    ROW("shm_size", GIVEN(STRING)),
    ROW("storage_opt", GIVEN(MAP)),

    ROW("cpu_hard_limit", GIVEN(BOOL)),
    ROW("cpu_cfs_period", FIELD_INT, .fallback = "100000", .max = 1000000),
    ROW("cpuset_cpus", GIVEN(STRING)),
    ROW("memory_hard_limit", GIVEN(INT)),
    ROW("pids_limit", GIVEN(INT)),
    ROW("oom_score_adj", FIELD_INT, .max = 1000),
    ROW("ulimit", GIVEN(MAP)),
    ROW("sysctl", GIVEN(MAP)),

    ROW("privileged", GIVEN(BOOL)),
    ROW("cap_add", GIVEN(STRINGS)),
    ROW("cap_drop", GIVEN(STRINGS)),
    ROW("security_opt", GIVEN(STRINGS)),
    ROW("group_add", GIVEN(STRINGS)),
    ROW("pid_mode", GIVEN(STRING)),
    ROW("ipc_mode", GIVEN(STRING)),
    ROW("uts_mode", GIVEN(STRING)),
    ROW("userns_mode", GIVEN(STRING)),
    ROW("cgroupns", GIVEN(STRING)),

    ROW("container_exists_attempts", FIELD_INT,
        WARNING("a container that is in the way is always removed")),
    ROW("advertise_ipv6_address", FIELD_BOOL,
        REFUSED_IF_SET("a service has its container's IPv4 address, if there is one")),
    ROW("isolation", FIELD_STRING, REFUSED_IF_SET("it is for Windows")),
};

const struct block docker_config_block = {docker_fields, COUNT_OF(docker_fields), NULL, NULL};
