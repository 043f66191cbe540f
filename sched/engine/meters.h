/* sched/engine/meters.h: what the engine has counted and timed since it was opened.
 *
 * Nothing here is stored, and nothing goes down. The model cannot give these numbers, since it
 * forgets allocs. */
#pragma once

#include "sched/core/apply.h"

#define N_HISTOGRAM_BOUNDS 12

extern const int64_t histogram_bounds_us[N_HISTOGRAM_BOUNDS];

struct histogram {
    /* Up to each bound and above the one before it; the last is of those above all. */
    uint64_t counts[N_HISTOGRAM_BOUNDS + 1];
    uint64_t sum_ns;
};

/* Of a job and its runs, on any node. */
struct job_meter {
    uint64_t n_restarts;
    uint64_t n_task_failures;
    uint64_t n_alloc_failures;
};

struct meters {
    int64_t since_ms;
    struct histogram commits; /* Those that succeeded, from sending to landing. */
    struct histogram reconciles;
    uint64_t n_conflicts; /* Commits that lost to a guard, */
    uint64_t n_commit_failures; /* and those that failed otherwise. */
    struct job_entry *jobs; /* Only those with something counted. */
};

/* `began_ns` is from uv_hrtime(). */
void histogram_add_since(struct histogram *histogram, uint64_t began_ns);

/* Tell it of each change before that is applied to `model`. */
void meters_notice(struct meters *meters, const struct model *model, const struct change *change);

struct job_meter meters_of_job(const struct meters *meters, const struct job *job);
void meters_release(struct meters *meters);
