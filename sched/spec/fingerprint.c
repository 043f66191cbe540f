#include "sched/spec/fingerprint.h"

#include <string.h>

static void pairs_print(struct text *out, const struct pair *pairs, size_t n_pairs)
{
    text_puts(out, "{");
    for (size_t i = 0; i < n_pairs; i++) {
        string_print(out, pairs[i].key);
        string_print(out, pairs[i].value);
    }
    text_puts(out, "}");
}

static void block_print(struct text *out, struct view view);

/* The order of blocks matters only where they have no labels. */
static void blocks_print(struct text *out, struct view owner, const struct field *field)
{
    SCOPED_ARENA arena = {0};
    const char **blocks = NULL;
    size_t n_blocks = 0;

    for (struct blocks each = view_field_blocks(owner, field); blocks_next(&each);) {
        SCOPED_TEXT block = {0};

        block_print(&block, each.view);
        *ARENA_PUSH(&arena, blocks, n_blocks) = arena_strdup(&arena, text_string(&block));
    }
    if (field->block->label_key)
        strings_sort(blocks, n_blocks);
    for (size_t i = 0; i < n_blocks; i++)
        text_printf(out, "(%s)", blocks[i]);
}

/* Leaves out a default, so that spelling it out changes nothing. */
static void field_print(struct text *out, struct view view, const struct field *field)
{
    if (field_is_unread(field) || !field_name(field) || view_is_default(view, field))
        return;
    text_printf(out, ",%s=", field->key);
    if (field->block)
        blocks_print(out, view, field);
    else
        view_print(out, view, field);
}

static void block_print(struct text *out, struct view view)
{
    string_print(out, view_label(view));
    for (size_t i = 0; i < view.block->n_fields; i++)
        field_print(out, view, &view.block->fields[i]);
}

/* Leaves out maps and `logs`, where several fields make one setting: tasks add the outcome. */
static void settings_print(struct text *out, struct view view)
{
    for (size_t i = 0; view_exists(view) && i < view.block->n_fields; i++) {
        const struct field *field = &view.block->fields[i];

        if (field->flags & REPLACES && field->type != FIELD_MAP)
            field_print(out, view, field);
        else if (field->type == FIELD_BLOCK && strcmp(field->name, "logs") != 0)
            settings_print(out, view_block(view, field->name));
    }
}

static const char *task_fingerprint(struct arena *arena, struct view task,
                                    const struct task_spec *spec)
{
    SCOPED_TEXT out = {0};

    string_print(&out, spec->name);
    settings_print(&out, task);
    pairs_print(&out, spec->env, spec->n_env);
    pairs_print(&out, spec->meta, spec->n_meta);
    text_printf(&out, "%d", spec->logs_disabled);
    return arena_strdup(arena, text_string(&out));
}

const char *group_fingerprint(struct arena *arena, struct view group, const struct group_spec *spec)
{
    SCOPED_ARENA scratch = {0};
    SCOPED_TEXT out = {0};
    const char **tasks = arena_alloc(&scratch, spec->n_tasks, sizeof *tasks);

    for (size_t i = 0; i < spec->n_tasks; i++)
        tasks[i] = task_fingerprint(&scratch, view_item(group, "task", i), &spec->tasks[i]);
    strings_sort(tasks, spec->n_tasks);
    text_printf(&out, "%s,", job_type_name(group.type));
    settings_print(&out, group);
    for (size_t i = 0; i < spec->n_tasks; i++)
        text_puts(&out, tasks[i]);
    return arena_strdup(arena, text_string(&out));
}
