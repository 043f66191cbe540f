/* sched/core/commands/edit.h: a command being judged. Private to command.c and this folder.
 *
 * A handler alters `intent` or `node_intent`, calls edit_save(), and returns zero or a negative
 * errno. What it has added to the changes is thrown away if it fails. */
#pragma once

#include "sched/core/command.h"
#include "sched/core/query.h"

struct edit {
    const struct model *model;
    const struct command *command;
    struct changes *changes;
    struct arena *arena;
    struct error *err;
    const char *author; /* The caller's name, printable. */

    const struct job *job; /* For commands on a job, */
    struct intent *intent; /* with a copy of its intent, whose arrays are copies too. */
    const struct node *node; /* Likewise for a node. */
    struct node_intent *node_intent;
};

/* Puts the altered record, guarded by what it was judged against. */
void edit_save(struct edit *edit);

/* A control file of the job changes. */
void edit_advance(struct edit *edit);

/* Adds "AUTHOR TEXT" to the events of the job or node. */
__attribute__((format(printf, 2, 3))) void edit_event(struct edit *edit, const char *format, ...);

/* A name that a user chose, made fit for a message. */
const char *edit_quote(const struct edit *edit, const char *name);

/* A user or group for an event: a number on one host, but a name where hosts differ in those. */
const char *edit_id(const struct edit *edit, enum id_kind kind, uint32_t number);

/* EACCES unless the caller owns the job or is root. `action` completes "only ... may ". */
int edit_require_owner(struct edit *edit, const char *action);

/* `attrs` with those that the command gives. */
struct file_attrs edit_attrs(const struct edit *edit, struct file_attrs attrs);

/* The attributes of a file that the command writes; `old` is NULL if it creates it. */
struct file_attrs edit_written_attrs(const struct edit *edit, const struct file_attrs *old);

/* Writes the command's text and attributes into the file; true if its text or existence changed. */
bool edit_write(const struct edit *edit, struct control_file *file);

/* Saves a change of a file's attributes, if there is one, and tells of all but its time. */
void edit_save_attrs(struct edit *edit, struct file_attrs before, struct file_attrs after,
                     const char *name);

/* refusal.c: puts whole lines into `error`, and one into `events`. */
void refusal_record(struct edit *edit, int code, const char *message, const char *summary);

/* Replaces all that a handler has added to the changes with the refusal that `err` describes. */
void refusal_record_own(struct edit *edit);

/* After an accepted command: empties `error`, if the command settles what it shows. */
void refusal_clear(struct edit *edit);

/* job.c */
int job_create(struct edit *edit);
int job_remove(struct edit *edit);
int job_restore(struct edit *edit);
int job_pause(struct edit *edit);
int job_resume(struct edit *edit);
int job_hold(struct edit *edit);
int job_set_attrs(struct edit *edit);

/* spec.c */
int job_register(struct edit *edit);

/* Aims the job at a version. A batch job begins another run if `is_new_run`. */
void goal_set(struct edit *edit, int version, bool is_new_run, bool is_revert);

/* The same from the spec `aimed`, which may be NULL, and decides the run. A batch job goes on with
 * the run that it is aimed at, or else the last that began, if the version suits it; a rerun that
 * is still owed rules the latter out. */
void goal_change(struct edit *edit, const struct job_spec *aimed, int version, bool is_revert);

/* Whether going from one to the other makes a batch job run again. */
bool spec_starts_new_run(const struct job_spec *old, const struct job_spec *new);

/* rights.c: whether the job's owner, as `intent` has it, may run a spec; or every version that the
 * job runs or may go back to by itself. */
int spec_check_rights(struct edit *edit, const struct job_spec *spec);
int job_check_rights(struct edit *edit);

/* count.c */
int job_scale(struct edit *edit);
int job_add_group(struct edit *edit);

/* The group whose count the command names; NULL if there is none, or for an early `count`. */
struct group_intent *edit_group(struct edit *edit);

/* Sets the count, and the text of its file, as a spec would. */
void group_set_count(struct edit *edit, struct group_intent *group, int count);

/* Gives each group of `spec` its count. `previous` is the version before, or NULL. */
int counts_follow_spec(struct edit *edit, const struct job_spec *previous,
                       const struct job_spec *spec);

/* secret.c */
int secret_write(struct edit *edit);
int secret_unlink(struct edit *edit);
struct secret_file *edit_secret(struct edit *edit); /* The one that the command names, or NULL. */

/* cycle.c: refuses a spec whose dependencies lead back to the job. */
int spec_check_cycles(struct edit *edit, const struct job_spec *spec);

/* run.c: each reads the whole line of its verb. */
int run_launch(struct edit *edit);
int run_dispatch(struct edit *edit);
int run_cancel(struct edit *edit);

/* verb.c */
int verb_run(struct edit *edit);

/* node.c */
int node_write(struct edit *edit);
int node_unlink(struct edit *edit);
int node_remove(struct edit *edit);
int node_set_attrs(struct edit *edit);
const char *node_file_name(const struct edit *edit); /* Within the node's directory. */
