/* A job's life apart from its spec: its directory, and `paused`. */
#include <errno.h>
#include <inttypes.h>

#include "sched/base/times.h"
#include "sched/core/commands/edit.h"

#define REASON_MAX_BYTES 200

static void name_claim(struct edit *edit)
{
    struct name_claim *claim = arena_alloc(edit->arena, 1, sizeof *claim);

    claim->job_id = edit->intent->id;
    changes_guard(edit->changes, RECORD_NAME_CLAIM, edit->intent->name, 0);
    changes_put(edit->changes, RECORD_NAME_CLAIM, edit->intent->name, claim);
}

static int64_t hold_end_ms(const struct edit *edit)
{
    return edit->command->hold_ms > 0 ? edit->changes->now_ms + edit->command->hold_ms : 0;
}

int job_create(struct edit *edit)
{
    const struct command *command = edit->command;
    const struct caller *caller = &command->caller;

    if (!job_name_is_valid(command->job))
        return error_set(edit->err, EPERM,
                         "a job's name has up to %d letters, digits, '_', '.' and '-', and does "
                         "not begin with '.' or '-'",
                         NAME_MAX_BYTES);
    if (model_job(edit->model, command->job))
        return error_set(edit->err, EEXIST, "there is a job of that name");

    struct job *job = arena_alloc(edit->arena, 1, sizeof *job);
    struct intent *intent = arena_alloc(edit->arena, 1, sizeof *intent);
    *intent = (struct intent){
        .id = random_key(edit->changes->random, edit->arena),
        .name = command->job,
        .directory =
            edit_written_attrs(edit, &(struct file_attrs){0755, caller->uid, caller->gid, 0}),
        .owner = command->owner ? command->owner : caller->name,
        .held_until_ms = hold_end_ms(edit),
    };
    job->intent = edit->intent = intent;
    edit->job = job;
    edit_advance(edit);
    intent->spec_revision = intent->revision;
    name_claim(edit);
    edit_save(edit);
    edit_event(edit, "created the job");
    return 0;
}

int job_remove(struct edit *edit)
{
    int rc = edit_require_owner(edit, "remove it");

    if (rc < 0)
        return rc;
    if (edit->command->is_guarded && edit->command->guard_revision != edit->intent->revision)
        return error_set(edit->err, ESTALE, "revision is %" PRId64 " now, so the job stays",
                         edit->intent->revision);
    edit->intent->removed_at_ms = edit->changes->now_ms;
    edit_advance(edit);
    changes_put(edit->changes, RECORD_NAME_CLAIM, edit->intent->name, NULL);
    changes_put(edit->changes, RECORD_REFUSAL, edit->intent->id, NULL);
    edit_save(edit);
    edit_event(edit, "removed the job");
    return 0;
}

int job_restore(struct edit *edit)
{
    struct intent *intent = edit->intent;
    int rc = edit_require_owner(edit, "restore it");

    if (rc < 0)
        return rc;
    if (model_job(edit->model, intent->name))
        return error_set(edit->err, EINVAL, "there is another job called %s now; remove that first",
                         intent->name);
    rc = job_check_rights(edit);
    rc = rc < 0 ? rc : spec_check_cycles(edit, intent_version(intent, intent->goal.version)->spec);
    if (rc < 0)
        return rc;
    if (!intent->paused.exists) {
        intent->paused = (struct control_file){
            true,
            bytes_of("restored; remove this file to start the job\n"),
            {0644, intent->directory.uid, intent->directory.gid, edit->changes->now_ms * NS_PER_MS},
        };
        intent->paused_at_ms = intent->removed_at_ms;
    }
    intent->removed_at_ms = 0;
    intent->held_until_ms = 0;
    edit_advance(edit);
    intent->spec_revision = intent->revision;
    name_claim(edit);
    edit_save(edit);
    edit_event(edit, "restored the job, paused");
    return 0;
}

int job_pause(struct edit *edit)
{
    struct intent *intent = edit->intent;
    struct control_file before = intent->paused;
    struct bytes reason = bytes_trim(edit->command->text);

    if (!edit_write(edit, &intent->paused)) {
        edit_save_attrs(edit, before.attrs, intent->paused.attrs, "paused");
        return 0;
    }
    if (!before.exists)
        intent->paused_at_ms = edit->changes->now_ms;
    intent->held_until_ms = 0;
    edit_advance(edit);
    edit_save(edit);
    edit_event(edit, "%s%s%s", before.exists ? "set the reason for the pause" : "paused the job",
               reason.length > 0 ? ": " : "", printable(edit->arena, reason, REASON_MAX_BYTES));
    return 0;
}

/* With no other version to run, a resume starts the failed one, so that is a new rollout. */
static bool job_has_only_failed(const struct job *job)
{
    const struct deployment *deployment = job->deployment;

    return deployment->state == DEPLOYMENT_FAILED && deployment->goal == job->intent->goal.number &&
           !job_type_is_batch(job_spec(job)->type) && deployment->stable_version == VERSION_NONE;
}

