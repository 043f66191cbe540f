/* jobs/JOB/. */
#include <string.h>

#include "fs/tree/rows.h"

/* ---- Control files ---- */

static struct control_file spec_read(const struct view *view)
{
    const struct intent *intent = view->job->intent;

    if (!intent->text_key)
        return (struct control_file){0};
    return (struct control_file){true, model_text(view->model, intent->text_key),
                                 intent->spec_attrs};
}

static struct control_file count_read(const struct view *view)
{
    const struct control_file *file = view->group ? &view->group->file : job_count_file(view->job);

    return file ? *file : (struct control_file){0};
}

static const char *count_obstacle(const struct view *view)
{
    const struct job_spec *spec = job_spec(view->job);

    if (view->group || !spec || spec->n_groups == 1)
        return NULL;
    return "the job has several groups; write groups/GROUP/count instead";
}

static struct control_file paused_read(const struct view *view)
{
    return view->job->intent->paused;
}

static const struct control spec_control = {JOB_FILE_SPEC, COMMAND_REGISTER, COMMIT_WHEN_WHOLE,
                                            spec_read, NULL};
static const struct control count_control = {JOB_FILE_COUNT, COMMAND_SCALE, COMMIT_VALUE,
                                             count_read, count_obstacle};
static const struct control paused_control = {JOB_FILE_PAUSED, COMMAND_PAUSE, COMMIT_MARK,
                                              paused_read, NULL};

static bool guard_match(struct place *place, const char *revision)
{
    return revision && name_to_number(revision, &place->guard);
}

static bool spec_guard_match(struct place *place, const char *name)
{
    return guard_match(place, name_after(name, "spec@"));
}

static bool count_guard_match(struct place *place, const char *name)
{
    return guard_match(place, name_after(name, "count@"));
}

/* ---- groups/ ---- */

static bool group_match(struct place *place, const char *name)
{
    const struct group_intent *group = intent_group(place->view.job->intent, name);

    place->view.group = group && job_has_group(place->view.job, group) ? group : NULL;
    return place->view.group != NULL;
}

static void group_list(const struct place *parent, struct names *names)
{
    const struct intent *intent = parent->view.job->intent;

    for (size_t i = 0; i < intent->n_groups; i++)
        names_add(parent, names, intent->groups[i].name);
}

static void groups_mkdir(struct command *command, const char *name)
{
    command->kind = COMMAND_ADD_GROUP;
    command->group = name;
}

static const struct row group_rows[] = {
    {.name = "count",
     .kind = ROW_CONTROL,
     .control = &count_control,
     .help = "How many allocs of the group to run."},
    {.name = "count@REV",
     .kind = ROW_CONTROL,
     .match = count_guard_match,
     .control = &count_control},
    {0},
};

static const struct row groups_rows[] = {
    {.name = "GROUP",
     .match = group_match,
     .list = group_list,
     .children = group_rows,
     .folder = JOB_FOLDER_GROUPS,
     .slips = group_slips,
     .help = ""},
    {0},
};

/* ---- versions/ ---- */

static enum verdict version_judge(const struct view *view, struct wait_memory *memory,
                                  struct text *out)
{
    const char *detail = NULL;
    enum verdict verdict =
        version_wait_verdict(view->arena, view->job, view->version->number, &detail);

    (void)memory;
    if (verdict == VERDICT_REACHED)
        text_printf(out, "%s\n%s\n",
                    health_word_name(job_type_is_batch(view->version->spec->type) ? HEALTH_COMPLETE
                                                                                  : HEALTH_HEALTHY),
                    detail);
    return verdict;
}

static bool version_match(struct place *place, const char *name)
{
    int64_t number;

    if (name_to_number(name, &number) && number <= INT32_MAX)
        place->view.version = intent_version(place->view.job->intent, (int)number);
    return place->view.version != NULL;
}

static void version_list(const struct place *parent, struct names *names)
{
    const struct intent *intent = parent->view.job->intent;

    for (size_t i = 0; i < intent->n_versions; i++)
        names_add(parent, names,
                  arena_printf(parent->view.arena, "%d", intent->versions[i].number));
}

static const struct row version_rows[] = {
    {.name = "spec",
     .kind = ROW_TEXT,
     .flags = ROW_PRIVATE,
     .render = render_version_spec,
     .help = "The job file of that version."},
    {.name = "diff",
     .kind = ROW_TEXT,
     .flags = ROW_PRIVATE,
     .render = render_version_diff,
     .help = "What it changed."},
    {.name = "outcome",
     .kind = ROW_TEXT,
     .flags = ROW_PRIVATE,
     .render = render_version_outcome,
     .help = "What its wait would say now, and why."},
    LINK_TO_UNLISTED("wait"),
    {.name = ".wait",
     .kind = ROW_WAIT,
     .flags = ROW_UNLISTED | ROW_PRIVATE,
     .judge = version_judge,
     .help = "The outcome of its own rollout or run, even afterwards."},
    {0},
};

static const struct row versions_rows[] = {
    {.name = "N",
     .match = version_match,
     .list = version_list,
     .children = version_rows,
     .help = ""},
    {0},
};

/* ---- runs/ ---- */

