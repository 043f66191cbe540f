/* fs/fuse/call.h: a request that may have to wait for the engine.
 *
 * It goes from step to step, each taking the errno of the one before, until a step ends it. The
 * model changes in between, so a step finds its places again by their paths. */
#pragma once

#include "fs/fuse/inode.h"
#include "fs/fuse/parsing.h"

/* `code` is 0 or a positive errno. */
typedef void call_step(struct call *call, int code);

struct call {
    struct mount *mount;
    fuse_req_t req; /* NULL if nobody waits for an answer. */
    struct arena arena;
    struct caller caller;
    pid_t pid;

    /* What call_aim() made of its place. */
    const char *path;
    const char *job_id; /* Or NULL. */
    const char *file; /* As `error` names it, */
    const char *error_owner; /* and whose that is: a job's id, or TOP_KEY. */
    struct command command;

    call_step *next;
    call_step *after_commit; /* For control_commit() and verbs.h. */
    bool is_recreation;

    /* Left to the operations. */
    struct inode *inode;
    struct handle *handle;
    struct fuse_file_info info;
    struct bytes data;
    struct bytes verbs;
    struct text payload;
    size_t offset;
    struct bytes committed_text;
    const char *other_path;
    uint64_t scratch_serial;
    struct parsing parsing;
    call_step *run;
    struct call *queue_next;
};

struct caller caller_of(fuse_req_t req, struct arena *arena);

struct call *call_new(fuse_req_t req);
struct call *call_new_for(struct mount *mount, fuse_req_t req, const struct caller *caller);

/* Both end the call. The second answers its request, if any, with `code`. */
void call_free(struct call *call);
void call_reply(struct call *call, int code);

/* Starts a fresh command about the place: all but its kind and its text are filled in. */
void call_aim(struct call *call, const struct place *place);

/* The place that it was aimed at, as it is now; false if that has gone. */
bool call_place(struct call *call, struct place *place);

void call_submit(struct call *call, call_step *next);

/* Whether the command would be refused if it were submitted now. */
bool call_would_fail(const struct call *call);

/* Records a refusal in `error` and `events`, then goes on with `code`. The reason must quote no
 * spec value. */
__attribute__((format(printf, 4, 5))) void call_refuse(struct call *call, call_step *next, int code,
                                                       const char *format, ...);
void call_refuse_spec(struct call *call, call_step *next, const struct spec_result *result);

/* Refuses, and returns true, if the store is known not to work. */
bool call_refuse_store_fault(struct call *call, call_step *next);
