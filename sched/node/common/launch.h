/* sched/node/common/launch.h: what a shim or an errand is given, and what an errand answers.
 *
 * Each travels in memory, as NUL-terminated keys and values in turn, and never reaches the disk.
 * `${...}` is left for the shim, because only it may look up the user's HOME. */
#pragma once

#include <stdint.h>

#include "sched/base/text.h"

#define EXIT_SIGNALLED 128 /* Plus N, it is the exit code for a death by signal N. */
#define SCRIPT_TAIL_BYTES 1024 /* How much of a script's output its answer has. */

struct pairs {
    struct pair *items; /* Grown by pairs_add() alone. */
    size_t count;
};

/* Why something could not be done. */
struct mishap {
    int64_t code; /* An errno, which outcome_of_start_error() judges; 0 if all is well. */
    const char *note; /* For statuses: short, and quotes no spec value. */
    const char *detail; /* For the task's stderr, which may. */
};

struct launch {
    const char *alloc_folder;
    const char *task;
    const char *owner;
    int64_t uid;
    int64_t gid;
    int64_t is_by_name; /* In a cluster: nothing may run unless `uid` is `owner`'s on this host. */
    const char *driver; /* NULL is raw_exec. */
    const char *user; /* Or NULL, as always for docker. */
    const char *command;
    const char *work_dir; /* Or NULL. */
    struct pairs args; /* Their keys are empty. */
    struct pairs variables; /* NOMAD_*, final as they are. */
    struct pairs meta;
    struct pairs run_meta; /* A dispatch's, which goes before `meta`; final as it is. */
    struct pairs env;
    struct pairs overrides; /* From templates with `env = true`; final as they are. */
    struct pairs properties; /* Of the node. */
    int64_t max_open_files;
    int64_t order; /* Where the attempt's status starts from. */
    int64_t is_durable; /* The claim and the exit record must survive a power loss. */
    int64_t discards_output;
    struct mishap refusal; /* Its files could not be made: the attempt fails with this at once. */

    int64_t cpu_mhz;
    int64_t memory_mb;
    int64_t memory_max_mb; /* -1 for no limit. */
    const char *cgroup_parent; /* NULL where limits are not enforced. */
    const char
        *cgroup_shims; /* The folders of a group for the shim to join, a line each; or NULL. */

    /* For exec and docker. */
    struct pairs mounts; /* Host volumes: the task's path, with `${...}`, and the host's. */
    struct pairs read_only_mounts;
    int64_t shares_pids;
    int64_t shares_ipc;

    /* For docker. */
    const char *docker_host;
    const char *config; /* JSON. */
    const char *container_user; /* Or NULL. */
    const char *address; /* The node's. */
    struct pairs ports; /* By label, those that the task may name: "HOST:CONTAINER", two numbers. */
    struct pairs own_ports; /* Those of them in the task's own, older, network block. */
    int64_t is_bridged;
    int64_t shares_network; /* It is bridged, and not the only docker task of its group. */

    /* For errands. */
    int64_t timeout_ms; /* Of a script, which is `command` and `args`. */
    const char *job; /* job_spec.json, */
    const char *group; /* and the task's group in it. */
    const char *request;
};

struct answer {
    struct mishap fault; /* ETIMEDOUT for a script that took too long. */
    int64_t exit_code; /* Of a script; see EXIT_SIGNALLED. */
    struct pairs facts;
};

/* Borrows the strings. */
void pairs_add(struct arena *arena, struct pairs *pairs, const char *key, const char *value);

/* A file in memory that holds it; -1 with errno. */
int launch_open(const struct launch *launch);

/* The result points into `bytes`. False if they are not a whole launch. */
bool launch_decode(struct arena *arena, struct bytes bytes, struct launch *launch);

/* Whether the task has a root folder of its own, in which its folders are /local, /secrets, /tmp
 * and /alloc. */
bool launch_is_isolated(const struct launch *launch);

void answer_encode(const struct answer *answer, struct text *out);
bool answer_decode(struct arena *arena, struct bytes bytes, struct answer *answer);

/* The NAME of the first `${NAME}` in `string`; its data is NULL if there is none. */
struct bytes reference_find(const char *string);
