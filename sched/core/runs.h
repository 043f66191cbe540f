/* sched/core/runs.h: the runs of periodic and parameterized jobs, which are called launchers here.
 *
 * A launcher has no allocs. A run that has begun has a job of its own in the model, its `work`,
 * which the reconciler takes for a batch job like any other. The intent of that job is not stored:
 * the model derives it from the launcher's and the run's, so a pause or a new secret reaches every
 * run in the same commit. */
#pragma once

#include "sched/base/times.h"
#include "sched/core/model.h"

#define RUN_LATEST "latest" /* The name of a link, which no run can have. */
#define RUN_NAME_LIFE_MS (7 * DAY_MS)

struct run {
    const struct run_record *record;
    int64_t revision; /* The store's, for guards. */
    char *key;
    struct job *job;
    struct job *work; /* NULL before it has begun, and once it is archived. */
    struct run *prev, *next; /* In its line. */
    UT_hash_handle hh;
};

bool spec_launches(const struct job_spec *spec);

/* False for the work of a run, though its spec is a launcher's. */
bool job_is_launcher(const struct job *job);

/* The job itself, or for the work of a run its launcher. */
const struct job *job_root(const struct job *job);

/* NULL if there is none. */
const struct run *job_run(const struct job *job, const char *name);

/* The one that was made last, or NULL. */
const struct run *job_latest_run(const struct job *job);

/* The run that tells how the job is doing: of those that completed or failed, the one launched
 * last, or in a work queue the one that ended last. And the last to complete. Either may be NULL.
 */
const struct run *job_telling_run(const struct job *job);
const struct run *job_last_success(const struct job *job);

/* Whether a run of that version is under way. */
bool job_has_run_of(const struct job *job, int version);

/* Whether any alloc of the job, or of a run of it, is present. */
bool job_has_present_allocs(const struct job *job);

const char *run_key(struct arena *arena, const char *job_id, const char *name);

/* "20260131T093000Z" */
const char *run_name_at(struct arena *arena, int64_t instant_ms);

bool run_has_ended(const struct run_record *record);

/* Its status word: pending, running, complete, failed or canceled. */
const char *run_word(const struct run *run);

/* Why a group of a run that has begun cannot be placed, or NULL. */
const char *run_blocked_reason(const struct run *run);

/* Whether the launcher's counts leave a run anything to do. */
bool launcher_has_work(const struct intent *intent, const struct job_spec *spec);

/* The first tick of the job's schedule after that instant; TIME_NEVER if it has none, or its time
 * zone is unknown here. */
int64_t launcher_next_tick_ms(const struct model *model, const struct job_spec *spec,
                              int64_t after_ms);
