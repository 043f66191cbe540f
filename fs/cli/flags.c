#include "fs/cli/flags.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fs/cli/cluster_options.h"

#define CAPACITY_MAX 1000000000

static void *field_of(const struct parser *parser)
{
    return (char *)parser->options + parser->flag->offset;
}

static int refuse_value(struct parser *parser, const char *value, const char *wanted)
{
    return error_set(parser->err, EINVAL, "%s takes %s, not `%s`", parser->flag->name, wanted,
                     printable(parser->arena, bytes_of(value), NAME_MAX_BYTES));
}

static int take_string(struct parser *parser, const char *value)
{
    *(const char **)field_of(parser) = value;
    return *value ? 0 : refuse_value(parser, value, "a value that is not empty");
}

static int take_watched(struct parser *parser, const char *value)
{
    if (parser->options->watched)
        return error_set(parser->err, EINVAL, "--watch takes one folder; link other files into it");
    return take_string(parser, value);
}

static int take_config(struct parser *parser, const char *value)
{
    if (parser->options->config)
        return error_set(parser->err, EINVAL, "--config takes one file");
    return take_string(parser, value);
}

static int take_name(struct parser *parser, const char *value)
{
    if (!job_name_is_valid(value))
        return refuse_value(parser, value, "a name of letters, digits, '_', '.' and '-'");
    return take_string(parser, value);
}

static int take_text(struct parser *parser, const char *value)
{
    if (!bytes_are_utf8(bytes_of(value)))
        return refuse_value(parser, value, "UTF-8 text");
    return take_string(parser, value);
}

/* $DOCKER_HOST is not judged here: it may be meant for another client, and must not stop a start.
 */
static int take_docker_host(struct parser *parser, const char *value)
{
    static const char *const schemes[] = {"unix:///", "tcp://", "http://"};

    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        if (strncmp(value, schemes[i], strlen(schemes[i])) == 0 && value[strlen(schemes[i])])
            return take_text(parser, value);
    return refuse_value(parser, value, "unix:///PATH or tcp://HOST:PORT");
}

static int take_capacity(struct parser *parser, const char *value)
{
    const char *unit = string_equal(parser->flag->value, "MHZ") ? "MHz" : "MB";
    char *end = NULL;
    long long number = strtoll(value, &end, 10);

    if (*end != '\0' || number < 1 || number > CAPACITY_MAX)
        return refuse_value(
            parser, value,
            arena_printf(parser->arena, "a whole number of %s from 1 to %d", unit, CAPACITY_MAX));
    *(int64_t *)field_of(parser) = number;
    return 0;
}

static int take_switch(struct parser *parser, const char *value)
{
    *(bool *)field_of(parser) = !string_equal(value, "false");
    if (value && !string_equal(value, "true") && !string_equal(value, "false"))
        return refuse_value(parser, value, "no value but true or false");
    return 0;
}

static int take_meta(struct parser *parser, const char *value)
{
    struct node_facts *node = &parser->options->engine.node;
    size_t key_length = strcspn(value, "=");
    const char *key = arena_strndup(parser->arena, value, key_length);

    if (value[key_length] != '=' || !job_name_is_valid(key) || !bytes_are_utf8(bytes_of(value)))
        return refuse_value(parser, value,
                            "KEY=VALUE, with a key of letters, digits, '_', '.' and '-'");
    if (pairs_find(node->meta, node->n_meta, key))
        return error_set(parser->err, EINVAL, "--meta gives the key `%s` twice", key);
    *ARENA_PUSH(parser->arena, node->meta, node->n_meta) =
        (struct pair){key, value + key_length + 1};
    return 0;
}

static int take_volume(struct parser *parser, const char *value)
{
    struct node_facts *node = &parser->options->engine.node;
    size_t name_length = strcspn(value, "=");
    const char *name = arena_strndup(parser->arena, value, name_length);

    if (value[name_length] != '=' || value[name_length + 1] != '/' || !job_name_is_valid(name) ||
        !bytes_are_utf8(bytes_of(value)))
        return refuse_value(parser, value,
                            "NAME=PATH, with a name of letters, digits, '_', '.' and '-', and an "
                            "absolute path");
    if (pairs_find(node->volumes, node->n_volumes, name))
        return error_set(parser->err, EINVAL, "--host-volume gives the name `%s` twice", name);
    *ARENA_PUSH(parser->arena, node->volumes, node->n_volumes) =
        (struct pair){name, value + name_length + 1};
    return 0;
}

/* Kept in its usual spelling, so that one address is always one string. */
static int take_address(struct parser *parser, const char *value)
{
    int family = strchr(value, ':') ? AF_INET6 : AF_INET;
    struct in6_addr address = IN6ADDR_ANY_INIT; /* Has room for either family. */
    char *spelled = arena_alloc(parser->arena, INET6_ADDRSTRLEN, 1);

    if (inet_pton(family, value, &address) != 1)
        return refuse_value(parser, value, "an IPv4 or IPv6 address, without a port");
    if (IN6_IS_ADDR_UNSPECIFIED(&address))
        return refuse_value(parser, value, "an address at which others can reach this node");
    return take_string(parser, inet_ntop(family, &address, spelled, INET6_ADDRSTRLEN));
}

static int take_job_type(struct parser *parser, const char *name)
{
    for (enum job_type type = JOB_SERVICE; type <= JOB_SYSBATCH; type++) {
        if (strcmp(name, job_type_name(type)) == 0) {
            parser->options->engine.preempt_types |= 1U << type;
            return 0;
        }
    }
    return refuse_value(parser, name, "`none`, or any of service,batch,system,sysbatch");
}