int job_resume(struct edit *edit)
{
    struct intent *intent = edit->intent;

    if (!intent->paused.exists)
        return error_set(edit->err, ENOENT, "the job is not paused");
    if (edit->changes->now_ms > intent->paused_at_ms)
        intent->paused_total_ms += edit->changes->now_ms - intent->paused_at_ms;
    intent->paused = (struct control_file){0};
    intent->paused_at_ms = 0;
    intent->held_until_ms = hold_end_ms(edit);
    edit_advance(edit);
    if (job_has_only_failed(edit->job))
        goal_set(edit, intent->goal.version, false, intent->goal.is_revert);
    edit_save(edit);
    edit_event(edit, "resumed the job");
    return 0;
}

int job_hold(struct edit *edit)
{
    if (edit->intent->held_until_ms == 0)
        return 0;
    edit->intent->held_until_ms = hold_end_ms(edit);
    edit_save(edit);
    return 0;
}

/* Tasks run as the directory's owner, so this is a change of identity. */
static int job_change_owner(struct edit *edit)
{
    struct intent *intent = edit->intent;

    if (edit->command->caller.uid != 0)
        return error_set(edit->err, EPERM, "only root may give a job to another user");
    intent->owner = edit->command->owner ? edit->command->owner
                                         : arena_printf(edit->arena, "%u", intent->directory.uid);
    /* Otherwise the new owner might be shut out of its own secrets. */
    intent->secrets_folder.own_mask &= ~(unsigned)ATTRS_UID;

    int rc = job_check_rights(edit);
    if (rc == 0)
        edit_event(edit, "gave the job to %s", edit_quote(edit, intent->owner));
    return rc;
}

static struct file_attrs *job_file_attrs(struct edit *edit, const char **name)
{
    struct intent *intent = edit->intent;
    struct group_intent *group = edit_group(edit);
    struct control_file *count = group ? &group->file : &intent->early_count;

    switch (edit->command->file) {
    case JOB_FILE_DIRECTORY:
        *name = "the directory";
        return &intent->directory;
    case JOB_FILE_SPEC:
        *name = "spec";
        return intent->text_key ? &intent->spec_attrs : NULL;
    case JOB_FILE_COUNT:
        *name = group ? arena_printf(edit->arena, "the count of %s", group->name) : "count";
        return count->exists && (group || !edit->command->group) ? &count->attrs : NULL;
    case JOB_FILE_PAUSED:
        *name = "paused";
        return intent->paused.exists ? &intent->paused.attrs : NULL;
    case JOB_FILE_SECRET:
        *name = arena_printf(edit->arena, "the secret %s", edit->command->key);
        return edit_secret(edit) ? &edit_secret(edit)->attrs : NULL;
    case JOB_FOLDER_GROUPS:
    case JOB_FOLDER_SECRETS:
    case NODE_FILE_META:
    case NODE_FILE_CORDONED:
    case NODE_FILE_DRAIN:
        break;
    }
    return NULL;
}

static struct folder_attrs *job_folder(struct edit *edit, const char **name)
{
    const char *group = edit->command->group;

    if (edit->command->file == JOB_FOLDER_SECRETS) {
        *name = "secrets/";
        return &edit->intent->secrets_folder;
    }
    *name = arena_printf(edit->arena, "groups/%s", group ? group : "");
    if (!group)
        return &edit->intent->groups_folder;
    return edit_group(edit) ? &edit_group(edit)->folder : NULL;
}

static int folder_set_attrs(struct edit *edit)
{
    const struct command *command = edit->command;
    const char *name = NULL;
    struct folder_attrs *folder = job_folder(edit, &name);

    if (!folder)
        return error_set(edit->err, ENOENT, "there is no such group");
    folder->own = edit_attrs(edit, folder->own);
    folder->own_mask |= command->attrs_mask;
    edit_save(edit);
    if (command->attrs_mask & ATTRS_MODE)
        edit_event(edit, "set %s to mode %04o", name, folder->own.mode);
    if (command->attrs_mask & ATTRS_UID)
        edit_event(edit, "gave %s to user %s", name, edit_id(edit, ID_USER, folder->own.uid));
    if (command->attrs_mask & ATTRS_GID)
        edit_event(edit, "gave %s to group %s", name, edit_id(edit, ID_GROUP, folder->own.gid));
    return 0;
}

int job_set_attrs(struct edit *edit)
{
    if (edit->command->file == JOB_FOLDER_GROUPS || edit->command->file == JOB_FOLDER_SECRETS)
        return folder_set_attrs(edit);

    const char *name = NULL;
    struct file_attrs *attrs = job_file_attrs(edit, &name);

    if (!attrs)
        return error_set(edit->err, ENOENT, "there is no such file");

    struct file_attrs before = *attrs;
    *attrs = edit_attrs(edit, before);
    edit_save_attrs(edit, before, *attrs, name);
    if (attrs == &edit->intent->directory && attrs->uid != before.uid)
        return job_change_owner(edit);
    return 0;
}
