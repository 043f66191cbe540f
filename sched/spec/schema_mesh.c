/* The schema of Consul's service mesh, which jobfs reads only to inspect it. */
#include "sched/spec/schema_rows.h"

static const struct field sds_fields[] = {
    {"cluster_name", "ClusterName", ALWAYS(STRING)},
    {"cert_resource", "CertResource", ALWAYS(STRING)},
};

static const struct field tls_fields[] = {
    {"enabled", "Enabled", ALWAYS(BOOL)},
    {"tls_min_version", "TLSMinVersion", ALWAYS(STRING)},
    {"tls_max_version", "TLSMaxVersion", ALWAYS(STRING)},
    {"cipher_suites", "CipherSuites", GIVEN(STRINGS)},
    {"sds", "SDS", ONE(sds_fields)},
};

static const struct field headers_fields[] = {
    {"add", "Add", GIVEN(MAP)},
    {"set", "Set", GIVEN(MAP)},
    {"remove", "Remove", GIVEN(STRINGS)},
};

static const struct field ingress_service_fields[] = {
    {"name", "Name", ALWAYS(STRING)},
    {"hosts", "Hosts", GIVEN(STRINGS)},
    {"tls", "TLS", ONE(tls_fields)},
    {"request_headers", "RequestHeaders", ONE(headers_fields)},
    {"response_headers", "ResponseHeaders", ONE(headers_fields)},
    {"max_connections", "MaxConnections", GIVEN(INT)},
    {"max_pending_requests", "MaxPendingRequests", GIVEN(INT)},
    {"max_concurrent_requests", "MaxConcurrentRequests", GIVEN(INT)},
};

static const struct field listener_fields[] = {
    {"port", "Port", ALWAYS(INT)},
    {"protocol", "Protocol", ALWAYS(STRING)},
    {"service", "Services", MANY(ingress_service_fields)},
};

static const struct field ingress_fields[] = {
    {"tls", "TLS", ONE(tls_fields)},
    {"listener", "Listeners", MANY(listener_fields)},
};

static const struct field linked_service_fields[] = {
    {"name", "Name", ALWAYS(STRING)},
    {"ca_file", "CAFile", ALWAYS(STRING)},
    {"cert_file", "CertFile", ALWAYS(STRING)},
    {"key_file", "KeyFile", ALWAYS(STRING)},
    {"sni", "SNI", ALWAYS(STRING)},
};

static const struct field terminating_fields[] = {
    {"service", "Services", MANY(linked_service_fields)},
};

static const struct field bind_address_fields[] = {
    {"address", "Address", ALWAYS(STRING)},
    {"port", "Port", ALWAYS(INT)},
};

static const struct field gateway_proxy_fields[] = {
    {"connect_timeout", "ConnectTimeout", GIVEN(DURATION)},
    {"envoy_gateway_bind_tagged_addresses", "EnvoyGatewayBindTaggedAddresses", ALWAYS(BOOL)},
    {"envoy_gateway_bind_addresses", "EnvoyGatewayBindAddresses",
     LABELLED(bind_address_fields, "Name"), .flags = KEYED},
    {"envoy_gateway_no_default_bind", "EnvoyGatewayNoDefaultBind", ALWAYS(BOOL)},
    {"envoy_dns_discovery_type", "EnvoyDNSDiscoveryType", ALWAYS(STRING)},
    {"config", "Config", GIVEN(OPAQUE)},
};

static const struct block mesh_block = {NULL, 0, NULL, NULL};

static const struct field gateway_fields[] = {
    {"proxy", "Proxy", ONE(gateway_proxy_fields)},
    {"ingress", "Ingress", ONE(ingress_fields)},
    {"terminating", "Terminating", ONE(terminating_fields)},
    {"mesh", "Mesh", ONE_OF(mesh_block)},
};

static const struct field path_fields[] = {
    {"path", "Path", ALWAYS(STRING)},
    {"protocol", "Protocol", ALWAYS(STRING)},
    {"local_path_port", "LocalPathPort", ALWAYS(INT)},
    {"listener_port", "ListenerPort", ALWAYS(STRING)},
};

