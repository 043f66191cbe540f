/* fs/cli/cluster_options.h: the values of the flags for a cluster, and which go together. */
#pragma once

#include "fs/cli/options.h"

#define ETCD_PREFIX_DEFAULT "/jobfs/"

/* Adds the endpoints of "URL,URL". */
int endpoints_parse(struct arena *arena, const char *list, struct etcd_config *etcd,
                    struct error *err);

/* "10.0.0.1:4650" or "[fd00::1]:4650" in its usual spelling; NULL for anything else. */
const char *listen_address_parse(struct arena *arena, const char *text);

/* Once all flags are in: refuses those that cannot work together, and fills in defaults. */
int cluster_options_settle(struct arena *arena, struct options *options, struct error *err);
