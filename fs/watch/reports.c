#include "fs/watch/reports.h"

#include <string.h>

#include "sched/core/records.h"

#define ERROR_MAX_BYTES 65536

void reports_add(struct arena *arena, struct reports *reports, const struct fault_report *report)
{
    *ARENA_PUSH(arena, reports->items, reports->count) = (struct fault_report){
        arena_strdup(arena, report->name),    report->code,
        arena_strdup(arena, report->summary), arena_strdup(arena, report->top_lines),
        arena_strdup(arena, report->job_id),  arena_strdup(arena, report->job_lines),
    };
}

const struct fault_report *reports_find(const struct reports *reports, const char *name)
{
    for (size_t i = 0; i < reports->count; i++)
        if (strcmp(reports->items[i].name, name) == 0)
            return &reports->items[i];
    return NULL;
}

/* `job_id` is NULL for the top. */
static void error_publish(const struct reports *reports, const char *job_id, struct unsaved *errors)
{
    SCOPED_ARENA arena = {0};
    SCOPED_TEXT lines = {0};
    const char *owner = arena_printf(&arena, UNSAVED_WATCHED "%s", job_id ? job_id : TOP_KEY);
    size_t n_left_out = 0;

    for (size_t i = 0; i < reports->count; i++) {
        const struct fault_report *report = &reports->items[i];

        if (job_id && !string_equal(report->job_id, job_id))
            continue;
        if (lines.length < ERROR_MAX_BYTES)
            text_puts(&lines, job_id ? report->job_lines : report->top_lines);
        else
            n_left_out++;
    }
    if (n_left_out > 0)
        text_printf(&lines, "and more watched files: %zu\n", n_left_out);
    if (lines.length == 0)
        unsaved_clear(errors, owner);
    else if (!string_equal(unsaved_get(errors, owner), text_string(&lines)))
        unsaved_set(errors, owner, text_string(&lines));
}

void reports_publish(const struct reports *reports, const struct reports *before,
                     struct unsaved *errors)
{
    error_publish(reports, NULL, errors);
    for (size_t i = 0; i < reports->count; i++)
        if (reports->items[i].job_id)
            error_publish(reports, reports->items[i].job_id, errors);
    for (size_t i = 0; before && i < before->count; i++)
        if (before->items[i].job_id)
            error_publish(reports, before->items[i].job_id, errors);
}
