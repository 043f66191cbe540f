/* fs/render/parts.h: what several renderers share. */
#pragma once

#include <jansson.h>

#include "fs/render/render.h"

#define USER_TEXT_MAX_BYTES 200
#define WATCHED_FAULT_NOTE "a watched file was refused, and changed nothing; `error` says why"

/* "2026-01-31T09:30:00Z", or "-" for 0. */
const char *time_text(struct arena *arena, int64_t instant_ms);

/* A user's text, trimmed, as one printable line. */
const char *user_text(struct arena *arena, struct bytes text);

/* "WHAT since INSTANT: TEXT\n", for a control file that exists. */
void print_mark(const struct view *view, struct text *out, const char *what, int64_t since_ms,
                struct bytes text);

/* Whether a watched file of the view's job is refused. */
bool has_watched_fault(const struct view *view);

/* The file of the view's job that `error` is about, or NULL. */
const char *refused_file(const struct view *view);

/* The host that schedules, which on SQLite is this one; NULL while none is known. */
const char *leader_name(const struct view *view);

/* A line, while the store cannot be written. */
void print_outage(const struct view *view, struct text *out);

/* As many more lines as the status in `out` may have. */
size_t lines_left(const struct text *out);

/* Each gives JSON's null for what is not there: NULL, 0 and VERSION_NONE. Text that is not UTF-8
 * is made printable. */
json_t *json_of_bytes(struct arena *arena, struct bytes bytes);
json_t *json_of_string(struct arena *arena, const char *string);
json_t *json_of_instant(struct arena *arena, int64_t instant_ms);
json_t *json_of_version(int version);
json_t *json_of_lines(struct arena *arena, const char *const *lines, size_t n_lines);
json_t *json_of_resources(struct resources resources);

/* Takes over `value`. */
void json_put(json_t *object, const char *key, json_t *value);
void json_print(struct text *out, json_t *value);

/* What the summary has of the view's job; its status.json has more. */
json_t *json_of_job(const struct view *view);
json_t *json_of_health(const struct view *view, const struct health *health);
json_t *json_of_alloc(const struct view *view, const struct alloc *alloc);

/* The allocs of the view's node, else those of view_work(). */
json_t *json_of_allocs(const struct view *view);
void print_allocs(const struct view *view, struct text *out);

/* Of the view's job: the head of its queue, and its runs that are under way or have ended and still
 * have their logs. The table has at most `n_each` of either. */
void print_runs(const struct view *view, struct text *out, size_t n_each);
json_t *json_of_runs(const struct view *view);

/* "last success 2026-01-31T02:30:41Z; next launch 2026-02-01T02:30:00Z" */
const char *launches_line(const struct view *view, const struct launch_tally *launches);
json_t *json_of_launches(const struct view *view, const struct launch_tally *launches);

/* Of the view's alloc; nothing if it has none. */
void print_ports(const struct view *view, struct text *out);
void print_services(const struct view *view, struct text *out);
json_t *json_of_ports(struct arena *arena, const struct alloc *alloc);
json_t *json_of_services(struct arena *arena, const struct alloc *alloc);

/* A line for each service that the view's job should offer now, and has no healthy instance of. */
void print_unserved(const struct view *view, struct text *out);

/* For `cause`: what the alloc's failing checks ask, and what the check asked over which the view's
 * job was reverted. */
void print_failing_checks(const struct view *view, const struct alloc *alloc, struct text *out);
void print_reverted_check(const struct view *view, struct text *out);

/* Its own line, unless the alloc is only on its way to passing a check for the first time. */
const char *problem_line(const struct view *view, const struct problem *problem);

/* Pending, or dead in an alloc that is gone, if its node has not reported it. */
struct task_report alloc_task_report(const struct alloc *alloc, const char *name);

/* Why the first of its checks that fails does, or NULL. */
const char *alloc_check_note(const struct view *view, const struct alloc *alloc);

/* In a line, what a person should know about the alloc beyond its word; may be empty. */
const char *alloc_note(const struct view *view, const struct alloc *alloc);
