/* sched/spec/schema_rows.h: what the files of the schema table share. */
#pragma once

#include "sched/spec/schema.h"

#define BLOCK_OF(rows, ...) (&(const struct block){(rows), COUNT_OF(rows), __VA_ARGS__})
#define ONE(rows) FIELD_BLOCK, .block = BLOCK_OF(rows, .label_key = NULL)
#define MANY(rows) FIELD_BLOCKS, .block = BLOCK_OF(rows, .label_key = NULL)
#define LABELLED(rows, label) FIELD_BLOCKS, .block = BLOCK_OF(rows, .label_key = (label))
#define ONE_OF(shared) FIELD_BLOCK, .block = &(shared)
#define MANY_OF(shared) FIELD_BLOCKS, .block = &(shared)

/* A field that Nomad's JSON always has, and one that it has only if the file gives it. */
#define ALWAYS(type_) FIELD_##type_, .flags = PRINTED
#define GIVEN(type_) .type = FIELD_##type_

/* A string that Nomad's JSON has as "" unless the file gives it. */
#define BLANK_FOR(default_) FIELD_STRING, .flags = PRINTED | BLANK, .fallback = (default_)

#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define WARNING(reason) .fate = FATE_WARNING, .why = (reason)
#define IGNORED_BY_NOMAD WARNING("Nomad ignores it too")
#define REFUSED .fate = FATE_REFUSED
#define REFUSED_FOR(reason) .fate = FATE_REFUSED, .why = (reason)
/* Unless it is "", 0, false or empty. */
#define REFUSED_IF_SET(reason) .fallback = "", REFUSED_FOR(reason)

/* schema.c */
extern const struct block constraint_block, affinity_block, resources_block, logs_block;

/* schema_drivers.c and schema_docker.c. In a config block a row's key is its name, and a map or a
 * block may also be written as an attribute, or as a list of objects. */
extern const struct block raw_exec_config_block, exec_config_block, docker_config_block;

/* schema_mesh.c */
extern const struct block connect_block;

/* schema_services.c */
extern const struct block network_block, service_block, consul_block;

/* schema_tasks.c */
extern const struct block action_block, artifact_block, csi_plugin_block, device_block,
    dispatch_payload_block, identity_block, lifecycle_block, multiregion_block, numa_block,
    parameterized_block, periodic_block, schedule_block, secret_block, template_block, vault_block,
    volume_block, volume_mount_block;
