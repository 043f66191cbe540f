#include "sched/node/docker/blueprint.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "sched/node/common/cgroup.h"
#include "sched/node/common/layout.h"
#include "sched/node/docker/binds.h"
#include "sched/node/docker/image.h"
#include "sched/node/docker/ports.h"

#define MIB INT64_C(1048576)
#define PERIOD_US 100000
#define QUOTA_MIN_US 1000
#define HOLDER_PROGRAM "jobfs-pause"

/* A setting that the engine takes as it is. */
struct plain {
    const char *name;
    enum { PLAIN_TEXT, PLAIN_NUMBER, PLAIN_FLAG, PLAIN_LIST, PLAIN_MAP } kind;
    enum { IN_CONFIG, IN_HOST } place;
    const char *key;
};

static const struct plain task_plains[] = {
    {"cgroupns", PLAIN_TEXT, IN_HOST, "CgroupnsMode"},
    {"cpuset_cpus", PLAIN_TEXT, IN_HOST, "CpusetCpus"},
    {"entrypoint", PLAIN_LIST, IN_CONFIG, "Entrypoint"},
    {"group_add", PLAIN_LIST, IN_HOST, "GroupAdd"},
    {"init", PLAIN_FLAG, IN_HOST, "Init"},
    {"interactive", PLAIN_FLAG, IN_CONFIG, "OpenStdin"},
    {"ipc_mode", PLAIN_TEXT, IN_HOST, "IpcMode"},
    {"oom_score_adj", PLAIN_NUMBER, IN_HOST, "OomScoreAdj"},
    {"pid_mode", PLAIN_TEXT, IN_HOST, "PidMode"},
    {"pids_limit", PLAIN_NUMBER, IN_HOST, "PidsLimit"},
    {"privileged", PLAIN_FLAG, IN_HOST, "Privileged"},
    {"readonly_rootfs", PLAIN_FLAG, IN_HOST, "ReadonlyRootfs"},
    {"runtime", PLAIN_TEXT, IN_HOST, "Runtime"},
    {"shm_size", PLAIN_NUMBER, IN_HOST, "ShmSize"},
    {"storage_opt", PLAIN_MAP, IN_HOST, "StorageOpt"},
    {"sysctl", PLAIN_MAP, IN_HOST, "Sysctls"},
    {"tty", PLAIN_FLAG, IN_CONFIG, "Tty"},
    {"userns_mode", PLAIN_TEXT, IN_HOST, "UsernsMode"},
    {"uts_mode", PLAIN_TEXT, IN_HOST, "UTSMode"},
    {"volume_driver", PLAIN_TEXT, IN_HOST, "VolumeDriver"},
    {"work_dir", PLAIN_TEXT, IN_CONFIG, "WorkingDir"},
    {0},
};

/* These go to whichever container owns the network. */
static const struct plain network_plains[] = {
    {"dns_options", PLAIN_LIST, IN_HOST, "DnsOptions"},
    {"dns_search_domains", PLAIN_LIST, IN_HOST, "DnsSearch"},
    {"dns_servers", PLAIN_LIST, IN_HOST, "Dns"},
    {"extra_hosts", PLAIN_LIST, IN_HOST, "ExtraHosts"},
    {"hostname", PLAIN_TEXT, IN_CONFIG, "Hostname"},
    {"mac_address", PLAIN_TEXT, IN_CONFIG, "MacAddress"},
    {"network_mode", PLAIN_TEXT, IN_HOST, "NetworkMode"},
    {0},
};

static void plains_add(const json_t *settings, const struct plain *plain, json_t *blueprint)
{
    for (; plain->name; plain++) {
        json_t *to = plain->place == IN_HOST ? json_object_get(blueprint, "HostConfig") : blueprint;

        switch (plain->kind) {
        case PLAIN_TEXT:
            member_set_text(to, plain->key, setting_text(settings, plain->name));
            break;
        case PLAIN_NUMBER:
            member_set_number(to, plain->key, setting_number(settings, plain->name));
            break;
        case PLAIN_FLAG:
            member_set(to, plain->key, json_boolean(setting_flag(settings, plain->name)));
            break;
        case PLAIN_LIST:
            member_set(to, plain->key, setting_list(settings, plain->name));
            break;
        case PLAIN_MAP:
            member_set(to, plain->key, setting_map(settings, plain->name));
            break;
        }
    }
}

/* ---- The process ---- */

static void command_add(const json_t *settings, json_t *blueprint)
{
    json_t *words = setting_list(settings, "args");

    if (*setting_text(settings, "command"))
        json_array_insert_new(words, 0, json_string(setting_text(settings, "command")));
    member_set(blueprint, "Cmd", words);
}

static int variables_add(const struct setup *setup, json_t *blueprint)
{
    json_t *variables = NULL;
    char **envp = NULL;
    struct error err;

    if (environment_export(setup->environment, &envp, &err) < 0)
        return fault_set(setup->fault, err.code, err.message, "");
    ports_rename(setup, envp);
    for (variables = json_array(); *envp; envp++)
        json_array_append_new(variables, string_new(*envp));
    member_set(blueprint, "Env", variables);
    return 0;
}

