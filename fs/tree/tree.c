/* Walks the tables. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "fs/tree/rows.h"

static const struct row scratch_row = {.kind = ROW_SCRATCH};

void tree_release(struct tree *tree)
{
    scratch_space_release(&tree->scratch);
    unsaved_release(&tree->unsaved);
    slot_cache_free(tree->slots);
    arena_release(&tree->services.arena);
}

void names_add(const struct place *place, struct names *names, const char *name)
{
    *ARENA_PUSH(place->view.arena, names->items, names->count) = name;
}

const char *name_after(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

bool name_to_number(const char *name, int64_t *number)
{
    const size_t digits_max = 18;
    size_t length = strspn(name, "0123456789");

    if (length == 0 || length > digits_max || name[length] != '\0')
        return false;
    *number = strtoll(name, NULL, 10);
    return true;
}

bool key_match(struct place *place, const char *name)
{
    if (name_is_never_key(name) ||
        scratch_find(place->view.scratch, place_area(place), place->path))
        return false;
    place->view.word = name;
    return true;
}

/* ---- Finding ---- */

static const struct row *row_find(struct place *child, const struct row *rows)
{
    for (; rows && rows->name; rows++)
        if (rows->match ? rows->match(child, child->name) : strcmp(rows->name, child->name) == 0)
            return rows;
    return NULL;
}

struct place place_child(const struct place *parent, const char *name)
{
    struct place child = *parent;
    const struct row *directory = parent->row;

    child.path = arena_join(child.view.arena, parent->path, *parent->path ? "/" : "", name);
    child.name = child.path + strlen(child.path) - strlen(name);
    child.parent_row = directory;
    child.scratch = NULL;
    child.row = row_find(&child, directory->children);
    if (!child.row && (directory->slips || (parent->scratch && parent->scratch->is_directory)))
        child.row = &scratch_row;
    if (child.row && child.row->kind == ROW_SCRATCH)
        child.scratch = scratch_find(&child.tree->scratch, place_area(&child), child.path);
    if (child.row && (child.row->flags & ROW_JOB))
        child.job_path = child.path;
    return child;
}

bool tree_find(struct tree *tree, struct arena *arena, const char *path, const char *job_id,
               struct place *place)
{
    *place = (struct place){
        .tree = tree,
        .view = {.arena = arena,
                 .engine = tree->engine,
                 .model = engine_model(tree->engine),
                 .scratch = &tree->scratch,
                 .unsaved = &tree->unsaved,
                 .remote = tree->remote,
                 .now_ms = engine_now_ms()},
        .path = "",
        .name = "",
        .row = &top_row,
        .pinned_job = job_id,
        .guard = GUARD_NONE,
    };
    for (char *rest = *path ? arena_strdup(arena, path) : NULL; rest && place->row;)
        *place = place_child(place, strsep(&rest, "/"));
    return place->row != NULL;
}

void place_become_scratch(struct place *place, struct scratch *scratch)
{
    place->row = &scratch_row;
    place->scratch = scratch;
}

bool place_exists(const struct place *place)
{
    if (!place->row)
        return false;
    if (place->row->kind == ROW_SCRATCH)
        return place->scratch != NULL;
    if (place->row->kind != ROW_CONTROL)
        return true;

    const struct control *control = place->row->control;

    /* A guard always exists, so that writing it takes the right to its file, not to the folder. */
    if (place->guard != GUARD_NONE && !(control->obstacle && control->obstacle(&place->view)))
        return true;
    return control->read(&place->view).exists;
}

bool place_is_directory(const struct place *place)
{
    return place->scratch ? place->scratch->is_directory : place->row->kind == ROW_DIRECTORY;
}

bool place_is_plan(const struct place *place)
{
    return place->row->render == render_plan;
}

const char *place_key(const struct place *place)
{
    if (place->scratch)
        return arena_printf(place->view.arena, "#%llu", (unsigned long long)place->scratch->serial);
    return arena_join(place->view.arena, place->view.job ? place->view.job->id : "", ":",
                      place->path);
}

/* The path with each unlisted `.name` as the link `name`, through which users reach it. */
static const char *path_through_links(const struct place *place)
{
    struct arena *arena = place->view.arena;
    const char *path = "";
    struct place step;

    if (!strstr(place->path, "/."))
        return place->path;
    tree_find(place->tree, arena, "", place->pinned_job, &step);
    for (char *rest = arena_strdup(arena, place->path); rest;) {
        const char *name = strsep(&rest, "/");

        if (step.row)
            step = place_child(&step, name);
        if (*path && step.row && step.row->name && step.row->name[0] == '.')
            name++;
        path = arena_join(arena, path, *path ? "/" : "", name);
    }
    return path;
}

const char *place_file_name(const struct place *place)
{
    const char *path = path_through_links(place);

    return place->job_path && place->path != place->job_path ? path + strlen(place->job_path) + 1
                                                             : path;
}

const struct job *place_live_job(const struct place *place)
{
    const struct job *job = place->view.job;

    return job && job->intent->removed_at_ms == 0 ? job : NULL;
}

const char *place_area(const struct place *place)
{
    if (place->job_path)
        return place->view.job->id;
    return place->view.node ? arena_printf(place->view.arena, "nodes/%s", place->view.node->name)
                            : NULL;
}

/* Payloads are often JSON, so a job that takes them refuses only what is named like its job file.
 */
