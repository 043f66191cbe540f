/* sched/node/docker/ports.h: which of the node's ports lead into a container. */
#pragma once

#include "sched/node/docker/setup.h"

/* For tcp and udp: those in `ports` and `port_map`, the task's own, and all of a bridged group. */
int ports_publish(const struct setup *setup, json_t *blueprint);

/* Gives NOMAD_PORT_label the number from `port_map`. As in Nomad, `${...}` does not see that. */
void ports_rename(const struct setup *setup, char **envp);
