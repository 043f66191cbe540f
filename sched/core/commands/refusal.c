/* What `error` shows: which file a refusal is about, and which later write takes it away. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "sched/core/commands/edit.h"

#define PATH_MAX_BYTES 512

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
        return arena_printf(edit->arena, "nodes/%s/%s", command->node, node_file_name(edit));
    case COMMAND_NODE_REMOVE:
        return arena_printf(edit->arena, "nodes/%s", command->node);
    case COMMAND_REFUSE:
        return arena_strndup(edit->arena, command->refusal.file,
                             strcspn(command->refusal.file, "@"));
    case COMMAND_REMOVE:
    case COMMAND_HOLD:
    case COMMAND_SET_ATTRS:
    case COMMAND_NOTE:
        break;
    }
    return command->job ? arena_printf(edit->arena, "jobs/%s", command->job) : ".";
}

static bool command_writes_no_file(const struct command *command)
{
    return command->kind == COMMAND_REMOVE || command->kind == COMMAND_HOLD ||
           command->kind == COMMAND_SET_ATTRS;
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

void refusal_record(struct edit *edit, int code, const char *message, const char *summary)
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
void refusal_record_own(struct edit *edit)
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
    if (command_writes_no_file(edit->command) || strcmp(refusal->file, "spec") == 0 ||
        strncmp(refusal->file, "nodes/", strlen("nodes/")) == 0)
        return false;
    if (is_secret_file(refusal->file))
        return !is_count_file(accepted);
    if (is_count_file(refusal->file))
        return is_count_file(accepted) && edit->job && job_sole_group(edit->job);
    return !strstr(refusal->file, "ctl") || !is_count_file(accepted);
}

void refusal_clear(struct edit *edit)
{
    const struct job *job = edit->command->kind == COMMAND_CREATE ? NULL : refusal_job(edit);
    const struct refusal *refusal = job ? job->refusal : edit->model->refusal;

    if (refusal && refusal_is_settled(edit, refusal))
        changes_put(edit->changes, RECORD_REFUSAL, job ? job->id : TOP_KEY, NULL);
}