static const struct field expose_fields[] = {
    {"path", "Paths", MANY(path_fields)},
};

static const struct field mesh_gateway_fields[] = {
    {"mode", "Mode", ALWAYS(STRING)},
};

static const struct field upstream_fields[] = {
    {"destination_name", "DestinationName", ALWAYS(STRING)},
    {"destination_namespace", "DestinationNamespace", ALWAYS(STRING)},
    {"destination_peer", "DestinationPeer", ALWAYS(STRING)},
    {"destination_partition", "DestinationPartition", ALWAYS(STRING)},
    {"destination_type", "DestinationType", ALWAYS(STRING)},
    {"datacenter", "Datacenter", ALWAYS(STRING)},
    {"local_bind_port", "LocalBindPort", ALWAYS(INT)},
    {"local_bind_address", "LocalBindAddress", ALWAYS(STRING)},
    {"local_bind_socket_path", "LocalBindSocketPath", ALWAYS(STRING)},
    {"local_bind_socket_mode", "LocalBindSocketMode", ALWAYS(STRING)},
    {"mesh_gateway", "MeshGateway", ONE(mesh_gateway_fields)},
    {"config", "Config", GIVEN(OPAQUE)},
};

static const struct field transparent_proxy_fields[] = {
    {"uid", "UID", ALWAYS(STRING)},
    {"outbound_port", "OutboundPort", ALWAYS(INT)},
    {"exclude_inbound_ports", "ExcludeInboundPorts", GIVEN(STRINGS)},
    {"exclude_outbound_ports", "ExcludeOutboundPorts", FIELD_STRINGS, .flags = OF_NUMBERS},
    {"exclude_outbound_cidrs", "ExcludeOutboundCIDRs", GIVEN(STRINGS)},
    {"exclude_uids", "ExcludeUIDs", GIVEN(STRINGS)},
    {"no_dns", "NoDNS", ALWAYS(BOOL)},
};

static const struct field proxy_fields[] = {
    {"local_service_address", "LocalServiceAddress", ALWAYS(STRING)},
    {"local_service_port", "LocalServicePort", ALWAYS(INT)},
    {"expose", "Expose", ONE(expose_fields)},
    {"upstreams", "Upstreams", MANY(upstream_fields)},
    {"transparent_proxy", "TransparentProxy", ONE(transparent_proxy_fields)},
    {"config", "Config", GIVEN(OPAQUE)},
};

static const struct field sidecar_service_fields[] = {
    {"tags", "Tags", GIVEN(STRINGS)},
    {"port", "Port", ALWAYS(STRING)},
    {"proxy", "Proxy", ONE(proxy_fields)},
    {"disable_default_tcp_check", "DisableDefaultTCPCheck", ALWAYS(BOOL)},
    {"meta", "Meta", GIVEN(MAP)},
};

static const struct field sidecar_task_fields[] = {
    {"name", "Name", ALWAYS(STRING)},
    {"driver", "Driver", ALWAYS(STRING)},
    {"user", "User", ALWAYS(STRING)},
    {"config", "Config", GIVEN(OPAQUE)},
    {"env", "Env", GIVEN(MAP)},
    {"meta", "Meta", GIVEN(MAP)},
    {"resources", "Resources", ONE_OF(resources_block)},
    {"logs", "LogConfig", ONE_OF(logs_block)},
    {"kill_signal", "KillSignal", ALWAYS(STRING)},
    {"kill_timeout", "KillTimeout", GIVEN(DURATION)},
    {"shutdown_delay", "ShutdownDelay", GIVEN(DURATION)},
    {"volume_mount", "VolumeMounts", MANY_OF(volume_mount_block)},
    {"identity", "Identities", MANY_OF(identity_block)},
};

static const struct field connect_fields[] = {
    {"native", "Native", ALWAYS(BOOL)},
    {"gateway", "Gateway", ONE(gateway_fields)},
    {"sidecar_service", "SidecarService", ONE(sidecar_service_fields)},
    {"sidecar_task", "SidecarTask", ONE(sidecar_task_fields)},
};

const struct block connect_block = {connect_fields, COUNT_OF(connect_fields), NULL, NULL};
