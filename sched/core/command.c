/* Finds what a command is about, hands it to its handler, and keeps `error` up to date. */
#include "sched/core/command.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "sched/base/times.h"
#include "sched/core/commands/edit.h"
#include "sched/core/runs.h"

#define PATH_MAX_BYTES 512

/* ---- For handlers ---- */

void edit_save(struct edit *edit)
{
    struct changes *changes = edit->changes;

    if (edit->node) {
        changes_guard(changes, RECORD_NODE_FACTS, edit->node->name, edit->node->facts_revision);
        changes_guard(changes, RECORD_NODE_INTENT, edit->node->name, edit->node->intent_revision);
        changes_put(changes, RECORD_NODE_INTENT, edit->node->name, edit->node_intent);
        return;
    }
    changes_guard(changes, RECORD_INTENT, edit->intent->id, edit->job->intent_revision);
    changes_guard(changes, RECORD_DEPLOYMENT, edit->intent->id, edit->job->deployment_revision);
    changes_put(changes, RECORD_INTENT, edit->intent->id, edit->intent);
}

/* The model's age never goes back, so a job that is made again does not reuse its numbers. */
void edit_advance(struct edit *edit)
{
    int64_t latest = edit->intent->revision;
    int64_t age = model_age(edit->model);

    edit->intent->revision = (latest > age ? latest : age) + 1;
}

void edit_event(struct edit *edit, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *text = arena_vprintf(edit->arena, format, arguments);
    va_end(arguments);
    if (edit->job)
        changes_event(edit->changes, edit->job, "%s %s", edit->author, text);
    else
        changes_loose_event(edit->changes, edit->model,
                            edit->node ? arena_printf(edit->arena, "nodes/%s", edit->node->name)
                                       : "jobfs",
                            "%s %s", edit->author, text);
}

int edit_require_owner(struct edit *edit, const char *action)
{
    uint32_t uid = edit->command->caller.uid;

    if (uid == 0 || uid == edit->intent->directory.uid)
        return 0;
    return error_set(edit->err, EACCES, "only root and the job's owner, %s, may %s",
                     printable(edit->arena, bytes_of(edit->intent->owner), NAME_MAX_BYTES), action);
}

struct file_attrs edit_attrs(const struct edit *edit, struct file_attrs attrs)
{
    const struct command *command = edit->command;

    if (command->attrs_mask & ATTRS_MODE)
        attrs.mode = command->attrs.mode & 07777;
    if (command->attrs_mask & ATTRS_UID)
        attrs.uid = command->attrs.uid;
    if (command->attrs_mask & ATTRS_GID)
        attrs.gid = command->attrs.gid;
    if (command->attrs_mask & ATTRS_MTIME)
        attrs.mtime_ns = command->attrs.mtime_ns;
    return attrs;
}

struct file_attrs edit_written_attrs(const struct edit *edit, const struct file_attrs *old)
{
    const struct caller *caller = &edit->command->caller;
    struct file_attrs attrs = old ? *old : (struct file_attrs){0644, caller->uid, caller->gid, 0};

    attrs.mtime_ns = edit->changes->now_ms * NS_PER_MS;
    return edit_attrs(edit, attrs);
}

bool edit_write(const struct edit *edit, struct control_file *file)
{
    if (file->exists && bytes_equal(file->text, edit->command->text)) {
        file->attrs = edit_attrs(edit, file->attrs);
        return false;
    }
    *file = (struct control_file){true, edit->command->text,
                                  edit_written_attrs(edit, file->exists ? &file->attrs : NULL)};
    return true;
}

bool file_attrs_equal(struct file_attrs a, struct file_attrs b)
{
    return a.mode == b.mode && a.uid == b.uid && a.gid == b.gid && a.mtime_ns == b.mtime_ns;
}

const char *edit_id(const struct edit *edit, enum id_kind kind, uint32_t number)
{
    const char *label = id_label(edit->arena, edit->model->translator, kind, number);

    return printable(edit->arena, bytes_of(label), NAME_MAX_BYTES);
}

