/* sched/node/docker/commands.h: the errands of jobfs-docker. Each returns an exit status. */
#pragma once

#include "sched/node/common/launch.h"

/* Whether the engine works, and its facts. */
int command_probe(const struct launch *launch);

/* Runs the launch's command in the container of the attempt in `folder`. */
int command_script(const struct launch *launch, const char *folder);
