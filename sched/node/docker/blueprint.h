/* sched/node/docker/blueprint.h: what an engine is told when it is to create a container. */
#pragma once

#include "sched/node/docker/setup.h"

/* Whether the task joins the network of a holder: a container that does nothing, and has the ports
 * of a group whose tasks reach each other on localhost. */
bool blueprint_needs_holder(const struct setup *setup);

/* Both fill an empty object. `holder` is the name of the task's holder, or NULL. */
int blueprint_of_task(const struct setup *setup, const char *holder, json_t *blueprint);
int blueprint_of_holder(const struct setup *setup, json_t *blueprint);
