/* sched/core/model.h: the committed records, in memory and linked up.
 *
 * Only model_apply() changes what is here, so every pointer into the model stays good until then:
 * for a front end, until it returns to the loop. Keep names and ids across turns, not pointers. */
#pragma once

#include <uthash.h>

#include "sched/base/arena.h"
#include "sched/core/ports.h"
#include "sched/core/principal.h"
#include "sched/core/records.h"

/* Event lines, oldest first, of which the oldest are dropped. */
struct journal {
    struct text text;
    int64_t offset; /* How many bytes were dropped before `text`. */
    struct journal_entry *entries; /* The records behind it, for expiring them. */
    size_t n_entries;
};

/* The entries of a job or an alloc in the table of services. */
struct service_links {
    struct service_link *items;
    size_t n_items;
};

struct node {
    const struct node_facts *facts; /* Never NULL for a node that model_node() returns. */
    const struct node_intent *intent; /* Never NULL. */
    int64_t facts_revision;
    int64_t intent_revision;
    struct alloc *allocs; /* Those not yet gone, through `node_next`. */
    struct alloc *gone_allocs; /* The others, likewise. */
    size_t rank; /* Its place among the nodes by name, from 0. */
    struct resources used; /* By allocs that may have processes, */
    struct resources leaving; /* of which these are being stopped; */
    struct resources reserved; /* and by allocs that wait for room. */
    struct port_table ports;
    struct arena ports_arena;
    uint64_t stamp; /* Changes with the node or its allocs. */
    char *name;
    UT_hash_handle hh;
};

struct alloc {
    const struct assignment *want;
    const struct report *seen; /* Never NULL: edition 0 and pending until its node reports. */
    struct job *job;
    struct node *node; /* NULL if that node was removed. */
    const struct job_spec *spec; /* Of want->version. Both may be NULL once the alloc is gone. */
    const struct group_spec *group;
    int64_t revision; /* The store's, of `want`. */
    uint64_t stamp;
    struct service_links services;
    struct alloc *job_prev, *job_next, *node_prev, *node_next;
    char short_id[SHORT_ID_LENGTH + 1];
    uint32_t brief_index;
    UT_hash_handle hh;
};

enum run_stage { RUNS_QUEUED, RUNS_BEGUN, RUNS_ENDED, RUNS_ARCHIVED, N_RUN_STAGES };

/* Through `next` and `prev`: in the order that they were made, or once ended, that they ended. */
struct run_line {
    struct run *first, *last;
    size_t count;
};

struct runs {
    struct run *by_key;
    struct run_line lines[N_RUN_STAGES];
    int64_t last_serial;
    int64_t payload_bytes;
};

struct job {
    const struct intent *intent;
    const struct deployment *deployment; /* Never NULL: goal 0 until the leader has made one. */
    const struct refusal *refusal; /* Or NULL. */
    int64_t intent_revision; /* The store's, for guards. Users see intent->revision. */
    int64_t deployment_revision;
    struct alloc *allocs; /* Through `job_next`, in no particular order. */
    struct brief *briefs; /* One for each, likewise; see brief.h. */
    size_t n_allocs;
    struct journal events;
    struct runs *runs; /* NULL until it has had one; see runs.h, also for the next. */
    struct run *run; /* Set if this is not a job of a user's, but the work of that run. */
    uint64_t stamp; /* Changes with any of the above, and with the work of its runs. */
    struct dependent *dependencies;
    struct service_links services;
    struct agenda_entry *agenda;
    char *id;
    struct job *namesake_next;
    UT_hash_handle hh;
};

struct watched {
    const struct watch_note *note;
    char *job; /* Its name. */
    UT_hash_handle hh;
};

/* A daemon of the cluster: a node, or an admin host. */
struct member {
    const struct presence *presence;
    int64_t revision;
    char *name;
    UT_hash_handle hh;
};

/* What the model may not show. */
enum lag {
    LAG_NONE,
    LAG_TASKS, /* Something has happened to a task of this host. */
    LAG_CLUSTER, /* Anything: this host has no quorum. */
};

/* What the engine knows, and no record can: that records cannot be written. */
struct outage {
    char *cause; /* NULL while the store works. */
    enum lag lag;
    int64_t cut_off_at_ms; /* Since when it is LAG_CLUSTER; else 0. */
    uint64_t stamp;
};

struct model {
    int64_t revision; /* The store's. */
    struct restore_record restore; /* Zero unless the store was filled from a backup, */
    int64_t restore_revision; /* and for guards. */
    uint64_t stamp; /* Changes with everything. Every other stamp is a past value of this one. */
    struct job *jobs; /* By id, removed jobs too; walk them through `hh.next`. */
    struct job *works; /* Those of runs, likewise. Only model_job_by_id() finds them. */
    struct node *nodes; /* By name; walk them with model_nodes(). */
    const struct node **ranked_nodes; /* The same, by `rank`. */
    struct alloc *allocs; /* By short id; walk them through `hh.next`. */
    struct alloc *nodeless_allocs; /* Those whose node was removed, through `node_next`. */
    const struct refusal *refusal; /* Of what concerns no job, or NULL. */
    struct journal events; /* The recent ones of all jobs and nodes. */
    struct journal loose_events; /* Those that concern no job. */
    struct outage outage;
    const struct cluster_record *cluster; /* NULL on a single host, as are the next two. */
    const struct presence *leader; /* Also while nobody leads. */
    struct member *members; /* By name; walk them through `hh.next`. */
    int64_t leader_revision;
    struct watched *watched; /* By job name; walk them through `hh.next`. */
    struct namesakes *names;
    struct source *sources;
    struct service *services;
    uint64_t services_stamp;
    struct dependents *dependents;
    struct agenda *agenda;
    /* The rules of a time zone, or NULL. For whoever makes the model to set. */
    const struct zone *(*find_zone)(const char *name);
    struct translator *translator; /* Likewise, in a cluster; else NULL. */
};

struct model *model_new(void);
void model_free(struct model *model);

/* The store's revision, counted on from the stores that it was restored from. It never goes back.
 */
int64_t model_age(const struct model *model);

/* Lookups; NULL if there is none. */
const struct job *model_job(const struct model *model, const char *name);
const struct job *model_removed_job(const struct model *model, const char *name); /* The latest. */
const struct job *model_job_by_id(const struct model *model, const char *id);
const struct watch_note *model_watch_note(const struct model *model, const char *job_name);
const struct node *model_node(const struct model *model, const char *name);
const struct member *model_member(const struct model *model, const char *name);
const struct alloc *model_alloc(const struct model *model, const char *id); /* Whole or short. */

/* Every job that has or had the name, through `namesake_next`. */
const struct job *model_namesakes(const struct model *model, const char *name);

struct run_line job_runs(const struct job *job, enum run_stage stage);

/* Sorted by name. */
const struct node **model_nodes(const struct model *model, struct arena *arena, size_t *n_nodes);

/* The bytes behind intent->text_key, version->key or secret->text_key. */
struct bytes model_text(const struct model *model, const char *key);

struct tail journal_tail(const struct journal *journal);
