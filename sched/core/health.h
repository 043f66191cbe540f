/* sched/core/health.h: how a job is doing now, and why.
 *
 * Derived from the allocs each time, so it cannot go stale. Words and counts change only with
 * the stamps of the job, of its removed namesakes and of the model's outage. No
 * text here quotes a spec value or a task's output. */
#pragma once

#include "sched/core/model.h"
#include "sched/core/tally.h"

enum health_word {
    HEALTH_EMPTY,
    HEALTH_PROGRESSING,
    HEALTH_WAITING,
    HEALTH_BLOCKED,
    HEALTH_AWAITING_PROMOTION,
    HEALTH_HEALTHY,
    HEALTH_DEGRADED,
    HEALTH_COMPLETE,
    HEALTH_FAILED,
    HEALTH_REVERTED,
    HEALTH_PAUSING,
    HEALTH_PAUSED,
    HEALTH_UNKNOWN,
};

/* The words of a job's `status`. */
enum job_word {
    JOB_WORD_EMPTY,
    JOB_WORD_PENDING,
    JOB_WORD_RUNNING,
    JOB_WORD_PAUSED,
    JOB_WORD_COMPLETE,
    JOB_WORD_FAILED,
};

struct group_health {
    const char *name;
    struct tally tally;
    const char *line; /* "3 of 5 healthy, 2 starting" */
    const char *blocked_reason; /* Or NULL. */
    int64_t deadline_at_ms; /* On the wall clock; 0 when none runs. */
};

/* An alloc that is in trouble, or that says what it is waiting for. */
struct problem {
    const struct alloc *alloc;
    const char *task; /* The task at fault, or NULL. */
    const char *line; /* "web.2: task app exited with code 1; restart 2 of 2 in 12s" */
};

/* Of a periodic or parameterized job. An instant is 0 if there is none. */
struct launch_tally {
    size_t n_queued;
    size_t n_begun; /* And not ended. */
    int64_t last_success_at_ms;
    int64_t next_launch_at_ms;
    bool has_skipped; /* A tick, and no later run has completed or failed. */
};

#define HEALTH_PROBLEMS_MAX 10

struct health {
    enum health_word word;
    enum job_word job_word;
    int version; /* Being run, or VERSION_NONE. */
    int stable_version;
    struct tally total;
    const struct launch_tally *launches; /* Instead of `total` and `groups`; else NULL. */
    const char *headline; /* "version 0: 3 of 5 healthy, 2 starting; deadline in 9m48s" */
    const struct group_health *groups;
    size_t n_groups;
    const char *const *notes; /* Why it is so, a line each; a refused write that stands is one. */
    size_t n_notes;
    const struct problem *problems; /* The most recent first, and at most HEALTH_PROBLEMS_MAX. */
    size_t n_problems;
    const char *const *hints; /* What to read or write next, as commands in the job's directory. */
    size_t n_hints;
};

/* For a job that is not removed, or the work of a run that has a spec still. Takes time linear in
 * its allocs. The result lives in `arena` and points into the model. */
struct health job_health(struct arena *arena, const struct model *model, const struct job *job,
                         int64_t now_ms);

/* What to tell people while `outage` has a cause. It is the first of a job's notes. */
const char *outage_line(struct arena *arena, const struct outage *outage);

const char *health_word_name(enum health_word word);
bool health_word_parse(const char *name, enum health_word *word);
const char *job_word_name(enum job_word word);
