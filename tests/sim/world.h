/* tests/sim/world.h: a cluster in virtual time around the real core.
 *
 * The store, the leader's loop and the nodes are imitations; every decision is the real code's. A
 * world is driven by script lines (script.c and assertions.c), whether a scenario spells them out
 * or the simulator draws them from a seed. The invariants are checked after every step. */
#pragma once

#include "sched/base/times.h"
#include "sched/core/apply.h"
#include "sched/core/command.h"
#include "sched/core/control.h"
#include "sched/core/health.h"
#include "sched/core/query.h"
#include "sched/core/reconcile.h"
#include "sched/core/runs.h"

#define RESUME_HOLD_MS 250
#define WORLD_EPOCH_MS (1000 * DAY_MS)
#define ID_BYTES 40

/* What an alloc really does on its node, of which the model hears only through reports. */
struct process {
    char id[ID_BYTES];
    struct assignment *want; /* As its node last saw it. */
    const char *job;
    bool is_batch;
    enum behaviour { BEHAVES_WELL, BEHAVES_CRASH, BEHAVES_SICK } behaviour;
    bool exists; /* It has started, and not ended. */
    bool is_frozen;
    int64_t healthy_at_ms;
    int64_t ends_at_ms; /* By itself. */
    int64_t stops_at_ms;
    int64_t restarts_at_ms; /* While it stops for the sake of changed files. */
    int files; /* The edition of its job's files that its task started with. */
    bool is_ill; /* Its check fails until its task restarts. */
    bool ignores_check;
    struct report report;
    struct task_report task;
    struct service_report service;
    struct check_report check;
    bool has_news;
    bool is_reporting;
    UT_hash_handle hh;
};

struct machine {
    struct node_facts facts;
    bool is_cut_off;
    bool is_destroyed;
};

struct commit {
    struct arena arena;
    struct change *changes; /* Copies, from record_clone(). */
    size_t n_changes;
    struct guard *guards;
    size_t n_guards;
    int64_t lands_at_ms;
    const char *planned_job_id;
    struct process *process; /* Whose report it carries. */
    bool must_land;
    struct commit *prev, *next;
};

struct world {
    struct arena arena;
    struct random random;
    int64_t now_ms;
    int64_t set_back_from_ms; /* The latest that the clock showed before a step. */
    struct model *model;
    struct reconcile_options options;
    int n_failovers;
    int n_plans; /* Empty ones too. */

    struct row *rows;
    int64_t revision;
    struct commit *commits;
    struct laggard *laggard; /* Or NULL. */
    bool has_flaky_store; /* Commits are delayed, and some refused. */
    bool has_outage; /* Every task that starts crashes. */

    struct machine *machines;
    size_t n_machines;
    struct process *processes;
    struct fact *facts; /* What the invariants remember. */

    struct text trace;
    const char *failure; /* The first broken invariant or assertion, or NULL. */
};

/* world.c */
struct world *world_new(uint64_t seed);
void world_free(struct world *world);
void world_run(struct world *world, int64_t duration_ms);
__attribute__((format(printf, 2, 3))) void world_fail(struct world *world, const char *format, ...);
__attribute__((format(printf, 2, 3))) void world_trace(struct world *world, const char *format,
                                                       ...);
struct changes world_changes(struct world *world, struct arena *arena);

/* Judges the command and sends its changes to the store; returns its errno, or 0. */
int world_command(struct world *world, struct command command);

/* The leader dies with some of its commits, and the next one reads the store. */
void world_crash_leader(struct world *world);

/* No task gets any further by it, so a step forwards is also what a suspend looks like. */
void world_step_clock(struct world *world, int64_t by_ms);

/* store.c */
struct commit *store_send(struct world *world, const struct changes *changes);
void store_land_next(struct world *world, bool may_succeed);
void store_load(struct world *world);
struct committed_change *store_rows(const struct world *world, struct arena *arena, size_t *n_rows);
bool store_has(struct world *world, enum record_kind kind, const char *key);
size_t store_count(const struct world *world, enum record_kind kind);
void store_release(struct world *world);

