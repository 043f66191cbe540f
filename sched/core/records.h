/* sched/core/records.h: everything that jobfs stores, as C structs.
 *
 * Each kind of record has one writer, so that writers never have to merge:
 *
 *   commands     intent, name claim, text, spec, refusal, node intent, watch note
 *   the leader   deployment, assignment
 *   a node       report, node facts, presence
 *
 * A run is made and canceled by commands, and otherwise the leader's; each guards against the
 * other. So do a node and the leader, which notes in its facts that it is silent. Events are only
 * added and expired, by anyone. The leader deletes what is left of a removed job, of whatever kind.
 * membership.h and restore.h tell of the records about the cluster and the store themselves.
 *
 * A record in the model is immutable: a writer copies the struct, alters the copy and adds it to
 * its changes. Unless a field says otherwise, strings are not NULL. record_schema.c gives each
 * field its stored name. A uid or gid is this host's; see principal.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sched/base/text.h"
#include "sched/spec/job.h"

#define VERSION_NONE (-1)
#define SHORT_ID_LENGTH 8
#define NODE_ADDRESS_ATTRIBUTE "unique.network.ip-address"

/* In the order that they must enter the model: a record refers only to kinds before its own. */
enum record_kind {
    RECORD_CLUSTER, /* By TOP_KEY. These three are only in a store that hosts share. */
    RECORD_LEADER, /* By TOP_KEY. */
    RECORD_PRESENCE, /* By node name. */
    RECORD_RESTORE, /* By TOP_KEY. Only in a store that was filled from a backup. */
    RECORD_NODE_FACTS, /* By node name. */
    RECORD_NODE_INTENT, /* By node name. */
    RECORD_TEXT, /* By a key of its own. The bytes of a spec, a secret or a payload. */
    RECORD_SPEC, /* By the key of the text that it was evaluated from. */
    RECORD_NAME_CLAIM, /* By job name. */
    RECORD_INTENT, /* By job id. */
    RECORD_RUN, /* By "JOB_ID.NAME". */
    RECORD_DEPLOYMENT, /* By job id, or a run's id. */
    RECORD_ASSIGNMENT, /* By alloc id. */
    RECORD_REPORT, /* By alloc id. */
    RECORD_REFUSAL, /* By job id, or TOP_KEY. */
    RECORD_WATCH_NOTE, /* By job name. */
    RECORD_EVENTS, /* By "JOB_ID.KEY", with TOP_KEY for the id where there is no job. */
};

#define N_RECORD_KINDS (RECORD_EVENTS + 1)
#define TOP_KEY "top"

/* The retained end of a file that only grows. */
struct tail {
    int64_t offset; /* How many earlier bytes were dropped. */
    struct bytes bytes; /* Whole lines. */
};

struct file_attrs {
    uint32_t mode; /* Permission bits only. */
    uint32_t uid;
    uint32_t gid;
    int64_t mtime_ns;
};

/* Of a folder inside a job's directory, which has that one's attributes until it is given others.
 */
struct folder_attrs {
    uint32_t own_mask; /* Of enum attrs_mask. */
    struct file_attrs own;
};

struct control_file {
    bool exists;
    struct bytes text;
    struct file_attrs attrs;
};

/* ---- What users ask for ---- */

struct text_record {
    struct bytes text;
};

/* What spec_load() has made, in an arena that holds nothing else. */
struct loaded_spec {
    struct arena arena;
    const struct job_spec *spec; /* Or NULL. */
};

struct spec_record {
    const char *json; /* job_spec.json */
    struct loaded_spec *loaded; /* Not stored. If that work is done, the model takes it over. */
};

/* Exists while a job has the name, so that a guard can keep names unique. */
struct name_claim {
    const char *job_id;
};

struct version {
    int number;
    const char *key; /* Of its text and its spec. */
    int64_t created_at_ms;
    const char *author;
    int64_t goal; /* The latest goal that rolled it out or ran it. A revert does not count. */
    int64_t run; /* The batch run that it belongs to. */
    const struct job_spec *spec; /* Not stored: the model links it. */
};

struct group_intent {
    const char *name;
    int count;
    /* Always denotes `count`. Before the first spec it may not exist yet, and then neither does the
     * count. */
    struct control_file file;
    int64_t scaled_at_revision; /* When `count` was last written; 0 if it came from a spec. */
    struct folder_attrs folder;
};