static json_t *capabilities_new(const struct setup *setup, const char *name)
{
    json_t *list = setting_list(setup->settings, name);

    for (size_t i = 0; i < json_array_size(list); i++) {
        char *capability = arena_strdup(setup->arena, json_string_value(json_array_get(list, i)));

        for (char *at = capability; *at; at++)
            *at = (char)toupper((unsigned char)*at);
        json_array_set_new(list, i, json_string(capability));
    }
    return list;
}

/* Docker wants a seccomp profile itself, and podman the name of its file. */
static int security_add(const struct setup *setup, json_t *host)
{
    json_auto_t *options = setting_list(setup->settings, "security_opt");

    for (size_t i = 0; !setup->api->is_podman && i < json_array_size(options); i++) {
        const char *option = json_string_value(json_array_get(options, i));
        json_error_t error;

        if (strncmp(option, "seccomp=/", strlen("seccomp=/")) != 0)
            continue;

        json_auto_t *profile = json_load_file(option + strlen("seccomp="), 0, &error);
        if (!profile)
            return fault_set(setup->fault, EINVAL, "cannot read its seccomp profile", error.text);

        char *text = json_dumps(profile, JSON_COMPACT);
        json_array_set_new(options, i, json_sprintf("seccomp=%s", text));
        free(text);
    }
    member_set(host, "SecurityOpt", json_incref(options));
    member_set(host, "CapAdd", capabilities_new(setup, "cap_add"));
    member_set(host, "CapDrop", capabilities_new(setup, "cap_drop"));
    return 0;
}

static void devices_add(const json_t *settings, json_t *host)
{
    json_t *devices = json_array();
    const json_t *block = NULL;

    for (size_t i = 0; (block = setting_block(settings, "devices", i)); i++) {
        const char *outer = setting_text(block, "host_path");
        const char *inner = setting_text(block, "container_path");
        const char *rights = setting_text(block, "cgroup_permissions");

        json_array_append_new(devices, json_pack("{ssssss}", "PathOnHost", outer, "PathInContainer",
                                                 *inner ? inner : outer, "CgroupPermissions",
                                                 *rights ? rights : "rwm"));
    }
    member_set(host, "Devices", devices);
}

/* ---- Limits ---- */

static void memory_add(const struct setup *setup, json_t *host)
{
    const struct launch *launch = setup->launch;
    int64_t given_mb = setting_number(setup->settings, "memory_hard_limit");
    int64_t hard_mb = MAX(launch->memory_mb, MAX(launch->memory_max_mb, given_mb));

    if (launch->memory_max_mb < 0 && given_mb == 0)
        hard_mb = 0;
    if (hard_mb != launch->memory_mb)
        member_set_number(host, "MemoryReservation", launch->memory_mb * MIB);
    member_set_number(host, "Memory", hard_mb * MIB);
    member_set_number(host, "MemorySwap", hard_mb * MIB); /* The sum of both: no swap. */
}

static int64_t property_number(const struct setup *setup, const char *name)
{
    const struct pairs *properties = &setup->launch->properties;
    const char *value = pairs_find(properties->items, properties->count, name);

    return MAX(1, value ? strtoll(value, NULL, 10) : 0);
}

static void cpu_add(const struct setup *setup, json_t *host)
{
    int64_t mhz = setup->launch->cpu_mhz;
    int64_t period_us = setting_number(setup->settings, "cpu_cfs_period");

    member_set_number(host, "CpuShares", cgroup_shares(mhz));
    if (!setting_flag(setup->settings, "cpu_hard_limit"))
        return;
    period_us = period_us > 0 ? period_us : PERIOD_US;

    double n_cores = (double)mhz * (double)property_number(setup, "attr.cpu.numcores") /
                     (double)property_number(setup, "attr.cpu.totalcompute");
    member_set_number(host, "CpuPeriod", period_us);
    member_set_number(host, "CpuQuota", MAX(QUOTA_MIN_US, (int64_t)(n_cores * (double)period_us)));
}

/* Each is LIMIT or SOFT:HARD. */
static int ulimits_add(const struct setup *setup, json_t *host)
{
    json_auto_t *given = setting_map(setup->settings, "ulimit");
    json_auto_t *limits = json_array();
    const char *name = NULL;
    json_t *value = NULL;

    json_object_foreach (given, name, value) {
        const char *text = json_string_value(value);
        char *end = NULL;
        json_int_t soft = strtoll(text, &end, 10);
        json_int_t hard = end > text && end[0] == ':' && end[1] ? strtoll(end + 1, &end, 10) : soft;

        if (end == text || *end)
            return fault_set(setup->fault, EINVAL, "a ulimit is neither a number nor SOFT:HARD",
                             name);
        json_array_append_new(limits,
                              json_pack("{sssIsI}", "Name", name, "Soft", soft, "Hard", hard));
    }
    member_set(host, "Ulimits", json_incref(limits));
    return 0;
}

/* ---- The rest ---- */