void edit_save_attrs(struct edit *edit, struct file_attrs before, struct file_attrs after,
                     const char *name)
{
    if (!file_attrs_equal(before, after))
        edit_save(edit);
    if (after.mode != before.mode || after.uid != before.uid || after.gid != before.gid)
        edit_event(edit, "set %s to mode %04o, owner %s:%s", name, after.mode,
                   edit_id(edit, ID_USER, after.uid), edit_id(edit, ID_GROUP, after.gid));
}

/* ---- Finding the subject ---- */

static bool command_is_on_node(const struct command *command)
{
    return command->kind == COMMAND_NODE_WRITE || command->kind == COMMAND_NODE_UNLINK ||
           command->kind == COMMAND_NODE_REMOVE ||
           (command->kind == COMMAND_SET_ATTRS && command->file >= NODE_FILE_META);
}

static int edit_open_node(struct edit *edit)
{
    edit->node = model_node(edit->model, edit->command->node);
    if (!edit->node)
        return error_set(edit->err, ENOENT, "there is no such node");

    struct node_intent *intent = arena_copy(edit->arena, edit->node->intent, 1, sizeof *intent);
    intent->meta = arena_copy(edit->arena, intent->meta, intent->n_meta, sizeof *intent->meta);
    edit->node_intent = intent;
    return 0;
}

static int edit_open_job(struct edit *edit)
{
    const struct command *command = edit->command;
    const struct job *job = command->kind == COMMAND_REMOVED_VERB
                                ? model_removed_job(edit->model, command->job)
                                : model_job(edit->model, command->job);
    const struct job *pinned =
        command->job_id ? model_job_by_id(edit->model, command->job_id) : job;

    if (!job || !pinned || job_root(pinned) != job)
        return error_set(edit->err, ENOENT, "there is no such job");

    struct intent *intent = arena_copy(edit->arena, job->intent, 1, sizeof *intent);
    intent->versions =
        arena_copy(edit->arena, intent->versions, intent->n_versions, sizeof *intent->versions);
    intent->groups =
        arena_copy(edit->arena, intent->groups, intent->n_groups, sizeof *intent->groups);
    intent->secrets =
        arena_copy(edit->arena, intent->secrets, intent->n_secrets, sizeof *intent->secrets);
    while (intent->n_requests > 0 && intent->requests[0].serial <= job->deployment->last_request) {
        intent->requests++;
        intent->n_requests--;
    }
    edit->job = job;
    edit->intent = intent;
    return 0;
}

static int edit_open(struct edit *edit)
{
    const struct command *command = edit->command;

    if (command_is_on_node(command))
        return edit_open_node(edit);
    if (command->kind == COMMAND_CREATE || (command->kind == COMMAND_REFUSE && !command->job))
        return 0;
    if (command->kind == COMMAND_NOTE && !(command->job && model_job(edit->model, command->job)))
        return 0;
    return edit_open_job(edit);
}

/* ---- Refusals ---- */

static const char *node_file_name(const struct edit *edit)
{
    const struct command *command = edit->command;

    if (command->kind == COMMAND_NODE_REMOVE)
        return arena_printf(edit->arena, "nodes/%s", command->node);
    if (command->file == NODE_FILE_META)
        return arena_printf(edit->arena, "nodes/%s/meta/%s", command->node, command->key);
    return arena_printf(edit->arena, "nodes/%s/%s", command->node,
                        command->file == NODE_FILE_DRAIN ? "drain" : "cordoned");
}

/* The file that the command writes, as refusal.file has it. */
static const char *command_file_name(const struct edit *edit)
{
    const struct command *command = edit->command;

    switch (command->kind) {
    case COMMAND_CREATE:
        return arena_printf(edit->arena, "jobs/%s", command->job);
    case COMMAND_REGISTER:
        return "spec";
    case COMMAND_SCALE:
        return command->group ? arena_printf(edit->arena, "groups/%s/count", command->group)
                              : "count";
    case COMMAND_ADD_GROUP:
        return arena_printf(edit->arena, "groups/%s", command->group);
    case COMMAND_PAUSE:
    case COMMAND_RESUME:
        return "paused";
    case COMMAND_JOB_VERB:
        return "ctl";
    case COMMAND_ALLOC_VERB:
        return arena_printf(edit->arena, "allocs/%.8s/ctl", command->alloc);
    case COMMAND_RUN_VERB:
        return arena_printf(edit->arena, "runs/%s/ctl", command->run);
    case COMMAND_SECRET_WRITE:
    case COMMAND_SECRET_UNLINK:
        return arena_printf(edit->arena, "secrets/%s", command->key);
    case COMMAND_REMOVED_VERB:
        return arena_printf(edit->arena, "removed/%s/ctl", command->job);
    case COMMAND_NODE_WRITE:
    case COMMAND_NODE_UNLINK:
    case COMMAND_NODE_REMOVE:
        return node_file_name(edit);
    case COMMAND_REFUSE:
        return arena_strndup(edit->arena, command->refusal.file,
                             strcspn(command->refusal.file, "@"));
    case COMMAND_REMOVE:
    case COMMAND_HOLD:
    case COMMAND_SET_ATTRS:
    case COMMAND_NOTE:
        break;
    }
    return ".";
}

