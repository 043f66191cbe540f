/* sched/engine/internal.h: the engine's state, shared by its own files alone.
 *
 * The instants that the engine keeps for itself are by host_monotonic_ms(), so that a step of the
 * wall clock prolongs no wait. Those of the core are by the wall clock. */
#pragma once

#include "sched/core/reconcile.h"
#include "sched/engine/clock_watch.h"
#include "sched/engine/engine.h"
#include "sched/engine/identity.h"
#include "sched/engine/owners.h"
#include "sched/engine/state_dir.h"
#include "sched/node/common/host.h"
#include "sched/node/fingerprint.h"
#include "sched/node/runner.h"
#include "store/store.h"

#define STORE_RETRY_MS 1000

/* A command, from engine_submit() until it is answered. */
struct submission {
    const struct command *command;
    const char *subject; /* The job's or node's name: commands that share one are serial. */
    engine_done_fn *done;
    void *context;
    struct error refusal; /* Its code is 0 for a command that was accepted. */
    bool has_caught_up; /* The model has all that was committed anywhere before it came. */
    unsigned n_losses; /* To guards. */

    /* While it is committed, and waits for the plans that follow from it: this daemon's, */
    uint64_t ticket;
    int64_t revision; /* or those that another commits after this revision. */
    uint64_t job_stamp; /* When its job was last seen to need one. */
    int64_t answer_at_ms;
    struct submission *prev, *next;
};

enum cargo {
    CARGO_PLAN = 1, /* Anything that only the leader may commit. */
    CARGO_REPORTS = 2,
    CARGO_CATCH_UP = 4, /* Nothing; its command is decided again afterwards. */
    CARGO_SIDE_PLAN = 8, /* A plan that changes no alloc, and so need not be the only one. */
};

/* A record as the feed would read it from its body. */
struct echo {
    void *record; /* NULL for a deletion. */
    struct loaded_spec loaded;
};

/* One transaction on its way through the store. */
struct flight {
    struct engine *engine;
    struct arena arena;
    struct changes changes;
    struct echo *echoes; /* One for each change once it is sent, but NULL in a cluster. */
    struct submission *submission; /* Or NULL. */
    const char *subject; /* What it keeps busy, or NULL. */
    unsigned cargo;
    const char *planned_job_id; /* Set if it carries a job's plan. */
    bool is_planned; /* Its command has been planned for, even if that added nothing. */
    uint64_t sent_ns;
    struct flight *prev, *next;
};

struct scout {
    uv_timer_t timer;
    struct errand *errand;
    struct arena arena; /* Holds the node's attributes. */
};

/* All zero with SQLite. */
struct cluster {
    struct presence self;
    bool leads; /* As of the last cluster_notice(). */
    enum store_touch touch;
    bool is_displaced; /* Another daemon has its name. */
    struct arena arena; /* Holds the nodes that the leader misses. */
    struct absence *absences;
    size_t n_absences;
    char *losing_job_id; /* One job whose plans are losing to guards, or NULL. */
    unsigned n_plan_losses;
};

struct engine {
    uv_loop_t *loop;
    struct arena arena;
    const char *state_dir;
    int lock_fd;
    struct node_facts node;
    struct identity identity;
    struct etcd_config etcd;
    bool runs_no_tasks;
    struct cluster cluster;
    struct owners *owners; /* NULL with SQLite. */
    struct reconcile_options options;
    struct random random;
    struct meters meters;

    struct model *model;
    struct store *store;
    struct runner *runner;
    engine_listener_fn *listener;
    void *listener_context;
    engine_failed_fn *on_failed;
    void *failed_context;

    enum phase {
        PHASE_LOADING,
        PHASE_JOINING, /* This node's facts are being committed, */
        PHASE_ADOPTING, /* and then what became of its tasks. */
        PHASE_RUNNING,
        PHASE_CLOSING,
        PHASE_CLOSED,
    } phase;
    bool has_adopted; /* The runner has been given this node's allocs. */
    struct error failure; /* Its code is 0 unless this daemon cannot go on. */
    struct error store_fault; /* Likewise, unless the latest commit failed. */
    bool has_unsent_news; /* Reports that a failing store has held up. */
    int64_t retry_at_ms; /* When the engine's own commits may try a failing store again. */

    struct submission *queue;
    struct submission *committed;
    struct flight *flights;
    bool has_reports; /* The runner may have some. */
    bool has_node_news; /* The store may lack something about this daemon. */
    struct scout scout;
    struct clock_watch *clock_watch;
    uv_timer_t timer;
    uv_idle_t idle;
    int n_open_handles;

    bool is_halting; /* Closing waits for the runner to stop the tasks. */
    void (*on_closed)(void *context, size_t n_running);
    void *closed_context;
};

/* engine.c: called by the pump when a phase has nothing left to do. */
void engine_finish_joining(struct engine *engine);
void engine_finish_closing(struct engine *engine);

/* Has the runner look at each of this node's allocs. The first call adopts them. */
void engine_sync_allocs(struct engine *engine);

/* From then on the feed is ignored and commands fail. The pump tells the front end. */
void engine_fail(struct engine *engine, const struct error *err);
void engine_announce_failure(struct engine *engine);

/* cluster.c: with SQLite, the daemon is always present and always leads. */
int cluster_open(struct engine *engine, struct error *err);
bool engine_is_present(const struct engine *engine);
bool engine_leads(const struct engine *engine);
store_touch_fn cluster_on_touch;

/* After a commit that concerns the leader, a presence or a node's facts. */
void cluster_notice(struct engine *engine);

/* For the leader: records which nodes have fallen silent, and says when to ask again. */
void cluster_silence_send(struct engine *engine);
int64_t cluster_wake_at_ms(const struct engine *engine);

/* flight.c: sending takes the flight over, and so does flight_send_if_any() when it does not. */
struct flight *flight_new(struct engine *engine, unsigned cargo);
void flight_free(struct flight *flight);
struct reminder engine_plan(struct engine *engine, const struct job *job, struct changes *changes);
void flight_send(struct flight *flight);
bool flight_send_if_any(struct flight *flight);
bool flight_is_out(const struct engine *engine, enum cargo cargo);
bool subject_is_busy(const struct engine *engine, const char *subject);
void plan_note_outcome(struct engine *engine, const char *job_id, bool has_lost);
void store_note_fault(struct engine *engine, const struct error *err, bool is_news);
void store_note_working(struct engine *engine);

/* naming.c: before the store is opened, after that, and once the node has joined. */
int naming_read(struct engine *engine, struct error *err);
int naming_settle(struct engine *engine, struct node_setting setting, struct error *err);
void naming_record(struct engine *engine);

/* submission.c: decides the commands that can go now, and answers those whose plans are in. */
void submissions_send(struct engine *engine);
void submissions_answer(struct engine *engine);
int64_t submissions_wake_at_ms(const struct engine *engine);
void submission_land(const struct flight *flight, const struct error *err);

/* feed.c: takes committed records into the model, and tells the runner and the listener. */
store_feed_fn engine_feed;

/* pump.c: sends the store whatever can go now. engine_wake() has the loop do so. */
void engine_wake(struct engine *engine);

/* Brings model->outage up to date with the store's fault. */
void outage_publish(struct engine *engine);

/* scout.c: finds out whether the node can run containers. Tell it of each change once applied. */
void scout_start(struct engine *engine);
void scout_notice(struct engine *engine, const struct change *change);
void scout_stop(struct engine *engine);
