/* A job's status, its JSON twin, and the small files beside them. */
#include <string.h>

#include "fs/render/parts.h"

#define ITEMS_SHOWN_MAX 20
#define RUNS_SHOWN_MAX 60

static int newest_number(const struct job *job)
{
    const struct version *newest = intent_newest(job->intent);

    return newest ? newest->number : VERSION_NONE;
}

static const char *scratch_folder(const struct view *view)
{
    return arena_printf(view->arena, "jobs/%s/", view->job->intent->name);
}

/* One that is open is in use, not left behind. */
static const char **scratch_left_behind(const struct view *view, size_t *n_names)
{
    size_t n_skipped = strlen(scratch_folder(view));
    const char **names = NULL;

    *n_names = 0;
    for (const struct scratch *scratch = scratch_first(view->scratch, view->job->id); scratch;
         scratch = scratch->next)
        if (scratch->n_opens == 0)
            *ARENA_PUSH(view->arena, names, *n_names) = scratch->path + n_skipped;
    return names;
}

static void print_items(const struct view *view, struct text *out, const char *label,
                        const char *const *items, size_t n_items)
{
    for (size_t i = 0; i < n_items && i < ITEMS_SHOWN_MAX; i++)
        text_printf(out, "%s: %s\n", label,
                    printable(view->arena, bytes_of(items[i]), (size_t)2 * USER_TEXT_MAX_BYTES));
    if (n_items > ITEMS_SHOWN_MAX)
        text_printf(out, "and %zu more; status.json has all\n", n_items - ITEMS_SHOWN_MAX);
}

void render_job_status(const struct view *view, struct text *out)
{
    const struct intent *intent = view->job->intent;
    const struct job_spec *spec = job_spec(view->job);
    struct health health = job_health(view->arena, view->model, view->job, view->now_ms);
    size_t n_scratch;
    const char **scratch = scratch_left_behind(view, &n_scratch);

    text_printf(out, "%s\n", job_word_name(health.job_word));
    if (spec)
        text_printf(out, "%s job %s, version %d", job_type_name(spec->type), intent->name,
                    newest_number(view->job));
    else
        text_printf(out, "job %s, without a spec", intent->name);
    text_printf(out, ", owned by %s\n", user_text(view->arena, bytes_of(intent->owner)));
    text_printf(out, "deployment %s: %s\n", health_word_name(health.word), health.headline);
    print_unserved(view, out);
    if (health.launches)
        text_printf(out, "%s\n", launches_line(view, health.launches));
    print_outage(view, out);
    if (intent->paused.exists)
        print_mark(view, out, "paused", intent->paused_at_ms, intent->paused.text);
    if (health.n_problems > 0 || health.n_hints > 0)
        text_puts(out, "deployment/status says more, and what to do next\n");
    if (view->job->refusal)
        text_printf(out, "a write to %s was refused at %s; `error` says why\n",
                    user_text(view->arena, bytes_of(view->job->refusal->file)),
                    time_text(view->arena, view->job->refusal->at_ms));
    if (has_watched_fault(view))
        text_puts(out, WATCHED_FAULT_NOTE "\n");
    if (spec)
        print_items(view, out, "warning", spec->warnings, spec->n_warnings);
    print_items(view, out, "scratch left behind, without effect", scratch, n_scratch);
    if (health.launches)
        print_runs(view, out, RUNS_SHOWN_MAX);
    else
        print_allocs(view, out);
}

const char *refused_file(const struct view *view)
{
    if (view->job->refusal)
        return view->job->refusal->file;
    return has_watched_fault(view) ? "spec" : NULL;
}

json_t *json_of_job(const struct view *view)
{
    struct arena *arena = view->arena;
    const struct intent *intent = view->job->intent;
    const struct job_spec *spec = job_spec(view->job);
    struct health health = job_health(arena, view->model, view->job, view->now_ms);
    bool is_paused = intent->paused.exists;
    json_t *object = json_object();

    json_put(object, "status", json_string(job_word_name(health.job_word)));
    json_put(object, "name", json_string(intent->name));
    json_put(object, "type", json_of_string(arena, spec ? job_type_name(spec->type) : NULL));
    json_put(object, "owner", json_of_string(arena, intent->owner));
    json_put(object, "version", json_of_version(newest_number(view->job)));
    json_put(object, "revision", json_integer(intent->revision));
    json_put(object, "paused", json_boolean(is_paused));
    json_put(object, "paused_at", json_of_instant(arena, is_paused ? intent->paused_at_ms : 0));
    json_put(object, "pause_reason",
             is_paused ? json_of_bytes(arena, bytes_trim(intent->paused.text)) : json_null());
    json_put(object, "refused", json_of_string(arena, refused_file(view)));
    json_put(object, "deployment", json_of_health(view, &health));
    return object;
}

void render_job_json(const struct view *view, struct text *out)
{
    const struct job_spec *spec = job_spec(view->job);
    json_t *object = json_of_job(view);
    size_t n_scratch;
    const char **scratch = scratch_left_behind(view, &n_scratch);

    json_put(object, "warnings",
             spec ? json_of_lines(view->arena, spec->warnings, spec->n_warnings) : json_array());
    json_put(object, "scratch", json_of_lines(view->arena, scratch, n_scratch));
    json_put(object, "runs", json_of_runs(view));
    json_put(object, "allocs", json_of_allocs(view));
    json_print(out, object);
}

void render_revision(const struct view *view, struct text *out)
{
    text_printf(out, "%lld\n", (long long)view->job->intent->revision);
}

void render_version_number(const struct view *view, struct text *out)
{
    if (newest_number(view->job) != VERSION_NONE)
        text_printf(out, "%d\n", newest_number(view->job));
}

void render_error(const struct view *view, struct text *out)
{
    const struct refusal *refusal = view->job ? view->job->refusal : view->model->refusal;
    const char *owner = view->job ? view->job->id : TOP_KEY;
    const char *unsaved = unsaved_get(view->unsaved, owner);
    const char *watched =
        unsaved_get(view->unsaved, arena_printf(view->arena, UNSAVED_WATCHED "%s", owner));
    const char *logs =
        unsaved_get(view->unsaved, arena_printf(view->arena, UNSAVED_LOGS "%s", owner));

    if (unsaved)
        text_puts(out, unsaved);
    else if (refusal)
        text_puts(out, refusal->message);
    if (watched)
        text_puts(out, watched);
    if (logs)
        text_puts(out, logs);
}