/* A removed job has no `error`, so its refusals go to the top. */
static const struct job *refusal_job(const struct edit *edit)
{
    return edit->command->kind == COMMAND_REMOVED_VERB ? NULL : edit->job;
}

/* Everyone can read `events`, so it may repeat only an `error` that everyone can read. */
static bool error_is_public(const struct intent *intent)
{
    return intent->text_key && (intent->spec_attrs.mode & 0044) == 0044 &&
           (intent->directory.mode & 0011) == 0011;
}

static void refusal_record(struct edit *edit, int code, const char *message, const char *summary)
{
    struct refusal *refusal = arena_alloc(edit->arena, 1, sizeof *refusal);
    const char *file = printable(edit->arena, bytes_of(command_file_name(edit)), PATH_MAX_BYTES);

    edit->job = refusal_job(edit);
    *refusal = (struct refusal){file, code, message, edit->author, edit->changes->now_ms};
    changes_put(edit->changes, RECORD_REFUSAL, edit->job ? edit->job->id : TOP_KEY, refusal);
    if (edit->job)
        changes_guard(edit->changes, RECORD_INTENT, edit->job->id, edit->job->intent_revision);
    if (edit->job && !error_is_public(edit->job->intent))
        summary = arena_printf(edit->arena, "%s; `error` says why", file);
    edit_event(edit, "was refused (%s): %s", strerrorname_np(code) ? strerrorname_np(code) : "?",
               summary);
}

/* Messages that begin with a position join the file's name without a blank. */
static void refusal_record_own(struct edit *edit)
{
    const struct command *command = edit->command;
    const char *message = printable(edit->arena, bytes_of(edit->err->message), SIZE_MAX);
    const char *file = printable(edit->arena, bytes_of(command_file_name(edit)), PATH_MAX_BYTES);

    if (command->is_guarded)
        file = arena_printf(edit->arena, "%s@%" PRId64, file, command->guard_revision);

    const char *line = arena_printf(edit->arena, "%s:%s%s", file,
                                    isdigit((unsigned char)message[0]) ? "" : " ", message);
    edit->changes->n_items = edit->changes->n_guards = 0;
    refusal_record(edit, edit->err->code, arena_printf(edit->arena, "%s\n", line), line);
}

static bool is_secret_file(const char *file)
{
    return strncmp(file, "secrets/", strlen("secrets/")) == 0;
}

static bool is_count_file(const char *file)
{
    const char *slash = strrchr(file, '/');

    return !is_secret_file(file) && strcmp(slash ? slash + 1 : file, "count") == 0;
}

/* A refused spec or count stands until that file is accepted. A verb or a secret stands until
 * anything but a count is, so that an autoscaler does not wipe it away; a slip, until anything is
 * accepted. */
static bool refusal_is_settled(const struct edit *edit, const struct refusal *refusal)
{
    const char *accepted = command_file_name(edit);

    if (strcmp(accepted, refusal->file) == 0)
        return true;
    if (strcmp(accepted, ".") == 0 || strcmp(refusal->file, "spec") == 0 ||
        strncmp(refusal->file, "nodes/", strlen("nodes/")) == 0)
        return false;
    if (is_secret_file(refusal->file))
        return !is_count_file(accepted);
    if (is_count_file(refusal->file))
        return is_count_file(accepted) && edit->job && job_sole_group(edit->job);
    return !strstr(refusal->file, "ctl") || !is_count_file(accepted);
}