/* Where the job should get to. Each new version, revert, retry and rerun sets a new goal. */
struct goal {
    int64_t number; /* From 1; 0 while there is no spec. */
    int64_t revision; /* The intent's, when this goal was set. */
    int version;
    int64_t run; /* Counts the destructive changes and reruns of a batch job. */
    int64_t rerun; /* The latest run that the verb rerun asked for, or 0. */
    bool is_revert;
};

/* A verb of a `ctl` file, on its way to the leader. */
struct request {
    int64_t serial;
    enum request_kind {
        REQUEST_PROMOTE,
        REQUEST_FAIL,
        REQUEST_RETRY,
        REQUEST_SUPERSEDE,
        REQUEST_RESTART,
        REQUEST_SIGNAL,
        REQUEST_STOP,
    } kind;
    int64_t goal; /* The goal at the time. */
    const char *group; /* These three narrow it down, and may be NULL. */
    const char *alloc_id;
    const char *task;
    int signal;
};

struct secret_file {
    const char *name;
    const char *text_key; /* Of its bytes, which are a text record. */
    struct file_attrs attrs;
};

struct intent {
    const char *id; /* Tells a job from a removed one of the same name. */
    const char *name;
    struct file_attrs directory; /* Its uid is the job's owner. */
    const char *owner; /* That user's name. */
    struct folder_attrs groups_folder;
    struct folder_attrs secrets_folder;

    int64_t revision; /* Grows with each change of a control file. */
    int64_t spec_revision; /* The revision at which `spec` last changed, or the job was made. */

    const char *text_key; /* The bytes of `spec`; NULL while there are none. */
    struct file_attrs spec_attrs;
    struct version *versions; /* Oldest first; old ones are dropped, so numbers have gaps. */
    size_t n_versions;
    struct goal goal;

    struct group_intent *groups; /* Of every version that is kept. */
    size_t n_groups;
    struct control_file early_count; /* `count`, written before any spec. */

    struct secret_file *secrets; /* Sorted by name. */
    size_t n_secrets;
    int64_t secrets_revision; /* The revision at which their names or bytes last changed. */

    struct control_file paused;
    int64_t paused_at_ms;
    int64_t paused_total_ms; /* Of the pauses that have ended. */
    int64_t held_until_ms; /* A resumed job starts nothing before this. */

    struct request *requests; /* Those that the leader may not have seen. */
    size_t n_requests;
    int64_t last_request; /* The highest serial so far. */
    int64_t restart_round; /* Counts rolling restarts. */

    int64_t removed_at_ms;
};

/* The latest refused write of a job, or of anything outside the jobs. */
struct refusal {
    const char *file; /* Relative to the job's directory, else to the mount. */
    int code;
    const char *message; /* Whole lines; as private as the spec. */
    const char *author;
    int64_t at_ms;
};

/* What a watched file last gave the job of that name. It outlasts the job, until the file goes. */
struct watch_note {
    const char *folder; /* Both printable. */
    const char *file;
    int64_t identity; /* Of the file, whatever its name. */
    const char *digest; /* Of its bytes; empty while the job is only created, */
    uint32_t uid;
    const char *owner;
    const char *job_id;
    const char *made_for; /* and then that of the bytes that it was created for; else NULL. */
};

struct event_batch {
    const char *job_id; /* NULL for events that concern no job. */
    const char *lines;
};

struct node_meta {
    const char *key;
    struct control_file file; /* The value is its text, trimmed. */
};

struct node_intent {
    struct node_meta *meta;
    size_t n_meta;
    struct control_file cordoned;
    struct control_file drain;
    int64_t drain_deadline_at_ms; /* 0 for none. */
};

#define EXIT_CODE_NONE (-1)

struct run_count {
    const char *group;
    int count;
};

/* A launch of a periodic job, or a dispatch of a parameterized one. */
struct run_record {
    const char *id; /* Stands for a job's id in its deployment and its assignments. */
    const char *name;
    int64_t serial; /* Higher is newer, within the job. */
    int64_t created_at_ms;
    const char *author; /* NULL for a tick of the schedule, */
    int64_t tick_at_ms; /* which was due then. */
    bool is_named; /* By its author, so the name is remembered for longer than the rest. */
    struct pair *meta;
    size_t n_meta;
    const char *payload_key; /* Of a text record; NULL if there is none, or the run has ended. */
    int64_t payload_bytes;
    bool is_canceled; /* Someone has asked for that. */

