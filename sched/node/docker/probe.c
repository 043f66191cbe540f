/* sched/node/docker/probe.c: finds out whether this node can run containers. */
#include "sched/node/common/errand_side.h"
#include "sched/node/docker/api.h"
#include "sched/node/docker/commands.h"

#define PROBE_TIMEOUT_MS 2000

/* The node's address as containers on the default bridge see it; NULL if there is none. */
static const char *bridge_address(struct arena *arena, struct api *api)
{
    SCOPED_CALL call = {0};

    if (!call_run(&call, api,
                  &(struct request){"GET", "/networks/bridge", .timeout_ms = PROBE_TIMEOUT_MS}))
        return NULL;

    json_auto_t *network = call_json(&call);
    const json_t *ranges = json_object_get(json_object_get(network, "IPAM"), "Config");
    const char *gateway = member_text(json_array_get(ranges, 0), "Gateway");
    return *gateway ? arena_strdup(arena, gateway) : NULL;
}

int command_probe(const struct launch *launch)
{
    SCOPED_ARENA arena = {0};
    SCOPED_API api = {0};
    struct answer answer = {0};
    struct error err;

    if (api_open(&api, launch->docker_host, PROBE_TIMEOUT_MS, &err) < 0)
        return errand_answer(&(struct answer){.fault = {err.code, err.message, ""}});

    const struct pair facts[] = {
        {"driver.docker", "1"},
        {"driver.docker.version", api.release},
        {"driver.docker.bridge_ip", bridge_address(&arena, &api)},
        {"driver.docker.os_type", "linux"},
        {"driver.docker.engine", api.is_podman ? "podman" : "docker"},
        /* Nomad's clients must opt in to these, so jobs ask for them. */
        {"driver.docker.privileged.enabled", "true"},
        {"driver.docker.volumes.enabled", "true"},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i].value)
            pairs_add(&arena, &answer.facts, facts[i].key, facts[i].value);
    return errand_answer(&answer);
}
