/* sched/core/command.h: everything that users can ask for, and the one function that judges it.
 *
 * A command carries the bytes that the user wrote; the core parses them, so that every front end
 * refuses the same things in the same words. */
#pragma once

#include "sched/base/error.h"
#include "sched/core/changes.h"
#include "sched/core/model.h"

#define CONTROL_FILE_MAX_BYTES 4096
#define PAYLOAD_MAX_BYTES ((size_t)256 * 1024)
#define SECRET_MAX_BYTES ((size_t)256 * 1024)
#define SECRETS_MAX 256 /* Of one job. */

struct caller {
    uint32_t uid;
    uint32_t gid;
    const char *name; /* The user's name, else the uid in digits. */
};

enum command_kind {
    /* On the job called `job`. */
    COMMAND_CREATE, /* mkdir. EEXIST; EPERM for a name that a job cannot have. */
    COMMAND_REMOVE, /* rmdir. May be guarded. */
    COMMAND_REGISTER, /* `text` is the spec and `spec` what it means. May be guarded. */
    COMMAND_SCALE, /* `text` into the count of `group`, or `count` if NULL. May be guarded. */
    COMMAND_ADD_GROUP, /* mkdir groups/GROUP, which only a job without a spec allows. */
    COMMAND_PAUSE, /* Creates `paused`, or replaces its text. */
    COMMAND_RESUME, /* Removes `paused`; nothing starts for `hold_ms`. */
    COMMAND_HOLD, /* Moves the end of a resume's hold to `hold_ms` from now. */
    COMMAND_JOB_VERB, /* `text` is one line of the job's ctl. */
    COMMAND_ALLOC_VERB, /* `text` is one line of the ctl of its alloc `alloc`. */
    COMMAND_RUN_VERB, /* `text` is one line of the ctl of its run `run`. */
    /* `text` into secrets/KEY, which is new with mode 0600. Both only for the job's owner or root
     * (EACCES). EPERM for a key that a secret cannot have, EFBIG past either limit. */
    COMMAND_SECRET_WRITE,
    COMMAND_SECRET_UNLINK,

    /* On the latest removed job called `job`. */
    COMMAND_REMOVED_VERB,

    /* On the node called `node`; `file` is NODE_FILE_*, and `key` names a meta file. */
    COMMAND_NODE_WRITE,
    COMMAND_NODE_UNLINK,
    COMMAND_NODE_REMOVE, /* rmdir, of a node that is down. Its allocs are lost. */

    /* On whichever `file` says. */
    COMMAND_SET_ATTRS,

    /* Does only what `watched` says. `job` may be NULL, and need not exist. */
    COMMAND_NOTE,

    /* Records that the front end refused a write: in `job`, or at the top if that is NULL. */
    COMMAND_REFUSE,
};

enum control_name {
    JOB_FILE_DIRECTORY,
    JOB_FILE_SPEC,
    JOB_FILE_COUNT, /* Of `group`, or `count` if that is NULL. */
    JOB_FILE_PAUSED,
    JOB_FILE_SECRET, /* The one called `key`. */
    JOB_FOLDER_GROUPS, /* That of `group`, or groups/ itself if that is NULL. */
    JOB_FOLDER_SECRETS,
    NODE_FILE_META,
    NODE_FILE_CORDONED,
    NODE_FILE_DRAIN,
};

enum attrs_mask { ATTRS_MODE = 1, ATTRS_UID = 2, ATTRS_GID = 4, ATTRS_MTIME = 8 };

struct command {
    enum command_kind kind;
    struct caller caller;
    const char *job;
    const char *job_id; /* If not NULL: ENOENT once the name has passed to another job. A run's id
                           will do. */
    const char *group;
    const char *alloc;
    const char *run;
    const char *node;
    const char *key;
    enum control_name file;

    struct bytes text;
    const struct job_spec *spec;
    bool has_payload; /* The front end has found the file that command_payload_file() names, */
    struct bytes payload; /* and it holds this. */
    bool is_guarded; /* spec@REV, count@REV or JOB@REV */
    int64_t guard_revision;
    int64_t hold_ms;

    /* For whatever creates, writes or alters a file. What the mask leaves out stays as it was, but
     * that new text brings a new mtime, and a new file is the caller's with mode 0644 (0755). */
    struct file_attrs attrs;
    unsigned attrs_mask;
    const char *owner; /* With ATTRS_UID on a job's directory: that user's name. */

    struct {
        const char *file;
        int code;
        const char *message; /* For `error`: whole lines, each beginning with the file's name. */
        const char *summary; /* For `events`: one line that quotes no spec value. */
    } refusal;

    /* For a watched file. All of it is part of the command's commit, unless that is refused. */
    struct {
        const struct watch_note *note; /* Or NULL. But for COMMAND_NOTE, it gets the job's id. */
        bool drops_note;
        const char *event; /* Follows the caller's name. Or NULL. */
    } watched;
};

/* Adds to `changes` what the command means. A refusal returns a negative errno, and `changes` then
 * holds only what records it in `error` and `events`. Empty changes need no commit. */
int command_decide(const struct model *model, const struct command *command,
                   struct changes *changes, struct error *err);
/* Its verdict alone: what it would change, or record of a refusal, is dropped. */
int command_try(const struct model *model, const struct command *command, int64_t now_ms,
                struct error *err);

/* What reading a `ctl` file gives: its verbs as # comments. `kind` is one of the *_VERB kinds. */
void command_list_verbs(struct text *out, enum command_kind kind);

/* The FILE of `dispatch ... --payload FILE`, if that is the line; else NULL. */
const char *command_payload_file(struct arena *arena, struct bytes line);