static void labels_add(const struct setup *setup, json_t *blueprint, json_t *labels)
{
    static const struct pair own[] = {
        {"jobfs.alloc_id", "NOMAD_ALLOC_ID"},
        {"jobfs.job", "NOMAD_JOB_ID"},
        {"jobfs.group", "NOMAD_GROUP_NAME"},
    };
    const struct pairs *variables = &setup->launch->variables;

    for (size_t i = 0; i < COUNT_OF(own); i++)
        member_set_text(labels, own[i].key,
                        pairs_find(variables->items, variables->count, own[i].value));
    member_set(blueprint, "Labels", labels);
}

/* The engine's own copy is read only after a lost connection, so by default it is small. */
static void logging_add(const json_t *settings, json_t *host)
{
    const json_t *logging = setting_block(settings, "logging", 0);
    const char *type = setting_text(logging, *setting_text(logging, "type") ? "type" : "driver");
    json_t *options = setting_map(logging, "config");

    if (!*type && json_object_size(options) == 0) {
        member_set_text(options, "max-file", "2");
        member_set_text(options, "max-size", "2m");
    }
    member_set(host, "LogConfig",
               json_pack("{ssso}", "Type", *type ? type : "json-file", "Config", options));
}

static void healthcheck_disable(json_t *blueprint)
{
    member_set(blueprint, "Healthcheck", json_pack("{s[s]}", "Test", "NONE"));
}

static int network_add(const struct setup *setup, json_t *blueprint)
{
    const char *mode = setting_text(setup->settings, "network_mode");
    json_t *endpoint = json_object();
    json_t *addresses = json_object();

    plains_add(setup->settings, network_plains, blueprint);
    member_set_text(addresses, "IPv4Address", setting_text(setup->settings, "ipv4_address"));
    member_set_text(addresses, "IPv6Address", setting_text(setup->settings, "ipv6_address"));
    member_set(endpoint, "IPAMConfig", addresses);
    member_set(endpoint, "Aliases", setting_list(setup->settings, "network_aliases"));
    if (json_object_size(endpoint) > 0) {
        member_set_text(endpoint, "MacAddress", setting_text(setup->settings, "mac_address"));
        member_set(blueprint, "NetworkingConfig",
                   json_pack("{s{sO}}", "EndpointsConfig", *mode ? mode : "bridge", endpoint));
    }
    json_decref(endpoint);
    return ports_publish(setup, blueprint);
}

/* Returns the HostConfig. */
static json_t *blueprint_begin(const struct setup *setup, json_t *blueprint)
{
    json_t *host = json_object();

    json_object_set_new(blueprint, "HostConfig", host);
    member_set_text(blueprint, "Image", image_name(setup->settings));
    return host;
}

int blueprint_of_task(const struct setup *setup, const char *holder, json_t *blueprint)
{
    const json_t *settings = setup->settings;
    const char *user = setup->launch->container_user;
    json_t *host = blueprint_begin(setup, blueprint);
    json_t *labels = setting_map(settings, "labels");

    plains_add(settings, task_plains, blueprint);
    command_add(settings, blueprint);
    member_set_text(blueprint, "User",
                    user ? environment_substitute(setup->environment, user) : "");
    member_set_text(labels, "jobfs.task", setup->launch->task);
    labels_add(setup, blueprint, labels);
    if (setting_flag(setting_block(settings, "healthchecks", 0), "disable"))
        healthcheck_disable(blueprint);
    devices_add(settings, host);
    memory_add(setup, host);
    cpu_add(setup, host);
    logging_add(settings, host);
    if (holder)
        member_set_text(host, "NetworkMode", arena_printf(setup->arena, "container:%s", holder));
    if (holder && setup->api->is_podman) /* Docker passes the holder's on, and refuses another. */
        member_set_text(blueprint, "Hostname", setting_text(settings, "hostname"));

    int rc = holder ? 0 : network_add(setup, blueprint);
    rc = rc < 0 ? rc : variables_add(setup, blueprint);
    rc = rc < 0 ? rc : security_add(setup, host);
    rc = rc < 0 ? rc : ulimits_add(setup, host);
    return rc < 0 ? rc : binds_add(setup, host);
}

bool blueprint_needs_holder(const struct setup *setup)
{
    return setup->launch->shares_network && !*setting_text(setup->settings, "network_mode");
}

/* Any image will do, since the program comes from the host and needs no library. */
int blueprint_of_holder(const struct setup *setup, json_t *blueprint)
{
    json_t *host = blueprint_begin(setup, blueprint);

    member_set(blueprint, "Entrypoint", json_pack("[s]", "/" HOLDER_PROGRAM));
    member_set_text(blueprint, "User", "65534:65534");
    labels_add(setup, blueprint, json_object());
    healthcheck_disable(blueprint);
    member_set(host, "CapDrop", json_pack("[s]", "ALL"));
    member_set(host, "Mounts",
               json_pack("[{sssosssb}]", "Type", "bind", "Source",
                         string_new(layout_program(setup->arena, HOLDER_PROGRAM)), "Target",
                         "/" HOLDER_PROGRAM, "ReadOnly", true));
    return network_add(setup, blueprint);
}
