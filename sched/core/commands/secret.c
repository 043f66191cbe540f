/* The files of secrets/. Their bytes are text records, so that an intent stays small and whatever
 * shows an intent shows no secret. */
#include <errno.h>
#include <string.h>

#include "sched/core/commands/edit.h"

struct secret_file *edit_secret(struct edit *edit)
{
    return (struct secret_file *)intent_secret(edit->intent, edit->command->key);
}

static int secret_check(struct edit *edit, bool is_new)
{
    const struct command *command = edit->command;

    if (!job_name_is_valid(command->key))
        return error_set(edit->err, EPERM,
                         "a secret's name has up to %d letters, digits, '_', '.' and '-', and does "
                         "not begin with '.' or '-'",
                         NAME_MAX_BYTES);
    if (command->text.length > SECRET_MAX_BYTES)
        return error_set(edit->err, EFBIG, "the secret is longer than the limit of %zu KiB",
                         SECRET_MAX_BYTES / 1024);
    if (is_new && edit->intent->n_secrets >= SECRETS_MAX)
        return error_set(edit->err, EFBIG, "a job has at most %d secrets; remove one first",
                         SECRETS_MAX);
    return 0;
}

static struct secret_file *secret_add(struct edit *edit)
{
    struct intent *intent = edit->intent;
    const struct command *command = edit->command;
    struct secret_file secret = {.name = command->key,
                                 .attrs = {0600, command->caller.uid, command->caller.gid, 0}};
    size_t at = intent->n_secrets;

    intent->secrets =
        arena_append(edit->arena, intent->secrets, &intent->n_secrets, &secret, sizeof secret);
    for (; at > 0 && strcmp(intent->secrets[at - 1].name, secret.name) > 0; at--)
        intent->secrets[at] = intent->secrets[at - 1];
    intent->secrets[at] = secret;
    return &intent->secrets[at];
}

static void secrets_changed(struct edit *edit, const char *verb)
{
    edit_advance(edit);
    edit->intent->secrets_revision = edit->intent->revision;
    edit_save(edit);
    edit_event(edit, "%s the secret %s", verb, edit->command->key);
}

int secret_write(struct edit *edit)
{
    struct secret_file *secret = edit_secret(edit);
    bool is_new = !secret;
    int rc = edit_require_owner(edit, "change its secrets");

    if (rc == 0)
        rc = secret_check(edit, is_new);
    if (rc < 0)
        return rc;
    if (!is_new && bytes_equal(model_text(edit->model, secret->text_key), edit->command->text)) {
        struct file_attrs before = secret->attrs;

        secret->attrs = edit_attrs(edit, before);
        edit_save_attrs(edit, before, secret->attrs,
                        arena_printf(edit->arena, "the secret %s", secret->name));
        return 0;
    }
    if (is_new)
        secret = secret_add(edit);
    else
        changes_put(edit->changes, RECORD_TEXT, secret->text_key, NULL);

    struct text_record *record = arena_alloc(edit->arena, 1, sizeof *record);
    record->text = edit->command->text;
    secret->text_key = random_key(edit->changes->random, edit->arena);
    secret->attrs = edit_written_attrs(edit, &secret->attrs);
    changes_put(edit->changes, RECORD_TEXT, secret->text_key, record);
    secrets_changed(edit, is_new ? "added" : "changed");
    return 0;
}

int secret_unlink(struct edit *edit)
{
    struct intent *intent = edit->intent;
    struct secret_file *secret = edit_secret(edit);

    if (!secret)
        return error_set(edit->err, ENOENT, "there is no such secret");

    int rc = edit_require_owner(edit, "change its secrets");
    if (rc < 0)
        return rc;
    changes_put(edit->changes, RECORD_TEXT, secret->text_key, NULL);
    intent->n_secrets--;
    memmove(secret, secret + 1,
            (size_t)(intent->secrets + intent->n_secrets - secret) * sizeof *secret);
    secrets_changed(edit, "removed");
    return 0;
}