static bool place_may_be_payload(const struct place *place)
{
    const struct job_spec *spec = place->view.job ? job_spec(place->view.job) : NULL;

    if (!spec || !spec->parameterized || spec->parameterized->payload == PAYLOAD_FORBIDDEN ||
        place->view.group || !name_ends_in(place->name, ".json"))
        return false;

    const char *stems[] = {"spec", "job", place->view.job->intent->name};

    for (size_t i = 0; i < COUNT_OF(stems); i++) {
        const char *rest = name_after(place->name, stems[i]);

        if (string_equal(rest, ".json") || string_equal(rest, ".nomad.json"))
            return false;
    }
    return true;
}

const char *place_slip(const struct place *child)
{
    const struct row *directory = child->parent_row;
    struct names known = {0};

    if (child->row != &scratch_row || !directory->slips || place_is_secret(child) ||
        place_may_be_payload(child))
        return NULL;
    for (const struct row *row = directory->children; row->name; row++)
        if (!row->match && !(row->flags & ROW_UNLISTED))
            names_add(child, &known, row->name);
    return slip_hint(child->view.arena, child->name, directory->slips, known.items, known.count);
}

/* ---- Listing ---- */

static struct names names_in(const struct place *directory)
{
    const char *area = place_area(directory);
    struct names names = {0};

    for (const struct row *row = directory->row->children; row && row->name; row++)
        if (row->list)
            row->list(directory, &names);
        else if (!row->match && !(row->flags & ROW_UNLISTED) && row->kind != ROW_SCRATCH)
            names_add(directory, &names, row->name);
    for (const struct scratch *scratch = area ? scratch_first(&directory->tree->scratch, area)
                                              : NULL;
         scratch; scratch = scratch->next)
        if (scratch_name_in(scratch, directory->path))
            names_add(directory, &names, scratch_name_in(scratch, directory->path));
    return names;
}

struct listed *place_list(const struct place *directory, size_t *n_listed)
{
    struct names names = names_in(directory);
    struct listed *listed = arena_alloc(directory->view.arena, names.count, sizeof *listed);

    *n_listed = 0;
    for (size_t i = 0; i < names.count; i++) {
        struct place child = place_child(directory, names.items[i]);

        /* A group or a task may have a name that no file can. */
        if (child.row && place_exists(&child) && !strchr(child.name, '/'))
            listed[(*n_listed)++] = (struct listed){child.name, place_is_directory(&child),
                                                    child.row->kind == ROW_LINK, place_key(&child)};
    }
    return listed;
}

/* ---- Contents ---- */

uint64_t place_stamp(const struct place *place)
{
    const struct view *view = &place->view;
    uint64_t stamp = view->model->outage.stamp;

    if (!view->job || (place->row->flags & ROW_FOLLOWS_MODEL))
        stamp = view->model->stamp;
    else
        for (const struct job *job = model_namesakes(view->model, view->job->intent->name); job;
             job = job->namesake_next)
            stamp = MAX(stamp, job->stamp);
    return stamp + view->scratch->stamp + view->unsaved->stamp + remote_stamp(view->remote);
}

void place_render(const struct place *place, struct text *out)
{
    if (place->row->kind == ROW_CTL)
        command_list_verbs(out, place->row->verbs);
    else if (place->row->kind == ROW_WAIT)
        place->row->judge(&place->view, &(struct wait_memory){VERSION_NONE}, out);
    else if (place->row->target)
        text_puts(out, place->row->target);
    else
        place->row->render(&place->view, out);
}

struct log_name place_log(const struct place *place)
{
    const struct view *view = &place->view;

    return (struct log_name){engine_state_dir(view->engine), view->alloc->want->id,
                             view->task ? view->task : alloc_task_name(view->alloc, 0),
                             place->row->stream->log};
}

bool place_remote_query(const struct place *place, struct log_query *query)
{
    if (place->row->kind != ROW_STREAM || place->row->stream->tail ||
        !alloc_is_remote(place->view.engine, place->view.alloc))
        return false;

    struct log_name log = place_log(place);

    *query = remote_query(place->view.alloc, log.task, log.stream);
    return log.task != NULL;
}

struct log_extent place_extent(const struct place *place)
{
    if (place->row->stream->tail) {
        struct tail tail = place->row->stream->tail(&place->view);

        return (struct log_extent){tail.offset, tail.offset + (int64_t)tail.bytes.length, 0};
    }

    struct log_name log = place_log(place);
    struct log_query query;

    if (place_remote_query(place, &query))
        return remote_extent(place->view.remote, &query);
    return log.task ? log_extent(&log) : (struct log_extent){0};
}

static ssize_t tail_read(struct tail tail, int64_t offset, char *buffer, size_t size)
{
    if (offset < tail.offset)
        return -ERANGE;

    size_t start = MIN((size_t)(offset - tail.offset), tail.bytes.length);
    size_t length = MIN(size, tail.bytes.length - start);

    if (length > 0)
        memcpy(buffer, tail.bytes.data + start, length);
    return (ssize_t)length;
}

ssize_t place_read(const struct place *place, int64_t offset, char *buffer, size_t size)
{
    if (place->row->stream->tail)
        return tail_read(place->row->stream->tail(&place->view), offset, buffer, size);

    struct log_name log = place_log(place);

    return log.task ? log_read(&log, offset, buffer, size) : 0;
}
