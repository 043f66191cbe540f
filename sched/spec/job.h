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
    bool ignores_checks; /* health_check = "task_states" */
};

struct migrate_policy {
    int max_parallel;
    int64_t min_healthy_time_ms;
    int64_t healthy_deadline_ms;
    bool ignores_checks;
};

struct resources {
    int64_t cpu_mhz;
    int64_t memory_mb;
};

/* ---- Ports and services ---- */

#define PORT_MAX 65535
#define DYNAMIC_PORT_MIN 20000
#define DYNAMIC_PORT_MAX 32000

struct port_spec {
    const char *label;
    const char *task; /* NULL, unless it is from that task's `resources { network }`. */
    int number; /* 0 for a dynamic one. */
    int to; /* Inside a container; 0 or -1 for the same number. */
    bool ignores_collision;
};

struct check_spec {
    const char *name; /* "http check 1" where the file gives none. */
    enum check_type { CHECK_HTTP, CHECK_TCP, CHECK_SCRIPT } type;
    int64_t interval_ms;
    int64_t timeout_ms;
    const char *port; /* A label or a number: its own, else its service's. */
    bool is_inner; /* As for a service. */

    bool is_https;
    const char *method; /* In capitals. */
    const char *path;
    const struct pair *headers; /* A name may come more than once. */
    size_t n_headers;
    const char *body;
    const char *tls_server_name; /* Or empty. */
    bool tls_skip_verify;

    const char *task; /* Whose script it runs and whom it restarts; NULL stands for all tasks. */
    const char *command;
    const char *const *args;
    size_t n_args;

    enum check_state { CHECK_PENDING, CHECK_PASSING, CHECK_WARNING, CHECK_CRITICAL } initial_state;
    int success_before_passing; /* Results in a row that it takes; 0 is as 1. */
    int failures_before_warning;
    int failures_before_critical;
    enum check_on_update {
        ON_UPDATE_REQUIRE,
        ON_UPDATE_IGNORE_WARNINGS,
        ON_UPDATE_IGNORE
    } on_update;
    struct check_restart {
        int limit; /* 0 for never. */
        int64_t grace_ms;
        bool ignores_warnings;
    } restart; /* Its own, merged with its service's. */
};

struct service_spec {
    const char *name; /* Or its default; ${JOB}, ${TASKGROUP}, ${TASK} and ${BASE} are put in. */
    const char *task; /* The task in whose block it stands; NULL in the group's. */
    const char *port; /* A label, a number, or empty. */
    const char *address; /* Empty for the node's. */
    bool is_inner; /* It has its container's address instead, and the port that is listened on. */
    const char *const *tags;
    size_t n_tags;
    const char *const *canary_tags; /* The same as `tags` where the file gives none. */
    size_t n_canary_tags;
    const struct pair *meta;
    size_t n_meta;
    const struct pair *canary_meta; /* Likewise. */
    size_t n_canary_meta;
    const struct check_spec *checks;
    size_t n_checks;
};

/* ---- A task's files ---- */

struct artifact_spec {
    const char *source; /* An http or https URL, whose query may hold options too. */
    const char *destination;
    enum artifact_mode { ARTIFACT_ANY, ARTIFACT_FILE, ARTIFACT_DIR } mode;
    const struct pair *options;
    size_t n_options;
    const struct pair *headers;
    size_t n_headers;
    bool is_insecure;
};

struct template_spec {
    const char *data; /* One of these two is NULL. */
    const char *source;
    const char *destination;
    unsigned mode;
    int uid; /* Both -1 unless given. */
    int gid;
    const char *left_delimiter;
    const char *right_delimiter;
    bool is_env;
    bool is_once;
    bool fails_on_missing_key;
    int64_t wait_min_ms; /* Both 0 unless given. */
    int64_t wait_max_ms;
    int64_t splay_ms;
    enum change_mode { CHANGE_NOOP, CHANGE_RESTART, CHANGE_SIGNAL, CHANGE_SCRIPT } change_mode;
    int change_signal;
    struct change_script {
        const char *command;
        const char *const *args;
        size_t n_args;
        int64_t timeout_ms;
        bool fails_task;
    } script;
};

