/* A node's control files. */
#include <errno.h>
#include <string.h>

#include "sched/core/commands/edit.h"
#include "sched/core/control.h"

#define META_KEYS_MAX 256
#define META_KEY_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-"

static struct node_meta *meta_find(const struct edit *edit)
{
    for (size_t i = 0; i < edit->node_intent->n_meta; i++)
        if (strcmp(edit->node_intent->meta[i].key, edit->command->key) == 0)
            return &edit->node_intent->meta[i];
    return NULL;
}

/* NULL for a meta key that there is not. */
static struct control_file *node_file(const struct edit *edit)
{
    if (edit->command->file == NODE_FILE_CORDONED)
        return &edit->node_intent->cordoned;
    if (edit->command->file == NODE_FILE_DRAIN)
        return &edit->node_intent->drain;

    struct node_meta *meta = meta_find(edit);
    return meta ? &meta->file : NULL;
}

const char *node_file_name(const struct edit *edit)
{
    if (edit->command->file == NODE_FILE_META)
        return arena_printf(edit->arena, "meta/%s", edit->command->key);
    return edit->command->file == NODE_FILE_DRAIN ? "drain" : "cordoned";
}

static int meta_prepare(struct edit *edit)
{
    struct node_intent *intent = edit->node_intent;
    const char *key = edit->command->key;
    struct bytes text = edit->command->text;

    if (!bytes_are_utf8(text) || (text.length > 0 && memchr(text.data, '\0', text.length)))
        return error_set(edit->err, EINVAL, "1:1: the value is not UTF-8 text");
    if (meta_find(edit))
        return 0;
    if (key[strspn(key, META_KEY_CHARACTERS)] != '\0' || strlen(key) > NAME_MAX_BYTES)
        return error_set(edit->err, EPERM, "a key has up to %d letters, digits, '_', '.' and '-'",
                         NAME_MAX_BYTES);
    if (intent->n_meta >= META_KEYS_MAX)
        return error_set(edit->err, EFBIG, "a node takes up to %d keys", META_KEYS_MAX);
    intent->meta = arena_append(edit->arena, intent->meta, &intent->n_meta,
                                &(struct node_meta){.key = key}, sizeof *intent->meta);
    return 0;
}

int node_write(struct edit *edit)
{
    const struct command *command = edit->command;
    int64_t deadline_ms = -1;
    int rc = 0;

    if (command->file == NODE_FILE_META)
        rc = meta_prepare(edit);
    if (command->file == NODE_FILE_DRAIN)
        rc = drain_parse(command->text, &deadline_ms, edit->err);
    if (rc < 0)
        return rc;

    struct control_file *file = node_file(edit);
    struct control_file before = *file;
    bool has_changed = edit_write(edit, file);
    if (before.exists)
        edit_save_attrs(edit, before.attrs, file->attrs, node_file_name(edit));
    if (!has_changed)
        return 0;
    edit_save(edit);
    if (command->file == NODE_FILE_META) {
        edit_event(edit, "set meta/%s", command->key);
    } else if (command->file == NODE_FILE_DRAIN) {
        edit->node_intent->drain_deadline_at_ms =
            deadline_ms < 0 ? 0 : edit->changes->now_ms + deadline_ms;
        edit_event(edit, "began a drain, %s a deadline", deadline_ms < 0 ? "without" : "with");
    } else {
        edit_event(edit, before.exists ? "set the reason for the cordon" : "cordoned the node");
    }
    return 0;
}

int node_unlink(struct edit *edit)
{
    struct node_intent *intent = edit->node_intent;
    struct control_file *file = node_file(edit);

    if (!file || !file->exists)
        return error_set(edit->err, ENOENT, "there is no such file");
    *file = (struct control_file){0};
    if (edit->command->file == NODE_FILE_META) {
        struct node_meta *meta = meta_find(edit);

        *meta = intent->meta[--intent->n_meta];
        edit_event(edit, "removed meta/%s", edit->command->key);
    } else if (edit->command->file == NODE_FILE_DRAIN) {
        intent->drain_deadline_at_ms = 0;
        edit_event(edit, "ended the drain");
    } else {
        edit_event(edit, "uncordoned the node");
    }
    edit_save(edit);
    return 0;
}

int node_remove(struct edit *edit)
{
    const struct node *node = edit->node;

    if (node_state(node) != NODE_DOWN)
        return error_set(edit->err, EPERM,
                         "only a node that is down can be removed; this one is %s",
                         node_state_word(node_state(node)));
    changes_guard(edit->changes, RECORD_NODE_FACTS, node->name, node->facts_revision);
    changes_guard(edit->changes, RECORD_NODE_INTENT, node->name, node->intent_revision);
    changes_put(edit->changes, RECORD_NODE_INTENT, node->name, NULL);
    changes_put(edit->changes, RECORD_NODE_FACTS, node->name, NULL);
    edit_event(edit, "removed the node");
    return 0;
}

int node_set_attrs(struct edit *edit)
{
    struct control_file *file = node_file(edit);

    if (!file || !file->exists)
        return error_set(edit->err, ENOENT, "there is no such file");

    struct file_attrs before = file->attrs;
    file->attrs = edit_attrs(edit, before);
    edit_save_attrs(edit, before, file->attrs, node_file_name(edit));
    return 0;
}
