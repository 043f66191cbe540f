/* The allocs of a job or of a node, as a table and as JSON. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "fs/render/parts.h"
#include "fs/table.h"

struct alloc_list {
    const struct alloc **items;
    size_t count;
};

static int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* Those that live come first, by slot; then the others, the newest first. */
static int compare_slots(const void *left, const void *right)
{
    const struct alloc *a = *(const struct alloc *const *)left;
    const struct alloc *b = *(const struct alloc *const *)right;
    int order = alloc_is_gone(a) - alloc_is_gone(b);

    if (order == 0 && !alloc_is_gone(a)) {
        order = strcmp(a->job->intent->name, b->job->intent->name);
        order = order ? order : strcmp(a->want->group, b->want->group);
        order = order ? order : compare_numbers(a->want->index, b->want->index);
        order = order ? order : strcmp(a->want->node, b->want->node);
    }
    return order ? order : compare_numbers(b->want->serial, a->want->serial);
}

static bool is_in_trouble(const struct alloc *alloc)
{
    for (size_t i = 0; i < alloc->seen->n_tasks; i++)
        if (alloc->seen->tasks[i].state == TASK_RESTARTING)
            return true;
    return !alloc_is_gone(alloc) && (alloc->seen->failure || alloc_is_unknown(alloc));
}

static int compare_trouble(const void *left, const void *right)
{
    int order = is_in_trouble(*(const struct alloc *const *)right) -
                is_in_trouble(*(const struct alloc *const *)left);

    return order ? order : compare_slots(left, right);
}

static struct alloc_list list_allocs(const struct view *view)
{
    const struct job *work = view->node ? NULL : view_work(view);
    const struct alloc *first = view->node ? view->node->allocs : work ? work->allocs : NULL;
    struct alloc_list list = {0};

    for (const struct alloc *alloc = first; alloc;
         alloc = view->node ? alloc->node_next : alloc->job_next)
        *ARENA_PUSH(view->arena, list.items, list.count) = alloc;
    if (list.count > 0)
        qsort(list.items, list.count, sizeof *list.items, compare_slots);
    return list;
}

json_t *json_of_allocs(const struct view *view)
{
    struct alloc_list list = list_allocs(view);
    json_t *array = json_array();

    for (size_t i = 0; i < list.count; i++)
        json_array_append_new(array, json_of_alloc(view, list.items[i]));
    return array;
}

/* As NOMAD_JOB_NAME has it. */
static const char *work_name(struct arena *arena, const struct job *work)
{
    return work->run ? arena_printf(arena, "%s/%s", work->intent->name, work->run->record->name)
                     : work->intent->name;
}

static void add_row(const struct view *view, struct table *table, const struct alloc *alloc)
{
    int n_failures = 0;

    for (size_t i = 0; i < alloc->seen->n_tasks; i++)
        n_failures += alloc->seen->tasks[i].n_failures;
    table_add(table, alloc_slot_name(view->arena, alloc));
    table_add(table, alloc->short_id);
    table_add(table, view->node ? work_name(view->arena, alloc->job) : alloc->want->node);
    table_addf(table, "%d", alloc->want->version);
    table_add(table, alloc_word(alloc));
    table_add(table, time_text(view->arena, alloc->seen->started_at_ms));
    table_addf(table, "%d", n_failures);
    table_add(table, alloc_note(view, alloc));
}

void print_allocs(const struct view *view, struct text *out)
{
    struct alloc_list list = list_allocs(view);
    struct table table = table_with_headings(
        view->arena, view->node ? "SLOT ALLOC JOB VERSION STATUS STARTED FAILURES NOTE"
                                : "SLOT ALLOC NODE VERSION STATUS STARTED FAILURES NOTE");
    const size_t n_other_lines = 3;
    size_t n_shown = MIN(list.count, MAX(lines_left(out), n_other_lines) - n_other_lines);

    if (list.count == 0)
        return;
    if (n_shown < list.count)
        qsort(list.items, list.count, sizeof *list.items, compare_trouble);
    for (size_t i = 0; i < n_shown; i++)
        add_row(view, &table, list.items[i]);
    text_puts(out, "\n");
    table_print(&table, out);
    if (n_shown < list.count)
        text_printf(out, "and %zu more; status.json has all\n", list.count - n_shown);
}
