/* The schema of networks, services and checks. */
#include "sched/spec/schema_rows.h"

#define NO_CONSUL REFUSED_FOR("there is no Consul, and all services share one catalog")
#define NO_IPV6 .unknown_choice = "a group's network has no IPv6 address of its own"
#define ON_UPDATE \
    BLANK_FOR("require_healthy"), CHOICES("require_healthy", "ignore_warnings", "ignore")

static const struct field dns_fields[] = {
    {"servers", "Servers", GIVEN(STRINGS)},
    {"searches", "Searches", GIVEN(STRINGS)},
    {"options", "Options", GIVEN(STRINGS)},
};

static const struct field cni_fields[] = {
    {"args", "Args", GIVEN(MAP)},
};

static const struct field port_fields[] = {
    {"static", "Value", ALWAYS(INT), .max = PORT_MAX},
    {"to", "To", ALWAYS(INT), .min = -1, .max = PORT_MAX},
    {"ignore_collision", "IgnoreCollision", ALWAYS(BOOL)},
    {"host_network", "HostNetwork", BLANK_FOR("default"), REFUSED_FOR("a node has one address")},
};

static const struct field network_fields[] = {
    {"mode", "Mode", FIELD_STRING, .flags = PRINTED | BLANK | IDENTIFIES, .fallback = "host",
     CHOICES("host", "bridge"),
     .unknown_choice = "\"none\" and CNI networks are not supported by jobfs"},
    {"port", "DynamicPorts", LABELLED(port_fields, "Label")},
    {"reserved_ports", "ReservedPorts", LABELLED(port_fields, "Label"), .flags = MOVED},
    {"mbits", "MBits", GIVEN(INT), IGNORED_BY_NOMAD},
    {"device", "Device", ALWAYS(STRING), IGNORED_BY_NOMAD},
    {"cidr", "CIDR", ALWAYS(STRING), IGNORED_BY_NOMAD},
    {"ip", "IP", ALWAYS(STRING), IGNORED_BY_NOMAD},
    {"hostname", "Hostname", ALWAYS(STRING)},
    {"dns", "DNS", ONE(dns_fields)},
    {"cni", "CNI", ONE(cni_fields), REFUSED},
};

const struct block network_block = {network_fields, COUNT_OF(network_fields), NULL, NULL};

static const struct field consul_fields[] = {
    {"namespace", "Namespace", BLANK_FOR("default"), NO_CONSUL},
    {"cluster", "Cluster", BLANK_FOR("default"), NO_CONSUL},
    {"partition", "Partition", BLANK_FOR("default"), NO_CONSUL},
};

const struct block consul_block = {consul_fields, COUNT_OF(consul_fields), NULL, NULL};

static const struct field check_restart_fields[] = {
    {"limit", "Limit", ALWAYS(INT)},
    {"grace", "Grace", FIELD_DURATION, .fallback = "1s"},
    {"ignore_warnings", "IgnoreWarnings", ALWAYS(BOOL)},
};

static const struct field check_fields[] = {
    {"name", "Name", FIELD_STRING, .flags = PRINTED | IDENTIFIES},
    {"type", "Type", FIELD_STRING, .flags = PRINTED | BLANK | ANY_CASE,
     CHOICES("http", "tcp", "script"), .unknown_choice = "grpc checks are not supported by jobfs"},
    {"interval", "Interval", ALWAYS(DURATION)},
    {"timeout", "Timeout", ALWAYS(DURATION)},
    {"port", "PortLabel", ALWAYS(STRING)},
    {"address_mode", "AddressMode", BLANK_FOR("host"), CHOICES("host", "driver", "alloc"), NO_IPV6},
    {"protocol", "Protocol", BLANK_FOR("http")},
    {"method", "Method", BLANK_FOR("GET")},
    {"path", "Path", ALWAYS(STRING)},
    {"header", "Header", FIELD_MAP, .flags = OF_LISTS},
    {"body", "Body", ALWAYS(STRING)},
    {"tls_server_name", "TLSServerName", ALWAYS(STRING)},
    {"tls_skip_verify", "TLSSkipVerify", ALWAYS(BOOL)},
    {"task", "TaskName", ALWAYS(STRING)},
    {"command", "Command", ALWAYS(STRING)},
    {"args", "Args", GIVEN(STRINGS)},
    {"initial_status", "InitialStatus", BLANK_FOR(NULL), CHOICES("passing", "warning", "critical")},
    {"success_before_passing", "SuccessBeforePassing", ALWAYS(INT)},
    {"failures_before_critical", "FailuresBeforeCritical", ALWAYS(INT)},
    {"failures_before_warning", "FailuresBeforeWarning", ALWAYS(INT)},
    {"on_update", "OnUpdate", ON_UPDATE},
    {"check_restart", "CheckRestart", ONE(check_restart_fields)},
    {"notes", "Notes", ALWAYS(STRING), WARNING("it is for Consul to show")},
    {"advertise", "Advertise", ALWAYS(STRING), IGNORED_BY_NOMAD},
    {"grpc_service", "GRPCService", ALWAYS(STRING), WARNING("only a grpc check reads it")},
    {"grpc_use_tls", "GRPCUseTLS", ALWAYS(BOOL), WARNING("only a grpc check reads it")},
    {"expose", "Expose", ALWAYS(BOOL), REFUSED_IF_SET("it needs Consul's mesh")},
};

static const struct field weights_fields[] = {
    {"passing", "Passing", ALWAYS(INT)},
    {"warning", "Warning", ALWAYS(INT)},
};

static const struct field service_fields[] = {
    {"name", "Name", FIELD_STRING, .flags = PRINTED | IDENTIFIES},
    {"provider", "Provider", BLANK_FOR("consul"), CHOICES("consul", "nomad")},
    {"task", "TaskName", ALWAYS(STRING)},
    {"port", "PortLabel", ALWAYS(STRING)},
    {"address", "Address", ALWAYS(STRING)},
    {"address_mode", "AddressMode", BLANK_FOR("auto"), CHOICES("auto", "host", "driver", "alloc"),
     NO_IPV6},
    {"tags", "Tags", GIVEN(STRINGS)},
    {"canary_tags", "CanaryTags", GIVEN(STRINGS)},
    {"meta", "Meta", GIVEN(MAP)},
    {"canary_meta", "CanaryMeta", GIVEN(MAP)},
    {"on_update", "OnUpdate", ON_UPDATE},
    {"check", "Checks", MANY(check_fields)},
    {"check_restart", "CheckRestart", ONE(check_restart_fields)},
    {"enable_tag_override", "EnableTagOverride", ALWAYS(BOOL), WARNING("only the job sets tags")},
    {"tagged_addresses", "TaggedAddresses", GIVEN(MAP), WARNING("an instance has one address")},
    {"weights", "Weights", ONE(weights_fields), WARNING("they are for Consul's DNS")},
    {"identity", "Identity", ONE_OF(identity_block), WARNING("registering needs no token")},
    {"cluster", "Cluster", BLANK_FOR("default"), NO_CONSUL},
    {"kind", "Kind", ALWAYS(STRING), REFUSED_IF_SET("it marks a gateway of Consul's mesh")},
    {"connect", "Connect", ONE_OF(connect_block),
     REFUSED_FOR("there is no service mesh; find an upstream's address with a template")},
    {NULL, "Namespace", .flags = DROPPED}, /* A server's note. */
};

const struct block service_block = {service_fields, COUNT_OF(service_fields), NULL, NULL};
