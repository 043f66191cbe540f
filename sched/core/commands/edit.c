#include "sched/core/commands/edit.h"

#include <errno.h>

#include "sched/base/times.h"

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

const char *edit_quote(const struct edit *edit, const char *name)
{
    return printable(edit->arena, bytes_of(name), NAME_MAX_BYTES);
}

int edit_require_owner(struct edit *edit, const char *action)
{
    uint32_t uid = edit->command->caller.uid;

    if (uid == 0 || uid == edit->intent->directory.uid)
        return 0;
    return error_set(edit->err, EACCES, "only root and the job's owner, %s, may %s",
                     edit_quote(edit, edit->intent->owner), action);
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

static bool file_attrs_equal(struct file_attrs a, struct file_attrs b)
{
    return a.mode == b.mode && a.uid == b.uid && a.gid == b.gid && a.mtime_ns == b.mtime_ns;
}

const char *edit_id(const struct edit *edit, enum id_kind kind, uint32_t number)
{
    const char *label = id_label(edit->arena, edit->model->translator, kind, number);

    return edit_quote(edit, label);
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