/* laggard.c: a second model that misses up to `gap` commits at a time, like a mount whose watch was
 * compacted, and then gets only what differs. It must come out the same. With a `gap` of 0 it
 * misses all between two checks. */
void laggard_open(struct world *world, uint64_t seed, int gap);
void laggard_follow(struct world *world); /* After each commit. */
void laggard_check(struct world *world); /* Catches up now. */
void laggard_close(struct world *world);

/* machines.c */
struct machine *machine_find(struct world *world, const char *name);
void machine_announce(struct world *world, struct machine *machine);
void machine_destroy(struct world *world, struct machine *machine);
bool machines_step(struct world *world); /* True if something was reported. */
int64_t machines_next_event_ms(const struct world *world);
void process_fail(struct world *world, struct process *process);
void process_stumble(struct world *world, struct process *process); /* Its task restarts. */
void process_fall_ill(struct process *process);
void files_change(struct world *world, const char *job, bool are_good); /* As a template would. */
void processes_shift_timers(struct world *world, int64_t by_ms);
void processes_release(struct world *world);

/* blueprint.c: a job file from settings such as "count=3". NULL for a setting that there is not. */
const char *blueprint_text(struct arena *arena, const char *name, struct words settings);
const char *setting_of(struct words settings, const char *key, const char *fallback);

/* script.c: runs lines separated by ';' or newlines, until one fails. */
void script_run(struct world *world, const char *script);

/* invariants.c */
bool is_per_node(const struct world *world, const struct assignment *want);
bool slots_equal(const struct world *world, const struct assignment *a, const struct assignment *b);
bool process_is_given_up(const struct world *world, const struct process *process);
void check_slots_complete(struct world *world, const struct job *job);
void check_change(struct world *world, const struct change *change); /* Before it is applied. */
void check_start(struct world *world, const struct process *process);
void check_state(struct world *world);
void check_rest(struct world *world); /* When nothing is in flight, and no job is marked. */

/* invariants_plans.c */
void check_plan(struct world *world, const struct job *job, const struct changes *changes);

/* facts.c: numbers that the invariants and the machines remember by name. 0 until they are set. */
void facts_release(struct world *world);
int fact_get(const struct world *world, const char *key);
void fact_set(struct world *world, const char *key, int value);

/* invariants_services.c: the parts of those that concern ports, services and changed files. */
void check_ports(struct world *world, const struct process *starting);
void check_restart_orders(struct world *world, const struct job *job, const struct intent *intent,
                          const struct job_spec *spec, const struct changes *changes);
void check_recovery(struct world *world, const struct report *report);
void check_services(struct world *world);

/* invariants_runs.c: those that concern periodic and parameterized jobs. */
void note_runs_sent(struct world *world, const struct changes *changes);
void check_run_placement(struct world *world, const struct job *work);
void check_run_change(struct world *world, const struct change *change);
void check_run_start(struct world *world, const struct alloc *alloc);
void check_launcher_plan(struct world *world, const struct job *job, const struct intent *intent,
                         const struct changes *changes);
void check_launcher_word(struct world *world, const struct job *job, enum health_word word);
void check_launcher_rest(struct world *world, const struct job *job);

/* invariants_order.c: those that concern depends_on. */
const struct job_spec *goal_spec(const struct intent *intent); /* NULL without a spec. */
bool dependencies_hold(const struct world *world, const struct job_spec *spec);
void check_gate(struct world *world, const struct job *job, const struct intent *intent,
                const struct changes *changes);
void check_gate_rest(struct world *world, const struct job *job);

/* invariants_store.c */
void check_leftovers(struct world *world); /* Every record in the store belongs to something. */
uint64_t model_digest(const struct model *model, int64_t now_ms); /* Of all that it derives. */
