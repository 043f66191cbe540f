/* sched/spec/job.h: a job as the scheduler sees it.
 *
 * Valid, with every default and inheritance applied, and immutable. Strings are never NULL unless a
 * field says so. Runtime `${...}` references are still as written. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sched/base/text.h"

#define NAME_MAX_BYTES 128
#define JOB_COUNT_MAX 50000

enum job_type { JOB_SERVICE, JOB_BATCH, JOB_SYSTEM, JOB_SYSBATCH };

enum constraint_operator {
    CONSTRAINT_EQUAL,
    CONSTRAINT_NOT_EQUAL,
    CONSTRAINT_LESS,
    CONSTRAINT_LESS_OR_EQUAL,
    CONSTRAINT_GREATER,
    CONSTRAINT_GREATER_OR_EQUAL,
    CONSTRAINT_REGEXP,
    CONSTRAINT_VERSION,
    CONSTRAINT_SEMVER,
    CONSTRAINT_SET_CONTAINS_ALL,
    CONSTRAINT_SET_CONTAINS_ANY,
    CONSTRAINT_IS_SET,
    CONSTRAINT_IS_NOT_SET,
    CONSTRAINT_DISTINCT_HOSTS, /* `distinct_hosts = false` makes no constraint. */
    CONSTRAINT_DISTINCT_PROPERTY,
};

struct constraint {
    const char *left; /* Either side is a literal or one whole `${...}`. */
    enum constraint_operator op;
    const char *right;
    int limit; /* distinct_property: the most allocs for one value of `left`. */
    bool is_job_wide; /* Written on the job, so the distinct operators span its groups. */
};

struct affinity {
    struct constraint match;
    int weight; /* -100 to 100, not 0. */
};

struct spread_target {
    const char *value; /* "*" stands for every value that is not named. */
    int percent;
};

struct spread {
    const char *attribute;
    int weight;
    const struct spread_target *targets; /* None asks for an even spread. */
    size_t n_targets;
};

struct restart_policy {
    int attempts;
    int64_t interval_ms;
    int64_t delay_ms;
    enum restart_mode { RESTART_FAIL, RESTART_DELAY } mode;
};

/* Never means no attempts and not unlimited, as for system jobs. */
struct reschedule_policy {
    int attempts;
    bool unlimited;
    int64_t interval_ms;
    int64_t delay_ms;
    int64_t max_delay_ms; /* 0 for no ceiling. */
    enum delay_function { DELAY_CONSTANT, DELAY_EXPONENTIAL, DELAY_FIBONACCI } delay_function;
};

/* A batch group uses only `max_parallel`, `stagger_ms` and `reject_scale`; the rest is zero. */
struct update_policy {
    int max_parallel; /* 0 is no limit and no deadline, as for a batch group without `update`. */
    int64_t min_healthy_time_ms;
    int64_t healthy_deadline_ms;
    int64_t progress_deadline_ms; /* 0 fails a rollout at its first unhealthy alloc. */
    int64_t stagger_ms;
    int canary; /* Allocs; for a system job, percent of its nodes. */
    bool auto_promote;
    bool auto_revert;
    bool reject_scale; /* on_scale = "reject" */
};

struct migrate_policy {
    int max_parallel;
    int64_t min_healthy_time_ms;
    int64_t healthy_deadline_ms;
};

struct resources {
    int64_t cpu_mhz;
    int64_t memory_mb;
};

struct task_spec {
    const char *name;
    const char *driver;
    const char *user; /* NULL for the job's owner. */
    const char *command;
    const char *const *args;
    size_t n_args;
    const char *work_dir; /* NULL for the task's own folder. */
    const struct pair *env; /* Sorted by key. */
    size_t n_env;
    const struct pair *meta; /* The job's, the group's and its own, merged and sorted by key. */
    size_t n_meta;
    struct resources resources;
    struct restart_policy restart;
    int kill_signal;
    int64_t kill_timeout_ms;
    int64_t shutdown_delay_ms;
    bool logs_disabled;
    int log_max_files;
    int64_t log_max_file_bytes;
};

struct group_spec {
    const char *name;
    bool has_count; /* Whether the file gives one. */
    int count;
    int count_min; /* From `scaling`, else 0 and the most that the job's type allows. */
    int count_max;
    const struct task_spec *tasks; /* At least one, in the order written. */
    size_t n_tasks;
    struct resources resources; /* The sum over its tasks. */
    const struct constraint *constraints; /* The job's, its own and its tasks'. */
    size_t n_constraints;
    const struct affinity *affinities; /* Likewise. */
    size_t n_affinities;
    const struct spread *spreads; /* The job's and its own. */
    size_t n_spreads;
    struct reschedule_policy reschedule;
    struct update_policy update;
    struct migrate_policy migrate;
    int64_t shutdown_delay_ms;
    int64_t max_run_duration_ms; /* 0 for no limit. */
    int64_t lost_after_ms; /* How long its allocs on a silent node keep their slots. */
    const char *fingerprint; /* For group_change_is_destructive(); never stored. */
};

struct job_spec {
    const char *id; /* The label, which must be the name of the job's directory. */
    const char *name;
    const char *region;
    const char *namespace_name;
    enum job_type type;
    int priority;
    const char *const *datacenters; /* Patterns in which `*` matches anything. */
    size_t n_datacenters;
    const char *node_pool; /* "all" matches every pool. */
    enum pause_mode { PAUSE_STOP, PAUSE_FREEZE, PAUSE_FINISH } on_pause;
    bool supersedes; /* on_new_version = "supersede" */
    const struct group_spec *groups; /* At least one, in the order written. */
    size_t n_groups;
    const char *const *warnings; /* One line for each cosmetic field; they quote no values. */
    size_t n_warnings;
    /* The evaluated job, which is what gets stored. Two texts mean the same job exactly if these
     * strings are equal. */
    const char *json;
};

const char *job_type_name(enum job_type type);
bool job_type_is_batch(enum job_type type); /* Runs to completion: batch, sysbatch. */
bool job_type_is_system(enum job_type type); /* Runs once a node: system, sysbatch. */

/* NULL if there is none of that name. */
const struct group_spec *job_spec_group(const struct job_spec *spec, const char *name);
const struct task_spec *group_spec_task(const struct group_spec *group, const char *name);

/* Whether a job may have this name: `[A-Za-z0-9_][A-Za-z0-9_.-]*`, at most NAME_MAX_BYTES. */
bool job_name_is_valid(const char *name);