/* A host volume of the group, where a task sees it. */
struct volume_mount {
    const char *source; /* The name that a node gives it. */
    const char *destination;
    bool is_read_only; /* By either block. */
};

/* ---- Runs and dependencies ---- */

struct cron; /* For sched/calendar/schedule.h. */

struct periodic_spec {
    const struct cron *const *crons; /* None only if it is not enabled. */
    size_t n_crons;
    const char
        *time_zone; /* "UTC" by default. A stored job may name one that this machine lacks. */
    bool is_enabled;
    bool prohibits_overlap;
    bool catches_up; /* catch_up = "once" */
};

struct parameterized_spec {
    enum payload_rule { PAYLOAD_OPTIONAL, PAYLOAD_REQUIRED, PAYLOAD_FORBIDDEN } payload;
    const char *const *meta_required;
    size_t n_meta_required;
    const char *const *meta_optional;
    size_t n_meta_optional;
    int max_concurrent; /* 0 for no limit. */
};

struct dependency {
    const char *job;
    enum dependency_condition { DEPENDS_HEALTHY, DEPENDS_COMPLETE } condition;
};

/* ---- Tasks, groups, the job ---- */

#define DRIVER_RAW_EXEC "raw_exec"
#define DRIVER_EXEC "exec"
#define DRIVER_DOCKER "docker"

enum hook { HOOK_NONE, HOOK_PRESTART, HOOK_POSTSTART, HOOK_POSTSTOP };

struct task_spec {
    const char *name;
    const char *driver;
    const char *user; /* NULL for the job's owner. For docker, a user of the image. */
    const char *config; /* For docker: as JSON, with the group's dns and hostname. Else NULL. */
    const char *command; /* Empty for docker. */
    const char *const *args;
    size_t n_args;
    const char *work_dir; /* NULL for the task's own folder. */
    const struct pair *env; /* Sorted by key. */
    size_t n_env;
    const struct pair *meta; /* The job's, the group's and its own, merged and sorted by key. */
    size_t n_meta;
    struct resources resources;
    int64_t memory_max_mb; /* The hard limit: memory_max, else memory. -1 for none. */
    struct restart_policy restart;
    int kill_signal; /* For docker, 0 stands for the image's stop signal. */
    int64_t kill_timeout_ms;
    int64_t shutdown_delay_ms;
    bool logs_disabled;
    int log_max_files;
    int64_t log_max_file_bytes;
    enum hook hook; /* HOOK_NONE makes it a main task, and each group has one. */
    bool is_sidecar; /* Only with HOOK_PRESTART and HOOK_POSTSTART. */
    bool is_leader;
    const struct artifact_spec *artifacts;
    size_t n_artifacts;
    const struct template_spec *templates;
    size_t n_templates;
    const struct volume_mount *mounts;
    size_t n_mounts;
    const char *payload_file; /* Relative to local/ and without "..", or NULL. */
    /* For exec: pid_mode and ipc_mode are "host". */
    bool shares_pids;
    bool shares_ipc;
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
    const struct pair *meta; /* The job's and its own, merged and sorted by key. */
    size_t n_meta;
    const struct port_spec *ports; /* Its own and its tasks'. */
    size_t n_ports;
    bool is_bridged; /* Its containers are in one network, with every port published. */
    const struct service_spec *services; /* Its own, and then its tasks'. */
    size_t n_services;
    const char *const *volumes; /* The sources of its host volumes, sorted, each once. */
    size_t n_volumes;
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
    int64_t
        lost_after_ms; /* How long its allocs on a silent node keep their slots, or TIME_NEVER. */
    int64_t stop_on_client_after_ms; /* How long they run on a node that is cut off; 0 for ever. */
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
    const struct periodic_spec *periodic; /* At most one of these two is not NULL. */
    const struct parameterized_spec *parameterized;
    const struct dependency *dependencies; /* Other jobs, each once. */
    size_t n_dependencies;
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
