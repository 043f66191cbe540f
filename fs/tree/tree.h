/* fs/tree/tree.h: the tree of files, as tables.
 *
 * A file is one row. Lookup, listing, permissions and the README all come from the rows, so they
 * cannot disagree. Nothing here knows of FUSE or changes anything. */
#pragma once

#include "fs/render/render.h"
#include "fs/slips.h"
#include "sched/core/verdict.h"

#define GUARD_NONE (-1)

/* An unlisted directory at the top, and an empty file in it, for fs/fuse/wake/bell.h. */
#define BELL_FOLDER ".notify"
#define BELL_BLANK "blank"

struct place;

/* A file that users write and the store keeps. */
struct control {
    enum control_name file;
    enum command_kind write;
    enum commit_rule {
        COMMIT_WHEN_WHOLE, /* At flush; a guard, in the write that makes it whole. */
        COMMIT_AT_CLOSE, /* Nothing in the text tells that it is whole; see write.c. */
        COMMIT_VALUE, /* In each write. */
        COMMIT_MARK, /* When created, and in each write. */
        /* In each write. Empty is a value too, but one that the shell must not set on its way to
         * writing another. */
        COMMIT_SETTING,
    } rule;
    struct control_file (*read)(const struct view *view);
    /* Optional: why it cannot be created now, or NULL. */
    const char *(*obstacle)(const struct view *view);
};

/* A file that grows at its end and loses its beginning: a log, or else a journal. */
struct stream {
    struct tail (*tail)(const struct view *view);
    enum log_stream log;
};

/* What a wait remembers from one judgement to the next. */
struct wait_memory {
    int version; /* Starts as VERSION_NONE. */
};

struct names {
    const char **items;
    size_t count;
};

struct service_cache {
    struct arena arena;
    struct names names; /* Sorted. */
    uint64_t stamp;
    bool is_filled;
};

enum row_kind {
    ROW_DIRECTORY,
    ROW_LINK, /* To `target`, else to what `render` gives. */
    ROW_TEXT,
    ROW_STREAM,
    ROW_WAIT,
    ROW_CONTROL,
    ROW_CTL,
    ROW_SCRATCH,
};

enum row_flag {
    ROW_UNLISTED = 1,
    ROW_PRIVATE = 2, /* Readable by those who can read the job's spec. */
    ROW_CONSTANT = 4, /* Its name and attributes never change, so the kernel may cache them. */
    ROW_SHARED = 8, /* The mount's group may add to it. */
    ROW_FOLLOWS_MODEL = 16, /* Its text depends on more than its own job. */
    ROW_JOB = 32, /* A job's directory. */
    ROW_AWAITS_OUTAGE = 64, /* A wait that is judged without a quorum too. */
};

/* A list of rows ends with a zeroed one, and is listed in order. */
struct row {
    const char *name; /* With `match`, only a pattern for the README. */
    enum row_kind kind;
    unsigned flags;
    const char *help; /* Rows without it stay out of the README. */
    enum command_kind verbs; /* For a ctl. */
    enum control_name folder; /* A JOB_FOLDER_, if the store keeps attributes for it. */

    /* For names that vary: whether `name` is one, narrowing the place to it if so; and all of them,
     * unless they are unlisted. */
    bool (*match)(struct place *place, const char *name);
    void (*list)(const struct place *parent, struct names *names);

    /* Directories. */
    const struct row *children;
    const struct slip *slips; /* Set where other names may be scratch files. */
    const char *no_files; /* Elsewhere, optionally, what to say to someone who tries. */
    void (*mkdir)(struct command *command, const char *name); /* Completes it, for a child. */
    void (*rmdir)(struct command *command);

    void (*render)(const struct view *view, struct text *out);
    const char *target;
    const struct stream *stream;
    const struct control *control;
    /* A wait's verdict so far. Once reached, it has appended what the reader gets. */
    enum verdict (*judge)(const struct view *view, struct wait_memory *memory, struct text *out);
};

/* What the tree shows. The caches and notes in it belong to the front end. */
struct tree {
    const struct engine *engine;
    uint32_t uid; /* Owns what belongs to no job. */
    uint32_t gid;
    bool is_shared; /* Whether `gid` may use the mount. */
    int64_t mounted_at_ms;
    struct folder_attrs jobs_folder; /* Lasts as long as the mount. */
    struct scratch_space scratch;
    struct unsaved unsaved;
    struct remote *remote; /* NULL outside a cluster. */
    struct slot_cache *slots;
    struct service_cache services;
};

/* A name in the tree, which need not exist yet. It points into the model and its view's arena. */
struct place {
    struct tree *tree;
    struct view view;
    const char *path; /* From the top, which is "". */
    const char *name;
    const struct row *row; /* NULL if nothing can have the name. */
    const struct row *parent_row;
    const char *job_path; /* Of the job's directory that it is or is in; else NULL. */
    const char *pinned_job; /* If not NULL, the id of the only job that the path may lead to. */
    int64_t guard; /* The REV of spec@REV, count@REV and JOB@REV, else GUARD_NONE. */
    struct scratch *scratch; /* For ROW_SCRATCH, if it exists. */
};

struct listed {
    const char *name;
    bool is_directory;
    bool is_link;
    const char *key; /* Its place_key(). */
};

void tree_release(struct tree *tree);

/* Whether the path leads to a row. `job_id` may be NULL; see `pinned_job`. */
bool tree_find(struct tree *tree, struct arena *arena, const char *path, const char *job_id,
               struct place *place);
struct place place_child(const struct place *parent, const char *name);

/* For a scratch file that its path may no longer lead to. */
void place_become_scratch(struct place *place, struct scratch *scratch);

/* As far as the model and the scratch files go. */
bool place_exists(const struct place *place);
bool place_is_directory(const struct place *place);
bool place_is_plan(const struct place *place);
struct listed *place_list(const struct place *directory, size_t *n_listed);

/* Tells it from every other place, also from one at the same path in an earlier job. */
const char *place_key(const struct place *place);

/* The path that `error` knows it by: from its job's directory if it is inside one, else from the
 * top. */
const char *place_file_name(const struct place *place);

/* Its job, unless that is removed. */
const struct job *place_live_job(const struct place *place);

/* Whether it is in secrets/, or is a scratch file that came from there. */
bool place_is_secret(const struct place *place);

/* Where scratch files at the place count; NULL where there can be none. */
const char *place_area(const struct place *place);

/* What to do instead of making a scratch file at `child`, or NULL if that is fine. */
const char *place_slip(const struct place *child);

/* Changes whenever its text may have, but for the time. */
uint64_t place_stamp(const struct place *place);

/* Replaces those of `attrs` that the mask names. */
void attrs_overlay(struct file_attrs *attrs, struct file_attrs others, unsigned mask);

/* The mtime is 0 where it is the text's. */
struct file_attrs place_attrs(const struct place *place);

/* For ROW_TEXT, ROW_LINK and ROW_CTL; for ROW_WAIT, what a reader would get now. */
void place_render(const struct place *place, struct text *out);

/* For a log. Its task is NULL if the alloc has none. */
struct log_name place_log(const struct place *place);

/* Whether it is a log on another node. If so, `query` asks for its extent. */
bool place_remote_query(const struct place *place, struct log_query *query);

/* For ROW_STREAM; as log_extent() and log_read(). Of a log on another node, the extent is the one
 * last heard, and the bytes are not to be had here. */
struct log_extent place_extent(const struct place *place);
ssize_t place_read(const struct place *place, int64_t offset, char *buffer, size_t size);
