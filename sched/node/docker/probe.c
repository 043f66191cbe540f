/* sched/node/docker/probe.c: finds out whether this node can run containers. */
#include "sched/node/docker/api.h"
#include "sched/node/docker/commands.h"
#include "sched/node/errand_side.h"

#define PROBE_TIMEOUT_MS 2000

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
        {"driver.docker.os_type", "linux"},
        {"driver.docker.engine", api.is_podman ? "podman" : "docker"},
        /* Nomad's clients must opt in to these, so jobs ask for them. */
        {"driver.docker.privileged.enabled", "true"},
        {"driver.docker.volumes.enabled", "true"},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        pairs_add(&arena, &answer.facts, facts[i].key, facts[i].value);
    return errand_answer(&answer);
}
