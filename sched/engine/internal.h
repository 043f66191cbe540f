/* sched/engine/internal.h: the engine's state, shared by its own files alone. */
#pragma once

#include "sched/core/reconcile.h"
#include "sched/engine/clock_watch.h"
#include "sched/engine/engine.h"
#include "sched/node/runner.h"
#include "store/store.h"

/* A command, from engine_submit() until it is answered. */
struct submission {
    const struct command *command;
    const char *subject; /* The job's or node's name: commands that share one are serial. */
    engine_done_fn *done;
    void *context;
    struct error refusal; /* Its code is 0 for a command that was accepted. */
    uint64_t ticket; /* While it is committed, and waits for the plans that follow from it. */
    struct submission *prev, *next;
};

/* One transaction on its way through the store. */
struct flight {
    struct engine *engine;
    struct arena arena;
    struct changes changes;
    struct submission *submission; /* Or NULL. */
    const char *subject; /* What it keeps busy, or NULL. */
    const char *planned_job_id; /* Set if it carries a plan. */
    bool is_planned; /* Its command has been planned for, even if that added nothing. */
    bool has_reports;
    struct flight *prev, *next;
};

struct scout {
    uv_timer_t timer;
    struct errand *errand;
    struct arena arena; /* Holds the node's attributes. */
};

struct engine {
    uv_loop_t *loop;
    struct arena arena;
    const char *state_dir;
    int lock_fd;
    struct node_facts node;
    struct etcd_config etcd;
    struct reconcile_options options;
    struct random random;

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
    struct error load_fault; /* Its code is 0 unless the store held a record that makes no sense. */
    struct error store_fault; /* Likewise, unless the latest commit failed. */
    bool has_unsent_news; /* Reports that a failing store has held up. */
    int64_t retry_at_ms; /* When the engine's own commits may try a failing store again. */

    struct submission *queue;
    struct submission *committed;
    struct flight *flights;
    bool has_reports; /* The runner may have some. */
    bool has_node_news; /* `node` may differ from its record. */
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

/* feed.c: takes committed records into the model, and tells the runner and the listener. */
store_feed_fn engine_feed;

/* pump.c: sends the store whatever can go now. engine_wake() has the loop do so. */
void engine_wake(struct engine *engine);

/* scout.c: finds out whether the node can run containers. Tell it of each change once applied. */
void scout_start(struct engine *engine);
void scout_notice(struct engine *engine, const struct change *change);
void scout_stop(struct engine *engine);

/* state_dir.c: creates the folder, makes its path absolute and takes its lock. */
int state_dir_open(struct arena *arena, const char *path, const char **absolute, int *lock_fd,
                   struct error *err);

/* Lets tasks of other users through to their own folders. All else in there is private by itself.
 */
void state_dir_admit_tasks(int lock_fd);

/* Whether its disk has room for ordinary commits. */
bool state_dir_has_room(int lock_fd);