static bool runs_link_match(struct place *place, const char *name)
{
    return strcmp(name, "runs") == 0 && job_is_launcher(place->view.job);
}

static bool runs_match(struct place *place, const char *name)
{
    return name[0] == '.' && runs_link_match(place, name + 1);
}

static void runs_link_list(const struct place *parent, struct names *names)
{
    if (job_is_launcher(parent->view.job))
        names_add(parent, names, "runs");
}

/* ---- The job's directory ---- */

/* `spec` comes first, so that `rm -r` has shown its hand before `paused` and the secrets. */
static const struct row job_rows[] = {
    {.name = "spec",
     .kind = ROW_CONTROL,
     .control = &spec_control,
     .help = "The job, as a Nomad job file."},
    {.name = "spec@REV",
     .kind = ROW_CONTROL,
     .match = spec_guard_match,
     .control = &spec_control,
     .help = "The same, only if spec has not changed since revision REV."},
    {.name = "count",
     .kind = ROW_CONTROL,
     .control = &count_control,
     .help = "How many allocs to run, for a job with one group."},
    {.name = "count@REV",
     .kind = ROW_CONTROL,
     .match = count_guard_match,
     .control = &count_control,
     .help = "The same, only if nothing has changed since revision REV."},
    {.name = "paused",
     .kind = ROW_CONTROL,
     .control = &paused_control,
     .help = "Exists while the job is suspended; its text is the reason."},
    {.name = "ctl",
     .kind = ROW_CTL,
     .verbs = COMMAND_JOB_VERB,
     .help = "Takes one verb a line; read it for the list."},
    {.name = "draft", .kind = ROW_SCRATCH, .help = "A job file to try out; it changes nothing."},
    LINK_TO_UNLISTED("plan"),
    {.name = ".plan",
     .kind = ROW_TEXT,
     .flags = ROW_UNLISTED | ROW_PRIVATE | ROW_FOLLOWS_MODEL,
     .render = render_plan,
     .help = "What registering the draft would change, stop and place."},
    STATUS_ROWS(render_job_status, render_job_json, "What the job is doing, and its allocs."),
    {.name = "revision",
     .kind = ROW_TEXT,
     .render = render_revision,
     .help = "Grows with each change of a control file."},
    {.name = "version",
     .kind = ROW_TEXT,
     .render = render_version_number,
     .help = "The number of the newest version of spec."},
    {.name = "error",
     .kind = ROW_TEXT,
     .flags = ROW_PRIVATE,
     .render = render_error,
     .help = "Why the latest write was refused."},
    {.name = "events",
     .kind = ROW_STREAM,
     .stream = &events_stream,
     .help = "Who changed what, and what followed."},
    {.name = "groups",
     .children = groups_rows,
     .folder = JOB_FOLDER_GROUPS,
     .mkdir = groups_mkdir,
     .no_files = "a group is a directory; its count is groups/GROUP/count",
     .help = ""},
    {.name = "secrets",
     .children = secrets_rows,
     .folder = JOB_FOLDER_SECRETS,
     .slips = no_slips,
     .help = ""},
    {.name = "deployment", .children = deployment_rows, .help = ""},
    LINK_TO_UNLISTED("versions"),
    {.name = ".versions", .flags = ROW_UNLISTED, .children = versions_rows, .help = ""},
    LINK_TO_UNLISTED("allocs"),
    {.name = ".allocs", .flags = ROW_UNLISTED, .children = slot_rows, .help = ""},
    {.name = "runs",
     .kind = ROW_LINK,
     .match = runs_link_match,
     .list = runs_link_list,
     .target = ".runs"},
    {.name = ".runs",
     .match = runs_match,
     .children = runs_rows,
     .no_files = "a run is made by writing `launch` or `dispatch RUN` to the job's ctl",
     .help = "Of a periodic or parameterized job."},
    {0},
};

static bool job_match(struct place *place, const char *name)
{
    const struct job *job = model_job(place->view.model, name);

    if (job && (!place->pinned_job || strcmp(place->pinned_job, job->id) == 0))
        place->view.job = job;
    return place->view.job != NULL;
}

static bool job_guard_match(struct place *place, const char *name)
{
    const char *at = strchr(name, '@');

    return at && guard_match(place, at + 1) &&
           job_match(place, arena_strndup(place->view.arena, name, (size_t)(at - name)));
}

static void job_list(const struct place *parent, struct names *names)
{
    for (const struct job *job = parent->view.model->jobs; job; job = job->hh.next)
        if (job->intent->removed_at_ms == 0)
            names_add(parent, names, job->intent->name);
}

static void job_rmdir(struct command *command)
{
    command->kind = COMMAND_REMOVE;
}

const struct row jobs_rows[] = {
    {.name = "JOB",
     .flags = ROW_JOB,
     .match = job_match,
     .list = job_list,
     .children = job_rows,
     .slips = job_slips,
     .rmdir = job_rmdir,
     .help = "Made by mkdir. Its tasks run as the directory's owner."},
    {.name = "JOB@REV",
     .match = job_guard_match,
     .rmdir = job_rmdir,
     .help = "Its rmdir removes the job, only if nothing has changed since REV."},
    {0},
};
