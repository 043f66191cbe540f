/* allocs/ID/. */
#include <string.h>

#include "fs/tree/rows.h"

static const struct stream stdout_stream = {.log = LOG_STDOUT};
static const struct stream stderr_stream = {.log = LOG_STDERR};

static void render_task_folder(const struct view *view, struct text *out)
{
    text_puts(out, task_folder(view->arena, engine_state_dir(view->engine), view->alloc->want->id,
                               view->task));
}

/* On another host the same path would be nothing, or something else. */
static bool folder_match(struct place *place, const char *name)
{
    return strcmp(name, "dir") == 0 && !alloc_is_remote(place->view.engine, place->view.alloc);
}

static void folder_list(const struct place *parent, struct names *names)
{
    names_add(parent, names, "dir");
}

static const struct row task_rows[] = {
    STATUS_ROWS(render_task_status, render_task_json, "What the task is doing."),
    {.name = "pid",
     .kind = ROW_TEXT,
     .render = render_task_pid,
     .help = "Its process id on its node; empty when none runs."},
    {.name = "stdout",
     .kind = ROW_STREAM,
     .flags = ROW_PRIVATE,
     .stream = &stdout_stream,
     .help = "Its output; also stderr."},
    {.name = "stderr", .kind = ROW_STREAM, .flags = ROW_PRIVATE, .stream = &stderr_stream},
    {.name = "dir",
     .kind = ROW_LINK,
     .match = folder_match,
     .list = folder_list,
     .render = render_task_folder,
     .help = "Its own folder; only on its node."},
    {0},
};

static bool task_match(struct place *place, const char *name)
{
    const char *task;

    for (size_t i = 0; (task = alloc_task_name(place->view.alloc, i)); i++)
        if (strcmp(task, name) == 0)
            place->view.task = task;
    return place->view.task != NULL;
}

static void task_list(const struct place *parent, struct names *names)
{
    const char *task;

    for (size_t i = 0; (task = alloc_task_name(parent->view.alloc, i)); i++)
        names_add(parent, names, task);
}

static const struct row tasks_rows[] = {
    {.name = "TASK", .match = task_match, .list = task_list, .children = task_rows, .help = ""},
    {0},
};

static const struct row alloc_rows[] = {
    STATUS_ROWS(render_alloc_status, render_alloc_json,
                "What the alloc is doing: tasks, ports, services, checks."),
    {.name = "events",
     .kind = ROW_STREAM,
     .stream = &events_stream,
     .help = "Each start, exit and signal of its tasks."},
    {.name = "ctl",
     .kind = ROW_CTL,
     .verbs = COMMAND_ALLOC_VERB,
     .help = "Takes one verb a line; read it for the list."},
    {.name = "stdout",
     .kind = ROW_STREAM,
     .flags = ROW_PRIVATE,
     .stream = &stdout_stream,
     .help = "The output of its main task; also stderr."},
    {.name = "stderr", .kind = ROW_STREAM, .flags = ROW_PRIVATE, .stream = &stderr_stream},
    {.name = "tasks", .children = tasks_rows, .help = ""},
    {0},
};

static bool alloc_match(struct place *place, const char *name)
{
    place->view.alloc = model_alloc(place->view.model, name);
    if (place->view.alloc)
        place->view.job = job_root(place->view.alloc->job);
    return place->view.alloc != NULL;
}

static void alloc_list(const struct place *parent, struct names *names)
{
    for (const struct alloc *alloc = parent->view.model->allocs; alloc; alloc = alloc->hh.next)
        names_add(parent, names, alloc->want->id);
}

const struct row allocs_rows[] = {
    {.name = "ID",
     .match = alloc_match,
     .list = alloc_list,
     .children = alloc_rows,
     .help = "One instance of a group. The first 8 characters will do."},
    {0},
};
