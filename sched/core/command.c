/* Finds what a command is about, and hands it to its handler in commands/. */
#include "sched/core/command.h"

#include <errno.h>

#include "sched/core/commands/edit.h"
#include "sched/core/runs.h"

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

/* ---- Judging ---- */

/* Those whom a file would belong to, if the command made one or gave one away. */
static int edit_require_ids(const struct edit *edit)
{
    const struct command *command = edit->command;
    uint32_t uid = command->attrs_mask & ATTRS_UID ? command->attrs.uid : command->caller.uid;
    uint32_t gid = command->attrs_mask & ATTRS_GID ? command->attrs.gid : command->caller.gid;
    int rc = id_require(edit->model->translator, ID_USER, uid, edit->err);

    return rc < 0 ? rc : id_require(edit->model->translator, ID_GROUP, gid, edit->err);
}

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

    if (rc == 0 && command->kind != COMMAND_REFUSE)
        rc = edit_require_ids(&edit);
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
