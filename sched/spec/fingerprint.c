#include "sched/spec/fingerprint.h"

#include <stdlib.h>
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

/* Leaves out maps and `logs`, where several fields make one setting: tasks add the outcome. */
static void settings_print(struct text *out, struct view view)
{
    for (size_t i = 0; i < view.block->n_fields; i++) {
        const struct field *field = &view.block->fields[i];

        if (field_is_unread(field))
            continue;
        if (field->type == FIELD_BLOCK && strcmp(field->name, "logs") != 0) {
            settings_print(out, view_block(view, field->name));
        } else if (field->flags & REPLACES && field->type != FIELD_MAP) {
            view_print(out, view, field);
            text_puts(out, ",");
        }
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

static int string_compare(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *group_fingerprint(struct arena *arena, struct view group, const struct group_spec *spec)
{
    SCOPED_ARENA scratch = {0};
    SCOPED_TEXT out = {0};
    const char **tasks = arena_alloc(&scratch, spec->n_tasks, sizeof *tasks);

    for (size_t i = 0; i < spec->n_tasks; i++)
        tasks[i] = task_fingerprint(&scratch, view_item(group, "task", i), &spec->tasks[i]);
    qsort(tasks, spec->n_tasks, sizeof *tasks, string_compare);
    text_printf(&out, "%s,", job_type_name(group.type));
    settings_print(&out, group);
    for (size_t i = 0; i < spec->n_tasks; i++)
        text_puts(&out, tasks[i]);
    return arena_strdup(arena, text_string(&out));
}