    enum run_state { RUN_QUEUED, RUN_BEGUN, RUN_COMPLETE, RUN_FAILED, RUN_CANCELED } state;
    int version; /* These are the job's as the run began; VERSION_NONE and none before. */
    struct run_count *counts;
    size_t n_counts;
    int64_t began_at_ms;
    int64_t ended_at_ms;
    int64_t end_serial; /* Higher has ended later, whatever the clock did. */
    const char *failure; /* Why it failed or was canceled; else NULL. */
    int exit_code; /* 0 if complete; of the task that failed, or 128 and its signal; or none. */
    bool is_archived; /* Its allocs and logs are gone. */
};

/* ---- What the leader decides ---- */

struct group_progress {
    const char *name;
    int count; /* As of the last plan. An older batch run keeps it when a new spec changes it. */
    int least_count; /* The lowest since the rollout began, or since the count was 0. */
    enum canary_phase { CANARIES_UNUSED, CANARIES_RUNNING, CANARIES_PROMOTED } canaries;
    int base_version; /* What other slots run while canaries do. */
    int64_t deadline_at_ms; /* On the job's clock, which stands still in a pause; 0 for none. */
    int64_t renewed_for_ms; /* When the latest thing happened that has renewed the deadline. */
    int n_blocked; /* Slots that could not be placed, */
    const char *blocked_reason; /* and why; NULL if there are none. */
};

struct outcome {
    int version;
    int64_t goal;
    const char *failure; /* NULL for a success. */
    bool is_provisional; /* It holds only while the count stays 0. */
};

struct deployment {
    int64_t goal; /* The goal that the leader has taken up. */
    int version; /* What is being run: not the goal's after an automatic revert, or while an */
    int64_t run; /* older batch run is being finished. */
    enum deployment_state { DEPLOYMENT_RUNNING, DEPLOYMENT_SUCCEEDED, DEPLOYMENT_FAILED } state;
    bool is_revert;
    bool failed_by_hand;
    const char *failure; /* Why it failed or was reverted; else NULL. */
    int stable_version; /* The last one that was healthy throughout, or VERSION_NONE. */
    int64_t last_request; /* Requests up to this serial have been carried out. */
    struct group_progress *groups;
    size_t n_groups;
    struct outcome *outcomes; /* For the versions that are kept, once they have one. */
    size_t n_outcomes;

    int64_t cleared_goal; /* The latest that its dependencies let pass; 0 if the job must start. */
    const char *awaited; /* The dependencies that hold something back, in words; or NULL. */

    /* Of periodic and parameterized jobs. */
    int64_t n_begun; /* Runs, ever. */
    int64_t ticked_until_ms; /* Every tick up to then has been launched or skipped. */
    bool was_paused; /* Since ticks were last looked at. */
    const char *skip_reason; /* Why a tick was last skipped, or NULL; */
    int64_t skip_serial; /* and the serial that its run would have had. */
};

/* Something for a node to do once. */
struct order {
    int64_t edition; /* Of the assignment that brought it. */
    enum order_kind { ORDER_RESTART, ORDER_SIGNAL } kind;
    const char *task; /* NULL for every task. */
    int signal;
};

struct reschedule_event {
    int64_t failed_at_ms;
    int64_t delay_ms;
};

enum desire {
    DESIRE_RESERVE, /* Holds room until what it replaces has gone. The node ignores it. */
    DESIRE_RUN,
    DESIRE_FINISH, /* What runs goes on, but no task starts or restarts. */
    DESIRE_FREEZE, /* Every process stands still, and so do the alloc's timers. */
    DESIRE_STOP, /* Final. */
};

enum stop_cause {
    STOP_NONE,
    STOP_SCALED, /* Its slot or its group is no longer wanted. */
    STOP_UPDATED,
    STOP_PAUSED,
    STOP_REMOVED,
    STOP_PREEMPTED,
    STOP_DRAINED,
    STOP_LOST, /* Its node is silent, and its slot goes on without it. */
    STOP_REQUESTED,
    STOP_SUPERSEDED,
    STOP_CANARY, /* A canary of a rollout that is over. */
};

/* A port of the alloc's node that it holds until it is gone. */
struct port_grant {
    const char *label; /* These two are those of its port_spec. */
    const char *task;
    int number;
    bool is_shared; /* By ignore_collision: it need not wait until others have let go of it. */
};

