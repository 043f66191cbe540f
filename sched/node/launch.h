/* sched/node/launch.h: what a shim needs to start its task. Part of the protocol.
 *
 * It travels in memory, as NUL-terminated keys and values in turn, and never reaches the disk.
 * `${...}` is left for the shim, because only it may look up the user's HOME. */
#pragma once

#include <stdint.h>

#include "sched/base/text.h"

struct pairs {
    struct pair *items; /* Grown by pairs_add() alone. */
    size_t count;
};

struct launch {
    const char *alloc_folder;
    const char *task;
    const char *owner;
    int64_t uid;
    int64_t gid;
    const char *user; /* Or NULL. */
    const char *command;
    const char *work_dir; /* Or NULL. */
    struct pairs args; /* Their keys are empty. */
    struct pairs variables; /* NOMAD_*, final as they are. */
    struct pairs meta;
    struct pairs env;
    struct pairs properties; /* Of the node, as far as the task refers to them. */
    int64_t max_open_files;
    int64_t order; /* Where the attempt's status starts from. */
    int64_t is_durable; /* The claim and the exit record must survive a power loss. */
    int64_t discards_output;
};

/* Borrows the strings. */
void pairs_add(struct arena *arena, struct pairs *pairs, const char *key, const char *value);

void launch_encode(const struct launch *launch, struct text *out);

/* The result points into `bytes`. False if they are not a whole launch. */
bool launch_decode(struct arena *arena, struct bytes bytes, struct launch *launch);

/* The NAME of the first `${NAME}` in `string`; its data is NULL if there is none. */
struct bytes reference_find(const char *string);
