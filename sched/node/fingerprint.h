/* sched/node/fingerprint.h: measures this host. Reads files, so call it before the loop runs. */
#pragma once

#include "sched/base/arena.h"
#include "sched/core/records.h"

/* What is not for it to measure. Either may be NULL. */
struct node_setting {
    const char *address; /* Instead of the host's first. */
    const char *cgroups_version;
};

/* Fills in the attributes, and whichever of the name (the host's), the datacenter ("dc1"), the
 * class (""), the pool ("default") and the two capacities the caller left NULL or 0. */
void node_fingerprint(struct arena *arena, struct node_setting setting, struct node_facts *facts);