/* An alloc as desired. */
struct assignment {
    const char *id;
    const char *job_id;
    const char *group;
    int index; /* The slot; 0 for system jobs, whose slot is the node. */
    const char *node;
    int64_t serial; /* Higher is newer, within the job. */
    int64_t edition; /* From 1; grows whenever the node has something new to act on. */
    int64_t created_at_ms;

    int version; /* Follows in-place updates. */
    int64_t goal; /* The goal and the run that it was placed for. */
    int64_t run;
    struct resources resources;
    struct port_grant *ports;
    size_t n_ports;
    const char *owner; /* The job's owner at the time, whom its tasks run as, */
    uint32_t uid;
    uint32_t gid; /* and the directory's group, for an owner that the system does not know. */
    int64_t min_healthy_time_ms;
    int64_t healthy_deadline_ms; /* 0 for none. */
    bool ignores_checks;

    enum desire desire;
    enum stop_cause stop_cause;
    const char *stop_note; /* For people: "replaced by version 4". NULL until it is stopped. */
    int64_t stopped_at_ms;
    struct order *orders; /* Those that the node may not have carried out, oldest first. */
    size_t n_orders;
    int64_t restart_edition; /* Its health counts only once the node has seen this edition. */

    /* The rest is the leader's own bookkeeping. */
    bool is_canary;
    bool is_update; /* Its slot went down for an update, so it counts against max_parallel. */
    bool is_repair; /* It stands in for an alloc that failed or was taken away. */
    bool is_migration; /* It stands in for an alloc on a draining node. */
    bool is_forgiven; /* It failed, and its slot may go on at once. */
    int failures_excused; /* Those of its tasks before the last restart that someone asked for. */
    /* These three last from an ORDER_RESTART until it is healthy again. */
    int64_t restarted_at_ms; /* On the job's clock. */
    bool is_late; /* Its healthy_deadline has passed since. */
    /* Whether that was for a stale task, and how the slot was until then. */
    enum refresh { REFRESH_NONE, REFRESH_OF_UNHEALTHY, REFRESH_OF_HEALTHY } refresh;
    int64_t last_request;
    int64_t restart_round;
    struct reschedule_event *reschedules; /* The recent failures of its slot, oldest first. */
    size_t n_reschedules;
};

/* ---- What nodes see ---- */

enum task_state {
    TASK_PENDING, /* Not started yet. */
    TASK_RUNNING,
    TASK_FROZEN,
    TASK_RESTARTING, /* Between two attempts; no process of it exists. */
    TASK_STOPPING,
    TASK_DEAD, /* For good. */
};

struct task_report {
    const char *name;
    enum task_state state;
    bool failed; /* Dead by its own fault, not because it was stopped or has completed. */
    bool completed; /* It was to run to an end, and exited with 0 by itself. */
    /* It runs, but with files that have changed since, and waits for an ORDER_RESTART. */
    bool is_stale;
    bool has_old_address; /* Likewise, because its node no longer has `address`. */
    /* In a group with ports: its node's address, as its attempt has or will have it. Else NULL. */
    const char *address;
    /* What it is at while it does not run yet: "fetching its artifacts". Else NULL. */
    const char *activity;
    int attempt; /* The latest one started, from 1. */
    int pid; /* 0 when no process runs. */
    int64_t started_at_ms; /* Of the latest attempt, */
    int64_t frozen_ms; /* and how long that has been frozen. */
    int n_failures; /* Exits and start errors that nobody asked for, but a batch task's success. */

    /* How the previous attempt ended, or the last one of a dead task. */
    int64_t exited_at_ms;
    int exit_code; /* Meaningful when there was an exit and no signal. */
    int exit_signal;
    const char *exit_note; /* "exited with code 1". NULL before any. Quotes no spec value. */

    int64_t restart_at_ms; /* While restarting. */
    int64_t window_started_at_ms; /* The restart policy's interval, */
    int window_attempts; /* and the restarts used in it. */
};

struct check_report {
    const char *name;
    enum check_state state;
    const char *note; /* Why it does not pass: "HTTP status 503". Else NULL. Quotes no output. */
    const char *output; /* The last line that its script gave, or NULL. As private as the logs. */
};

struct tag {
    const char *text;
};

/* A service of the alloc's group, with every `${...}` replaced. */
struct service_report {
    const char *name;
    const char *address;
    int port; /* 0 if it has none. */
    struct tag *tags; /* These two are a canary's while the alloc is one. */
    size_t n_tags;
    struct pair *meta;
    size_t n_meta;
    bool is_up; /* Its task runs; for a service of the group, every main task does. */
    bool was_healthy; /* Before `away_since_ms`; false while that is 0. */
    int64_t away_since_ms; /* When a restart was ordered, until it is as well as before; or 0. */
    struct check_report *checks;
    size_t n_checks;
};

