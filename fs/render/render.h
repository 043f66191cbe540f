/* fs/render/render.h: the texts of the generated files.
 *
 * Each function appends one whole file about a view. None knows of FUSE. A status quotes no spec
 * value and no output, and gives instants rather than ages, so that a copy of it stays true. */
#pragma once

#include "fs/remote/remote.h"
#include "fs/scratch.h"
#include "fs/unsaved.h"
#include "sched/core/runs.h"
#include "sched/engine/engine.h"

#define STATUS_MAX_LINES 200
#define CAUSE_QUERIES_MAX (2 * HEALTH_PROBLEMS_MAX)

/* What a file is about. The directories on its path fill in the second part; the rest is NULL. */
struct view {
    struct arena *arena;
    const struct engine *engine;
    const struct model *model;
    const struct scratch_space *scratch;
    const struct unsaved *unsaved;
    struct remote *remote; /* NULL outside a cluster. */
    int64_t now_ms;

    const struct job *job;
    const struct group_intent *group;
    const struct version *version;
    const struct run *run;
    const struct alloc *alloc;
    const char *task;
    const struct node *node;
    /* The KEY of meta/ and secrets/, a service, the WORD of wait.WORD, the alloc of a slot's link,
     * the log of a run's. */
    const char *word;
};

void render_summary(const struct view *view, struct text *out);
void render_summary_json(const struct view *view, struct text *out);
void render_metrics(const struct view *view, struct text *out);

/* Of the view's job, else of the top. */
void render_error(const struct view *view, struct text *out);

void render_job_status(const struct view *view, struct text *out);
void render_job_json(const struct view *view, struct text *out);
void render_revision(const struct view *view, struct text *out);
void render_version_number(const struct view *view, struct text *out);
void render_version_spec(const struct view *view, struct text *out);
void render_version_diff(const struct view *view, struct text *out);
void render_version_outcome(const struct view *view, struct text *out);

/* The job's `draft`, or NULL. `plan` goes by its `meaning`, and evaluates nothing. */
struct scratch *view_draft(const struct view *view);
void render_plan(const struct view *view, struct text *out);

void render_deployment_status(const struct view *view, struct text *out);
void render_deployment_json(const struct view *view, struct text *out);
void render_cause(const struct view *view, struct text *out);

/* For the lines that `cause` quotes from other nodes; at most CAUSE_QUERIES_MAX. */
const struct log_query *cause_queries(const struct view *view, size_t *n_queries);

void render_run_status(const struct view *view, struct text *out);
void render_run_json(const struct view *view, struct text *out);

void render_alloc_status(const struct view *view, struct text *out);
void render_alloc_json(const struct view *view, struct text *out);
void render_task_status(const struct view *view, struct text *out);
void render_task_json(const struct view *view, struct text *out);
void render_task_pid(const struct view *view, struct text *out);

void render_service(const struct view *view, struct text *out);

void render_leader(const struct view *view, struct text *out);
void render_node_status(const struct view *view, struct text *out);
void render_node_json(const struct view *view, struct text *out);
void render_node_attributes(const struct view *view, struct text *out);

/* The name of the alloc's task at `index`, or NULL past the last. The first is its main task. */
const char *alloc_task_name(const struct alloc *alloc, size_t index);

/* Why this mount cannot fetch the alloc's logs, or could not when it last tried; else NULL. */
const char *alloc_log_fault(const struct view *view, const struct alloc *alloc);

/* Whose allocs the view shows: its run's work, which may be NULL; else that of its job's latest run
 * that has any; else its job. */
const struct job *view_work(const struct view *view);

/* The run's newest alloc, or if it has failed the newest that did; NULL if it has none. */
const struct alloc *run_telling_alloc(const struct run *run);
