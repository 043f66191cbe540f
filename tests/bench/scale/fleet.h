/* tests/bench/scale/fleet.h: a large cluster in virtual time around the real core.
 *
 * There is no store and no process: changes go straight into the model, and nodes say that whatever
 * they are given runs. Unlike the simulator's world it checks nothing on the way, so nearly all the
 * CPU time is the core's. */
#pragma once

#include "sched/core/apply.h"
#include "sched/core/reconcile.h"

#define FLEET_RACKS 50
#define ALLOC_CPU_MHZ 20
#define ALLOC_MEMORY_MB 32

struct fleet {
    struct model *model;
    struct random random;
    int64_t now_ms;
    struct reconcile_options options;
    struct due_report *starting, *settling; /* Allocs to be reported as running, and healthy. */
    int n_nodes;
    int n_plans; /* Empty ones too. */
    size_t largest_plan; /* In changes and guards. */
};

struct fleet fleet_new(void);

/* A node with room for `n_allocs`. Each tenth is of the class "spare", the others "worker". */
void fleet_add_node(struct fleet *fleet, int n_allocs);
void fleet_add_job(struct fleet *fleet, const char *name, const char *text);

/* The time of one commit: the reports that are due, and plans until one has changes. False if there
 * was nothing to do, and no report is to come. */
bool fleet_step(struct fleet *fleet);

/* Takes the changes in as a store would feed them. */
void fleet_apply(struct fleet *fleet, struct committed_change *changes, size_t n_changes);

/* Says why on stderr, and exits with 1. */
__attribute__((format(printf, 1, 2))) _Noreturn void bench_fail(const char *format, ...);

/* stored.c: the model's records as a store has them, and a new leader that starts from those. */
struct stored {
    struct committed_change *rows; /* Each record is its JSON. */
    size_t n_rows;
};

struct stored stored_take(struct arena *arena, const struct model *model);
void stored_load(struct fleet *fleet, struct stored stored);