enum alloc_state {
    ALLOC_PENDING,
    ALLOC_RUNNING, /* Also while a task waits to restart. */
    ALLOC_HELD, /* Frozen or finishing, and nothing of it executes. */
    ALLOC_STOPPING,
    /* The rest are final, and mean that every process is gone and all output is in the logs. */
    ALLOC_COMPLETE, /* The batch tasks have done their work, even if a stop was on its way. */
    ALLOC_FAILED,
    ALLOC_STOPPED,
};

/* An alloc as observed. */
struct report {
    const char *id;
    int64_t edition; /* The assignment that this reflects; its orders have been carried out. */
    int version; /* The one that its events last told of. */
    enum alloc_state state;
    const char *failure; /* Why it is failing or has failed; else NULL. Quotes no spec value. */
    bool ran_too_long; /* That failure is max_run_duration. */
    /* That failure is only that nobody knows how it came to end, as after a restore. A service is
     * replaced at once; batch work may have been done, and waits for the verb retry. */
    bool is_unaccounted;
    int64_t started_at_ms;
    int64_t ended_at_ms;

    /* Services and system jobs only. */
    bool
        healthy; /* Now: its tasks have been running and its checks passing for min_healthy_time. */
    int64_t first_healthy_at_ms;
    bool overdue; /* It was not healthy within healthy_deadline. Stays set. */

    int64_t frozen_at_ms; /* While it is frozen. */
    int64_t frozen_total_ms; /* Of the freezes that have ended. */

    /* Its tasks have the secrets as of this revision, and have been told or are stale. At least 1,
     * unless its node does not say. */
    int64_t secrets_revision;

    struct task_report *tasks; /* The main task first: the leader, or the first without a hook. */
    size_t n_tasks;
    struct service_report *services; /* As in the group of `version`; none once it is ending. */
    size_t n_services;
    struct tail events; /* Lines of "INSTANT TEXT". */
};

struct owner_answer {
    uint32_t uid;
    bool exists;
};

struct task_user_answer {
    const char *user; /* As a spec gives it. */
    bool exists;
};

/* Whom a node of a cluster can run tasks as. It answers only for those that some job names. */
struct node_users {
    bool is_told; /* False on a single host, which runs everybody's jobs. */
    uint32_t sole_uid; /* The user of a daemon that is not root, which answers nothing; else 0. */
    struct owner_answer *owners; /* All but root. */
    size_t n_owners;
    struct task_user_answer *task_users; /* Of the jobs that root owns. */
    size_t n_task_users;
};

struct node_facts {
    const char *name;
    const char *id; /* A UUID. */
    const char *datacenter;
    const char *node_class; /* May be empty. */
    const char *pool;
    struct resources capacity;
    struct pair *attributes; /* Under Nomad's names, sorted. A usable driver has "driver.NAME". */
    size_t n_attributes;
    struct pair *meta; /* From flags; the files under meta/ take precedence. */
    size_t n_meta;
    struct pair *volumes; /* Host volumes: names and paths. */
    size_t n_volumes;
    const char *docker_fault; /* Why it has no "driver.docker", or NULL. */
    const char *limits_fault; /* Why it does not enforce CPU and memory limits, or NULL. */
    const char *log_address; /* "HOST:PORT" at which it serves its allocs' logs, or NULL. */
    struct node_users users;
    int64_t silent_since_ms; /* 0 while the node is heard from. */
};

/* ---- Where a store came from ---- */

/* The first thing that `jobfs restore` writes, and the last. */
struct restore_record {
    bool is_unfinished; /* The store is not whole, and no daemon may use it. */
    int64_t taken_at_ms; /* Of the backup. */
    int64_t revision_base; /* Above every number that the earlier store gave to users. */
};

/* ---- Who takes part in a cluster ---- */

/* Written once, by the first daemon. */
struct cluster_record {
    const char *id;
};

/* Of a daemon, as long as its lease lasts. The leader's record is a copy of its presence. */
struct presence {
    const char *name;
    const char *node_id; /* Goes with the state folder, and with copies of it. */
    const char *place; /* That very folder, in this boot. */
    const char *session; /* New with each start of the daemon. */
    bool has_left; /* The daemon has ended, and another may follow at once. */
};