static int take_preempt(struct parser *parser, const char *value)
{
    int rc = 0;

    parser->options->engine.preempt_types = 0;
    if (strcmp(value, "none") == 0)
        return 0;
    for (char *rest = arena_strdup(parser->arena, value); rest && rc == 0;)
        rc = take_job_type(parser, strsep(&rest, ","));
    return rc;
}

static int take_endpoints(struct parser *parser, const char *value)
{
    return endpoints_parse(parser->arena, value, &parser->options->engine.etcd, parser->err);
}

static int take_readable(struct parser *parser, const char *value)
{
    if (access(value, R_OK) != 0)
        return error_from_errno(parser->err, "%s: cannot read %s", parser->flag->name, value);
    return take_string(parser, value);
}

static int take_listen(struct parser *parser, const char *value)
{
    const char *address = listen_address_parse(parser->arena, value);

    if (!address)
        return refuse_value(parser, value, "an IP address and a port, as in 0.0.0.0:4650");
    return take_string(parser, address);
}

#define AT(field) offsetof(struct options, field)

const struct flag flags[] = {
    {"--config", "FILE", take_config, AT(config), "These settings in HCL. Flags override it."},
    {"--state-dir", "DIR", take_string, AT(engine.state_dir),
     "Default: /var/lib/jobfs for root, else ~/.local/state/jobfs."},
    {"--group", "NAME", take_string, AT(group), "Open the mount to this group too."},
    {"--node-name", "NAME", take_name, AT(engine.node.name), "Default: the host's name."},
    {"--datacenter", "NAME", take_text, AT(engine.node.datacenter), "Default: dc1."},
    {"--node-class", "NAME", take_text, AT(engine.node.node_class), "For ${node.class}."},
    {"--node-pool", "NAME", take_name, AT(engine.node.pool), "Default: default."},
    {"--meta", "KEY=VALUE", take_meta, 0, "For ${meta.KEY}. May be repeated."},
    {"--address", "IP", take_address, AT(engine.address),
     "Where its tasks' ports are reached. Default: found out."},
    {"--cpu", "MHZ", take_capacity, AT(engine.node.capacity.cpu_mhz),
     "CPU to hand out, instead of what is measured."},
    {"--memory", "MB", take_capacity, AT(engine.node.capacity.memory_mb), "Likewise for memory."},
    {"--preempt", "TYPES", take_preempt, 0,
     "Job types that may evict: a,b or none. Default: system."},
    {"--cgroup-parent", "PATH", take_text, AT(engine.cgroup_parent),
     "The cgroup under which tasks get theirs."},
    {"--host-volume", "NAME=PATH", take_volume, 0,
     "A folder that jobs may mount. May be repeated."},
    {"--docker-host", "URL", take_docker_host, AT(engine.docker_host),
     "Default: $DOCKER_HOST, else " DOCKER_HOST_DEFAULT "."},
    {"--watch", "DIR", take_watched, AT(watched),
     "Register the job files in DIR, and again when they change."},
    {"--watch-prune", NULL, take_switch, AT(prunes), "Remove a job when its file is deleted."},
    {"--stop-on-exit", NULL, take_switch, AT(stops_on_exit),
     "Stop the tasks when jobfs ends. Default: they keep running."},
    {"--etcd", "URL,...", take_endpoints, 0,
     "Keep the state in etcd, and share it with other hosts."},
    {"--etcd-prefix", "PREFIX", take_text, AT(engine.etcd.prefix),
     "Of the cluster's keys. Default: " ETCD_PREFIX_DEFAULT "."},
    {"--etcd-plain-http", NULL, take_switch, AT(allows_plain_http),
     "Take http:// beyond loopback."},
    {"--etcd-no-compact", NULL, take_switch, AT(engine.etcd.leaves_compaction),
     "Leave compacting etcd's history to others."},
    {"--tls-ca", "FILE", take_readable, AT(engine.etcd.tls.ca),
     "Who signs for etcd and the other hosts."},
    {"--tls-cert", "FILE", take_readable, AT(engine.etcd.tls.cert), "This host's certificate,"},
    {"--tls-key", "FILE", take_readable, AT(engine.etcd.tls.key), "and its key."},
    {"--listen", "ADDR:PORT", take_listen, AT(listen),
     "Serve this node's logs to the other mounts."},
    {"--no-tasks", NULL, take_switch, AT(engine.runs_no_tasks),
     "An admin host: mount the cluster, and run nothing."},
    {0},
};

_Static_assert(COUNT_OF(flags) <= 64, "parser.given has a bit for each flag");

uint64_t flag_bit(const struct flag *flag)
{
    return UINT64_C(1) << (flag - flags);
}

enum flag_kind flag_kind(const struct flag *flag)
{
    if (!flag->value)
        return FLAG_SWITCH;
    if (flag->take == take_meta || flag->take == take_volume)
        return FLAG_PAIRS;
    if (flag->take == take_endpoints || flag->take == take_preempt)
        return FLAG_LIST;
    return string_equal(flag->value, "DIR") || string_equal(flag->value, "FILE") ? FLAG_PATH
                                                                                 : FLAG_PLAIN;
}

bool flag_has_key(const struct parser *parser, const char *key)
{
    const struct node_facts *node = &parser->options->engine.node;

    return parser->flag->take == take_meta
               ? pairs_find(node->meta, node->n_meta, key) != NULL
               : pairs_find(node->volumes, node->n_volumes, key) != NULL;
}