static void refusal_clear(struct edit *edit)
{
    const struct job *job = edit->command->kind == COMMAND_CREATE ? NULL : refusal_job(edit);
    const struct refusal *refusal = job ? job->refusal : edit->model->refusal;

    if (refusal && refusal_is_settled(edit, refusal))
        changes_put(edit->changes, RECORD_REFUSAL, job ? job->id : TOP_KEY, NULL);
}

/* ---- Judging ---- */

static int edit_run(struct edit *edit)
{
    const struct command *command = edit->command;

    if (command->kind != COMMAND_REGISTER && command->kind != COMMAND_SECRET_WRITE &&
        command->text.length > CONTROL_FILE_MAX_BYTES)
        return error_set(edit->err, EFBIG, "the text is longer than the limit of %d bytes",
                         CONTROL_FILE_MAX_BYTES);
    switch (command->kind) {
    case COMMAND_CREATE:
        return job_create(edit);
    case COMMAND_REMOVE:
        return job_remove(edit);
    case COMMAND_REGISTER:
        return job_register(edit);
    case COMMAND_SCALE:
        return job_scale(edit);
    case COMMAND_ADD_GROUP:
        return job_add_group(edit);
    case COMMAND_PAUSE:
        return job_pause(edit);
    case COMMAND_RESUME:
        return job_resume(edit);
    case COMMAND_HOLD:
        return job_hold(edit);
    case COMMAND_JOB_VERB:
    case COMMAND_ALLOC_VERB:
    case COMMAND_RUN_VERB:
    case COMMAND_REMOVED_VERB:
        return verb_run(edit);
    case COMMAND_SECRET_WRITE:
        return secret_write(edit);
    case COMMAND_SECRET_UNLINK:
        return secret_unlink(edit);
    case COMMAND_NODE_WRITE:
        return node_write(edit);
    case COMMAND_NODE_UNLINK:
        return node_unlink(edit);
    case COMMAND_NODE_REMOVE:
        return node_remove(edit);
    case COMMAND_SET_ATTRS:
        return edit->node ? node_set_attrs(edit) : job_set_attrs(edit);
    case COMMAND_NOTE:
        return 0;
    case COMMAND_REFUSE:
        break;
    }
    refusal_record(edit, command->refusal.code, command->refusal.message, command->refusal.summary);
    return 0;
}

static void watch_note_save(struct edit *edit)
{
    const struct command *command = edit->command;
    struct watch_note *note = NULL;

    if (command->watched.note) {
        note = arena_copy(edit->arena, command->watched.note, 1, sizeof *note);
        if (command->kind != COMMAND_NOTE && edit->intent)
            note->job_id = edit->intent->id;
    }
    if (note || command->watched.drops_note)
        changes_put(edit->changes, RECORD_WATCH_NOTE, command->job, note);
}

int command_decide(const struct model *model, const struct command *command,
                   struct changes *changes, struct error *err)
{
    struct edit edit = {
        .model = model,
        .command = command,
        .changes = changes,
        .arena = changes->arena,
        .err = err,
        .author = printable(changes->arena, bytes_of(command->caller.name), NAME_MAX_BYTES),
    };
    int rc = edit_open(&edit);

    if (rc == 0 && command->watched.event)
        edit_event(&edit, "%s", command->watched.event);
    if (rc == 0)
        rc = edit_run(&edit);
    if (rc == 0)
        watch_note_save(&edit);
    /* That a name exists, or does not, needs no explaining. */
    if (rc == -ENOENT || rc == -EEXIST)
        changes->n_items = changes->n_guards = 0;
    else if (rc < 0)
        refusal_record_own(&edit);
    else if (command->kind != COMMAND_REFUSE && command->kind != COMMAND_NOTE)
        refusal_clear(&edit);
    return rc;
}

int command_try(const struct model *model, const struct command *command, int64_t now_ms,
                struct error *err)
{
    SCOPED_ARENA arena = {0};
    struct random random = {0};
    struct changes changes = {.arena = &arena, .random = &random, .now_ms = now_ms};

    return command_decide(model, command, &changes, err);
}
